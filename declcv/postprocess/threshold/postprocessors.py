"""The post-processors for a fixed threshold and for a tuned one."""

from collections.abc import Sequence
from dataclasses import dataclass

from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.table import Table
from declcv.core.threshold import SCORES, Threshold
from declcv.postprocess.requirements import require_two_classes
from declcv.postprocess.threshold.goal import Goal, TunedThreshold
from declcv.search.outcomes import rescored
from declcv.search.postprocessor import PostProcessor
from declcv.search.scores import LevelScores
from declcv.splits.folds import Folds

KEY = ("threshold",)


@dataclass(frozen=True)
class FixedThreshold(PostProcessor):
    """A threshold that the spec gives as a number. The engine labels every candidate's rows by it."""

    key = KEY
    fixed_threshold: Threshold


class ThresholdAfterCalibration(FixedThreshold):
    """A fixed threshold on calibrated probabilities, which the engine doesn't have when it labels rows."""

    def rescore(self, results: LevelScores) -> LevelScores:
        """A candidate's calibrated results, with its rows labelled anew by the spec's fixed threshold."""
        return rescored(results, lambda _: self.fixed_threshold, _label_metrics(results))


@dataclass(frozen=True)
class ThresholdTuner(PostProcessor):
    """Tunes each winner's threshold for a goal. Candidates compete at the threshold that suits each."""

    key = KEY
    learns = True
    goal: Goal

    def check(self, table: Table, folds: Folds) -> None:
        hint = "give a fixed threshold, or use fewer folds"
        require_two_classes(table, folds, "no threshold can be tuned", hint, KEY)

    def changes(self, metric: Metric) -> bool:
        return metric.reads_labels

    def needs_responses(self, metrics: Sequence[Metric]) -> bool:
        return any(metric.reads_labels for metric in metrics)

    def rescore(self, results: LevelScores) -> LevelScores:
        """A candidate's results at the threshold that is tuned on those very results."""
        return rescored(results, self.fit, _label_metrics(results))

    def fit(self, predictions: Predictions) -> TunedThreshold:
        """The threshold that meets the spec's goal on a model's out-of-fold predictions."""
        if not any(method in predictions.responses for method in SCORES):
            raise ValueError("the model gives neither probabilities nor scores")
        return self.goal.tune(predictions.truth, predictions.responses, predictions.weights)


def _label_metrics(results: LevelScores) -> list[Metric]:
    """Those of the level's metrics that read predicted labels, and that a threshold therefore changes."""
    return [metric for metric in results.level.metrics + results.level.pooled if metric.reads_labels]
