"""The top level of the spec."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from declcv.spec.models.analyses import Analyses, IntervalLevel, ThresholdLike
from declcv.spec.models.base import Section, Text, as_list
from declcv.spec.models.checks import Checks, Gate
from declcv.spec.models.data import DataSpec
from declcv.spec.models.metrics import MetricLike
from declcv.spec.models.search import SearchSpec
from declcv.spec.models.steps import Step, StepLike, Steps, names_of
from declcv.spec.models.validation import SchemeName, Validation, from_scheme_name

Grid = dict[str, Any]


def _checked_name(name: str) -> str:
    if not name.strip(". ") or re.search(r"[/\\:\x00-\x1f\x7f-\x9f]", name) or len(name.encode()) > 240:
        raise ValueError("the name becomes a folder's name, so it must be short and can't hold / \\ or :")
    return name


def _one_or_several(value: Any) -> str:
    """Whether `model` or `grid` is one or a list, as the tag by which pydantic picks the type to check."""
    return "<several>" if isinstance(value, list | tuple) else "<one>"


class SpecFile(Section):
    """An experiment: the data, what to try on it, and how to validate that."""

    version: Literal[1] = Field(default=1, description="The version of the spec's format.")
    extends: str | None = Field(
        default=None,
        description="Another spec, relative to this one, whose keys this one adds to or replaces.",
    )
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
        Discriminator(_one_or_several),
    ] = Field(description="One model, or a list of named models to compare.")
    grid: Annotated[
        Annotated[Grid, Tag("<one>")] | Annotated[tuple[Grid, ...], Tag("<several>")],
        Discriminator(_one_or_several),
        BeforeValidator(lambda value: {} if value is None else value),
    ] = Field(
        default_factory=dict,
        description="The values to try, by dotted path of step names. A list of grids is their union.",
    )
    search: SearchSpec = Field(
        default_factory=SearchSpec, description="Which candidates are tried, and how the winner is picked."
    )
    validation: Annotated[
        Validation, BeforeValidator(from_scheme_name, json_schema_input_type=Validation | SchemeName)
    ] = Field(default_factory=Validation, description="How the rows are split.")
    metrics: Annotated[
        tuple[MetricLike, ...], BeforeValidator(as_list, json_schema_input_type=list[MetricLike] | MetricLike)
    ] = Field(
        default=(), description="The metrics. The first one selects the winner. Default: `accuracy` or `r2`."
    )
    calibrate: Literal["sigmoid", "isotonic"] | None = Field(
        default=None,
        description="With classes, the curve that turns the model's scores into calibrated probabilities. "
        "It is learned within each training set.",
    )
    threshold: ThresholdLike | None = Field(
        default=None,
        description="With two classes, the probability from which a row is called positive, or a goal to "
        "tune it for, such as `{sensitivity: 0.9}`. Default: the model's own `predict`.",
    )
    prediction_interval: IntervalLevel | None = Field(
        default=None,
        description="With a number as the target, the share of the rows that bounds around the predictions "
        "are to hold, such as 0.9. They are learned within each training set.",
    )
    analyses: Analyses | None = Field(
        default=None, description="Further questions about the result, each under its own key."
    )
    gates: Annotated[tuple[Gate, ...], BeforeValidator(as_list, json_schema_input_type=list[Gate] | Gate)] = (
        Field(default=(), description="Conditions that the result must meet.")
    )
    checks: Checks = Field(default_factory=Checks, description="The checks on the experiment.")

    @property
    def search_seed(self) -> int:
        """The seed that candidates are drawn with."""
        return self.seed if self.search.seed is None else self.search.seed

    @property
    def models(self) -> list[tuple[str, Step]]:
        """Each model with its name."""
        steps = self.model if isinstance(self.model, tuple) else (self.model,)
        names = [steps[0].name or "model"] if len(steps) == 1 else names_of(steps)
        return list(zip(names, steps, strict=True))
