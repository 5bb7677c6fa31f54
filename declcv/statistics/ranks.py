"""Comparing models over several data sets by their ranks (Demšar, 2006; Benavoli et al., 2016)."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

from declcv.statistics.comparisons import holm_multiples
from declcv.statistics.records import rounded

LEVEL = 0.05
FEWEST_FOR_TESTS = 3
"""Fewer data sets than this are ranked, but not tested."""


class Friedman(NamedTuple):
    """Friedman's test of whether any models rank differently."""

    statistic: float
    p_value: float


class Pair(NamedTuple):
    """Two models by their columns, of which `a` has the better mean rank."""

    a: int
    b: int
    wins: int
    """The data sets on which `a` scores better."""
    losses: int
    p_value: float
    """Of Wilcoxon's signed-rank test: two-sided, and Holm-adjusted over all pairs."""
    distinct: bool
    """Whether this test and Friedman's are both significant."""


@dataclass(frozen=True, eq=False)
class Ranks:
    """The ranks of some scores, with a row for each data set and a column for each model."""

    signed_scores: np.ndarray
    """Signed so that greater is better, and without gaps."""

    @cached_property
    def mean_ranks(self) -> np.ndarray:
        """Each model's mean rank, where 1 is the best. Models that tie on a data set share their places."""
        return stats.rankdata(-self.signed_scores, axis=1).mean(axis=0)

    @cached_property
    def order(self) -> list[int]:
        """The models from the best mean rank to the worst."""
        return np.argsort(self.mean_ranks, kind="stable").tolist()

    @cached_property
    def friedman(self) -> Friedman | None:
        """`None` for too few data sets, and for two models, which the test of their pair serves."""
        data_sets, models = self.signed_scores.shape
        if data_sets < FEWEST_FOR_TESTS or models < 3:
            return None
        if not np.ptp(self.signed_scores, axis=1).any():
            return Friedman(0.0, 1.0)
        return Friedman(*map(float, stats.friedmanchisquare(*self.signed_scores.T)))

    @cached_property
    def pairs(self) -> list[Pair]:
        """The test of every two models, or nothing for too few data sets."""
        if len(self.signed_scores) < FEWEST_FOR_TESTS:
            return []
        columns = list(combinations(self.order, 2))
        # Rounded, so that differences which are equal tie.
        leads = [
            np.vectorize(rounded)(self.signed_scores[:, a] - self.signed_scores[:, b]) for a, b in columns
        ]
        p_values = [float(stats.wilcoxon(lead).pvalue) if lead.any() else 1.0 for lead in leads]
        adjusted = np.minimum(1, np.multiply(p_values, holm_multiples(p_values))).tolist()
        any_differ = self.friedman is None or self.friedman.p_value < LEVEL
        return [
            Pair(a, b, int((lead > 0).sum()), int((lead < 0).sum()), p_value, any_differ and p_value < LEVEL)
            for (a, b), lead, p_value in zip(columns, leads, adjusted, strict=True)
        ]

    @property
    def data_sets_needed(self) -> int:
        """The fewest data sets on which a pair can be significant: one model must then win on them all."""
        pairs = math.comb(self.signed_scores.shape[1], 2)
        return math.floor(math.log2(2 * pairs / LEVEL)) + 1

    @property
    def cliques(self) -> list[list[int]]:
        """The longest runs of models, in order of rank, among which no two are distinct."""
        distinct = {(pair.a, pair.b) for pair in self.pairs if pair.distinct}
        cliques: list[list[int]] = []
        for start in range(len(self.order)):
            run: list[int] = []
            for model in self.order[start:]:
                if any((member, model) in distinct for member in run):
                    break
                run.append(model)
            if len(run) > 1 and not (cliques and run[-1] in cliques[-1]):
                cliques.append(run)
        return cliques
