"""The `threshold` and `analyses` of the spec."""

import reprlib
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    WrapValidator,
    model_validator,
)

from declcv.spec import limits
from declcv.spec.models.base import Count, Flag, Section, Text, Texts

Share = Annotated[float, Field(strict=True, gt=0, le=1)]


class ThresholdGoal(Section):
    """What a threshold is tuned for, within each training set."""

    sensitivity: Share | None = Field(
        default=None, description="The highest threshold that finds this share of the positive rows."
    )
    specificity: Share | None = Field(
        default=None, description="The lowest threshold that clears this share of the negative rows."
    )
    precision: Share | None = Field(
        default=None, description="The lowest threshold at which this share of the positive calls is right."
    )
    maximize: Text | None = Field(
        default=None, description="The threshold that is best for this metric of labels, such as `f1`."
    )
    minimize: Text | None = Field(
        default=None,
        description="The same for one of your `metrics` that is better when lower, as a cost is.",
    )

    @model_validator(mode="after")
    def _one_goal(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("a threshold has one goal, as in {sensitivity: 0.9} or {maximize: f1}")
        return self


def _checked_probability(value: Any) -> Any:
    if type(value) is bool or not isinstance(value, int | float) or not 0 < value < 1:
        raise ValueError(
            "a threshold is a probability between 0 and 1, or a goal such as {sensitivity: 0.9} or "
            f"{{maximize: f1}}, not {value!r}"
        )
    return value


ThresholdLike = Annotated[
    Annotated[float, BeforeValidator(_checked_probability), Tag("<fixed>")]
    | Annotated[ThresholdGoal, Tag("<goal>")],
    Discriminator(lambda value: "<goal>" if isinstance(value, dict | ThresholdGoal) else "<fixed>"),
]


class ImportanceOptions(Section):
    """How the importance of the columns is measured."""

    repeats: Annotated[Count, Field(le=limits.IMPORTANCE_REPEATS)] = Field(
        default=5, description="How many times each column is shuffled in each test fold."
    )


def _switch(when_true: Any, written: Any, example: str) -> WrapValidator:
    """Let `true` stand for an analysis's defaults, and `false` for leaving it out."""

    def convert(value: Any, validated: Callable[[Any], Any]) -> Any:
        try:
            return validated(when_true if value is True else None if value is False else value)
        except ValidationError as error:
            raise ValueError(f"this takes true, false or {example}, not {reprlib.repr(value)}") from error

    return WrapValidator(convert, json_schema_input_type=Flag | written | None)


Permutations = Annotated[Count, Field(le=limits.PERMUTATIONS)]
Shares = Annotated[tuple[Share, ...], Field(min_length=1, max_length=limits.CURVE_SHARES)]
_REPEATS = f"{{repeats: 20}}, with up to {limits.IMPORTANCE_REPEATS:,} repeats"
_COUNT = f"a count up to {limits.PERMUTATIONS}"
_SHARES = f"up to {limits.CURVE_SHARES} shares such as [0.2, 0.6, 1]"


class Analyses(Section):
    """Further questions about the result. None of them changes the estimate or the winner."""

    subgroups: Texts = Field(
        default=(),
        description="Columns, features or not, in whose parts the out-of-fold predictions are scored. "
        "A number with over 10 values is cut at its quartiles.",
    )
    importance: Annotated[ImportanceOptions | None, _switch({}, ImportanceOptions, _REPEATS)] = Field(
        default=None,
        description="`true`: what the first metric loses when a column is shuffled in the test rows, and a "
        "linear winner's coefficients.",
    )
    permutation_test: Annotated[Permutations | None, _switch(200, Permutations, _COUNT)] = Field(
        default=None,
        description="How many times the whole procedure, search included, is run on a shuffled target. "
        "`true` is 200.",
    )
    learning_curve: Annotated[Shares | None, _switch((0.1, 0.25, 0.5, 0.75, 1.0), Shares, _SHARES)] = Field(
        default=None,
        description="The shares of each training set on which its winner is fitted. "
        "`true` is 0.1, 0.25, 0.5, 0.75 and 1.",
    )

    @model_validator(mode="before")
    @classmethod
    def _not_a_list(cls, value: Any) -> Any:
        if isinstance(value, str | list):
            raise ValueError("each analysis is a key, as in analyses: {importance: true, subgroups: [sex]}")
        return value
