"""The mean absolute scaled error, and the naive forecast's errors that it divides by."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from declcv.core.metric import Weights
from declcv.core.roles import TrainingRoles
from declcv.targets.number.constants import means

SCALED = "scaled prediction"
"""A response of two columns: the prediction, and the scale of the row's series."""


def mase(truth: np.ndarray, response: np.ndarray, weights: Weights) -> float:
    """The mean absolute scaled error. `response` has each row's prediction, and its series' naive error."""
    predicted, scale = response.T
    if not (scale > 0).all():
        raise ValueError("mase needs a target that changes from one time to the next in the training rows")
    return float(np.average(abs(truth - predicted) / scale, weights=weights))


@dataclass(frozen=True, eq=False)
class Scales:
    """The naive forecast's mean absolute error on a model's training rows, in each series and in all."""

    by_series: np.ndarray
    overall: float
    """It stands in for a series that has no training rows, or that never changes in them."""

    @classmethod
    def of(cls, training: TrainingRoles) -> "Scales":
        """The naive forecast's mean absolute errors on these training rows, which `mase` divides by."""
        errors = abs(training.y.astype(np.float64) - _naive_forecast(training))
        weights = np.where(np.isnan(errors), 0, 1.0 if training.weights is None else training.weights)
        errors = np.nan_to_num(errors)
        series = _series_of(training)
        by_series = means(errors, weights, series, series.max() + 1)
        return cls(by_series, float(means(errors, weights, np.zeros_like(series), 1)[0]))

    def scaled(self, predicted: np.ndarray, tested: TrainingRoles) -> np.ndarray:
        """Two columns for the `tested` rows: each prediction, and its series' naive error in training."""
        series = _series_of(tested)
        scales = np.append(self.by_series, 0)[np.minimum(series, len(self.by_series))]
        return np.column_stack([predicted, np.where(scales > 0, scales, self.overall)])


def _series_of(rows: TrainingRoles) -> np.ndarray:
    return np.zeros(len(rows.y), int) if rows.series is None else rows.series


def _naive_forecast(training: TrainingRoles) -> np.ndarray:
    """The naive forecast of each training row: its series' value a season or else a step earlier, or NaN.

    Outside a forecast, several rows may share a time, so it is their mean at the series' previous time.
    """
    if past := training.past:
        earlier = past.season_ago if (past.season_ago >= 0).any() else past.step_ago
        return np.where(earlier < 0, np.nan, past.truth[earlier])
    keys = ["series", "time"]
    rows = pd.DataFrame(
        {"series": _series_of(training), "time": training.time, "y": training.y.astype(float)}
    )
    before = rows.groupby(keys)["y"].mean().groupby("series").shift().rename("before")
    return rows.join(before, on=keys)["before"].to_numpy()
