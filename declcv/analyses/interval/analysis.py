"""Measuring the coverage and the width of the prediction intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from declcv.analyses.base import Analysis, Cost
from declcv.analyses.interval.record import (
    AppliedInterval,
    Coverage,
    IntervalRecord,
    PartCoverage,
    TableCoverage,
)
from declcv.analyses.interval.report import IntervalPart
from declcv.analyses.subgroups.analysis import FEWEST_ROWS, SubgroupAnalysis
from declcv.analyses.subgroups.partition import partition
from declcv.analyses.tuning import tuning_cost
from declcv.core.fit_warnings import quietly
from declcv.core.metric import A_ROW, Constant, Metric
from declcv.core.predictions import Predictions, divide_by_fold
from declcv.core.responses import PREDICT
from declcv.data import Dataset
from declcv.postprocess.interval.adjustment import LOWER, UPPER
from declcv.spec.models.checks import COVERAGE
from declcv.spec.models.root import SpecFile
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread, count_distinct
from declcv.study.experiment import Experiment
from declcv.study.search import Search

_SHARE_HELD = Metric(
    COVERAGE,
    lambda truth, held, weights: float(np.average(held, weights=weights)),
    Constant(lambda metric, truth, weights: {PREDICT: np.ones(1)}),
    requires=A_ROW,
    bounds=(0, 1),
    gradient=lambda metric, truth, held, shares: held,
    is_average=True,
)
"""The coverage as a metric, whose response is 1 for a row within its bounds and 0 for any other."""


class IntervalAnalysis(Analysis[float, IntervalRecord]):
    """The spec's `prediction_interval` asks for it. The search has set the bounds before it runs."""

    name = "prediction_interval"
    part = IntervalPart

    @classmethod
    def options_in(cls, spec: SpecFile, data: Dataset) -> float | None:
        """The coverage that the spec asks for, or `None`, which leaves this analysis out."""
        return spec.prediction_interval

    def cost(self, experiment: Experiment) -> Cost:
        """The fits on the tuning folds from whose errors each winner's bounds are learned."""
        return tuning_cost(experiment)

    @quietly()
    def run(self, search: Search) -> IntervalRecord:
        """The coverage on the outer test rows, in each subgroup of them, and on any test table."""
        experiment = search.experiment
        assert experiment.tuning_folds is not None
        nested = _Intervals(search.results.predictions)
        subgroups: list[PartCoverage] = []
        for column in SubgroupAnalysis.options_in(experiment.spec, experiment.data) or ():
            values, codes = partition(experiment.data.column(column))
            subgroups += nested.parts(column, values, codes[nested.predictions.rows])
        test = None
        if search.test and not search.test.outcomes[0].error:
            test = _Intervals(search.test.predictions.of_final_model()).whole()
        inner = experiment.tuning_folds.inner_words
        applied = AppliedInterval(
            **dict(nested.whole()), level=self.options, inner=inner, subgroups=subgroups, test=test
        )
        return IntervalRecord(prediction_interval=applied)

    def gate_scores(self, record: IntervalRecord) -> dict[str, Estimated]:
        """The coverage out of fold and on any test table, under the names that a gate gives them."""
        applied = record.prediction_interval
        assert applied is not None
        scores = {COVERAGE: applied.coverage}
        if applied.test:
            scores[f"test.{COVERAGE}"] = applied.test.coverage
        return scores


@dataclass(frozen=True)
class _Intervals:
    """Predictions that have bounds."""

    predictions: Predictions

    def whole(self) -> TableCoverage:
        """The coverage of all the predictions, and of each quarter of them."""
        overall = self._coverage(np.ones(len(self.predictions), bool))
        values, codes = partition(pd.Series(self.predictions.responses[PREDICT]))
        return TableCoverage(**dict(overall), by_size=list(self.parts("predicted", values, codes)))

    def parts(self, column: str, values: Sequence[Any], codes: np.ndarray) -> Iterator[PartCoverage]:
        """The coverage for each value that has enough rows. `codes` gives each prediction's value."""
        has_weight = self.predictions.weights_or_ones > 0
        for code, value in enumerate(values):
            chosen = codes == code
            if count_distinct(self.predictions.rows[chosen & has_weight]) >= FEWEST_ROWS:
                yield PartCoverage(**dict(self._coverage(chosen)), column=column, value=value)

    def _coverage(self, chosen: np.ndarray) -> Coverage:
        """The coverage and the mean width of the prediction intervals that the mask `chosen` marks."""
        predictions = self.predictions
        widths = predictions.responses[UPPER][chosen] - predictions.responses[LOWER][chosen]
        return Coverage(
            rows=count_distinct(predictions.rows[chosen]),
            coverage=estimated(Spread.of(_SHARE_HELD, self._as_hits, within=chosen)),
            width=np.average(widths, weights=predictions.weights_of(chosen)),
        )

    @cached_property
    def _as_hits(self) -> Predictions:
        """The predictions with a response of 1 where the bounds hold the actual value, and 0 elsewhere."""
        predictions = self.predictions
        truth = predictions.truth
        held = (predictions.responses[LOWER] <= truth) & (truth <= predictions.responses[UPPER])
        return predictions.with_responses(
            divide_by_fold({PREDICT: held.astype(float)}, predictions.fold_sizes)
        )
