"""Two or more classes as the target."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from declcv.core.metric import Metric, MetricFunction, Weights
from declcv.core.quantity import Quantity, Scale
from declcv.core.responses import DECISION, PREDICT, PROBA, Fitted, Responses, encode
from declcv.core.roles import Roles
from declcv.core.target import StoredTarget, Target, TargetValues, for_two_classes
from declcv.core.variable import Labels, Variable
from declcv.errors import SpecError
from declcv.targets.cells import numbers_in, positions_in
from declcv.targets.classes.blending import SoftVote
from declcv.targets.classes.constants import class_shares
from declcv.targets.classes.functions import class_function_metric
from declcv.targets.classes.metrics import ClassMetrics, unknown_positive

if TYPE_CHECKING:
    from declcv.core.predictions import Predictions
    from declcv.data import Dataset
    from declcv.data.reader import Reader
    from declcv.data.types.column import Column
    from declcv.report.figures.chart import Chart
    from declcv.report.model import Report


def class_quantities(method: str, columns: np.ndarray, labels: Sequence[Any]) -> list[Quantity]:
    """A quantity for each class or label, from a column for each of what a classifier's method gives."""
    name = {PROBA: "probability", DECISION: "score", PREDICT: "predicted share"}[method]
    scale: Scale = "score" if method == DECISION else "probability"
    return [Quantity(name, column, scale, label) for column, label in zip(columns.T, labels, strict=True)]


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """One column of labels, which classifiers predict. The truth is each label's position in `classes`."""

    classes: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The sorted distinct labels. There are none before the data is read."""
    positive_label: Any = None
    """One of `classes`, if the spec or the labels settle which is positive."""

    kind = "classification"
    default_metric = "accuracy"
    usual_metrics = "accuracy or roc_auc"
    methods = (PREDICT, PROBA, DECISION)
    strata_name = "class"
    can_be_calibrated = True

    @classmethod
    def for_spec(cls, in_spec: Any, model_task: str | None) -> Target:
        """Always this kind: it comes last, and takes any spec that no other kind has claimed."""
        return cls()

    @classmethod
    def restore(cls, stored: StoredTarget) -> Target:
        """The target that a report or a saved model stored, with its classes and the positive one."""
        labels = stored.classes or []
        has_text = any(isinstance(label, str) for label in labels)
        return cls(stored.name, np.array(labels, object if has_text else None), stored.positive)

    def stored(self) -> StoredTarget:
        positive = np.asarray(self.positive_label).item()
        return StoredTarget(self.kind, self.name, classes=self.classes.tolist(), positive=positive)

    def read(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """The training table's labels and classes, or `None` once the reader knows why not."""
        from declcv.targets.classes.reading import read_classes

        return read_classes(self, reader, columns)

    def read_later(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """A test table's labels, which must be among the classes, or `None` once the reader knows why not."""
        from declcv.targets.classes.reading import read_later_classes

        return read_later_classes(self, reader, columns)

    def truth_of(self, columns: pd.DataFrame) -> np.ndarray:
        """Each label's position among the classes. Raises `ValueError` for one that training lacked."""
        labels = columns.iloc[:, 0]
        unseen = labels[~labels.isin(self.classes)].tolist()
        if unseen:
            raise ValueError(f"the target has {unseen[0]!r}, which is not one of the model's classes")
        return self.encode(labels.to_numpy())

    def encode(self, y: np.ndarray) -> np.ndarray:
        return encode(y, self.classes)

    def as_numbers(self, y: np.ndarray) -> tuple[Target, np.ndarray]:
        """The same target with codes in place of text labels, and `y` as those codes."""
        if y.dtype.kind not in "OU":
            return self, y
        return Classes(self.name, np.arange(len(self.classes)), self.positive), self.encode(y)

    def strata(self, truth: np.ndarray) -> np.ndarray:
        return truth

    def with_roles(self, roles: Roles) -> Roles:
        """The roles, marked as a classifier's and, once the data is read, with its classes."""
        roles = replace(roles, classifier=True)
        if not len(self.classes):
            return roles
        return replace(roles, classes=tuple(self.classes.tolist()), positive=self.positive_label)

    @property
    def shown(self) -> list[tuple[str, ...]]:
        """Labels, and probabilities. For two classes, the decision score may stand in for those."""
        return [(PREDICT,), (PROBA, DECISION) if len(self.classes) == 2 else (PROBA,)]

    @property
    def response_width(self) -> int:
        """A label, and a probability and a decision score for each class."""
        return 1 + 2 * len(self.classes)

    def response(self, fitted: Fitted, method: str, i: int) -> np.ndarray:
        """A method's output on the model's `i`-th set of rows, in terms of all the data's classes.

        Labels become positions. Scores get a column for every class, even one that the training rows lacked.
        """
        output = fitted.output(method, i)
        if method == PREDICT:
            return self.encode(output)
        if fitted.classes is None or np.array_equal(fitted.classes, self.classes):
            return output
        seen = self.encode(np.asarray(fitted.classes))
        if method == DECISION and output.ndim == 1:
            output = np.column_stack([-output, output])
        never = 0 if method == PROBA else np.finfo(output.dtype).min
        full = np.full((len(output), len(self.classes)), never, output.dtype)
        full[:, seen] = output[:, : len(seen)]
        return full[:, 1] if method == DECISION and len(self.classes) == 2 else full

    @property
    def blending(self) -> SoftVote:
        return SoftVote()

    def positive_code(self, subject: str, key: tuple[str, ...]) -> int:
        """The positive class's position, for `subject`, such as a threshold.

        Raises `SpecError` without one.
        """
        if len(self.classes) != 2:
            raise SpecError(for_two_classes(subject, f"has {len(self.classes)}", key))
        if self.positive is None:
            raise SpecError(replace(unknown_positive(subject, self.classes.tolist()), key=key))
        return self.positive

    @property
    def positive(self) -> int | None:
        labels = self.classes.tolist()
        has_positive = len(labels) == 2 and self.positive_label in labels
        return labels.index(self.positive_label) if has_positive else None

    def named_metrics(self) -> Iterable[Metric]:
        return ClassMetrics(self.classes.tolist(), self.positive)

    def function_metric(self, given: MetricFunction) -> Metric:
        return class_function_metric(given, self.classes, self.positive)

    def averages(self, truth: np.ndarray, weights: Weights, parts: np.ndarray, count: int) -> Responses:
        """A row of responses for each of `count` sets of rows, such as groups. `parts` has each row's set."""
        return class_shares(len(self.classes), truth, weights, parts, count)

    def variables(self, truth: np.ndarray) -> list[Variable]:
        return [Labels(self.name, truth, self.classes, positive=self.positive_label)]

    def quantities(self, fitted: Fitted) -> list[Quantity]:
        """Each class's probability, or else its score. Of two, only the positive or the last one's."""
        method = fitted.choose((PROBA, DECISION, PREDICT))
        columns = self.response(fitted, method, 0)
        if method == PREDICT:
            columns = np.eye(len(self.classes))[columns]
        elif columns.ndim == 1:
            columns = np.column_stack([-columns, columns])
        every = class_quantities(method, columns, self.classes.tolist())
        if len(every) > 2:
            return every
        return [every[-1 if self.positive is None else self.positive]]

    def response_columns(self, responses: Responses) -> dict[str, np.ndarray]:
        """A table's columns of predictions: the label, and each class's probability or one score."""
        columns = {}
        if PREDICT in responses:
            columns["predicted"] = self.classes[responses[PREDICT]]
        if PROBA in responses:
            columns |= dict(zip(self._probability_columns, responses[PROBA].T, strict=True))
        if DECISION in responses:
            columns[self._score_column] = responses[DECISION]
        return columns

    def read_predictions(self, table: pd.DataFrame) -> tuple[np.ndarray, Responses]:
        """The truth and the responses in a stored table of predictions, with labels as their positions."""
        labels = self.classes.tolist()
        responses = {}
        if "predicted" in table:
            responses[PREDICT] = positions_in(table["predicted"], labels)
        if set(self._probability_columns) <= set(table):
            responses[PROBA] = numbers_in(table[self._probability_columns])
        if self._score_column in table:
            responses[DECISION] = numbers_in(table[self._score_column])
        return positions_in(table["actual"], labels), responses

    def figures(
        self, report: "Report", data: "Dataset", pooled: "Predictions", by_model: Mapping[str, "Predictions"]
    ) -> Iterable["Chart"]:
        """Charts of the out-of-fold predictions: the confusion matrix, ranking curves and calibration."""
        from declcv.targets.classes.figures import class_plots

        counted = {name: predictions.with_weight() for name, predictions in by_model.items()}
        return class_plots(report, pooled.with_weight(), counted)

    def description(self) -> str:
        if self.positive_label is None:
            return f"{self.name} ({len(self.classes):,} classes)"
        return f"{self.name} ({len(self.classes):,} classes, with {self.positive_label} as the positive one)"

    @property
    def _probability_columns(self) -> list[str]:
        return [f"probability_{label}" for label in self.classes.tolist()]

    @property
    def _score_column(self) -> str:
        """The column of two classes' decision score, which rises towards the last class."""
        return f"score_{self.classes[-1]}"
