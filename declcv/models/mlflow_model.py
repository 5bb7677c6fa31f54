"""The code that MLflow stores with a saved model, and runs to load it. Stored copies use only public API."""

from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

import declcv


class SavedModel(PythonModel):
    """Gives the table that `declcv predict` writes."""

    def load_context(self, context: Any) -> None:
        """Load the model that was logged as an artifact, trusting the modules that `fit --allow` named."""
        allow = (context.model_config or {}).get("allow", ())
        self.model = declcv.load_model(context.artifacts["model"], allow=allow)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """The predictions. A bad request raises MLflow's error, as its server hides the text of any other."""
        try:
            return self.model.predict(model_input)
        except declcv.SpecError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error


set_model(SavedModel())
