"""The most used metrics without scikit-learn's input checks, which cost more than a cheap model's fit.

Each takes `(y, response, weights)` with labels coded from 0, and keeps scikit-learn's order of
operations, so that candidates tie exactly where they do in `GridSearchCV`. One that meets a case
that it doesn't cover returns NaN, and scikit-learn's own function takes over.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import xlogy

Weights = np.ndarray | None
Formula = Callable[[np.ndarray, np.ndarray, Weights], float]


def _mean(values: np.ndarray, weights: Weights) -> float:
    if weights is None:
        return float((np.count_nonzero(values) if values.dtype == bool else values.sum()) / len(values))
    return float((values * weights).sum() / weights.sum())


def _accuracy(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return _mean(y == predicted, weights)


def _squared_error(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return _mean((y - predicted) ** 2, weights)


def _root_squared_error(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return math.sqrt(_squared_error(y, predicted, weights))


def _absolute_error(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return _mean(np.abs(predicted - y), weights)


def _r2(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    y = y.astype(np.float64, copy=False)
    scale = 1.0 if weights is None else weights
    total = (scale * (y - _mean(y, weights)) ** 2).sum()
    return float(1 - (scale * (y - predicted) ** 2).sum() / total) if total else math.nan


def _by_class(
    ratio: str, positive: int | None, y: np.ndarray, predicted: np.ndarray, weights: Weights
) -> float:
    """Precision, recall or F1 of the positive class, or their mean over the classes."""
    size = max(y.max(), predicted.max(), positive or 0) + 1
    hit = y == predicted
    right = np.bincount(y[hit], None if weights is None else weights[hit], size)
    actual, called = np.bincount(y, weights, size), np.bincount(predicted, weights, size)
    top, bottom = {
        "precision": (right, called),
        "recall": (right, actual),
        "f1": (2 * right, actual + called),
    }[ratio]
    if positive is not None:
        top, bottom = top[[positive]], bottom[[positive]]
    return float((top / bottom).mean()) if bottom.all() else math.nan


def _roc_auc(y: np.ndarray, scores: np.ndarray, weights: Weights) -> float:
    scores = scores[:, 1] if scores.ndim == 2 else scores
    if weights is not None:
        y, scores, weights = y[weights > 0], scores[weights > 0], weights[weights > 0]
    if not np.isfinite(scores).all():
        return math.nan
    order = np.argsort(-scores, kind=None if weights is None else "stable")
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(y) - 1)
    truth, scale = y[order].astype(np.float64), 1.0 if weights is None else weights[order]
    true, false = np.cumsum(truth * scale)[ends], np.cumsum((1 - truth) * scale)[ends]
    if not (true[-1] and false[-1]):
        return math.nan
    if len(ends) > 2:
        corners = np.concatenate([[True], np.logical_or(np.diff(false, 2), np.diff(true, 2)), [True]])
        true, false = true[corners], false[corners]
    return float(np.trapezoid(np.append(0.0, true) / true[-1], np.append(0.0, false) / false[-1]))


def _log_loss(y: np.ndarray, proba: np.ndarray, weights: Weights) -> float:
    eps = np.finfo(np.float64).eps
    given = proba[np.arange(len(y)), y] if proba.shape[1] > 2 else np.where(y, proba[:, 1], 1 - proba[:, 1])
    return _mean(-xlogy(1, np.clip(given, eps, 1 - eps)), weights)


def _brier(y: np.ndarray, proba: np.ndarray, weights: Weights) -> float:
    binary = proba.shape[1] == 2
    if binary:
        proba = np.column_stack([1 - proba[:, 1], proba[:, 1]])
    errors = (((y[:, None] == np.arange(proba.shape[1])) - proba) ** 2).sum(axis=1)
    return _mean(errors, weights) * (0.5 if binary else 1)


def formula_for(scorer: str, positive: int | None) -> Formula | None:
    """The formula behind a scorer, without the scorer's sign, if there is one here."""
    ratio, _, average = scorer.partition("_")
    if ratio in ("precision", "recall", "f1") and average in ("", "macro"):
        return partial(_by_class, ratio, None if average else positive)
    return _FORMULAS.get(scorer)


_FORMULAS: dict[str, Formula] = {
    "accuracy": _accuracy,
    "balanced_accuracy": partial(_by_class, "recall", None),
    "neg_brier_score": _brier,
    "neg_log_loss": _log_loss,
    "neg_mean_absolute_error": _absolute_error,
    "neg_mean_squared_error": _squared_error,
    "neg_root_mean_squared_error": _root_squared_error,
    "r2": _r2,
    "roc_auc": _roc_auc,
}
