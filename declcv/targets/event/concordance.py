"""The share of rightly ordered pairs of rows, in n log n steps. It serves the C-indices and the AUC."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from declcv.core.metric import Metric, Weights
from declcv.targets.event.follow_up import has_event_by, weights_or_ones

_TIED = 1e-8
"""Scores that are this close count as equal, as they do in scikit-survival."""


class Pairs(NamedTuple):
    """Which pairs of rows count: those whose first row has the lower `order`. It should score higher.

    A pair's weight is the first row's `as_first` times the second row's `as_second`.
    """

    order: np.ndarray
    as_first: np.ndarray
    as_second: np.ndarray
    scores: np.ndarray


def event_order(truth: np.ndarray) -> np.ndarray:
    """The rank of each row's duration. An event comes before a row that is censored at the same time."""
    return 2 * np.unique(truth["duration"], return_inverse=True)[1] + ~truth["event"]


def harrell_pairs(truth: np.ndarray, scores: np.ndarray) -> Pairs:
    """The pairs of rows that Harrell's C-index compares: each event with each row followed for longer."""
    return Pairs(event_order(truth), 1.0 * truth["event"], np.ones(len(truth)), scores)


def uno_pairs(truth: np.ndarray, response: np.ndarray, horizon: float) -> Pairs:
    """The pairs of rows that Uno's C-index compares: Harrell's, for the events before the horizon.

    `response` has the risk scores and the censoring weights, whose square weighs a pair.
    """
    scores, censoring_weights = response.T
    is_early_event = truth["event"] & (truth["duration"] < horizon)
    return Pairs(event_order(truth), is_early_event * censoring_weights**2, np.ones(len(truth)), scores)


def case_control_pairs(truth: np.ndarray, response: np.ndarray, horizon: float) -> Pairs:
    """The pairs of rows that the AUC at the horizon compares: each event by then with each row beyond it.

    `response` has the risk scores and the censoring weights, by which the events count.
    """
    scores, censoring_weights = response.T
    is_control = truth["duration"] > horizon
    as_case = has_event_by(truth, horizon) * censoring_weights
    return Pairs(is_control.astype(int), as_case, 1.0 * is_control, scores)


@dataclass(frozen=True)
class Concordance:
    """The weighted share of some pairs whose scores are in the right order. A tie counts half."""

    pairs_of: Callable[[np.ndarray, np.ndarray], Pairs]

    def __call__(self, truth: np.ndarray, response: np.ndarray, weights: Weights) -> float:
        concordant, total = self.counts(truth, response, weights)
        if not total > 0:
            raise ValueError("no pair of these rows can be compared")
        return concordant / total

    def counts(self, truth: np.ndarray, response: np.ndarray, weights: Weights) -> tuple[float, float]:
        """The weight of the rightly ordered pairs, and that of all pairs."""
        pairs = self.pairs_of(truth, response)
        weights = weights_or_ones(truth, weights)
        lower, later = _later_rows(pairs.order, pairs.scores, pairs.as_second * weights)
        as_first = pairs.as_first * weights
        return float((as_first * lower).sum()), float((as_first * later).sum())

    def gradient(
        self, metric: Metric, truth: np.ndarray, response: np.ndarray, shares: np.ndarray
    ) -> np.ndarray:
        """The derivative by each row's weight, which counts in the pairs that it begins and that it ends."""
        order, as_first, as_second, scores = self.pairs_of(truth, response)
        lower, later = _later_rows(order, scores, as_second * shares)
        higher, earlier = _later_rows(-order, -scores, as_first * shares)
        total = (as_first * shares * later).sum()
        share = (as_first * shares * lower).sum() / total
        return (as_first * (lower - share * later) + as_second * (higher - share * earlier)) / total


def _later_rows(order: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row: the weight of the rows after it in `order` that score lower, and of all after it.

    A tie of scores counts half. These are the row's rightly ordered pairs, and all its pairs.
    """
    scores = scores.astype(np.float64, copy=False)
    latest_first = np.argsort(-order, kind="stable")
    later = np.searchsorted(-order[latest_first], -order)
    distinct, ranks = np.unique(scores, return_inverse=True)
    below = np.searchsorted(distinct, distinct - _TIED)[ranks]
    below_or_tied = np.searchsorted(distinct, distinct + _TIED, side="right")[ranks]
    weights = weights[latest_first]
    sums = _sums_below(ranks[latest_first], weights, np.tile(later, 2), np.append(below, below_or_tied))
    return sums.reshape(2, -1).mean(axis=0), _running_sums(weights)[later]


def _sums_below(values: np.ndarray, weights: np.ndarray, ends: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """For each end and limit, the weight of those of `values[:end]` that are below the limit.

    This is a wavelet matrix. For each bit from the highest, the values are partitioned by that bit. Each
    query follows the range of the values that agree with its limit so far, and adds those that fall below it.
    """
    starts = np.zeros_like(ends)
    sums = np.zeros(len(ends))
    for bit in reversed(range(int(limits.max()).bit_length())):
        is_low = (values & (1 << bit)) == 0
        lows = _running_sums(is_low)
        low_weights = _running_sums(weights * is_low)
        goes_high = (limits & (1 << bit)) != 0
        sums += goes_high * (low_weights[ends] - low_weights[starts])
        starts = np.where(goes_high, lows[-1] + starts - lows[starts], lows[starts])
        ends = np.where(goes_high, lows[-1] + ends - lows[ends], lows[ends])
        partition = np.argsort(~is_low, kind="stable")
        values = values[partition]
        weights = weights[partition]
    return sums


def _running_sums(values: np.ndarray) -> np.ndarray:
    """The sums of the first 0, 1, 2 and so on values."""
    return np.concatenate([[0], np.cumsum(values)])
