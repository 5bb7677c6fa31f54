"""A score together with what is known of its error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from declcv.core.metrics import Metric
from declcv.statistics.held_out import HeldOut
from declcv.statistics.terms import terms_of

_CHANCE, _CHANCE_IN_TIME = 3, 0.75
"""The folds' variance counts where it is above this multiple of what their rows explain.

Random folds seldom pass the first by luck. Periods often do differ, so less is asked of them.
"""


class Moments(NamedTuple):
    """Of the sum of some terms."""

    error: float
    skew: float
    """Between -1 and 1, where one term outweighs all the others."""
    degrees: float
    """The degrees of freedom of `error`, which are few if a few terms make most of it."""
    kind: str
    units: int


@dataclass(frozen=True, eq=False)
class Spread:
    metric: Metric
    held: HeldOut
    scores: np.ndarray
    """Each fold's score, or the one pooled score."""
    terms: dict[str, np.ndarray]
    """For each kind of unit, how far each unit moves the score."""
    counts: dict[str, int]
    """For each kind, the units that the score rests on."""
    bias: float = 0
    within: np.ndarray | None = None

    @classmethod
    def of(cls, metric: Metric, held: HeldOut, within: np.ndarray | None = None) -> "Spread":
        """A metric's mean over the folds, or its pooled score on the predictions that `within` marks."""
        scores = (held if within is None else held.part(within)).scores(metric)
        if np.isnan(scores).any():
            raise ValueError(f"these rows don't define {metric.name}")
        held = held if within is None else held.for_parts(within)
        terms, bias = terms_of(metric, held, within)
        counts = {
            kind: len(terms[kind]) if within is None else len(np.unique(units[within]))
            for kind, units in held.units.items()
        }
        return cls(metric, held, scores, terms, counts, bias, within)

    @classmethod
    def mean(cls, spreads: Sequence["Spread"]) -> "Spread":
        """The mean of several scores on the same rows."""
        terms = {
            kind: np.mean([spread.terms[kind] for spread in spreads], axis=0) for kind in spreads[0].terms
        }
        return replace(spreads[0], scores=np.mean([spread.scores for spread in spreads], axis=0), terms=terms)

    def __sub__(self, other: "Spread") -> "Spread":
        terms = {kind: own - other.terms[kind] for kind, own in self.terms.items()}
        counts = {kind: min(own, other.counts[kind]) for kind, own in self.counts.items()}
        return replace(self, scores=self.scores - other.scores, terms=terms, counts=counts, bias=0)

    @property
    def value(self) -> float:
        return float(self.scores.mean())

    @property
    def error(self) -> float:
        """The standard error with the fitted models held fixed."""
        return self.moments.error

    @cached_property
    def moments(self) -> Moments:
        """With both groups and time, those of the kind of unit that gives the larger error."""
        return max(_moments(terms, kind, self.counts[kind]) for kind, terms in self.terms.items())

    @property
    def source(self) -> str:
        return f"{'out-of-fold' if len(self.held.by_fold) > 1 else 'test'} {self.moments.kind}"

    @property
    def excess(self) -> float:
        """The standard error from folds that differ more than their rows explain, as centres may."""
        if len(self.scores) < 2:
            return 0
        luck = self.error * math.sqrt(_CHANCE if self.held.time is None else _CHANCE_IN_TIME)
        folds = _moments((self.scores - self.value) / len(self.scores), "folds", len(self.scores)).error
        return math.sqrt(max(folds - luck, 0)) * math.sqrt(folds + luck)

    @cached_property
    def evidence(self) -> int:
        """The number of independent results behind the score: those of the rarest class that it needs."""
        return self.held.rarest(self.metric, slice(None) if self.within is None else self.within)


def t_quantile(degrees: float, level: float = 0.95) -> float:
    return float(special.stdtrit(max(degrees, 1), (1 + level) / 2))


def corrected_error(scores: np.ndarray, overlap: float) -> float:
    """Nadeau and Bengio's (2003) error of the folds' mean. `overlap` is test rows over training rows."""
    size = float(np.abs(scores).max()) or 1.0  # A diverged model's squares would overflow.
    return size * float((scores / size).std(ddof=1)) * math.sqrt(1 / len(scores) + overlap)


def _moments(terms: np.ndarray, kind: str, count: int) -> Moments:
    size = float(np.abs(terms).max())
    if count < 2 or not size:
        return Moments(0, 0, max(count - 1, 1), kind, count)
    scaled = terms / size
    squares = scaled * scaled
    second = squares.sum()
    excess = (squares * squares).sum() / second**2 - 1 / count
    degrees = min(2 / max(excess, 1e-300), count - 1)
    error = size * math.sqrt(second * count / (count - 1))
    return Moments(error, float((squares * scaled).sum() / second**1.5), float(degrees), kind, count)


def tidy(margin: float) -> float:
    """A margin to six digits. Its last bits depend on how the scores were computed, and a report must not."""
    return float(f"{margin:.6g}")
