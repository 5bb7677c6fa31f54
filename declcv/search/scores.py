"""The scores and predictions of one model for each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from declcv.core.fit_warnings import one_line, quietly
from declcv.core.metrics import Metric
from declcv.core.predictions import Predictions
from declcv.core.responses import Responses, concatenate
from declcv.core.table import Table
from declcv.engine.work import Outcome
from declcv.search.levels import Level


@dataclass(frozen=True)
class Summary:
    """One metric over the folds. A pooled metric has only its `mean`."""

    mean: float
    std: float | None
    folds: list[float]
    pooled: bool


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

    def failure(self, metric: Metric) -> str | None:
        """Why one of the level's metrics has no value for these models, if so."""
        for outcome in self.outcomes:
            if cause := outcome.error or outcome.failures.get(metric.name):
                return cause
        try:
            self.mean(metric)
        except Exception as error:
            return one_line(error)
        return None

    def defines(self, metric: Metric) -> bool:
        return metric in self.level.metrics + self.level.pooled and not self.failure(metric)

    def train_folds(self, metric: Metric) -> list[float] | None:
        column = (self.level.metrics + self.level.pooled).index(metric)
        scores = [outcome.train_scores[column] for outcome in self.outcomes if outcome.train_scores]
        return scores if scores and not np.isnan(scores).any() else None

    def mean(self, metric: Metric) -> float:
        if metric not in self.level.pooled:
            return float(self.folds(metric).mean())
        if metric not in self._pooled:
            with quietly():
                self._pooled[metric] = self.score_on(metric, slice(None))
        return self._pooled[metric]

    @cached_property
    def _pooled(self) -> dict[Metric, float]:
        return {}

    def score(self, metric: Metric) -> Summary:
        if metric in self.level.pooled:
            return Summary(self.mean(metric), None, [], True)
        folds = self.folds(metric)
        return Summary(folds.mean(), folds.std(), folds.tolist(), False)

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

    @cached_property
    def predictions(self) -> Predictions:
        """The models' responses beside the truth, with the scores that the engine has computed."""
        predictions = Predictions.of_splits(self.table, self.level.splits, self.by_fold, self.level.pooled)
        return replace(
            predictions, known_scores={metric: self.folds(metric) for metric in self.level.metrics}
        )

    def score_on(self, metric: Metric, chosen: np.ndarray | slice) -> float:
        """The metric, computed once on some of the predictions: positions in `rows`, or a mask over them."""
        y, weights = self.table.target(self.rows[chosen])
        method = next((method for method in metric.traits.needs if method in self.responses), None)
        if method is None:
            raise ValueError(f"the folds' models don't all give the same kind of score for {metric.name}")
        return metric.score(y, {method: self.responses[method][chosen]}, weights)
