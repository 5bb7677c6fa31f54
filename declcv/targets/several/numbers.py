"""Several numbers as the target."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from declcv.core.metric import Metric, MetricFunction, Weights
from declcv.core.quantity import Quantity
from declcv.core.responses import PREDICT, Fitted, Responses
from declcv.core.target import TargetValues
from declcv.core.variable import Amounts, Variable
from declcv.targets.cells import numbers_in
from declcv.targets.functions import function_metric
from declcv.targets.number import Number
from declcv.targets.number.constants import means
from declcv.targets.several.base import Several
from declcv.targets.several.number_metrics import SEARCHED, number_metric_pairs

if TYPE_CHECKING:
    from declcv.core.predictions import Predictions
    from declcv.data import Dataset
    from declcv.data.reader import Reader
    from declcv.data.types.column import Column
    from declcv.report.figures.chart import Chart
    from declcv.report.model import Report


class SeveralNumbers(Several):
    """Several columns of numbers, which one regressor predicts together."""

    kind = "multi-output regression"
    default_metric = "r2"
    usual_metrics = "r2 or rmse"
    weights_in_figures = Number.weights_in_figures
    model_task = Number.kind
    column_target = Number()

    def read(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """The training table's target columns as numbers, or `None` once the reader has been told why not."""
        from declcv.targets.several.reading import read_numbers

        return read_numbers(self, reader, columns)

    def read_later(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """A test table's target columns as numbers, or `None` once the reader has been told why not."""
        from declcv.targets.several.reading import read_later_numbers

        return read_later_numbers(self, reader, columns)

    def truth_of(self, columns: pd.DataFrame) -> np.ndarray:
        return columns.to_numpy(float)

    @property
    def response_width(self) -> int:
        return len(self.names)

    def metric_pairs(self) -> Iterator[tuple[Metric, Metric | None]]:
        return number_metric_pairs()

    def function_metric(self, given: MetricFunction) -> Metric:
        return function_metric(given, SEARCHED)

    def averages(self, truth: np.ndarray, weights: Weights, parts: np.ndarray, count: int) -> Responses:
        return {PREDICT: np.column_stack([means(column, weights, parts, count) for column in truth.T])}

    def quantities(self, fitted: Fitted) -> list[Quantity]:
        columns = zip(self.names, self.response(fitted, PREDICT, 0).T, strict=True)
        return [Quantity(f"predicted {name}", column, "amount") for name, column in columns]

    def variables(self, truth: np.ndarray) -> list[Variable]:
        return [Amounts(name, column) for name, column in zip(self.names, truth.T, strict=True)]

    def actual_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return self._named_columns("actual", y.T)

    def response_columns(self, responses: Responses) -> dict[str, np.ndarray]:
        return self._named_columns("predicted", responses[PREDICT].T) if PREDICT in responses else {}

    def read_predictions(self, table: pd.DataFrame) -> tuple[np.ndarray, Responses]:
        """The truth and the predictions in a stored table's columns `actual_NAME` and `predicted_NAME`."""
        cells = self._stored_columns(table, {"truth": "actual", PREDICT: "predicted"})
        truth = numbers_in(cells.pop("truth"))
        return truth, {method: numbers_in(columns) for method, columns in cells.items()}

    def figures(
        self, report: "Report", data: "Dataset", pooled: "Predictions", by_model: Mapping[str, "Predictions"]
    ) -> Iterable["Chart"]:
        """Charts of each target's out-of-fold predictions against its actual values."""
        from declcv.targets.several.figures import number_plots

        return number_plots(self, report, pooled.with_weight())
