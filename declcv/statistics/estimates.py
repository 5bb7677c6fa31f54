"""The estimates of one procedure on every metric, and its baselines."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from declcv.core.metric import Metric
from declcv.search.scores import LevelScores
from declcv.splits.schemes import definition_of
from declcv.statistics.baseline import Guess, Guesses
from declcv.statistics.comparisons import Difference, difference
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Baseline, CentreScore, Estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment


def is_stratified(experiment: Experiment) -> bool:
    """Whether the outer folds keep the data's class shares, which intervals and baselines depend on."""
    validation = experiment.spec.validation
    data = experiment.data
    if experiment.table.strata is None or data.time is not None or validation.stratify_by:
        return False
    return definition_of(validation).stratified or (bool(validation.stratify) and data.groups is None)


def _baseline_record(spread: Spread) -> Estimated:
    """A baseline's score with its interval. A constant ties every pair on any rows, so its AUC is exact."""
    record = estimated(spread)
    chance = spread.metric.chance
    if chance is not None and np.allclose(spread.scores, chance) and np.isclose(spread.error, 0):
        return record.model_copy(update={"interval": (record.mean, record.mean), "interval_method": "exact"})
    return record


class Estimates:
    """A procedure's scores with their intervals and baselines. Each is computed once, when it is asked for.

    Of the given metrics, `metrics` keeps those that the results define.
    """

    def __init__(self, results: LevelScores, metrics: Sequence[Metric], stratified: bool = False) -> None:
        self.results = results
        self.predictions = replace(results.predictions, stratified=stratified)
        self.metrics = [metric for metric in metrics if results.defines(metric)]
        self.spreads = {metric: Spread.of(metric, self.predictions) for metric in self.metrics}

    @cached_property
    def records(self) -> dict[str, Estimated]:
        """Each metric's score and interval, by its name, as the report holds them."""
        return {
            metric.name: estimated(
                spread, train_folds=self.results.train_folds(metric), per_row=self._score_per_row(metric)
            )
            for metric, spread in self.spreads.items()
        }

    @cached_property
    def baselines(self) -> dict[Metric, Guess]:
        """For each metric that has one, the best way to predict without the features."""
        guesses = Guesses(self.results.table, self.results.level.splits, self.predictions)
        return {metric: guess for metric in self.metrics if (guess := guesses.best(metric))}

    @cached_property
    def _baseline_spreads(self) -> dict[Metric, Spread]:
        return {metric: Spread.of(metric, guess.predictions) for metric, guess in self.baselines.items()}

    def baseline(self) -> Baseline:
        """The baselines' scores and intervals, as the report holds them."""
        words = {metric.name: guess.words for metric, guess in self.baselines.items()}
        return Baseline(
            strategy=words.get(self.metrics[0].name, "nothing that defines the first metric"),
            strategies=words,
            metrics={
                metric.name: _baseline_record(spread) for metric, spread in self._baseline_spreads.items()
            },
        )

    def over_baseline(self, metric: Metric) -> Difference:
        """The paired test of the procedure's score less its baseline's."""
        return difference(self.spreads[metric], self._baseline_spreads[metric])

    def by_centre(self) -> list[CentreScore | None]:
        """The first metric on each fold by itself, or `None` where its rows don't define that."""
        metric = self.metrics[0]
        estimable = self.predictions.estimable(metric)
        scores: list[CentreScore | None] = [None] * len(estimable)
        for fold in np.flatnonzero(estimable):
            centre = self.predictions.of_folds(np.arange(len(estimable)) == fold).of_final_model()
            if not np.isnan(centre.mean(metric)):
                found = estimated(Spread.of(metric, centre))
                scores[fold] = CentreScore(score=found.mean, interval=found.interval)
        return scores

    def _score_per_row(self, metric: Metric) -> float | None:
        """The score with every row counting the same, if some test fold has over twice another's rows."""
        predictions = self.spreads[metric].predictions
        if metric in predictions.pooled or predictions.fold_sizes.max() <= 2 * predictions.fold_sizes.min():
            return None
        if metric.ranks:  # Rows can't be ranked across the folds' models.
            fold_weights = np.bincount(predictions.fold_of, predictions.weights)
            return float(np.average(predictions.scores(metric), weights=fold_weights))
        score = predictions.subset().mean(metric)
        return None if np.isnan(score) else score
