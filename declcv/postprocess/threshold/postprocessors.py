"""The post-processors for a fixed threshold and for a tuned one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from declcv.core.fit_warnings import one_line, quietly
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.table import Table
from declcv.core.threshold import SCORES, Threshold
from declcv.errors import Problem, SpecError
from declcv.postprocess.threshold.goal import Goal, TunedThreshold
from declcv.search.outcomes import with_responses
from declcv.search.postprocessor import PostProcessor
from declcv.search.scores import LevelScores
from declcv.splits.folds import Folds

KEY = ("threshold",)


@dataclass(frozen=True)
class FixedThreshold(PostProcessor):
    key = KEY
    fixed_threshold: Threshold


@dataclass(frozen=True)
class ThresholdTuner(PostProcessor):
    """Tunes each winner's threshold for a goal. Candidates compete at the threshold that suits each."""

    key = KEY
    learns = True
    goal: Goal

    def check(self, table: Table, folds: Folds) -> None:
        for number, splits in enumerate(folds.inner, 1):
            truth, weights = table.truth_of(np.concatenate([split.test.index for split in splits]))
            if len(np.unique(truth if weights is None else truth[weights > 0])) < 2:
                message = (
                    f"the inner folds of fold {number} test only one class, so no threshold can be tuned"
                )
                raise SpecError(Problem(message, "give a fixed threshold, or use fewer folds", KEY))

    def changes(self, metric: Metric) -> bool:
        return metric.reads_labels

    def needs_responses(self, metrics: Sequence[Metric]) -> bool:
        return any(metric.reads_labels for metric in metrics)

    def rescore(self, results: LevelScores) -> LevelScores:
        """A candidate's results at the threshold that is tuned on those very results."""
        metrics = [metric for metric in results.level.metrics + results.level.pooled if metric.reads_labels]
        if not metrics or any(outcome.error for outcome in results.outcomes):
            return results
        try:
            with quietly():
                threshold = self.fit(results.predictions)
            return with_responses(results, map(threshold.apply, results.by_fold), metrics)
        except ValueError as error:
            failed = {metric.name: one_line(error) for metric in metrics}
            outcomes = [
                replace(outcome, failures={**outcome.failures, **failed}) for outcome in results.outcomes
            ]
            return replace(results, outcomes=outcomes)

    def fit(self, predictions: Predictions) -> TunedThreshold:
        if not any(method in predictions.responses for method in SCORES):
            raise ValueError("the model gives neither probabilities nor scores")
        return self.goal.tune(predictions.truth, predictions.responses, predictions.weights)
