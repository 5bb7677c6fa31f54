"""Reading scores out of outcomes: those of every candidate, and those of a choice of one per fold."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from declcv.core.metrics import Metric
from declcv.core.responses import Responses, concatenate
from declcv.core.table import Table
from declcv.engine.work import Outcome
from declcv.search.levels import Level
from declcv.statistics.records import Score

Lookup = Callable[[int, int], Outcome]
"""The outcome on a job of a candidate."""


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """What some models, one for each split of a level, said about their test rows."""

    level: Level
    table: Table
    outcomes: Sequence[Outcome]

    def folds(self, metric: Metric) -> np.ndarray:
        column = self.level.metrics.index(metric)
        return np.array(
            [o.scores[test][column] for o, (_, test) in zip(self.outcomes, self.level.slots, strict=True)]
        )

    def train_folds(self, metric: Metric) -> list[float] | None:
        column = (self.level.metrics + self.level.pooled).index(metric)
        return (
            [outcome.train_scores[column] for outcome in self.outcomes]
            if self.outcomes[0].train_scores
            else None
        )

    def mean(self, metric: Metric) -> float:
        if metric not in self.level.pooled:
            return float(self.folds(metric).mean())
        with warnings.catch_warnings(action="ignore"):
            return self.score_on(metric, slice(None))

    def score(self, metric: Metric) -> Score:
        if metric in self.level.pooled:
            return Score(mean=self.mean(metric), pooled=True)
        folds = self.folds(metric)
        return Score(mean=folds.mean(), std=folds.std(), folds=folds.tolist())

    @cached_property
    def rows(self) -> np.ndarray:
        """The position in the data of each prediction, fold after fold."""
        return np.concatenate([split.test.index for split in self.level.splits])

    @cached_property
    def fold_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.level.splits)), [len(split.test) for split in self.level.splits])

    @cached_property
    def by_fold(self) -> list[Responses]:
        return [
            outcome.responses[test]
            for outcome, (_, test) in zip(self.outcomes, self.level.slots, strict=True)
        ]

    @cached_property
    def responses(self) -> Responses:
        """The responses that all the folds' models gave, in the order of `rows`."""
        return concatenate(self.by_fold)

    def score_on(self, metric: Metric, chosen: np.ndarray | slice) -> float:
        """The metric, computed once on some of the predictions: positions in `rows`, or a mask over them."""
        y, weights = self.table.target(self.rows[chosen])
        method = next((method for method in metric.traits.needs if method in self.responses), None)
        if method is None:
            raise ValueError(f"the folds' models don't all give the same kind of score for {metric.name}")
        return metric.score(y, {method: self.responses[method][chosen]}, weights)


def out_of_fold(level: Level, table: Table, outcome: Lookup, picks: Sequence[int]) -> OutOfFold:
    """The results of one candidate per split."""
    return OutOfFold(
        level, table, [outcome(job, pick) for (job, _), pick in zip(level.slots, picks, strict=True)]
    )


def means(
    level: Level, table: Table, outcome: Lookup, candidates: Sequence[int], metric: Metric
) -> np.ndarray:
    """Each candidate's score on a level, summed in the order in which `GridSearchCV` sums it."""
    if metric in level.pooled:
        return np.array(
            [out_of_fold(level, table, outcome, [c] * len(level.slots)).mean(metric) for c in candidates]
        )
    column = level.metrics.index(metric)
    return np.array(
        [[outcome(job, c).scores[test][column] for job, test in level.slots] for c in candidates]
    ).mean(axis=1)
