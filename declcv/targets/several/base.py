"""What several numbers and several labels have in common."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.recipe import Recipe
from declcv.core.responses import Responses
from declcv.core.roles import Roles
from declcv.core.target import StoredTarget, Target
from declcv.errors import Key, Problem, SpecError

if TYPE_CHECKING:
    from declcv.report.part import ReportPart
    from declcv.statistics.estimates import Estimates
    from declcv.statistics.records import Record
    from declcv.study.search import Search


@dataclass(frozen=True, eq=False)
class Several(Target):
    """A target whose `y`, truth and responses each have a column for every one of `names`."""

    names: tuple[str, ...] = ()
    """The target columns, as the spec lists them."""

    model_task: ClassVar[str]
    """What its models are for."""
    column_target: ClassVar[Target]
    """One column as a target by itself, whose metrics score that column."""

    @classmethod
    def for_spec(cls, in_spec: Any, model_task: str | None) -> Target | None:
        """This kind, if the spec's target is a list of columns and its models suit the kind."""
        # Where no model could be built, either kind serves to check the rest of the spec.
        if isinstance(in_spec, tuple) and model_task in (cls.model_task, None):
            return cls(names=in_spec)
        return None

    @classmethod
    def restore(cls, stored: StoredTarget) -> Target:
        return cls(stored.name, tuple(stored.in_spec))

    def stored(self) -> StoredTarget:
        return StoredTarget(self.kind, self.name, list(self.names))

    def with_roles(self, roles: Roles) -> Roles:
        return replace(roles, several_targets=True)

    def for_model(self, model: Recipe) -> Recipe:
        """The model itself if it takes several targets, or else a wrapper that fits it to each."""
        from declcv.targets.several.estimators import for_several

        return for_several(model)

    def step_problem(self, step: Recipe, key: Key) -> Problem | None:
        """Why a preprocessing step can't be fitted on several targets, if it reads only one."""
        from declcv.targets.several.estimators import step_problem

        return step_problem(step, key, self.model_task)

    def positive_code(self, subject: str, key: tuple[str, ...]) -> int:
        message = f"{subject} is for one target of two classes, and there are {len(self.names):,} targets"
        raise SpecError(Problem(message, "remove it, or write a spec for each target", key))

    def named_metrics(self) -> Iterator[Metric]:
        return (metric for metric, _ in self._metric_pairs.values())

    def column_metric(self, metric: Metric) -> Metric | None:
        """The metric of one column that `metric` combines over the columns. A function has none."""
        return None if metric.function else self._metric_pairs[metric.name][1]

    @cached_property
    def _metric_pairs(self) -> dict[str, tuple[Metric, Metric | None]]:
        return {pair[0].name: pair for pair in self.metric_pairs()}

    @abstractmethod
    def metric_pairs(self) -> Iterator[tuple[Metric, Metric | None]]:
        """Every metric that a spec can name, each with the metric of one column that it combines."""

    def column_responses(self, responses: Responses, column: int) -> Responses:
        """One column of some responses, in the form that `column_target` has for them."""
        return {method: responses[method][:, column] for method in self.methods if method in responses}

    def column_predictions(self, predictions: Predictions, column: int) -> Predictions:
        """The predictions of one column, as those of `column_target`."""
        by_fold = [self.column_responses(responses, column) for responses in predictions.by_fold]
        return replace(predictions.with_responses(by_fold), truth=predictions.truth[:, column], pooled=())

    @classmethod
    def report_part(cls) -> "type[ReportPart[Any]]":
        """The part of the report that shows each target's own scores."""
        from declcv.targets.several.report import TargetsPart

        return TargetsPart

    def record(self, search: "Search", estimates: "Estimates") -> "Record":
        """For the report: each target's own scores and baselines."""
        from declcv.targets.several.scores import score_each_target

        return score_each_target(self, search, estimates)

    def _named_columns(
        self, prefix: str, columns: Sequence[np.ndarray] | np.ndarray
    ) -> dict[str, np.ndarray]:
        """A column for each target in a table of predictions, such as `predicted_fat`."""
        return {f"{prefix}_{name}": column for name, column in zip(self.names, columns, strict=True)}

    def _stored_columns(self, table: pd.DataFrame, prefixes: Mapping[str, str]) -> dict[str, pd.DataFrame]:
        """Groups of a stored table's columns, such as all `actual_NAME`, in the order of the targets.

        `prefixes` gives each group's prefix by the key that it gets. A group that the table lacks is left
        out.
        """
        wanted = {key: [f"{prefix}_{name}" for name in self.names] for key, prefix in prefixes.items()}
        return {key: table[columns] for key, columns in wanted.items() if set(columns) <= set(table)}
