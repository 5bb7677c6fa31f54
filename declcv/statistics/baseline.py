"""The baseline: for each metric, the best of a few ways to predict the test rows without the features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from declcv.core.metrics import Metric
from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT, PROBA, SCALED, Responses, scaled
from declcv.core.rows import Split
from declcv.core.table import Table

_CONSTANT_IS_BEST = ("accuracy", "matthews_corrcoef", "recall_macro", "recall_weighted", "_micro")
"""The endings of the metrics of labels on which random labels do no better than a constant one."""


@dataclass(frozen=True)
class Guess:
    words: str
    """What it predicts."""
    predictions: Predictions


@dataclass(frozen=True, eq=False)
class Guesses:
    """The rivals of `predictions`, on the same `splits`."""

    table: Table
    splits: Sequence[Split]
    predictions: Predictions

    def best(self, metric: Metric) -> Guess | None:
        """The baseline for a metric, if it has a better direction and some guess defines it.

        A tie goes to the plainest.
        """
        if metric.ideal is not None:
            return None
        labels = self.table.classes is not None and metric.traits.needs == (PREDICT,)
        guesses = [
            guess for guess in self._plain(metric, labels) if not math.isnan(guess.predictions.mean(metric))
        ]
        if not guesses or (labels and not metric.name.endswith(_CONSTANT_IS_BEST)):
            # Never calling a row positive has a specificity of 1, which is no bar for a model to clear.
            guesses = [guess for guess in guesses if guess.predictions.mean(metric) != metric.bounds[1]]
            if not math.isnan(self._shuffled.mean(metric)):
                guesses.append(Guess("the model's own predictions, shuffled", self._shuffled))
        sign = 1 if metric.higher_is_better else -1
        return max(
            guesses, key=lambda guess: float(f"{sign * guess.predictions.mean(metric):.9g}"), default=None
        )

    def _plain(self, metric: Metric, labels: bool) -> list[Guess]:
        if self.table.classes is None:
            own, overall = "the training mean", "the mean of all rows"
        elif labels:
            own, overall = "the most frequent class", "the most frequent class of all rows"
        else:
            own, overall = "the training class shares", "the class shares of all rows"
        if self.table.time is not None:
            last = "the last training value" + " of the same group" * (self.table.groups is not None)
            return [Guess(own, self._training), Guess(last, self._last)]
        # What a test fold has too much of, its training rows lack, so their constant does worse than chance.
        if len(self.splits) > 1 and self.predictions.fold_sizes.max() == 1:
            return [Guess(overall, self._overall)]
        biased = len(self.splits) > 1 and (
            metric in self.predictions.pooled or (labels and not self.predictions.stratified)
        )
        return [Guess(own, self._training), *([Guess(overall, self._overall)] if biased else [])]

    @cached_property
    def _training(self) -> Predictions:
        """What `DummyClassifier` and `DummyRegressor` predict."""
        return self._answered([self._constant(self._mean(s.train.index), s) for s in self.splits])

    @cached_property
    def _overall(self) -> Predictions:
        mean = self._mean(np.arange(len(self.table.y)))
        return self._answered([self._constant(mean, split) for split in self.splits])

    @cached_property
    def _last(self) -> Predictions:
        return self._answered([self._responses(self._latest(split)) for split in self.splits])

    @cached_property
    def _shuffled(self) -> Predictions:
        return self.predictions.shuffled()

    def _answered(self, by_fold: list[Responses]) -> Predictions:
        for said, own in zip(by_fold, self.predictions.by_fold, strict=True):
            if SCALED in own:  # The scale of `mase` comes from the training rows, whatever the model.
                said[SCALED] = scaled(said[PREDICT], own[SCALED][0, 1])
        return self.predictions.with_responses(by_fold)

    def _means(self, rows: np.ndarray, parts: np.ndarray, count: int) -> np.ndarray:
        """For each part of some rows, the mean target or the class shares. A part without weight has NaN."""
        y, weights = self.table.target(rows)
        weights = weights if weights is not None and weights.any() else np.ones(len(rows))
        if self.table.classes is None:
            sums = np.bincount(parts, weights * y, count)[:, None]
        else:
            size = len(self.table.classes)
            sums = np.bincount(parts * size + y, weights, count * size).reshape(count, size)
        with np.errstate(invalid="ignore"):
            return sums / np.bincount(parts, weights, count)[:, None]

    def _mean(self, rows: np.ndarray) -> np.ndarray:
        return self._means(rows, np.zeros(len(rows), int), 1)

    def _latest(self, split: Split) -> np.ndarray:
        """For each test row, the mean at its group's last training time, or else the training mean."""
        table, train = self.table, split.train.index
        assert table.time is not None
        groups = np.zeros(len(table.y), int) if table.groups is None else table.groups.astype(int)
        latest = np.full(groups.max() + 1, -1)
        np.maximum.at(latest, groups[train], table.time[train])
        last = train[table.time[train] == latest[groups[train]]]
        means = self._means(last, groups[last], len(latest))[groups[split.test.index]]
        return np.where(np.isnan(means), self._mean(train), means)

    def _constant(self, mean: np.ndarray, split: Split) -> Responses:
        rows = len(split.test)
        return {
            m: np.broadcast_to(said, (rows, *said.shape[1:])) for m, said in self._responses(mean).items()
        }

    def _responses(self, means: np.ndarray) -> Responses:
        if self.table.classes is None:
            return {PREDICT: means[:, 0]}
        return {PREDICT: means.argmax(axis=1), PROBA: means}
