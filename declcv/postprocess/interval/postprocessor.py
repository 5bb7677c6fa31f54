"""The post-processor for the spec's `prediction_interval`."""

from collections.abc import Sequence
from dataclasses import dataclass

from declcv.core.candidate import Candidate
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.table import Table
from declcv.data import Dataset
from declcv.errors import Problem, SpecError
from declcv.postprocess.interval.adjustment import Bounds
from declcv.postprocess.interval.conformal import conformal_bounds, fewest_rows
from declcv.postprocess.requirements import inner_test_truths
from declcv.search.postprocessor import PostProcessor
from declcv.spec.models.checks import COVERAGE
from declcv.spec.models.root import SpecFile
from declcv.splits.folds import Folds

KEY = ("prediction_interval",)


@dataclass(frozen=True)
class PredictionInterval(PostProcessor):
    """Gives each winner bounds that hold the actual value with the probability `level`."""

    key = KEY
    learns = True
    level: float

    def check(self, table: Table, folds: Folds) -> None:
        """Raise `SpecError` if some fold's inner folds test too few rows to learn bounds of this coverage."""
        needed = fewest_rows(self.level)
        for number, tested in enumerate(map(len, inner_test_truths(table, folds)), 1):
            if tested < needed:
                message = (
                    f"a level of {self.level:g} needs the errors of {needed:,} rows, "
                    f"and the inner folds of fold {number} test {tested:,}"
                )
                raise SpecError(Problem(message, "lower the level, or use more rows", KEY))

    def changes(self, metric: Metric) -> bool:
        """Never: bounds are added beside the predictions, which metrics read."""
        return False

    def fit(self, predictions: Predictions) -> Bounds:
        return conformal_bounds(predictions, self.level)


def interval_from_spec(
    spec: SpecFile, data: Dataset, candidates: Sequence[Candidate], metrics: Sequence[Metric]
) -> PostProcessor | None:
    """The post-processor for `prediction_interval`, if it is set. Raises `SpecError` if it can't apply."""
    if spec.prediction_interval is None:
        return None
    if not data.target.has_prediction_intervals:
        message = (
            f"prediction_interval is for one column of numbers, and the target is for {data.target.kind}"
        )
        raise SpecError(Problem(message, "remove it", KEY))
    for i, metric in enumerate(metrics):
        if metric.name == COVERAGE:
            message = f"{COVERAGE!r} is the name of the prediction intervals' own score"
            raise SpecError(Problem(message, "give the metric another name", ("metrics", i)))
    return PredictionInterval(spec.prediction_interval)
