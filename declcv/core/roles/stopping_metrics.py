"""The boosters' areas under the precision-recall curve, for a positive class that they know as 0."""

import numpy as np
from sklearn.metrics import average_precision_score


def first_class_average_precision(
    y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None
) -> tuple[str, float, bool]:
    """LightGBM's `average_precision` of class 0, with its name and that higher is better."""
    if y.all():  # LightGBM's own value where no row is positive.
        return "average_precision", 1.0, True
    return "average_precision", average_precision_score(y == 0, -probabilities, sample_weight=weights), True


def first_class_aucpr_loss(
    y: np.ndarray, probabilities: np.ndarray, sample_weight: np.ndarray | None = None
) -> float:
    """XGBoost's `aucpr` of class 0, negated since XGBoost minimizes a function.

    Between two thresholds, false positives grow in proportion to true ones, and precision is integrated.
    """
    weights = np.ones(len(y)) if sample_weight is None else sample_weight.astype(float)
    rank = np.unique(probabilities, return_inverse=True)[1]
    new_true = np.bincount(rank, weights * (y == 0))
    new_called = np.bincount(rank, weights)
    gains = new_true > 0
    true_before = (np.cumsum(new_true) - new_true)[gains]
    called_before = (np.cumsum(new_called) - new_called)[gains]
    slope = new_true[gains] / new_called[gains]
    # Nothing is called positive before the first threshold, where the logarithm's factor is 0.
    growth = np.log1p(new_called[gains] / np.where(called_before > 0, called_before, np.inf))
    areas = slope * (new_true[gains] + (true_before - slope * called_before) * growth)
    return -float(areas.sum() / new_true.sum()) if gains.any() else 0.0
