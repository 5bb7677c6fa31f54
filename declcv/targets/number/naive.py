"""The mean absolute scaled error, and the naive forecast's error that it divides by."""

import numpy as np
import pandas as pd

from declcv.core.metric import Weights
from declcv.core.roles import TrainingRoles

SCALED = "scaled prediction"
"""A response of two columns: the prediction, and the naive forecast's error on the model's training rows."""


def scaled(predicted: np.ndarray, scale: float) -> np.ndarray:
    """The `SCALED` response for these predictions."""
    return np.column_stack([predicted, np.full(len(predicted), scale)])


def mase(truth: np.ndarray, response: np.ndarray, weights: Weights) -> float:
    """The mean absolute scaled error of a `SCALED` response."""
    predicted, scale = response.T
    if not (scale > 0).all():
        raise ValueError("mase needs a target that changes from one time to the next in the training rows")
    return float(np.average(abs(truth - predicted) / scale, weights=weights))


def naive_error(training: TrainingRoles) -> float:
    """The mean absolute error of predicting each row by its group's mean at the time before, or 0."""
    groups = 0 if training.groups is None else training.groups
    rows = pd.DataFrame({"group": groups, "time": training.time, "y": training.y.astype(np.float64)})
    before = rows.groupby(["group", "time"])["y"].mean().groupby("group").shift().rename("before")
    errors = abs(rows["y"] - rows.join(before, on=["group", "time"])["before"]).to_numpy()
    counted = ~np.isnan(errors) * (1.0 if training.weights is None else training.weights)
    return float(np.nan_to_num(errors) @ counted / counted.sum()) if counted.any() else 0.0
