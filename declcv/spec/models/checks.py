"""The `gates` and `checks` of the spec."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from declcv.spec.models.base import Flag, Number, Section, Text, as_list

CheckId = Literal[
    "id-column",
    "duplicate-rows",
    "possible-groups",
    "target-leak",
    "sorted-rows",
    "ignored-time",
    "rare-class",
    "inconsistent-labels",
    "test-overlap",
    "no-better-than-baseline",
    "not-converged",
    "grid-edge",
    "unstable-selection",
    "overfit",
]
"""Every check, in the order of the report. Each is the file of that name in `declcv.checks`."""

COVERAGE = "coverage"
"""The name by which a gate tests the prediction intervals."""


class Gate(Section):
    """A condition that the result must meet, or the command exits with 1."""

    metric: Text | None = Field(
        default=None,
        description="The metric whose estimate is tested, or `test.NAME` for its score on `data.test`. "
        "With `prediction_interval`, `coverage` is one too.",
    )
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
        is_on_metric = self.metric and bounded and not self.check
        is_on_check = self.check and not (self.metric or bounded or self.interval)
        if not (is_on_metric or is_on_check):
            raise ValueError("a gate is {metric, min}, {metric, max} or {check}")
        return self


class Checks(Section):
    """The checks on the experiment."""

    mute: Annotated[
        tuple[CheckId, ...], BeforeValidator(as_list, json_schema_input_type=list[CheckId] | CheckId)
    ] = Field(default=(), description="The checks to skip.")
