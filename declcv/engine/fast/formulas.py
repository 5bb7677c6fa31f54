"""The most used metrics without scikit-learn's input checks, which cost more than a cheap model's fit.

Each takes `(y, response, weights)` with labels coded from 0, and keeps scikit-learn's order of
operations, so that candidates tie exactly where they do in `GridSearchCV`. One that meets a case
that it doesn't cover returns NaN, and scikit-learn's own function takes over.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import xlogy

from declcv.core.metric import Formula, Metric
from declcv.engine.fast.mirror import Mirror

MIRROR = Mirror("metric formulas", frozenset())
Weights = np.ndarray | None
_EPS = np.finfo(np.float64).eps


def _sum(values: np.ndarray, weights: Weights) -> float:
    return (values if weights is None else values * weights).sum()


def _mean(values: np.ndarray, weights: Weights) -> float:
    if weights is not None:
        return float(_sum(values, weights) / weights.sum())
    total = np.count_nonzero(values) if values.dtype == bool else values.sum()
    return float(total / len(values))


def _accuracy(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return _mean(y == predicted, weights)


def _squared_error(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return _mean((y - predicted) ** 2, weights)


def _root_squared_error(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return math.sqrt(_squared_error(y, predicted, weights))


def _absolute_error(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return _mean(np.abs(predicted - y), weights)


def _r2(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    """scikit-learn's R², or NaN for a constant target, which its own function then handles."""
    y = y.astype(np.float64, copy=False)
    total = _sum((y - _mean(y, weights)) ** 2, weights)
    return float(1 - _sum((y - predicted) ** 2, weights) / total) if total else math.nan


def _percentage_error(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return _mean(np.abs(predicted - y) / np.maximum(np.abs(y.astype(np.float64)), _EPS), weights)


def _median_error(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return float(np.median(np.abs(predicted - y))) if weights is None else math.nan


def _tallies(y: np.ndarray, predicted: np.ndarray, weights: Weights, size: int = 0) -> list[np.ndarray]:
    """For each class, the weight of the rows predicted rightly as it, truly of it, and predicted as it."""
    size = max(y.max() + 1, predicted.max() + 1, size)
    hit = y == predicted
    right = np.bincount(y[hit], None if weights is None else weights[hit], size)
    return [right, np.bincount(y, weights, size), np.bincount(predicted, weights, size)]


def _by_class(
    ratio: str, average: int | str, y: np.ndarray, predicted: np.ndarray, weights: Weights
) -> float:
    """Precision, recall or F1. `average` is one class's code, or "macro" or "weighted" for a mean of all."""
    least_classes = average + 1 if isinstance(average, int) else 0
    right, actual, called = _tallies(y, predicted, weights, least_classes)
    numerators, denominators = {
        "precision": (right, called),
        "recall": (right, actual),
        "f1": (2 * right, actual + called),
    }[ratio]
    if isinstance(average, int):
        numerators = numerators[[average]]
        denominators = denominators[[average]]
    if not denominators.all():
        return math.nan
    return _mean(numerators / denominators, actual if average == "weighted" else None)


def _matthews(y: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    """Matthews's correlation coefficient, or NaN where scikit-learn's own function must compute it."""
    if weights is not None:  # The differences below would magnify another order of sums.
        return math.nan
    right, actual, called = (tally.astype(np.float64) for tally in _tallies(y, predicted, None))
    rows = float(len(y))
    variances = (rows**2 - called @ called) * (rows**2 - actual @ actual)
    return float((right.sum() * rows - actual @ called) / np.sqrt(variances)) if variances else math.nan


def _curve(y: np.ndarray, scores: np.ndarray, weights: Weights) -> tuple[np.ndarray, np.ndarray] | None:
    """The true and false positives at each distinct score, highest first, or `None` without both classes."""
    if weights is not None:
        counted = weights > 0
        y, scores, weights = (column[counted] for column in (y, scores, weights))
    if not np.isfinite(scores).all():
        return None
    order = np.argsort(-scores, kind=None if weights is None else "stable")
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(y) - 1)
    truth = y[order].astype(np.float64)
    scale = 1.0 if weights is None else weights[order]
    true = np.cumsum(truth * scale)[ends]
    false = np.cumsum((1 - truth) * scale)[ends]
    return (true, false) if true[-1] and false[-1] else None


def _roc_auc(y: np.ndarray, scores: np.ndarray, weights: Weights) -> float:
    """The area under the ROC curve of two classes, from probabilities or a decision function."""
    if (curve := _curve(y, scores[:, 1] if scores.ndim == 2 else scores, weights)) is None:
        return math.nan
    true, false = curve
    if len(true) > 2:  # scikit-learn drops the points on a straight stretch, which changes the rounding.
        corners = np.concatenate([[True], np.logical_or(np.diff(false, 2), np.diff(true, 2)), [True]])
        true = true[corners]
        false = false[corners]
    return float(np.trapezoid(np.append(0.0, true) / true[-1], np.append(0.0, false) / false[-1]))


def _roc_auc_ovr(y: np.ndarray, proba: np.ndarray, weights: Weights) -> float:
    """The mean ROC AUC of each of three or more classes against the rest."""
    if proba.shape[1] < 3 or not np.allclose(1, proba.sum(axis=1)):
        return math.nan
    return _mean(np.array([_roc_auc(y == i, column, weights) for i, column in enumerate(proba.T)]), None)


def _average_precision(positive: int | None, y: np.ndarray, scores: np.ndarray, weights: Weights) -> float:
    """The precision for the class with the code `positive`, averaged over the steps of its recall."""
    if positive is None or scores.shape[1:] not in ((), (2,)):
        return math.nan
    if scores.ndim == 2:
        scores = scores[:, positive]
    elif positive == 0:  # A decision function speaks for the last class.
        scores = -scores
    if (curve := _curve(y == positive, scores, weights)) is None:
        return math.nan
    true, false = (counts[::-1] for counts in curve)
    return float(-(np.diff(np.append(true / true[0], 0.0)) * (true / (true + false))).sum())


def _log_loss(y: np.ndarray, proba: np.ndarray, weights: Weights) -> float:
    given = proba[np.arange(len(y)), y] if proba.shape[1] > 2 else np.where(y, proba[:, 1], 1 - proba[:, 1])
    return _mean(-xlogy(1, np.clip(given, _EPS, 1 - _EPS)), weights)


def _brier(y: np.ndarray, proba: np.ndarray, weights: Weights) -> float:
    """scikit-learn's Brier score: summed over the classes, and halved if there are two."""
    binary = proba.shape[1] == 2
    if binary:
        proba = np.column_stack([1 - proba[:, 1], proba[:, 1]])
    errors = (((y[:, None] == np.arange(proba.shape[1])) - proba) ** 2).sum(axis=1)
    return _mean(errors, weights) * (0.5 if binary else 1)


def with_shortcut(metric: Metric) -> Metric:
    """The metric with a quicker formula for its scikit-learn scorer, if this file has one."""
    if metric.scorer is None or MIRROR.untested:
        return metric
    return replace(metric, shortcut=_formula_for(metric.scorer, metric.positive))


def _formula_for(scorer: str, positive: int | None) -> Formula | None:
    """The formula behind a scorer, without the scorer's sign, if there is one here."""
    ratio, _, average = scorer.partition("_")
    if ratio in ("precision", "recall", "f1") and average in ("", "macro", "weighted"):
        if average:
            return partial(_by_class, ratio, average)
        return partial(_by_class, ratio, "macro" if positive is None else positive)
    if scorer == "average_precision":
        return partial(_average_precision, positive)
    return _FORMULAS.get(scorer)


_FORMULAS: dict[str, Formula] = {
    "accuracy": _accuracy,
    "balanced_accuracy": partial(_by_class, "recall", "macro"),
    "matthews_corrcoef": _matthews,
    "neg_brier_score": _brier,
    "neg_log_loss": _log_loss,
    "neg_mean_absolute_error": _absolute_error,
    "neg_mean_absolute_percentage_error": _percentage_error,
    "neg_mean_squared_error": _squared_error,
    "neg_median_absolute_error": _median_error,
    "neg_root_mean_squared_error": _root_squared_error,
    "r2": _r2,
    "roc_auc": _roc_auc,
    "roc_auc_ovr": _roc_auc_ovr,
}
