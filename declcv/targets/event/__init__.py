"""The time to an event as the target."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from declcv.core.blending import Blending
from declcv.core.metric import Metric, MetricFunction, Weights
from declcv.core.quantity import Quantity
from declcv.core.recipe import Recipe
from declcv.core.responses import PREDICT, Fitted, Responses, repeated
from declcv.core.roles import TrainingRoles
from declcv.core.target import (
    ComparedShares,
    DerivedResponse,
    StoredTarget,
    Target,
    TargetValues,
    for_two_classes,
)
from declcv.core.variable import Amounts, Labels, Variable
from declcv.errors import Key, Problem, SpecError
from declcv.targets.cells import numbers_in
from declcv.targets.event.blending import MeanRisk
from declcv.targets.event.censoring import RESIDUALS, WEIGHTED_RISK, WEIGHTED_SCORE, Censoring
from declcv.targets.event.follow_up import follow_up, observed_risk
from declcv.targets.event.metrics import event_metrics, kaplan_meier, kaplan_meier_responses, with_field_names
from declcv.targets.event.responses import RISK, RISKS, SCORE, times_up_to, with_risks
from declcv.targets.event.steps import step_problem
from declcv.targets.functions import function_metric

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

_COLUMNS = {PREDICT: "predicted", SCORE: "risk_score", RISK: "risk"}
"""The column of a table of predictions for each response that is one number."""


@dataclass(frozen=True, eq=False)
class TimeToEvent(Target):
    """A duration, and whether it ended in the event or was censored. `y` and the truth are `FOLLOW_UP`."""

    duration: str = "duration"
    event: str = "event"
    horizon: float | None = None
    labels: tuple[Any, ...] = ()
    """The values of the event column, once it is read: that of a censored row, if any is, and the event's."""

    kind = "survival"
    default_metric = "c_index"
    usual_metrics = "c_index or brier"
    model_tasks = ("survival",)
    usual_models = "a survival model, such as sksurv.linear_model.CoxPHSurvivalAnalysis"
    example = "{duration: COLUMN, event: COLUMN}"
    methods = (PREDICT, SCORE, RISK, RISKS, WEIGHTED_SCORE, WEIGHTED_RISK, RESIDUALS)
    derived_from: ClassVar[Mapping[str, str]] = {
        WEIGHTED_SCORE: SCORE,
        WEIGHTED_RISK: RISK,
        RESIDUALS: RISKS,
    }
    without_blending = "set data.target.horizon, at which their risks can be averaged"
    strata_name = "event"

    @classmethod
    def for_spec(cls, in_spec: Any, model_task: str | None) -> Target | None:
        """This kind, if the spec's target has the keys `duration` and `event`."""
        if not hasattr(in_spec, "duration"):
            return None
        return cls(duration=in_spec.duration, event=in_spec.event, horizon=in_spec.horizon)

    @classmethod
    def restore(cls, stored: StoredTarget) -> Target:
        return cls(stored.name, **stored.in_spec, labels=tuple(stored.classes or ()))

    def stored(self) -> StoredTarget:
        in_spec = {"duration": self.duration, "event": self.event, "horizon": self.horizon}
        return StoredTarget(self.kind, self.name, in_spec, list(self.labels))

    def read(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """The training table's durations and events, or `None` once the reader has been told why not."""
        from declcv.targets.event.reading import read_events

        return read_events(self, reader, columns)

    def read_later(self, reader: "Reader", columns: Mapping[str, "Column"]) -> TargetValues | None:
        """A test table's durations and events, or `None` once the reader has been told why not."""
        from declcv.targets.event.reading import read_later_events

        return read_later_events(self, reader, columns)

    def truth_of(self, columns: pd.DataFrame) -> np.ndarray:
        """New data's durations and events as the truth. Raises `ValueError` for a value that can't be one."""
        durations, events = (column for _, column in columns.items())
        if unknown := events[self.is_unknown(events)].tolist():
            raise ValueError(f"the event column has {unknown[0]!r}, which the training table doesn't have")
        if (durations < 0).any():
            raise ValueError("a duration is negative")
        return follow_up(events == self.labels[-1], durations)

    def is_unknown(self, events: pd.Series) -> np.ndarray:
        """Which values of a later table's event column mean neither the event nor censoring."""
        others = events[events != self.labels[-1]]
        censored = self.labels[:-1] or others.head(1).tolist()
        return ~events.isin([*censored, self.labels[-1]]).to_numpy()

    def strata(self, truth: np.ndarray) -> np.ndarray:
        return truth["event"].astype(int)

    @property
    def shown(self) -> list[tuple[str, ...]]:
        """The model's prediction, its risk score and risk, and the responses with censoring weights."""
        return [(PREDICT,), (SCORE,), (RISK,), (WEIGHTED_SCORE, WEIGHTED_RISK), (RESIDUALS,)]

    @property
    def response_width(self) -> int:
        """Two scores and, with a horizon, the risk, two weighted pairs, and risks and residuals over time."""
        return 2 if self.horizon is None else 7 + 2 * len(times_up_to(self.horizon))

    def offered(self, fitted: Fitted) -> Fitted:
        """The survival model with a risk score as a method and, if it can, risks up to the horizon."""
        return with_risks(fitted, self.horizon)

    @property
    def settings(self) -> tuple[float, ...]:
        """The horizon, on which the risks depend, so that the cache tells them apart."""
        return () if self.horizon is None else (self.horizon,)

    def method_words(self, methods: Sequence[str]) -> str:
        return "a survival function"

    def derived_responses(
        self, needs: Collection[str], training: TrainingRoles
    ) -> dict[str, DerivedResponse]:
        """How to add censoring weights, learned on the `training` rows, to the responses in `needs`."""
        if self.horizon is None:
            return {}
        censoring = Censoring(training.y, training.weights, self.horizon)
        derived = {}
        for method in self.derived_from.keys() & needs:
            derive = censoring.residuals if method == RESIDUALS else censoring.beside
            derived[method] = DerivedResponse(self.derived_from[method], derive)
        return dict(sorted(derived.items()))

    @property
    def blending(self) -> Blending | None:
        return None if self.horizon is None else MeanRisk(self.horizon)

    def step_problem(self, step: Recipe, key: Key) -> Problem | None:
        return step_problem(step, key)

    def positive_code(self, subject: str, key: tuple[str, ...]) -> int:
        raise SpecError(for_two_classes(subject, "is the time to an event", key))

    def named_metrics(self) -> Iterable[Metric]:
        return event_metrics(self.horizon)

    def function_metric(self, given: MetricFunction) -> Metric:
        """The metric for one of the spec's functions, which gets the truth under the table's column names."""
        baseline = kaplan_meier(self.horizon)
        metric = function_metric(given, baseline)
        names = (self.event, self.duration)
        compute = partial(with_field_names, metric.compute, names)
        # The function may read the names, so they join the settings that the metric's cache key covers.
        return replace(metric, compute=compute, settings=(*metric.settings, names))

    def averages(self, truth: np.ndarray, weights: Weights, parts: np.ndarray, count: int) -> Responses:
        """Every part gets the Kaplan-Meier curve of all the rows, since a few rows give no curve."""
        return repeated(kaplan_meier_responses(truth, weights, self.horizon), count)

    def variables(self, truth: np.ndarray) -> list[Variable]:
        """The event column as labels, unless no row is censored, and then the durations as amounts."""
        # Where no row is censored, the event column tells nothing.
        durations = Amounts(self.duration, truth["duration"].copy())
        if len(self.labels) < 2:
            return [durations]
        events = Labels(self.event, self.strata(truth), np.array(self.labels), positive=self.labels[-1])
        return [events, durations]

    def comparable_shares(self, first: np.ndarray, second: np.ndarray) -> ComparedShares | None:
        """Two tables' Kaplan-Meier risks by the same time, if some row is censored.

        The share of rows with the event would be lower in a table that was only followed for less time. The
        time is the horizon, or earlier if by then under a quarter of a table's rows are still followed.
        """
        truths = (first, second)
        if all(truth["event"].all() for truth in truths):
            return None
        time = min(float(np.quantile(truth["duration"], 0.75)) for truth in truths)
        time = min(time, self.horizon or time)
        risks = (observed_risk(first, None, time), observed_risk(second, None, time))
        return ComparedShares(self.event, f"equal to {self.labels[-1]} by time {time:g}", risks)

    def quantities(self, fitted: Fitted) -> list[Quantity]:
        """The risk by the horizon, or else the model's own score or time."""
        if RISK in fitted.methods:
            return [Quantity(f"risk by {self.horizon:g}", fitted.output(RISK, 0), "risk")]
        predicted = fitted.output(PREDICT, 0)
        if np.array_equal(predicted, fitted.output(SCORE, 0)):
            return [Quantity("risk score", predicted, "score")]
        return [Quantity(f"predicted {self.duration}", predicted, "amount")]

    def actual_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"duration": y["duration"], "event": y["event"].astype(int)}

    def response_columns(self, responses: Responses) -> dict[str, np.ndarray]:
        """The model's outputs, and what `read_predictions` needs to compute every metric again."""
        columns = {column: responses[method] for method, column in _COLUMNS.items() if method in responses}
        if np.array_equal(columns.get("risk_score", []), columns.get("predicted", [])):
            columns.pop("risk_score", None)
        for method in (WEIGHTED_RISK, WEIGHTED_SCORE):
            if method in responses:
                columns["censoring_weight"] = responses[method][:, 1]
        if RESIDUALS in responses:
            columns["integrated_brier"] = (responses[RESIDUALS] ** 2).sum(axis=1)
        return columns

    def read_predictions(self, table: pd.DataFrame) -> tuple[np.ndarray, Responses]:
        """The truth and the responses in a stored table of predictions, from `response_columns`' columns.

        It holds each row's integrated Brier error, whose root serves as that row's one residual.
        """
        responses = {method: numbers_in(table[name]) for method, name in _COLUMNS.items() if name in table}
        responses.setdefault(SCORE, responses[PREDICT])
        for method in (WEIGHTED_SCORE, WEIGHTED_RISK):
            source = self.derived_from[method]
            if source in responses and "censoring_weight" in table:
                responses[method] = np.column_stack(
                    [responses[source], numbers_in(table["censoring_weight"])]
                )
        if "integrated_brier" in table:
            responses[RESIDUALS] = np.sqrt(numbers_in(table[["integrated_brier"]]))
        return follow_up(numbers_in(table["event"]) == 1, numbers_in(table["duration"])), responses

    def figures(
        self, report: "Report", data: "Dataset", pooled: "Predictions", by_model: Mapping[str, "Predictions"]
    ) -> Iterable["Chart"]:
        """Charts of the out-of-fold risks: Kaplan-Meier curves, calibration and net benefit."""
        from declcv.targets.event.figures import event_plots

        return event_plots(self, report, pooled)

    @classmethod
    def report_part(cls) -> "type[ReportPart[Any]]":
        """The part of the report that says which rows gave the censoring weights."""
        from declcv.targets.event.report import CensoringPart

        return CensoringPart

    def record(self, search: "Search", estimates: "Estimates") -> "Record | None":
        """For the report: which rows gave the censoring weights, if any metric needs those."""
        from declcv.targets.event.report import censoring_record

        if self.horizon is None or not any(metric.needs_training for metric in search.experiment.metrics):
            return None
        return censoring_record(search.experiment, self.horizon)

    def description(self) -> str:
        words = f"the {self.name} ({self.duration}, right-censored"
        return f"{words})" if self.horizon is None else f"{words}, with risks at {self.horizon:g})"
