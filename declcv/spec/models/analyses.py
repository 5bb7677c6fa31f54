"""The `threshold`, `prediction_interval` and `analyses` of the spec."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from declcv.spec.models.base import Section, Share, Text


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
    """A fixed `threshold`, once it is known to be a probability. The error also names the other form."""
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


def _checked_level(value: Any) -> Any:
    """The coverage that `prediction_interval` asks for, once it is known to be a share."""
    if not isinstance(value, float) or not 0 < value < 1:
        raise ValueError(f"this is a share between 0 and 1, such as 0.9 for 90% intervals, not {value!r}")
    return value


IntervalLevel = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_checked_level)]


class Analyses(Section):
    """Further questions about the result. None of them changes the estimate or the winner."""

    # Each analysis declares its own key, and `declcv.formats` adds them here.

    @model_validator(mode="before")
    @classmethod
    def _not_a_list(cls, value: Any) -> Any:
        """Refuse `analyses: [importance]` and the like with an example of the right form."""
        if isinstance(value, str | list):
            raise ValueError("each analysis is a key, as in analyses: {importance: true, subgroups: [sex]}")
        return value
