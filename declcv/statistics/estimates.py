"""The estimates of one procedure on every metric, and its baselines."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from declcv.core.metrics import Metric
from declcv.search.scores import OutOfFold
from declcv.splits.schemes import definition_of
from declcv.statistics.baseline import Guess, Guesses
from declcv.statistics.comparisons import Difference, difference
from declcv.statistics.held_out import HeldOut
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Baseline, Estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment


def is_stratified(experiment: Experiment) -> bool:
    """Whether the outer folds have the class shares of the data."""
    validation, data = experiment.spec.validation, experiment.data
    if data.classes is None or data.time is not None or validation.stratify_by:
        return False
    return definition_of(validation).stratified or (bool(validation.stratify) and data.groups is None)


class Estimates:
    """`metrics` keeps those that the results define. Each part is computed once, when it is asked for."""

    def __init__(self, results: OutOfFold, metrics: Sequence[Metric], stratified: bool = False) -> None:
        self.results, self.held = results, HeldOut.of(results, stratified)
        self.metrics = [metric for metric in metrics if results.defines(metric)]
        self.spreads = {metric: Spread.of(metric, self.held) for metric in self.metrics}

    @cached_property
    def records(self) -> dict[str, Estimated]:
        return {
            metric.name: estimated(
                spread, train_folds=self.results.train_folds(metric), per_row=self._per_row(metric)
            )
            for metric, spread in self.spreads.items()
        }

    @cached_property
    def baselines(self) -> dict[Metric, Guess]:
        guesses = Guesses(self.results.table, self.results.level.splits, self.held)
        return {metric: guess for metric in self.metrics if (guess := guesses.best(metric))}

    @cached_property
    def _baseline_spreads(self) -> dict[Metric, Spread]:
        return {metric: Spread.of(metric, guess.held) for metric, guess in self.baselines.items()}

    def baseline(self) -> Baseline:
        words = {metric.name: guess.words for metric, guess in self.baselines.items()}
        return Baseline(
            strategy=words.get(self.metrics[0].name, "nothing that defines the first metric"),
            strategies=words,
            metrics={metric.name: estimated(spread) for metric, spread in self._baseline_spreads.items()},
        )

    def over_baseline(self, metric: Metric) -> Difference:
        return difference(self.spreads[metric], self._baseline_spreads[metric])

    def _per_row(self, metric: Metric) -> float | None:
        held = self.held
        if metric in held.pooled or held.counts.max() <= 2 * held.counts.min():
            return None
        if metric.traits.ranks:  # Rows can't be ranked across the folds' models.
            return float(np.average(held.scores(metric), weights=np.bincount(held.fold_of, held.weights)))
        return None if np.isnan(score := held.part().mean(metric)) else score
