"""Conformal bounds from out-of-fold errors: their quantiles within bins of the prediction."""

import math
from typing import NamedTuple

import numpy as np

from declcv.core.clusters import ROWS
from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT
from declcv.postprocess.interval.adjustment import LOWER, UPPER, Bounds

_MOST_BINS = 50
_MOST_PERIODS = 5
"""Folds in time are joined into so many periods, on which earlier bounds are tried."""


def fewest_rows(level: float) -> int:
    """The fewest errors whose least and greatest enclose a new one with this probability."""
    return math.ceil(round(2 / (1 - level), 9)) - 1


def conformal_bounds(predictions: Predictions, level: float) -> Bounds:
    """Bounds that hold a new row with the probability `level`. Raises `ValueError` if it can't learn any."""
    if not np.isfinite(predictions.responses[PREDICT]).all():
        raise ValueError("the model gave predictions that are missing or infinite")
    bounds = _binned_bounds(predictions.with_weight(), level)
    if predictions.time is None:
        return bounds
    return bounds.widened(_widening_for_drift(predictions, level))


class _Bin(NamedTuple):
    """Rows with similar predictions."""

    predicted: np.ndarray
    errors: np.ndarray
    weights: np.ndarray
    count: float
    """The number of independent errors that they are worth."""

    def corrected(self, tail: float) -> float:
        """The share of these errors beyond a bound that a new one passes with the probability `tail`.

        A new error exceeds the k-th least of n with a probability of 1 - k / (n + 1), not 1 - k / n.
        """
        return max(1 - (1 - tail) * (self.count + 1) / self.count, 0)

    def extremes(self, tail: float) -> tuple[float, float]:
        """The errors that a new one falls below, and above, each with the probability `tail`."""
        return _extremes(self.errors, self.weights, 1 - self.corrected(tail))

    def unused(self, bounds: Bounds, tail: float) -> np.ndarray:
        """By how much the shares of these rows below and above the bounds fall short of `tail`."""
        ends = bounds.around(self.predicted)
        actual = self.predicted + self.errors
        outside = [actual < ends[LOWER], actual > ends[UPPER]]
        return self.corrected(tail) - np.average(outside, axis=1, weights=self.weights)


def _binned_bounds(predictions: Predictions, level: float) -> Bounds:
    """Bounds through each bin's quantiles, given predictions that all have weight."""
    predicted = predictions.responses[PREDICT].astype(float)
    errors = predictions.truth - predicted
    weights = predictions.weights_or_ones
    tail = (1 - level) / 2
    evidence = _independent_errors(predictions, errors, tail)
    per_row = evidence / _effective_count(weights)
    bins = [
        _Bin(predicted[rows], errors[rows], weights[rows], per_row * _effective_count(weights[rows]))
        for rows in _bins(predicted, _bin_count(evidence, level))
    ]
    centres = np.array([part.predicted.mean() for part in bins])
    if predictions.time is not None:
        return _through(centres, [_either_sign(part, tail) for part in bins])
    bounds = _through(centres, [part.extremes(tail) for part in bins])
    return _through(centres, [_with_unused_tail(part, bounds, tail) for part in bins])


def _through(centres: np.ndarray, extremes: list[tuple[float, float]]) -> Bounds:
    """The bounds with these two errors at each of some predictions."""
    least, greatest = np.sort(extremes, axis=1).T.copy()
    return Bounds(centres, least, greatest)


def _either_sign(part: _Bin, tail: float) -> tuple[float, float]:
    """A bin's extremes, or those of its errors' sizes if wider. A bias in the past needn't last."""
    least, greatest = part.extremes(tail)
    _, size = part._replace(errors=np.abs(part.errors)).extremes(2 * tail)
    return min(least, -size), max(greatest, size)


def _with_unused_tail(part: _Bin, bounds: Bounds, tail: float) -> tuple[float, float]:
    """A bin's extremes, where one side takes the share that the other clearly leaves unused.

    If many rows have the least possible value, such as 0, a lower bound just below that leaves out none.
    """
    unused = part.unused(bounds, tail)
    below, above = np.where(unused > tail / 2, unused, 0)
    if (below > 0) == (above > 0):
        return part.extremes(tail)
    return part.extremes(tail + above)[0], part.extremes(tail + below)[1]


def _widening_for_drift(predictions: Predictions, level: float) -> float:
    """The factor, at least 1, by which bounds from earlier folds had to widen to hold in the next ones."""
    periods = predictions.fold_of * _MOST_PERIODS // len(predictions.by_fold)
    ratios: list[float] = []
    weights: list[float] = []
    for period in np.unique(periods)[1:]:
        past = predictions.subset(periods < period).with_weight()
        if len(past) < fewest_rows(level):
            continue
        ahead = predictions.subset(periods == period)
        ends = _binned_bounds(past, level).around(ahead.responses[PREDICT])
        widths = ends[UPPER] - ends[LOWER]
        scalable = (widths > 0) & (ahead.weights_or_ones > 0)
        ratios.extend(np.abs(2 * ahead.truth - ends[LOWER] - ends[UPPER])[scalable] / widths[scalable])
        weights.extend(ahead.weights_or_ones[scalable])
    if not ratios:
        return 1
    needed = np.quantile(np.array(ratios), level, weights=np.array(weights), method="inverted_cdf")
    return max(float(needed), 1)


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
