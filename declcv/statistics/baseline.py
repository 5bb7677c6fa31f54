"""The baseline: for each metric, the best of a few ways to predict the test rows without the features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from declcv.core.metric import Metric, Weights
from declcv.core.past import Past
from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT, Responses, repeated
from declcv.core.rows import Split
from declcv.core.table import Table


@dataclass(frozen=True)
class Guess:
    """One way to predict without the features."""

    words: str
    """What it predicts."""
    predictions: Predictions


@dataclass(frozen=True, eq=False)
class Guesses:
    """Ways to predict the test rows of `splits` without the features, to set against `predictions`."""

    table: Table
    splits: Sequence[Split]
    predictions: Predictions

    def best(self, metric: Metric) -> Guess | None:
        """The baseline for a metric: the best-scoring way to predict without the features.

        A tie goes to the plainest. It is `None` for a metric that is best at an `ideal` value, or that no
        guess defines.
        """
        if metric.ideal is not None:
            return None
        guesses = [
            guess for guess in self._guesses_for(metric) if not math.isnan(guess.predictions.mean(metric))
        ]
        if not guesses or metric.rewards_guessing:
            # Never calling a row positive has a specificity of 1, which is no bar for a model to clear.
            perfect = self._perfect_score(metric)
            guesses = [guess for guess in guesses if guess.predictions.mean(metric) != perfect]
            if not math.isnan(self._shuffled.mean(metric)):
                guesses.append(Guess("the model's own predictions, shuffled", self._shuffled))

        def signed_score(guess: Guess) -> float:
            return metric.signed(float(f"{guess.predictions.mean(metric):.9g}"))

        return max(guesses, key=signed_score, default=None)

    def _guesses_for(self, metric: Metric) -> list[Guess]:
        """The ways to predict without features that are tried for a metric's baseline.

        They are its best constant and, with time, the naive forecasts or else the latest value.
        """
        if past := self.table.past:
            naive = [self._naive_forecast(metric, past, words) for words in past.naive]
            return [self._training_constant(metric), *naive]
        if self.table.time is not None:
            return [self._training_constant(metric), self._latest_value(metric)]
        if len(self.splits) == 1:
            return [self._training_constant(metric)]
        # What a test fold has too much of, its training rows lack, so their constant does worse than chance.
        if self.predictions.fold_sizes.max() == 1:
            return [self._overall_constant(metric)]
        if metric in self.predictions.pooled or (metric.reads_labels and not self.predictions.stratified):
            return [self._training_constant(metric), self._overall_constant(metric)]
        return [self._training_constant(metric)]

    def _training_constant(self, metric: Metric) -> Guess:
        """The best constant for each fold's training rows, as scikit-learn's dummy models have it."""
        by_fold = [
            repeated(metric.constant.fit(metric, *self._truth_of(split.train.index)), len(split.test))
            for split in self.splits
        ]
        return self._guess(metric.constant.of_training, by_fold, metric)

    def _overall_constant(self, metric: Metric) -> Guess:
        """The guess that predicts one constant for every fold: the metric's best one on all the rows."""
        constant = metric.constant.fit(metric, *self._truth_of(np.arange(len(self.table.y))))
        by_fold = [repeated(constant, len(split.test)) for split in self.splits]
        return self._guess(metric.constant.of_all, by_fold, metric)

    def _naive_forecast(self, metric: Metric, past: Past, words: str) -> Guess:
        """The guess that repeats an earlier value of each test row's series, such as last season's.

        `words` names the forecast among `past.naive`, which gives that value's position, or -1. A row without
        one gets the training rows' average.
        """
        by_fold = []
        for split in self.splits:
            earlier = past.naive[words][split.test.index]
            known = earlier[earlier >= 0]
            values = self.table.target.averages(past.truth[known], None, np.arange(len(known)), len(known))
            sources = np.where(earlier >= 0, np.cumsum(earlier >= 0) - 1, len(known))
            by_fold.append(self._with_fallback(values, sources, split))
        return self._guess(words, by_fold, metric)

    def _with_fallback(self, responses: Responses, sources: np.ndarray, split: Split) -> Responses:
        """For each test row, the guessed responses at its position in `sources`.

        A position one past their end marks a row without a guess, which gets the split's training average.
        """
        train = split.train.index
        overall = self.table.target.averages(*self._truth_of(train), np.zeros(len(train), int), 1)
        return {method: np.concatenate([responses[method], overall[method]])[sources] for method in overall}

    def _latest_value(self, metric: Metric) -> Guess:
        """The guess that repeats the last training value, within each group if there are groups."""
        words = "the last training value"
        if self.table.groups is not None:
            words += " of the same group"
        return self._guess(words, list(map(self._latest_responses, self.splits)), metric)

    def _latest_responses(self, split: Split) -> Responses:
        """For each test row, the target's average at its group's last training time.

        A group that training lacks gets the average of all training rows.
        """
        table = self.table
        assert table.time is not None
        train = split.train.index
        groups = np.zeros(len(table.y), int) if table.groups is None else table.groups.astype(int)
        count = groups.max() + 1
        last_time = np.full(count, -1)
        np.maximum.at(last_time, groups[train], table.time[train])
        last = train[table.time[train] == last_time[groups[train]]]
        truth, weights = self._truth_of(last)
        by_group = table.target.averages(truth, weights, groups[last], count)
        tested = groups[split.test.index]
        is_known = np.bincount(groups[last], weights, count) > 0
        return self._with_fallback(by_group, np.where(is_known[tested], tested, count), split)

    def _guess(self, words: str, by_fold: list[Responses], metric: Metric) -> Guess:
        """A `Guess`, described by `words`, from its responses on each fold's test rows.

        Responses that the metric derives with the training rows, such as censoring weights, are added.
        """
        if metric.needs_training:
            for split, responses in zip(self.splits, by_fold, strict=True):
                training, tested = (self.table.roles(rows.index) for rows in (split.train, split.test))
                responses |= self.table.target.with_derived(responses, metric.needs, training, tested)
        return Guess(words, self.predictions.with_responses(by_fold))

    def _truth_of(self, rows: np.ndarray) -> tuple[np.ndarray, Weights]:
        """The truth and the weights of some rows. If all their weights are 0, the rows count alike."""
        truth, weights = self.table.truth_of(rows)
        return truth, weights if weights is not None and weights.any() else None

    def _perfect_score(self, metric: Metric) -> float:
        """The score of predictions without any error. That of a function has to be computed."""
        if math.isfinite(metric.best) or not metric.reads_labels:
            return metric.best
        by_fold = [{PREDICT: self.predictions.truth[fold]} for fold, _ in self.predictions.each_fold()]
        return self.predictions.with_responses(by_fold).mean(metric)

    @cached_property
    def _shuffled(self) -> Predictions:
        return self.predictions.shuffled()
