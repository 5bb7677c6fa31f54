"""Resampling out-of-fold predictions: by row, by whole group, or by stretch of time."""

import logging
import math
from collections.abc import Callable, Iterable

import numpy as np
from scipy import special

from declcv.core.fit_warnings import quietly
from declcv.data import Dataset

Statistic = Callable[[np.ndarray], float]
"""A function of some predictions, given by position."""

RESAMPLES = 1000
_MOST_ROWS = 4000
"""Larger test sets are resampled at this size, and the spread is scaled to the full size."""
_JACKKNIFE_BLOCKS = 100


class Bootstrap:
    """Resamples the predictions for the data's `rows`. A row's repeated predictions stay together."""

    def __init__(self, rows: np.ndarray, data: Dataset, seed: int) -> None:
        units, self.unit = rows, "rows"
        if data.groups is not None:
            units, self.unit = data.groups[rows], "groups"
        if data.time is not None and (data.groups is None or len(np.unique(units)) < 5):
            times, rank = np.unique(data.time[rows], return_inverse=True)
            units, self.unit = rank // round(len(times) ** (1 / 3)), "stretches of time"
        if len(np.unique(units)) < 2:
            units, self.unit = rows, "rows"
        _, self._unit_of, self._sizes = np.unique(units, return_inverse=True, return_counts=True)
        self._order = np.argsort(self._unit_of, kind="stable")
        self._starts = np.cumsum(self._sizes) - self._sizes
        self.count, self._seed = len(self._sizes), seed
        self._drawn = min(self.count, max(50, self.count * _MOST_ROWS // len(rows)))

    def deviations(self, statistic: Statistic, value: float) -> np.ndarray:
        """How far the statistic is from its `value` on each resample."""
        units = np.random.default_rng(self._seed).integers(self.count, size=(RESAMPLES, self._drawn))
        draws = map(self._members, units)
        return (_evaluate(statistic, draws) - value) * math.sqrt(self._drawn / self.count)

    def interval(self, statistic: Statistic, value: float) -> tuple[float, float]:
        """The 95% BCa interval at a t interval's quantiles, and no narrower than that t interval.

        A few rows seldom show how long a loss's tail is, so BCa alone is too short on them.
        """
        deviations = self.deviations(statistic, value)
        if self.count < 2 or not deviations.any():
            return value, value
        z = (
            special.stdtrit(self.count - 1, 0.975)
            * math.sqrt(self.count / (self.count - 1))
            * np.array([-1, 1])
        )
        symmetric = z * deviations.std()
        if self._drawn == self.count:
            below = (1 - np.sign(deviations.round(12)).mean()) / 2
            bias = special.ndtri(np.clip(below, 0.1, 0.9))
            z = bias + (bias + z) / np.maximum(1 - self._acceleration(statistic) * (bias + z), 0.1)
        low, high = np.quantile(deviations, special.ndtr(z))
        return value + min(low, symmetric[0]), value + max(high, symmetric[1])

    def _acceleration(self, statistic: Statistic) -> float:
        block = np.random.default_rng(self._seed).permutation(self.count)[self._unit_of] % _JACKKNIFE_BLOCKS
        values = _evaluate(statistic, (np.flatnonzero(block != left) for left in np.unique(block)))
        influence = values.mean() - values if len(values) else values
        spread = (influence**2).sum()
        return float((influence**3).sum() / (6 * spread**1.5)) if spread > 1e-200 else 0.0

    def _members(self, units: np.ndarray) -> np.ndarray:
        if self.count == len(self._order):
            return self._order[units]
        sizes = self._sizes[units]
        return self._order[
            np.repeat(self._starts[units] - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
        ]


def _evaluate(statistic: Statistic, samples: Iterable[np.ndarray]) -> np.ndarray:
    """The statistic on each sample that defines it."""
    values = np.array([or_nan(statistic, sample) for sample in samples])
    return values[~np.isnan(values)]


def or_nan(score: Callable[..., float], *arguments: object) -> float:
    """A score, or NaN on rows that don't define it. The cause is logged."""
    try:
        with quietly():
            return score(*arguments)
    except Exception:  # The user's function may raise anything.
        logging.getLogger(__name__).debug("a metric failed", exc_info=True)
        return math.nan
