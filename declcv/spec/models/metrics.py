"""The `metrics` of the spec."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from declcv.spec.models.base import Flag, Section, Text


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
