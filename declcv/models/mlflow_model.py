"""The code that MLflow stores with a saved model, and runs to load it. Stored copies use only public API."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

import declcv


class SavedModel(PythonModel):
    """Gives the table that `declcv predict` writes."""

    def load_context(self, context: Any) -> None:
        allow = (context.model_config or {}).get("allow", ())
        self.model = declcv.load_model(context.artifacts["model"], allow=allow)

    # MLflow would take type hints for a schema, and check the input against them.
    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        return self.model.predict(model_input)


set_model(SavedModel())
