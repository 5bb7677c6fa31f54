"""Conformal bounds from out-of-fold errors: their quantiles within bins of the prediction."""

import math
from typing import NamedTuple

import numpy as np

from declcv.core.clusters import ROWS, effective_count
from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT
from declcv.postprocess.interval.adjustment import LOWER, UPPER, Bounds

_MOST_BINS = 50
_MOST_PERIODS = 5
"""Folds in time are joined into so many periods, on which earlier bounds are tried."""


def fewest_rows(coverage: float) -> int:
    """The fewest errors whose range encloses a new error with the probability `coverage`."""
    return math.ceil(round(2 / (1 - coverage), 9)) - 1


def conformal_bounds(predictions: Predictions, coverage: float) -> Bounds:
    """Prediction intervals of this coverage, such as 0.9, learned from a model's out-of-fold errors.

    With time, they are widened by as much as the errors have drifted. Raises `ValueError` if the predictions
    aren't finite.
    """
    if not np.isfinite(predictions.responses[PREDICT]).all():
        raise ValueError("the model gave predictions that are missing or infinite")
    bounds = _binned_bounds(predictions.with_weight(), coverage)
    if predictions.time is None:
        return bounds
    return bounds.widened(_widening_for_drift(predictions, coverage))


class _ErrorBin(NamedTuple):
    """Out-of-fold rows with similar predictions, and their errors: actual less predicted."""

    predicted: np.ndarray
    errors: np.ndarray
    weights: np.ndarray
    independent_errors: float
    """The number of independent errors that they are worth."""

    def corrected_tail(self, tail: float) -> float:
        """The share of the bin's errors to leave beyond a bound, for a new one to pass it with chance `tail`.

        This is the conformal correction for a finite sample: a new error exceeds the k-th least of n with a
        probability of 1 - k / (n + 1), not 1 - k / n.
        """
        return max(1 - (1 - tail) * (self.independent_errors + 1) / self.independent_errors, 0)

    def quantiles(self, tail: float) -> tuple[float, float]:
        """The errors that a new one falls below, and above, each with the probability `tail`."""
        return _error_quantiles(self.errors, self.weights, 1 - self.corrected_tail(tail))

    def unused_tails(self, bounds: Bounds, tail: float) -> np.ndarray:
        """By how much the shares of the bin's rows below and above their intervals fall short of `tail`.

        `tail` is the share that each side of a prediction interval may leave out.
        """
        ends = bounds.around(self.predicted)
        actual = self.predicted + self.errors
        outside = [actual < ends[LOWER], actual > ends[UPPER]]
        return self.corrected_tail(tail) - np.average(outside, axis=1, weights=self.weights)


def _binned_bounds(predictions: Predictions, coverage: float) -> Bounds:
    """Prediction intervals from the quantiles of the errors in bins of similar predictions.

    Each bin's mean prediction is a knot of the `Bounds`. Every prediction must have weight.
    """
    predicted = predictions.responses[PREDICT].astype(float)
    errors = predictions.truth - predicted
    weights = predictions.weights_or_ones
    tail = (1 - coverage) / 2
    independent_errors = _count_independent_errors(predictions, errors, tail)
    per_row = independent_errors / effective_count(weights)
    bins = [
        _ErrorBin(predicted[rows], errors[rows], weights[rows], per_row * effective_count(weights[rows]))
        for rows in _rows_by_bin(predicted, _bin_count(independent_errors, coverage))
    ]
    knots = np.array([error_bin.predicted.mean() for error_bin in bins])
    if predictions.time is not None:
        return _bounds_at_knots(knots, [_quantiles_of_either_sign(error_bin, tail) for error_bin in bins])
    bounds = _bounds_at_knots(knots, [error_bin.quantiles(tail) for error_bin in bins])
    return _bounds_at_knots(
        knots, [_quantiles_with_unused_tail(error_bin, bounds, tail) for error_bin in bins]
    )


def _bounds_at_knots(knots: np.ndarray, quantiles: list[tuple[float, float]]) -> Bounds:
    """`Bounds` with a low and a high quantile of the error at each knot, which is a predicted value."""
    low, high = np.sort(quantiles, axis=1).T.copy()
    return Bounds(knots, low, high)


def _quantiles_of_either_sign(error_bin: _ErrorBin, tail: float) -> tuple[float, float]:
    """A bin's low and high quantile of the error, widened to hold if the errors changed sign.

    This is for rows in time, where a model's bias in the past needn't last. `tail` is the share that each
    side may leave out.
    """
    low, high = error_bin.quantiles(tail)
    _, size = error_bin._replace(errors=np.abs(error_bin.errors)).quantiles(2 * tail)
    return min(low, -size), max(high, size)


def _quantiles_with_unused_tail(error_bin: _ErrorBin, bounds: Bounds, tail: float) -> tuple[float, float]:
    """A bin's low and high quantile of the error, where one side takes what the other leaves unused.

    Each side may leave out the share `tail`, and `bounds` are the intervals that do so. But if many rows have
    the least possible value, such as 0, a lower bound just below that leaves out none, and the upper one can
    come down.
    """
    unused = error_bin.unused_tails(bounds, tail)
    below, above = np.where(unused > tail / 2, unused, 0)
    if (below > 0) == (above > 0):
        return error_bin.quantiles(tail)
    return error_bin.quantiles(tail + above)[0], error_bin.quantiles(tail + below)[1]


def _widening_for_drift(predictions: Predictions, coverage: float) -> float:
    """The factor, at least 1, by which intervals from earlier folds had to widen to hold in later ones."""
    periods = predictions.fold_of * _MOST_PERIODS // len(predictions.by_fold)
    factors: list[float] = []
    weights: list[float] = []
    for period in np.unique(periods)[1:]:
        past = predictions.subset(periods < period).with_weight()
        if len(past) < fewest_rows(coverage):
            continue
        ahead = predictions.subset(periods == period)
        ends = _binned_bounds(past, coverage).around(ahead.responses[PREDICT])
        widths = ends[UPPER] - ends[LOWER]
        scalable = (widths > 0) & (ahead.weights_or_ones > 0)
        # For each row, the factor at which its interval would just reach its actual value.
        factors.extend(np.abs(2 * ahead.truth - ends[LOWER] - ends[UPPER])[scalable] / widths[scalable])
        weights.extend(ahead.weights_or_ones[scalable])
    if not factors:
        return 1
    needed = np.quantile(np.array(factors), coverage, weights=np.array(weights), method="inverted_cdf")
    return max(float(needed), 1)


def _bin_count(independent_errors: float, coverage: float) -> int:
    """The number of bins of predictions that each get their own quantiles of the error.

    More errors give both more bins and fuller ones. The rule was chosen on the tuning tables of
    `tests/benchmarks/prediction_intervals.py`.
    """
    count = round(math.sqrt(independent_errors * (1 - coverage) / 4))
    return max(1, min(count, int(independent_errors / (2 * fewest_rows(coverage))), _MOST_BINS))


def _rows_by_bin(predicted: np.ndarray, count: int) -> list[np.ndarray]:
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


def _error_quantiles(errors: np.ndarray, weights: np.ndarray, share: float) -> tuple[float, float]:
    """The weighted quantiles of the errors at 1 - `share` and at `share`, the lower first."""
    order = np.argsort(errors, kind="stable")
    rising = errors[order]
    shares = weights[order] / weights.sum()
    low = float(np.interp(share, np.cumsum(shares[::-1]), rising[::-1]))
    high = float(np.interp(share, np.cumsum(shares), rising))
    return min(low, high), max(low, high)


def _count_independent_errors(predictions: Predictions, errors: np.ndarray, tail: float) -> float:
    """How many independent errors would tell as much about the quantiles at `tail` and 1 - `tail` as these.

    A row counts once however often it was tested, and uneven weights count for less. The rows of a group or a
    stretch of time count as one in so far as they fall into a tail together.
    """
    weights = predictions.weights_or_ones
    count = effective_count(np.bincount(predictions.rows, weights))
    if ROWS in predictions.clusters:
        return count
    shares = weights / weights.sum()
    low, high = _error_quantiles(errors, weights, 1 - tail)
    tails = [errors < low, errors > high]
    deviations = [in_tail - shares[in_tail].sum() for in_tail in tails]
    variance_of_one = sum((shares * deviation**2).sum() for deviation in deviations)
    for clusters in predictions.clusters.values():
        variance = sum((np.bincount(clusters, shares * deviation) ** 2).sum() for deviation in deviations)
        if variance > 0:
            cluster_count = effective_count(np.bincount(clusters, weights))
            count = min(count, max(variance_of_one / variance, cluster_count))
    return count
