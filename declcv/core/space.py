"""The candidates that a model may have, for a strategy that proposes them as it goes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from declcv.core.candidate import Candidate


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, whole ones if `low` is. Listed values stand here as their positions."""

    low: float
    high: float
    log: bool = False
    ordered: bool = True
    """Whether neighbouring numbers stand for similar values."""


@dataclass(frozen=True)
class Space:
    grids: Sequence[Mapping[str, Range]]
    size: float
    """The number of points, which may be infinite."""
    candidate: Callable[[int, Mapping[str, float]], Candidate]
    """The candidate at a point of one of the grids."""
