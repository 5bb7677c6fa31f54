"""The `data` section of the spec."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from declcv.spec.models.base import Flag, Number, Section, Text, Texts

Kind = Literal["numeric", "categorical", "text", "datetime"]


class Threshold(Section):
    """A 0/1 target cut from a number."""

    column: Text = Field(description="The numeric column.")
    above: Number = Field(description="Rows with a greater value get 1, the others 0.")


Target = Annotated[
    Annotated[Text, Tag("<name>")] | Annotated[Threshold, Tag("<cut>")],
    Discriminator(lambda value: "<cut>" if isinstance(value, dict | Threshold) else "<name>"),
]


class DataSpec(Section):
    """The table, the role of each column, and how to read the file."""

    path: str | None = Field(
        default=None,
        description="A CSV, TSV, Parquet or xlsx file, relative to the spec. Left out when Python passes "
        "a DataFrame.",
    )
    builtin: Literal["iris", "wine", "breast_cancer", "diabetes", "digits"] | None = Field(
        default=None,
        description="One of scikit-learn's bundled data sets, instead of `path`. It needs no `target`.",
    )
    target: Target | None = Field(
        default=None,
        description="The column to predict, or `{column: quality, above: 5}` for a 0/1 target cut from a "
        "number.",
    )
    features: Texts | None = Field(
        default=None,
        description="The feature columns, in this order. Default: every column without a role, in file "
        "order.",
    )
    drop: Texts = Field(default=(), description="Columns that are not features. Use this or `features`.")
    groups: Text | None = Field(
        default=None,
        description="The column that says which rows belong together, such as a patient. No split divides"
        " a group.",
    )
    time: Text | None = Field(
        default=None, description="The column that orders the rows in time. No split trains on the future."
    )
    weights: Text | None = Field(
        default=None,
        description="The column of row weights. They go to the model's `fit` and to every metric.",
    )
    group_duplicates: Flag = Field(
        default=False, description="Keep rows with identical features on one side of every split."
    )
    positive: bool | int | float | str | None = Field(
        default=None,
        description="The positive class, for metrics that need one. Not needed for 0/1, true/false or "
        "yes/no labels.",
    )
    types: dict[Text, Kind] = Field(
        default_factory=dict,
        description="A column's type, where the inferred one is wrong: `numeric`, `categorical`, `text` "
        "or `datetime`.",
    )
    separator: str | None = Field(default=None, description="The character between cells. Default: detected.")
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark. Default: detected."
    )
    encoding: str = Field(
        default="utf-8", description="The file's text encoding, such as `cp1252`. It is never guessed."
    )
    skip_rows: Annotated[int, Field(strict=True, ge=0)] | None = Field(
        default=None, description="The number of lines above the header. Default: detected."
    )
    missing: Texts | None = Field(
        default=None,
        description="The texts that mean a missing value, in every column. `[]` makes `NA` and the like "
        "plain values.",
    )
    date_format: str | None = Field(
        default=None, description="A `strptime` format for dates, such as `%d/%m/%Y`. Default: detected."
    )
    sheet: Text | None = Field(default=None, description="The sheet of a workbook, by name.")

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if self.path is not None and self.builtin is not None:
            raise ValueError("give 'path' or 'builtin', not both")
        if self.target is None and self.builtin is None:
            raise ValueError("'target' is missing: name the column to predict")
        if self.features is not None and self.drop:
            raise ValueError("give 'features' or 'drop', not both")
        return self
