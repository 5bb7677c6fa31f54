"""What declcv asks of a target. Each kind of target answers in its own folder of `declcv.targets`.

Three forms of the target's values recur. `y` is what `fit` gets. The *truth* is what metrics get, which for
classes is their positions. A *response* is a model's output, in the form of the truth.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from declcv.core.blending import Blending
from declcv.core.metric import Metric, MetricFunction, Weights
from declcv.core.quantity import Quantity
from declcv.core.recipe import Recipe
from declcv.core.responses import PREDICT, Fitted, Responses
from declcv.core.roles import Roles, TrainingRoles
from declcv.core.variable import Variable
from declcv.errors import Key, Problem, SpecError

if TYPE_CHECKING:
    from declcv.core.predictions import Predictions
    from declcv.data import Dataset
    from declcv.data.reader import Reader
    from declcv.data.types.column import Column
    from declcv.report.figures.chart import Chart
    from declcv.report.model import Report
    from declcv.report.part import ReportPart
    from declcv.statistics.estimates import Estimates
    from declcv.statistics.records import Record
    from declcv.study.search import Search


class StoredTarget(NamedTuple):
    """What a report or a saved model holds of its target."""

    kind: str
    name: str
    in_spec: Any = None
    """The spec's `data.target`, as JSON values."""
    classes: list[Any] | None = None
    positive: Any = None
    """The positive label."""


class TargetValues(NamedTuple):
    """A table's target, read."""

    target: "Target"
    y: np.ndarray
    columns: dict[str, pd.Series]
    """Its columns with their types, by the table's names."""
    values: list[pd.Series]
    """What `y` was made of: the same columns, but 0 or 1 where the spec says `above`."""


class DerivedResponse(NamedTuple):
    """A response that no model gives, but that follows from one that it does give."""

    source: str
    derive: Callable[[np.ndarray, TrainingRoles], np.ndarray]
    """Makes it from the source's response for some rows, and the roles of those rows."""


class ComparedShares(NamedTuple):
    """The share of one kind of row in each of two tables."""

    column: str
    rows: str
    """Which rows, in words that follow "the column is"."""
    shares: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """What a study predicts. Before the data is read, an instance knows only what the spec says."""

    name: str = "target"

    kind: ClassVar[str]
    """The `task` in a report."""
    default_metric: ClassVar[str]
    usual_metrics: ClassVar[str]
    """A few of its metrics, as advice."""
    methods: ClassVar[tuple[str, ...]] = (PREDICT,)
    """Every response that its models give or that it derives. Any other comes from a post-processor."""
    derived_from: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """The source of each response that `derived_responses` can make."""
    model_tasks: ClassVar[tuple[str, ...]] = ("classification", "regression")
    """What its models may be for."""
    usual_models: ClassVar[str] = "a classifier or a regressor"
    example: ClassVar[str] = "COLUMN"
    """How `data.target` is written for it, as advice."""
    without_blending: ClassVar[str] = "remove it"
    """The advice for `select: blend` where `blending` is `None`."""
    strata_name: ClassVar[str | None] = None
    """What its strata are called, such as "class", if it has any."""
    can_be_calibrated: ClassVar[bool] = False
    """Whether its truth is one class for each row, with a column of probabilities for each class."""
    has_prediction_intervals: ClassVar[bool] = False
    """Whether its truth is one number for each row, which two bounds can enclose."""
    weights_in_figures: ClassVar[str] = "Rows count by their weights."

    # Choosing and storing

    @classmethod
    @abstractmethod
    def for_spec(cls, in_spec: Any, model_task: str | None) -> "Target | None":
        """The unread target, if a spec's `data.target` and what its models are for make it of this kind."""

    @classmethod
    def restore(cls, stored: StoredTarget) -> "Target":
        """The target, rebuilt from what a report or a saved model holds of it."""
        return cls(stored.name)

    def stored(self) -> StoredTarget:
        """What a report or a saved model must hold of the target, for `restore` to rebuild it."""
        return StoredTarget(self.kind, self.name)

    # Reading

    @abstractmethod
    def read(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """The training table's target from its columns, or `None` once the reader has been told why not."""

    @abstractmethod
    def read_later(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """Like `read` for a test table, whose columns already have the training table's types."""

    @abstractmethod
    def truth_of(self, columns: pd.DataFrame) -> np.ndarray:
        """The truth of new data whose target is known. Raises `ValueError` if it can't be this target's."""

    # Fitting

    def encode(self, y: np.ndarray) -> np.ndarray:
        """The truth, from the values that `fit` gets."""
        return y

    def as_numbers(self, y: np.ndarray) -> tuple["Target", np.ndarray]:
        """An equal target without text, which scikit-learn fits sooner, and `y` in its terms."""
        return self, y

    def strata(self, truth: np.ndarray) -> np.ndarray | None:
        """A code for each row, whose shares the folds should keep, or `None` if it has no strata."""
        return None

    def with_roles(self, roles: Roles) -> Roles:
        """The spec's roles, with what steps and schemes must know of the target."""
        return roles

    def for_model(self, model: Recipe) -> Recipe:
        """A pipeline's model, wrapped if it can't take this target by itself."""
        return model

    def step_problem(self, step: Recipe, key: Key) -> Problem | None:
        """Why a preprocessing step, which the spec names at `key`, can't be fitted with this target."""
        return None

    # Responses

    @property
    def shown(self) -> list[tuple[str, ...]]:
        """The responses that a report shows, each as the methods that can give it, the preferred first."""
        return [(PREDICT,)]

    @property
    def response_width(self) -> int:
        """The most numbers that one row's responses take."""
        return 1

    def offered(self, fitted: Fitted) -> Fitted:
        """The fitted model, with any methods that this kind of target adds to its estimator's.

        A survival model, for one, gains a risk that is read from its survival curve.
        """
        return fitted

    def method_words(self, methods: Sequence[str]) -> str:
        """How an error names these alternative methods, as in "roc_auc needs predict_proba or ..."."""
        return " or ".join(methods)

    @property
    def settings(self) -> tuple[float, ...]:
        """Whatever its responses depend on besides the model and the rows, for the cache's key."""
        return ()

    def response(self, fitted: Fitted, method: str, i: int) -> np.ndarray:
        """One method's response for a model's `i`-th set of rows."""
        return fitted.output(method, i)

    def derived_responses(
        self, needs: Collection[str], training: TrainingRoles
    ) -> dict[str, DerivedResponse]:
        """How to make those of the needed responses that depend on a model's training rows."""
        return {}

    def with_derived(
        self, responses: Responses, needs: Collection[str], training: TrainingRoles, tested: TrainingRoles
    ) -> Responses:
        """A model's responses for some test rows, plus those in `needs` that depend on its training rows.

        `training` and `tested` are the roles of the two sets of rows.
        """
        derived = self.derived_responses(needs, training).items()
        return responses | {method: derive(responses[source], tested) for method, (source, derive) in derived}

    @property
    def blending(self) -> Blending | None:
        """How several models' responses become one model's, or `None` if they can't be blended."""
        return None

    def positive_code(self, subject: str, key: tuple[str, ...]) -> int:
        """The position of the positive one of two classes. Raises `SpecError` if `subject` can't have one."""
        raise SpecError(for_two_classes(subject, f"is for {self.kind}", key))

    @property
    def positive(self) -> int | None:
        """The position of the positive class, if the target has two classes and one of them is that."""
        return None

    # Metrics and baselines

    @abstractmethod
    def named_metrics(self) -> Iterable[Metric]:
        """Every metric that a spec can name for this kind. One that can't apply here has `problems`."""

    @abstractmethod
    def function_metric(self, given: MetricFunction) -> Metric:
        """The metric that calls one of the spec's functions."""

    def metric(self, given: str | MetricFunction) -> Metric:
        """A metric on this target, by its name or as a function. Raises `KeyError` for an unknown name."""
        if isinstance(given, MetricFunction):
            return replace(self.function_metric(given), target=self)
        return replace({metric.name: metric for metric in self.named_metrics()}[given], target=self)

    @abstractmethod
    def averages(self, truth: np.ndarray, weights: Weights, parts: np.ndarray, count: int) -> Responses:
        """The responses of a model that predicts the average truth of a row's part: one row for each part.

        `parts` gives each row a code below `count`.
        """

    # Checks, tables and figures

    @abstractmethod
    def variables(self, truth: np.ndarray) -> list[Variable]:
        """The target's columns as labels or amounts. Where only one is looked at, it is the first."""

    def comparable_shares(self, first: np.ndarray, second: np.ndarray) -> ComparedShares | None:
        """How common the outcome is in two tables' truths, if their variables can't be compared as they are.

        That is so where a table's values also depend on how it was collected, as censored times do.
        """
        return None

    def quantities(self, fitted: Fitted) -> list[Quantity]:
        """The numbers that stand for an `offered` model's predictions, for its first set of rows."""
        return [Quantity(f"predicted {self.name}", self.response(fitted, PREDICT, 0), "amount")]

    def actual_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of a table of predictions that hold the target itself."""
        return {"actual": y}

    def response_columns(self, responses: Responses) -> dict[str, np.ndarray]:
        """The columns of a table of predictions that hold these responses."""
        return {"predicted": responses[PREDICT]} if PREDICT in responses else {}

    @abstractmethod
    def read_predictions(self, table: pd.DataFrame) -> tuple[np.ndarray, Responses]:
        """The truth and the responses in a stored table of predictions, whose cells are text."""

    @abstractmethod
    def figures(
        self, report: "Report", data: "Dataset", pooled: "Predictions", by_model: Mapping[str, "Predictions"]
    ) -> Iterable["Chart"]:
        """The figures of the `pooled` predictions for rows of `data`, and of each model's own."""

    @classmethod
    def report_part(cls) -> "type[ReportPart[Any]] | None":
        """The part of the report that presents its `record`, if it has one. Kinds may share a part."""
        return None

    def record(self, search: "Search", estimates: "Estimates") -> "Record | None":
        """What it adds to the report of a finished search, such as a score for each of its columns."""
        return None

    def description(self) -> str:
        """What is predicted, to follow "We predicted" in the methods."""
        return f"{self.name} ({self.kind})"


def for_two_classes(subject: str, instead: str, key: tuple[str, ...]) -> Problem:
    """The problem of something that needs two classes. `instead` completes "the target ..."."""
    hint = "remove it, or make a target of two classes, as in target: {column: NAME, above: 5}"
    return Problem(f"{subject} is for two classes, and the target {instead}", hint, key)


@dataclass(frozen=True)
class TargetKinds:
    """The kinds of target, in the order in which they may claim a spec. The last one claims any."""

    kinds: Sequence[type[Target]]

    def for_spec(self, in_spec: Any, model_task: str | None) -> Target:
        """The unread target of a spec with this `data.target`, whose models are for `model_task`."""
        return next(filter(None, (kind.for_spec(in_spec, model_task) for kind in self.kinds)))

    def model_advice(self, target: Target, model_task: str) -> str:
        """The hint for a model that can't predict this target. `model_task` is what it is for instead."""
        other = next(kind for kind in reversed(self.kinds) if model_task in kind.model_tasks)
        return f"use {target.usual_models}, or write target: {other.example}"

    def restore(self, stored: StoredTarget) -> Target:
        """The target of a report or a saved model. Raises `KeyError` for an unknown kind."""
        return {kind.kind: kind for kind in self.kinds}[stored.kind].restore(stored)

    @cached_property
    def metric_names(self) -> list[str]:
        """The names of the metrics of all kinds."""
        return sorted({metric.name for kind in self.kinds for metric in kind().named_metrics()})
