"""Several yes/no labels as the target."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from declcv.core.metric import Metric, MetricFunction, Weights
from declcv.core.quantity import Quantity
from declcv.core.responses import DECISION, PREDICT, PROBA, Fitted, Responses
from declcv.core.roles import Roles
from declcv.core.target import StoredTarget, Target, TargetValues
from declcv.core.variable import Labels, Variable
from declcv.targets.cells import numbers_in, positions_in
from declcv.targets.classes import Classes, class_quantities
from declcv.targets.number.constants import means
from declcv.targets.several.base import Several
from declcv.targets.several.label_metrics import label_function_metric, label_metric_pairs, of_both_classes

if TYPE_CHECKING:
    from declcv.core.predictions import Predictions
    from declcv.data import Dataset
    from declcv.data.reader import Reader
    from declcv.data.types.column import Column
    from declcv.report.figures.chart import Chart
    from declcv.report.model import Report

_SCORE_PREFIXES = {PROBA: "probability", DECISION: "score"}


@dataclass(frozen=True, eq=False)
class SeveralLabels(Several):
    """Several columns of two values each. `y` and the truth have 1 for a positive value and 0 for the other.

    A probability or a decision score is that of the positive value.
    """

    pairs: tuple[np.ndarray, ...] = ()
    """Each column's negative and positive value, in that order. There are none before the data is read."""

    kind = "multi-label classification"
    default_metric = "accuracy"
    usual_metrics = "f1_macro or roc_auc"
    methods = (PREDICT, PROBA, DECISION)
    strata_name = "label"
    model_task = Classes.kind
    column_target = Classes(classes=np.arange(2), positive_label=1)

    @classmethod
    def restore(cls, stored: StoredTarget) -> Target:
        pairs = tuple(pd.Series(pair).to_numpy() for pair in stored.classes or ())
        return cls(stored.name, tuple(stored.in_spec), pairs)

    def stored(self) -> StoredTarget:
        return super().stored()._replace(classes=[pair.tolist() for pair in self.pairs])

    def read(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """The training table's target columns as 0 and 1, or `None` once the reader has been told why not."""
        from declcv.targets.several.reading import read_labels

        return read_labels(self, reader, columns)

    def read_later(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """A test table's target columns as 0 and 1, or `None` once the reader has been told why not."""
        from declcv.targets.several.reading import read_later_labels

        return read_later_labels(self, reader, columns)

    def truth_of(self, columns: pd.DataFrame) -> np.ndarray:
        """Each target column as 1 for its positive value and 0 for the other.

        Raises `ValueError` for a third.
        """
        codes = []
        for pair, (name, values) in zip(self.pairs, columns.items(), strict=True):
            if unseen := values[~values.isin(pair)].tolist():
                raise ValueError(f"the target {name!r} has {unseen[0]!r}, which is not one of its two values")
            codes.append(values == pair[1])
        return np.column_stack(codes).astype(int)

    def strata(self, truth: np.ndarray) -> np.ndarray:
        """A code for each row's rarest label, so that folds share out the rare ones."""
        strata = np.zeros(len(truth), int)
        for column in np.argsort(-truth.sum(axis=0), kind="stable"):
            strata[truth[:, column] == 1] = column + 1
        sizes = np.bincount(strata)
        strata[sizes[strata] == 1] = sizes.argmax()  # One row can't be shared out, and a hold-out would fail.
        return np.unique(strata, return_inverse=True)[1]

    def with_roles(self, roles: Roles) -> Roles:
        return replace(super().with_roles(roles), classifier=True, classes=(0, 1), positive=1)

    @property
    def shown(self) -> list[tuple[str, ...]]:
        return [(PREDICT,), (PROBA, DECISION)]

    @property
    def response_width(self) -> int:
        """A predicted value, a probability and a decision score for each label."""
        return 3 * len(self.names)

    def response(self, fitted: Fitted, method: str, i: int) -> np.ndarray:
        """A method's output on the model's `i`-th set of rows, with one column for each label.

        A model may give each label's probabilities as a matrix of its own. A label that no training row had
        then gets the probability 0.
        """
        output = fitted.call(method, i)
        if isinstance(output, list) and method == PROBA:
            assert fitted.classes is not None
            by_label = zip(output, fitted.classes, strict=True)
            return np.column_stack([shares[:, classes == 1].sum(axis=1) for shares, classes in by_label])
        output = output.toarray() if hasattr(output, "toarray") else np.asarray(output)
        if output.shape[1:] != (len(self.names),):
            raise ValueError(f"the model's {method} must give a column for each of {len(self.names)} labels")
        if method != PREDICT:
            return output
        if not ((output == 0) | (output == 1)).all():
            raise ValueError("the model predicted other values than 0 and 1")
        return output.astype(int)

    def metric_pairs(self) -> Iterator[tuple[Metric, Metric | None]]:
        return label_metric_pairs(self.column_target)

    def function_metric(self, given: MetricFunction) -> Metric:
        return label_function_metric(given)

    def averages(self, truth: np.ndarray, weights: Weights, parts: np.ndarray, count: int) -> Responses:
        shares = np.column_stack([means(column, weights, parts, count) for column in truth.T])
        return {PREDICT: (shares > 0.5).astype(int), PROBA: shares}

    def column_responses(self, responses: Responses, column: int) -> Responses:
        """One label's responses as those of a target of two classes, with a probability for each class."""
        found = super().column_responses(responses, column)
        if PROBA in found:
            found[PROBA] = of_both_classes(found[PROBA])
        return found

    def variables(self, truth: np.ndarray) -> list[Variable]:
        columns = zip(self.names, truth.T, self.pairs, strict=True)
        return [Labels(name, codes, pair, positive=pair.tolist()[1]) for name, codes, pair in columns]

    def quantities(self, fitted: Fitted) -> list[Quantity]:
        method = fitted.choose((PROBA, DECISION, PREDICT))
        return class_quantities(method, self.response(fitted, method, 0), self.names)

    def actual_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return self._named_columns("actual", self._as_in_table(y))

    def response_columns(self, responses: Responses) -> dict[str, np.ndarray]:
        """Each label's columns in a table of predictions: its value, and its probability or score."""
        columns = {}
        if PREDICT in responses:
            columns = self._named_columns("predicted", self._as_in_table(responses[PREDICT]))
        for method, prefix in _SCORE_PREFIXES.items():
            if method in responses:
                columns |= self._named_columns(prefix, responses[method].T)
        return columns

    def read_predictions(self, table: pd.DataFrame) -> tuple[np.ndarray, Responses]:
        """The truth and the responses in a stored table of predictions, with each label as 0 and 1."""
        labels = self._stored_columns(table, {"truth": "actual", PREDICT: "predicted"})
        responses = {key: self._codes_in(cells) for key, cells in labels.items()}
        for method, cells in self._stored_columns(table, _SCORE_PREFIXES).items():
            responses[method] = numbers_in(cells)
        return responses.pop("truth"), responses

    def figures(
        self, report: "Report", data: "Dataset", pooled: "Predictions", by_model: Mapping[str, "Predictions"]
    ) -> Iterable["Chart"]:
        """Charts of each label's out-of-fold scores: its ranking curves and its calibration."""
        from declcv.targets.several.figures import label_plots

        return label_plots(self, report, pooled.with_weight())

    def _as_in_table(self, codes: np.ndarray) -> list[np.ndarray]:
        """Each column of 0 and 1 as that target's own two values."""
        return [pair[column] for pair, column in zip(self.pairs, codes.T, strict=True)]

    def _codes_in(self, cells: pd.DataFrame) -> np.ndarray:
        """A stored table's columns of the targets' values, as 0 and 1."""
        columns: Any = zip(cells.items(), self.pairs, strict=True)
        return np.column_stack([positions_in(column, pair.tolist()) for (_, column), pair in columns])
