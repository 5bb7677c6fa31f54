"""The `metrics` of the spec."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from declcv.spec.models.base import Flag, Section, Text

ResponseMethod = Literal["predict", "predict_proba", "decision_function"]
ResponseMethods = Annotated[
    Annotated[ResponseMethod, Tag("<method>")]
    | Annotated[list[ResponseMethod], Field(min_length=1), Tag("<list>")],
    Discriminator(lambda value: "<list>" if isinstance(value, list) else "<method>"),
]


class CustomMetric(Section):
    """A metric that is a function of `(y_true, y_predicted)`."""

    name: Text = Field(description="The metric's name in the report.")
    ref: str = Field(description="The function's dotted path. Your own module needs `--allow`.")
    with_: dict[str, Any] = Field(
        default_factory=dict, alias="with", description="Further keyword arguments of the function."
    )
    needs: ResponseMethods | None = Field(
        default=None,
        description="The model's method whose output the function gets; of a list, the first that a model "
        "has. With two classes, the positive one's. "
        "Default: what a library's function takes, else `predict`.",
    )
    truth: Literal["labels", "binary"] | None = Field(
        default=None,
        description="With two classes, the function gets the data's `labels`, or `binary`: 1 for positive "
        "and 0 for the other. Default: `binary` for a library's function, else `labels`.",
    )
    higher_is_better: Flag = Field(description="Whether a greater value is better.")


MetricLike = Annotated[
    Annotated[str, Tag("<name>")] | Annotated[CustomMetric, Tag("<function>")],
    Discriminator(lambda value: "<function>" if isinstance(value, dict | CustomMetric) else "<name>"),
]
