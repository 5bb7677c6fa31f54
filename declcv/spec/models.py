"""The spec as frozen pydantic models."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from declcv.spec.base import Count, Flag, Number, Section, Text, as_list
from declcv.spec.data import DataSpec
from declcv.spec.steps import Step, StepLike, Steps, names_of
from declcv.spec.validation import SchemeName, Validation, from_scheme_name

CheckId = Literal[
    "id-column",
    "duplicate-rows",
    "possible-groups",
    "target-leak",
    "sorted-rows",
    "rare-class",
    "inconsistent-labels",
    "no-better-than-baseline",
    "grid-edge",
    "unstable-selection",
    "overfit",
]

Grid = dict[str, Any]


class Search(Section):
    """Which candidates of the grid are tried, and how the winner is picked."""

    method: Literal["grid", "random"] = Field(
        default="grid",
        description="`grid` tries every candidate. `random` samples `n` of each model's, without "
        "replacement.",
    )
    n: Count | None = Field(
        default=None, description="The number of candidates that a random search tries for each model."
    )
    select: Literal["best", "one_standard_error"] = Field(
        default="best",
        description="`one_standard_error` picks the simplest candidate within one standard error of the "
        "best.",
    )
    prefer: dict[str, Literal["low", "high"]] = Field(
        default_factory=dict,
        description="For `one_standard_error`: which end of a grid key is simpler. Earlier keys count first.",
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.method == "random") != (self.n is not None):
            raise ValueError("'method: random' and 'n' go together, as in {method: random, n: 50}")
        if (self.select == "one_standard_error") != bool(self.prefer):
            raise ValueError(
                "'select: one_standard_error' and 'prefer' go together, as in prefer: {model.C: low}"
            )
        return self


class CustomMetric(Section):
    """A metric that is a function of `(y_true, y_predicted)`."""

    name: Text = Field(description="The metric's name in the report.")
    ref: str = Field(description="The function's dotted path. Your own module needs `--allow`.")
    with_: dict[str, Any] = Field(
        default_factory=dict, alias="with", description="Further keyword arguments of the function."
    )
    needs: Literal["predict", "predict_proba", "decision_function"] = Field(
        default="predict",
        description="The model's method whose output the function gets. With two classes, the positive "
        "one's.",
    )
    higher_is_better: Flag = Field(description="Whether a greater value is better.")


MetricLike = Annotated[
    Annotated[str, Tag("<name>")] | Annotated[CustomMetric, Tag("<function>")],
    Discriminator(lambda value: "<function>" if isinstance(value, dict | CustomMetric) else "<name>"),
]


class Gate(Section):
    """A condition that the result must meet, or the command exits with 1."""

    metric: Text | None = Field(default=None, description="The metric whose estimate is tested.")
    min: Number | None = Field(default=None, description="The lowest value that passes.")
    max: Number | None = Field(default=None, description="The highest value that passes.")
    interval: Flag = Field(
        default=False,
        description="Test the end of the 95% interval that is nearer to failing, instead of the estimate.",
    )
    check: CheckId | None = Field(
        default=None, description="A check that must not warn, instead of a metric."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        bounded = self.min is not None or self.max is not None
        if not (self.metric and bounded and not self.check) and not (
            self.check and not (self.metric or bounded or self.interval)
        ):
            raise ValueError("a gate is {metric, min}, {metric, max} or {check}")
        return self


class Checks(Section):
    """The checks on the experiment."""

    mute: Annotated[
        tuple[CheckId, ...], BeforeValidator(as_list, json_schema_input_type=list[CheckId] | CheckId)
    ] = Field(default=(), description="The checks to skip.")


def _checked_name(name: str) -> str:
    if not name.strip(". ") or re.search(r"[/\\:\x00-\x1f\x7f-\x9f]", name) or len(name.encode()) > 240:
        raise ValueError("the name becomes a folder's name, so it must be short and can't hold / \\ or :")
    return name


def _shape(value: Any) -> str:
    return "<several>" if isinstance(value, list | tuple) else "<one>"


class SpecFile(Section):
    """An experiment: the data, what to try on it, and how to validate that."""

    version: Literal[1] = Field(default=1, description="The version of the spec's format.")
    name: Annotated[Text, AfterValidator(_checked_name)] = Field(
        default="experiment",
        description="The experiment's name, and that of its report's folder. Default: the file's stem.",
    )
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**31)] = Field(
        default=0, description="The seed of the splits and of every `random_state` that is left unset."
    )
    threads: Annotated[int, Field(strict=True, ge=1, le=1024)] = Field(
        default=1, description="Native threads per fit. It is part of the spec because it can change scores."
    )
    data: DataSpec = Field(description="The table and the roles of its columns.")
    pipeline: Steps = Field(default=(), description="The preprocessing steps, in order.")
    model: Annotated[
        Annotated[StepLike, Tag("<one>")]
        | Annotated[tuple[StepLike, ...], Field(min_length=1), Tag("<several>")],
        Discriminator(_shape),
    ] = Field(description="One model, or a list of named models to compare.")
    grid: Annotated[
        Annotated[Grid, Tag("<one>")] | Annotated[tuple[Grid, ...], Tag("<several>")],
        Discriminator(_shape),
        BeforeValidator(lambda value: {} if value is None else value),
    ] = Field(
        default_factory=dict,
        description="The values to try, by dotted path of step names. A list of grids is their union.",
    )
    search: Search = Field(
        default_factory=Search, description="Which candidates are tried, and how the winner is picked."
    )
    validation: Annotated[
        Validation, BeforeValidator(from_scheme_name, json_schema_input_type=Validation | SchemeName)
    ] = Field(default_factory=Validation, description="How the rows are split.")
    metrics: Annotated[
        tuple[MetricLike, ...], BeforeValidator(as_list, json_schema_input_type=list[MetricLike] | MetricLike)
    ] = Field(
        default=(), description="The metrics. The first one selects the winner. Default: `accuracy` or `r2`."
    )
    gates: Annotated[tuple[Gate, ...], BeforeValidator(as_list, json_schema_input_type=list[Gate] | Gate)] = (
        Field(default=(), description="Conditions that the result must meet.")
    )
    checks: Checks = Field(default_factory=Checks, description="The checks on the experiment.")

    @property
    def models(self) -> list[tuple[str, Step]]:
        """Each model with its name."""
        steps = self.model if isinstance(self.model, tuple) else (self.model,)
        names = [steps[0].name or "model"] if len(steps) == 1 else names_of(steps)
        return list(zip(names, steps, strict=True))
