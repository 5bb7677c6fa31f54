"""The metrics of two classes that scikit-learn lacks. The positive class is coded 1, and the other 0."""

import warnings

import numpy as np
from scipy.special import expit, logit
from sklearn.exceptions import UndefinedMetricWarning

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
    return float(
        _logistic_coefficients(np.column_stack([np.ones(len(y)), scores - scores.mean()]), 0, y, weights)[1]
    )


def calibration_intercept(y: np.ndarray, risk: np.ndarray, weights: Weights) -> float:
    """Calibration in the large: the intercept of a logistic regression offset by the risk's logit."""
    if not 0 < np.average(y, weights=weights) < 1:
        raise ValueError("a calibration intercept needs both classes")
    return float(_logistic_coefficients(np.ones((len(y), 1)), _logits(risk), y, weights)[0])


def observed_to_expected(y: np.ndarray, risk: np.ndarray, weights: Weights) -> float:
    """The share of positive rows over the mean predicted risk."""
    expected = np.average(risk, weights=weights)
    if not expected > 0:
        raise ValueError("every predicted risk is 0, so no positive row is expected")
    return float(np.average(y, weights=weights) / expected)


def _logits(risk: np.ndarray) -> np.ndarray:
    return logit(np.clip(risk.astype(np.float64), _CERTAIN, 1 - _CERTAIN))


def _logistic_coefficients(
    X: np.ndarray, offset: np.ndarray | float, y: np.ndarray, weights: Weights
) -> np.ndarray:
    """The coefficients of an unpenalized logistic regression, by Newton's method.

    scikit-learn's model takes no `offset`, which is added to each row's logit.
    """
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()

    def loss(coefficients: np.ndarray) -> float:
        return float(shares @ np.logaddexp(0, (1 - 2 * y) * (X @ coefficients + offset)))

    found = np.zeros(X.shape[1])
    for _ in range(200):
        risk = expit(X @ found + offset)
        step = np.linalg.solve((X.T * (shares * risk * (1 - risk))) @ X, X.T @ (shares * (y - risk)))
        if abs(step).max() < 1e-7:
            return found + step
        while loss(found + step) > loss(found) + 1e-14:  # Far from the optimum, a full step overshoots.
            step /= 2
        found += step
    raise ValueError("the calibration model didn't converge")
