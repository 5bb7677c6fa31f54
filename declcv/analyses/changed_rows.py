"""Asking a fitted pipeline for its predictions on rows that an analysis has changed or made up."""

from typing import Any

import numpy as np
import pandas as pd

from declcv.core.quantity import Quantity
from declcv.core.responses import Fitted
from declcv.data import Dataset


def as_inputs(rows: pd.DataFrame, data: Dataset) -> Any:
    """A copy of some rows of features, in the form in which the models were trained."""
    return rows.to_numpy(copy=True) if isinstance(data.inputs, np.ndarray) else rows.copy()


def quantities_for(rows: pd.DataFrame, pipeline: Any, data: Dataset) -> list[Quantity]:
    """What a fitted pipeline predicts for some rows of features."""
    target = data.target
    return target.quantities(target.offered(Fitted.of(pipeline, [as_inputs(rows, data)])))
