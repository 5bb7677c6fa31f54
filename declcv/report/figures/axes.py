"""Axes: where a value falls, and which values get a label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    log: bool = False
    named: bool = False
    """Whether the ticks are names, at 0, 1, 2 and so on."""

    def share(self, values: ArrayLike) -> np.ndarray:
        """How far along the axis each value is, from 0 to 1."""
        points = np.atleast_1d(np.asarray(values, float))
        return ((np.log10(points) if self.log else points) - self.low) / (self.high - self.low)


def linear(title: str, values: ArrayLike, whole: bool = False) -> Axis:
    """An axis around the values, with round ticks: whole numbers only, if asked."""
    points = np.asarray(values, float)
    low, high = float(points.min()), float(points.max())
    size = max(abs(low), abs(high))
    margin = (high - low) * 0.05 if high - low > 1e-9 * size else size * 0.05 or 0.5
    low, high = low - margin, high + margin
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = max(next(m * power for m in (1, 2, 5, 10, 20) if (high - low) / (m * power) <= 6), whole)
    ticks = [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    form = f"z,.{decimals}f" if size < 1e7 and decimals < 7 else ".4g"
    return Axis(title, low, high, [(tick, format(tick, form)) for tick in ticks])


def fitting(title: str, values: Sequence[float]) -> Axis:
    """A logarithmic axis for values that crowd the low end of a wide range, and else a linear one."""
    distinct = np.unique(np.asarray(values, float))
    low, high = distinct[0], distinct[-1]
    if low <= 0 or high < 50 * low or np.median(distinct) > high / 4:
        return linear(title, distinct, whole=all(isinstance(value, int) for value in values))
    low, high = math.log10(low), math.log10(high)
    low, high = low - (high - low) * 0.05, high + (high - low) * 0.05
    powers = range(math.ceil(low), math.floor(high) + 1, math.ceil((high - low) / 7))
    return Axis(title, low, high, [(10.0**power, f"{10.0**power:g}") for power in powers], log=True)


def names(title: str, labels: Sequence[str], downwards: bool = False) -> Axis:
    ends = (len(labels) - 0.5, -0.5) if downwards else (-0.5, len(labels) - 0.5)
    return Axis(title, *ends, list(enumerate(labels)), named=True)


def leading(merit: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The few items with the most merit, in order, and each item's place. The rest share a last place."""
    kept = np.sort(np.argsort(-merit, kind="stable")[:most])
    places = np.full(len(merit), len(kept))
    places[kept] = range(len(kept))
    return kept, places


def unit(title: str) -> Axis:
    return linear(title, [0, 1])
