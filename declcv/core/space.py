"""The candidates that a model may have, for a strategy that proposes them as it goes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from declcv.core.candidate import Candidate


@dataclass(frozen=True)
class Range:
    """The values of one grid key: numbers from `low` to `high`, whole ones if `low` is an integer.

    A key that lists its values has the range of their positions in that list.
    """

    low: float
    high: float
    log: bool = False
    ordered: bool = True
    """Whether neighbouring numbers stand for similar values."""


@dataclass(frozen=True)
class Space:
    """One model's grids, each a `Range` by grid key, and how to make a candidate from a point of one."""

    grids: Sequence[Mapping[str, Range]]
    size: float
    """The number of points, which may be infinite."""
    candidate: Callable[[int, Mapping[str, float]], Candidate]
    """From a grid's position in `grids`, and a number for each of its keys, to the candidate."""
