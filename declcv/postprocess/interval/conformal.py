"""Conformal bounds from out-of-fold errors: their quantiles within bins of the prediction."""

import math

import numpy as np

from declcv.core.clusters import ROWS
from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT
from declcv.postprocess.interval.adjustment import Bounds

_MOST_BINS = 50


def fewest_rows(level: float) -> int:
    """The fewest errors whose least and greatest enclose a new one with this probability."""
    return math.ceil(round(2 / (1 - level), 9)) - 1


def conformal_bounds(predictions: Predictions, level: float) -> Bounds:
    """Bounds that leave half of `1 - level` on each side. Raises `ValueError` for missing predictions."""
    counted = predictions.with_weight()
    predicted = counted.responses[PREDICT].astype(float)
    errors = counted.truth - predicted
    if not np.isfinite(errors).all():
        raise ValueError("the model gave predictions that are missing or infinite")
    weights = counted.weights_or_ones
    tail = (1 - level) / 2
    evidence = _independent_errors(counted, errors, tail)
    evidence_per_row = evidence / _effective_count(weights)
    points = []
    for rows in _bins(predicted, _bin_count(evidence, level)):
        count = evidence_per_row * _effective_count(weights[rows])
        # A new error exceeds the k-th least of n with a probability of 1 - k / (n + 1), not 1 - k / n.
        share = (1 - tail) * (count + 1) / count
        points.append((predicted[rows].mean(), *_extremes(errors[rows], weights[rows], share)))
    return Bounds(*np.transpose(points).copy())


def _bin_count(evidence: float, level: float) -> int:
    """The number of bins for so many independent errors. More errors give both more bins and fuller ones.

    The rule was chosen on the tuning tables of `tests/benchmarks/prediction_intervals.py`.
    """
    count = round(math.sqrt(evidence * (1 - level) / 4))
    return max(1, min(count, int(evidence / (2 * fewest_rows(level))), _MOST_BINS))


def _bins(predicted: np.ndarray, count: int) -> list[np.ndarray]:
    """The positions of the predictions in up to `count` bins of about one size, from the least up.

    Equal predictions share a bin, and a bin that this leaves under half of its size joins its neighbour.
    """
    order = np.argsort(predicted, kind="stable")
    rising = predicted[order]
    size = len(rising) / count
    starts = [0]
    for wanted in (size * np.arange(1, count)).astype(int):
        for start in (rising.searchsorted(rising[wanted], side) for side in ("left", "right")):
            if min(start - starts[-1], len(rising) - start) >= size / 2:
                starts.append(int(start))
    return np.split(order, starts[1:])


def _extremes(errors: np.ndarray, weights: np.ndarray, share: float) -> tuple[float, float]:
    """The error with this share of the weight at or above it, and the one with that at or below it."""
    order = np.argsort(errors, kind="stable")
    rising = errors[order]
    shares = weights[order] / weights.sum()
    least = float(np.interp(share, np.cumsum(shares[::-1]), rising[::-1]))
    greatest = float(np.interp(share, np.cumsum(shares), rising))
    return min(least, greatest), max(least, greatest)


def _independent_errors(predictions: Predictions, errors: np.ndarray, tail: float) -> float:
    """How many independent errors would tell as much about the two tails as these do.

    A row counts once however often it was tested, and uneven weights count for less. The rows of a group or
    a stretch of time count as one in so far as they fall into a tail together.
    """
    weights = predictions.weights_or_ones
    count = _effective_count(np.bincount(predictions.rows, weights))
    if ROWS in predictions.clusters:
        return count
    shares = weights / weights.sum()
    least, greatest = _extremes(errors, weights, 1 - tail)
    tails = [errors < least, errors > greatest]
    deviations = [in_tail - shares[in_tail].sum() for in_tail in tails]
    variance_of_one = sum((shares * deviation**2).sum() for deviation in deviations)
    for clusters in predictions.clusters.values():
        variance = sum((np.bincount(clusters, shares * deviation) ** 2).sum() for deviation in deviations)
        if variance > 0:
            count = min(
                count, max(variance_of_one / variance, _effective_count(np.bincount(clusters, weights)))
            )
    return count


def _effective_count(weights: np.ndarray) -> float:
    """Kish's effective sample size: the number of equal weights whose mean would be as precise."""
    return float(1 / ((weights / weights.sum()) ** 2).sum())
