"""How far each test row, or group of rows, moves a metric: the terms of its standard error.

A score's error is about the sum of these terms, so its variance is about the sum of their squares.
The terms of two models on the same rows can be subtracted, which gives those of their difference.
"""

import logging
import math
from collections.abc import Callable

import numpy as np

from declcv.core.fit_warnings import quietly
from declcv.core.metrics import Metric
from declcv.core.responses import PREDICT, Responses

Gradient = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From the truth, a response and weights that sum to 1: the metric's derivative by each weight."""

_EPS = np.finfo(float).eps
_MOST_CLASSES = 12
"""A larger confusion matrix costs more calls of the metric than the jackknife does."""


def influence(
    metric: Metric,
    y: np.ndarray,
    responses: Responses,
    weights: np.ndarray | None = None,
    units: np.ndarray | None = None,
    blocks: int = 20,
) -> np.ndarray:
    """A term for each row, or for each unit if `units` gives every row a code from 0. They sum to 0.

    A metric without a closed form is computed `blocks` times, without one block of units each. A block's
    term then stands on one of its units and the others have 0, so don't add such terms up by groups.
    """
    method = next(method for method in metric.traits.needs if method in responses)
    if not has_closed_form(metric):
        units = np.arange(len(y)) if units is None else units
        return _jackknife(metric, y, {method: responses[method]}, weights, units, blocks)
    terms = closed_form(metric, y, responses[method], weights)
    return terms if units is None else np.bincount(units, terms)


def has_closed_form(metric: Metric) -> bool:
    classes = math.inf if metric.classes is None else len(metric.classes)
    of_labels = metric.traits.needs == (PREDICT,) and metric.traits.weights and classes <= _MOST_CLASSES
    known = metric.scorer in _GRADIENTS or (metric.scorer == "average_precision" and classes == 2)
    return not metric.function and (known or of_labels)


def closed_form(
    metric: Metric, y: np.ndarray, response: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """Each row's term by the delta method. They are 0 on rows that don't define the metric."""
    with np.errstate(all="ignore"):
        shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
        if gradient := _GRADIENTS.get(metric.scorer):
            slopes = gradient(y, response.astype(float, copy=False), shares)
            slopes = -slopes if metric.name.startswith("neg_") else slopes
        elif metric.scorer == "average_precision":
            scores = response[:, 1] if response.ndim == 2 else response
            slopes = _average_precision(y == metric.positive, scores if metric.positive else -scores, shares)
        else:
            slopes = _by_confusion(metric, y, response, shares)
        terms = shares * (slopes - (shares * slopes).sum())
    return terms if np.isfinite(terms).all() else np.zeros(len(y))


def score_or_nan(metric: Metric, y: np.ndarray, responses: Responses, weights: np.ndarray | None) -> float:
    """The metric, or NaN on rows that don't define it. The cause is logged."""
    try:
        with quietly():
            return metric.score(y, responses, weights)
    except Exception:  # The user's function may raise anything.
        logging.getLogger(__name__).debug("%s failed on %d rows", metric.name, len(y), exc_info=True)
        return math.nan


def _jackknife(
    metric: Metric,
    y: np.ndarray,
    responses: Responses,
    weights: np.ndarray | None,
    units: np.ndarray,
    blocks: int,
) -> np.ndarray:
    # The blocks are drawn at random, since blocks that followed the strata would hide the class shares' luck.
    present = np.random.default_rng(0).permutation(np.flatnonzero(np.bincount(units)))
    terms, block_of = np.zeros(units.max() + 1), np.zeros(units.max() + 1, int)
    block_of[present] = np.arange(len(present)) % blocks
    block_of, scores = block_of[units], np.zeros(min(blocks, len(present)))
    for block in range(len(scores)):
        kept = block_of != block
        said = {method: response[kept] for method, response in responses.items()}
        scores[block] = score_or_nan(metric, y[kept], said, None if weights is None else weights[kept])
    defined = np.flatnonzero(~np.isnan(scores))
    if len(defined) > 1:
        terms[present[defined]] = (scores[defined].mean() - scores[defined]) * (1 - 1 / len(scores))
    return terms


def _by_confusion(metric: Metric, y: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A metric of labels sees only the confusion matrix, so one nudge per cell gives its derivative."""
    size = int(max(y.max(), predicted.max())) + 1
    cell_of = y.astype(int) * size + predicted
    cells = np.flatnonzero(np.bincount(cell_of))
    truth, said, counts = cells // size, {PREDICT: cells % size}, np.bincount(cell_of, shares)[cells]
    steps = 1e-4 * np.where(counts > 0, counts, 1)
    scores = np.array([score_or_nan(metric, truth, said, counts + step) for step in np.diag(steps)])
    return ((scores - score_or_nan(metric, truth, said, counts)) / steps)[np.searchsorted(cells, cell_of)]


def _root_squared_error(y: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    errors = (y - predicted) ** 2
    return errors / (2 * math.sqrt((shares * errors).sum()) or 1)


def _r2(y: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    errors, spreads = (y - predicted) ** 2, (y - (shares * y).sum()) ** 2
    error, spread = (shares * errors).sum(), (shares * spreads).sum()
    return (spreads * error / spread - errors) / spread


def _log_loss(y: np.ndarray, proba: np.ndarray, _: np.ndarray) -> np.ndarray:
    return -np.log(np.clip(proba[np.arange(len(y)), y], _EPS, 1 - _EPS))


def _brier(y: np.ndarray, proba: np.ndarray, _: np.ndarray) -> np.ndarray:
    if proba.shape[1] == 2:
        return (y - proba[:, 1]) ** 2
    return (proba**2).sum(axis=1) - 2 * proba[np.arange(len(y)), y]


def _by_score(positive: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's rank among the distinct scores, and the weight of the positives and negatives at each."""
    rank = np.unique(scores, return_inverse=True)[1]
    return rank, np.bincount(rank, shares * positive), np.bincount(rank, shares * ~positive)


def _placements(positive: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The AUC's derivative, from the share of the other class that each row beats (DeLong et al., 1988)."""
    rank, positives, negatives = _by_score(positive, scores, shares)
    below = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    above = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    auc = (positives * below).sum() / positives.sum()
    return np.where(positive, (below[rank] - auc) / positives.sum(), (above[rank] - auc) / negatives.sum())


def _roc_auc(y: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    if scores.shape[1:] in ((), (2,)):
        return _placements(y == 1, scores[:, 1] if scores.ndim == 2 else scores, shares)
    return sum(_placements(y == i, column, shares) for i, column in enumerate(scores.T)) / scores.shape[1]


def _average_precision(positive: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    rank, positives, negatives = _by_score(positive, -scores.astype(float), shares)
    called = np.maximum(np.cumsum(positives + negatives), 1e-300)
    precision, recall = np.cumsum(positives) / called, positives / positives.sum()
    # A row is called positive at its own score and at every lower one, and moves the precision of each.
    gain, loss = (np.cumsum(part[::-1])[::-1] for part in (recall / called, recall * precision / called))
    own = (precision - (recall * precision).sum()) / positives.sum()
    return positive * (own + gain)[rank] - loss[rank]


_GRADIENTS: dict[str, Gradient] = {
    "accuracy": lambda y, predicted, _: 1.0 * (y == predicted),
    "neg_brier_score": _brier,
    "neg_log_loss": _log_loss,
    "neg_mean_absolute_error": lambda y, predicted, _: np.abs(y - predicted),
    "neg_mean_absolute_percentage_error": lambda y, p, _: np.abs(y - p) / np.maximum(np.abs(y), _EPS),
    "neg_mean_squared_error": lambda y, predicted, _: (y - predicted) ** 2,
    "neg_root_mean_squared_error": _root_squared_error,
    "r2": _r2,
    "roc_auc": _roc_auc,
    "roc_auc_ovr": _roc_auc,
}
