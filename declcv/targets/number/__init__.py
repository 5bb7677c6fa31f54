"""A number as the target."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from declcv.core.blending import Blending
from declcv.core.metric import Metric, MetricFunction, Weights
from declcv.core.responses import PREDICT, Responses
from declcv.core.roles import TrainingRoles
from declcv.core.target import DerivedResponse, Target, TargetValues, for_two_classes
from declcv.core.variable import Amounts, Variable
from declcv.errors import SpecError
from declcv.targets.cells import numbers_in
from declcv.targets.functions import function_metric
from declcv.targets.number import constants, naive
from declcv.targets.number.metrics import number_metrics

if TYPE_CHECKING:
    from declcv.core.predictions import Predictions
    from declcv.data import Dataset
    from declcv.data.reader import Reader
    from declcv.data.types.column import Column
    from declcv.report.figures.chart import Chart
    from declcv.report.model import Report


class Number(Target):
    """One column of numbers, which regressors predict."""

    kind = "regression"
    default_metric = "r2"
    usual_metrics = "r2 or rmse"
    methods = (PREDICT, naive.SCALED)
    has_prediction_intervals = True
    derived_from: ClassVar[Mapping[str, str]] = {naive.SCALED: PREDICT}
    weights_in_figures = "A dot doesn't show its weight."

    @classmethod
    def for_spec(cls, in_spec: Any, model_task: str | None) -> Target | None:
        return cls() if model_task == "regression" else None

    def read(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """The training table's column as numbers, or `None` once the reader has been told why not."""
        from declcv.targets.number.reading import read_numbers

        return read_numbers(self, reader, columns)

    def read_later(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """A test table's target column as numbers, or `None` once the reader has been told why not."""
        from declcv.targets.number.reading import read_later_numbers

        return read_later_numbers(self, reader, columns)

    def truth_of(self, columns: pd.DataFrame) -> np.ndarray:
        return columns.iloc[:, 0].to_numpy(float)

    def derived_responses(
        self, needs: Collection[str], training: TrainingRoles
    ) -> dict[str, DerivedResponse]:
        """How to pair each prediction with its series' naive error in training, if `mase` needs that."""
        if naive.SCALED not in needs:
            return {}
        return {naive.SCALED: DerivedResponse(PREDICT, naive.Scales.of(training).scaled)}

    @property
    def blending(self) -> Blending:
        return Blending()

    def positive_code(self, subject: str, key: tuple[str, ...]) -> int:
        raise SpecError(for_two_classes(subject, "is a number", key))

    def named_metrics(self) -> Iterable[Metric]:
        return number_metrics()

    def function_metric(self, given: MetricFunction) -> Metric:
        return function_metric(given, constants.SEARCHED)

    def averages(self, truth: np.ndarray, weights: Weights, parts: np.ndarray, count: int) -> Responses:
        """A row of responses for each of `count` sets of rows, such as groups. `parts` has each row's set."""
        return {PREDICT: constants.means(truth, weights, parts, count)}

    def variables(self, truth: np.ndarray) -> list[Variable]:
        return [Amounts(self.name, truth)]

    @property
    def shown(self) -> list[tuple[str, ...]]:
        """The prediction and, if `mase` is a metric, what it divides each row's error by."""
        return [(PREDICT,), (naive.SCALED,)]

    def response_columns(self, responses: Responses) -> dict[str, np.ndarray]:
        """The prediction, and what `read_predictions` needs to compute `mase` again."""
        columns = super().response_columns(responses)
        if naive.SCALED in responses:
            columns["mase_scale"] = responses[naive.SCALED][:, 1]
        return columns

    def read_predictions(self, table: pd.DataFrame) -> tuple[np.ndarray, Responses]:
        responses = {PREDICT: numbers_in(table["predicted"])} if "predicted" in table else {}
        if "mase_scale" in table:
            responses[naive.SCALED] = numbers_in(table[["predicted", "mase_scale"]])
        return numbers_in(table["actual"]), responses

    def figures(
        self, report: "Report", data: "Dataset", pooled: "Predictions", by_model: Mapping[str, "Predictions"]
    ) -> Iterable["Chart"]:
        """The charts of the out-of-fold predictions: against the actual values, residuals, and over time."""
        from declcv.targets.number.figures import over_time, regression_plots

        return [*regression_plots(report, pooled.with_weight()), *over_time(report, pooled, data)]
