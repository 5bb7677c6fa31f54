"""The results on a level: the scores and predictions of one model for each of its splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from declcv.core.fit_warnings import one_line, quietly
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions, with_gaps
from declcv.core.responses import Responses
from declcv.core.table import Table
from declcv.engine.outcome import Outcome
from declcv.search.levels import Level


@dataclass(frozen=True)
class Summary:
    """One metric over the folds. A pooled metric has only its `mean`."""

    mean: float
    std: float | None
    folds: list[float | None]
    pooled: bool


@dataclass(frozen=True, eq=False)
class LevelScores:
    """The outcomes of some models, one for each split of a level, read as scores and predictions."""

    level: Level
    table: Table
    outcomes: Sequence[Outcome]

    def folds(self, metric: Metric) -> np.ndarray:
        """Each fold's score on a metric that the level averages, without the folds that aren't estimable."""
        if metric in self.level.partial:
            return self.predictions.scores(metric)
        column = self.level.metrics.index(metric)
        tests = zip(self.outcomes, self.level.slots, strict=True)
        return np.array([outcome.scores[test][column] for outcome, (_, test) in tests])

    def failure(self, metric: Metric) -> str | None:
        """Why one of the level's metrics has no value for these models, if so."""
        for outcome in self.outcomes:
            if cause := outcome.error or outcome.failures.get(metric.name):
                return cause
        if metric in self.level.metrics:
            return None
        try:
            self.mean(metric)
        except Exception as error:  # The user's function may raise anything.
            return one_line(error)
        return None

    def defines(self, metric: Metric) -> bool:
        """Whether the level has a metric, and it has a value for these models."""
        return metric in self.level.metrics + self.level.pooled and not self.failure(metric)

    def train_folds(self, metric: Metric) -> list[float] | None:
        """Each fold's score on its training rows, if those were scored and none failed."""
        column = (self.level.metrics + self.level.pooled).index(metric)
        scores = [outcome.train_scores[column] for outcome in self.outcomes if outcome.train_scores]
        return scores if scores and not np.isnan(scores).any() else None

    def mean(self, metric: Metric) -> float:
        """The mean of the folds' scores, or a pooled metric's one score."""
        if metric not in self.level.pooled:
            return float(self.folds(metric).mean())
        if metric not in self._pooled:
            with quietly():
                self._pooled[metric] = self._pooled_score(metric)
        return self._pooled[metric]

    @cached_property
    def _pooled(self) -> dict[Metric, float]:
        return {}

    def score(self, metric: Metric) -> Summary:
        """A metric over the folds, as a report lists it."""
        if not self.level.averages(metric):
            return Summary(self.mean(metric), None, [], True)
        folds = self.folds(metric)
        estimable = self.predictions.estimable(metric) if metric in self.level.partial else None
        return Summary(folds.mean(), folds.std(), with_gaps(folds, estimable), False)

    @cached_property
    def by_fold(self) -> list[Responses]:
        """Each fold's responses on its test rows."""
        return [
            outcome.responses[test]
            for outcome, (_, test) in zip(self.outcomes, self.level.slots, strict=True)
        ]

    @cached_property
    def predictions(self) -> Predictions:
        """The models' responses beside the truth, with the scores that the engine has computed."""
        level = self.level
        predictions = Predictions.of_splits(
            self.table, level.splits, self.by_fold, level.pooled, level.partial
        )
        return replace(
            predictions, known_scores={metric: self.folds(metric) for metric in self.level.metrics}
        )

    def _partial_score(self, metric: Metric) -> float:
        """The mean over the folds that define the metric. It raises with the cause if that has no value."""
        predictions = self.predictions
        estimable = predictions.estimable(metric)
        if not estimable.any():  # The first folds of a race may all be such.
            raise ValueError(f"{metric.name} needs {metric.requires.words}, which these folds lack")
        scores = [
            metric.score(predictions.truth[fold], responses, predictions.weights_of(fold))
            for fold, responses in compress(predictions.each_fold(), estimable)
        ]
        predictions.known_scores[metric] = np.array(scores)
        return predictions.mean(metric)

    def _pooled_score(self, metric: Metric) -> float:
        """The metric, computed once on the predictions of all folds."""
        predictions = self.predictions
        if metric in self.level.partial:
            return self._partial_score(metric)
        if not any(method in predictions.responses for method in metric.needs):
            raise ValueError(f"the folds' models don't all give the same kind of score for {metric.name}")
        if metric.pair_counts:
            return predictions.mean(metric)
        return metric.score(predictions.truth, predictions.responses, predictions.weights)
