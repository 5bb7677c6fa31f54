"""The derivative of each metric of classes by a row's weight, from which its standard error follows."""

import numpy as np

from declcv.core.metric import Metric
from declcv.core.responses import PREDICT

_EPS = np.finfo(float).eps


def accuracy(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The accuracy's derivative by each row's weight: 1 for a right label, and else 0."""
    return 1.0 * (truth == predicted)


def by_confusion(metric: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The derivative of any metric of labels by each row's weight, by finite differences.

    Such a metric sees only the confusion matrix, so it is scored once for a nudge to each cell. `shares` are
    the rows' weights, which sum to 1.
    """
    size = int(max(truth.max(), predicted.max())) + 1
    cell_of_row = truth.astype(int) * size + predicted
    cells = np.flatnonzero(np.bincount(cell_of_row))
    counts = np.bincount(cell_of_row, shares)[cells]

    def score(weights: np.ndarray) -> float:
        return metric.score_or_nan(cells // size, {PREDICT: cells % size}, weights)

    steps = 1e-4 * np.where(counts > 0, counts, 1)
    nudged = np.array([score(counts + step) for step in np.diag(steps)])
    return ((nudged - score(counts)) / steps)[np.searchsorted(cells, cell_of_row)]


def log_loss(_: Metric, truth: np.ndarray, proba: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The log loss's derivative by each row's weight, which is that row's own loss."""
    return -np.log(np.clip(proba[np.arange(len(truth)), truth], _EPS, 1 - _EPS))


def brier(_: Metric, truth: np.ndarray, proba: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The Brier score's derivative by each row's weight: the row's own loss, but for a constant."""
    if proba.shape[1] == 2:
        return (truth - proba[:, 1]) ** 2
    return (proba**2).sum(axis=1) - 2 * proba[np.arange(len(truth)), truth]


def roc_auc(_: Metric, truth: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The gradient of the AUC of two classes, or of the mean AUC of each class against the rest."""
    if scores.shape[1:] in ((), (2,)):
        return placements(truth == 1, scores[:, 1] if scores.ndim == 2 else scores, shares)
    return sum(placements(truth == i, column, shares) for i, column in enumerate(scores.T)) / scores.shape[1]


def placements(positive: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The AUC's derivative by each row's weight, from the share of the other class that it beats.

    These are the placement values of DeLong et al. (1988). `shares` are the rows' weights, which sum to 1.
    """
    rank, positives, negatives = _by_score(positive, scores, shares)
    below = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    above = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    auc = (positives * below).sum() / positives.sum()
    return np.where(positive, (below[rank] - auc) / positives.sum(), (above[rank] - auc) / negatives.sum())


def average_precision(
    metric: Metric, truth: np.ndarray, scores: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The gradient of the average precision of two classes."""
    scores = scores[:, 1] if scores.ndim == 2 else scores
    scores = scores if metric.positive else -scores
    positive = truth == metric.positive
    rank, positives, negatives = _by_score(positive, -scores, shares)
    called = np.maximum(np.cumsum(positives + negatives), 1e-300)
    precision = np.cumsum(positives) / called
    recall = positives / positives.sum()
    # A row is called positive at its own score and at every lower one, and moves the precision of each.
    gain = np.cumsum((recall / called)[::-1])[::-1]
    loss = np.cumsum((recall * precision / called)[::-1])[::-1]
    direct = (precision - (recall * precision).sum()) / positives.sum()
    return positive * (direct + gain)[rank] - loss[rank]


def _by_score(positive: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's rank among the distinct scores, and the weight of the positives and negatives at each."""
    rank = np.unique(scores, return_inverse=True)[1]
    return rank, np.bincount(rank, shares * positive), np.bincount(rank, shares * ~positive)
