"""The metrics of two classes that scikit-learn lacks. The positive class is coded 1, and the other 0."""

import warnings

import numpy as np
from scipy.special import logit
from sklearn.exceptions import UndefinedMetricWarning

from declcv.core.logistic import logistic_line
from declcv.core.metric import Weights

_CERTAIN = 1e-12
"""Probabilities are kept this far from 0 and 1, whose logits are infinite."""


def specificity(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return _share_right(y == predicted, y == 0, weights, "specificity is 0, since no row is negative")


def npv(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    """The negative predictive value: the share of the rows called negative that are so."""
    return _share_right(y == predicted, predicted == 0, weights, "npv is 0, since no row was called negative")


def _share_right(right: np.ndarray, among: np.ndarray, weights: Weights, undefined: str) -> float:
    """The weighted share of the rows in the mask `among` that were called `right`.

    Without such rows it warns with the text `undefined` and is 0, as scikit-learn's `precision` is.
    """
    counted = among if weights is None else among * weights
    if not counted.any():
        warnings.warn(undefined, UndefinedMetricWarning, stacklevel=1)
        return 0.0
    return float(counted[right].sum() / counted.sum())


def calibration_slope(y: np.ndarray, risk: np.ndarray, weights: Weights) -> float:
    """The slope of a logistic regression of the outcome on the logit of the predicted risk."""
    scores = _logits(risk)
    counts = np.ones(len(y), bool) if weights is None else weights > 0
    negative, positive = (scores[counts & (y == code)] for code in (0, 1))
    if not (len(negative) and len(positive) and np.ptp(scores[counts])):
        raise ValueError("a calibration slope needs both classes, and predictions that vary")
    if negative.max() <= positive.min() or positive.max() <= negative.min():
        raise ValueError("the predictions separate the classes of a test fold, so the slope is infinite")
    slope, _ = logistic_line(scores - scores.mean(), y, _shares(y, weights))
    return float(slope)


def calibration_intercept(y: np.ndarray, risk: np.ndarray, weights: Weights) -> float:
    """Calibration in the large: the intercept of a logistic regression offset by the risk's logit."""
    if not 0 < np.average(y, weights=weights) < 1:
        raise ValueError("a calibration intercept needs both classes")
    _, intercept = logistic_line(np.zeros(len(y)), y, _shares(y, weights), offset=_logits(risk))
    return float(intercept)


def observed_to_expected(y: np.ndarray, risk: np.ndarray, weights: Weights) -> float:
    """The share of positive rows over the mean predicted risk."""
    expected = np.average(risk, weights=weights)
    if not expected > 0:
        raise ValueError("every predicted risk is 0, so no positive row is expected")
    return float(np.average(y, weights=weights) / expected)


def _logits(risk: np.ndarray) -> np.ndarray:
    return logit(np.clip(risk.astype(np.float64), _CERTAIN, 1 - _CERTAIN))


def _shares(y: np.ndarray, weights: Weights) -> np.ndarray:
    """Each row's share of the total weight."""
    return np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
