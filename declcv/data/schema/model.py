"""What the training table's columns are. Saved models store this, so a new field needs a default."""

from functools import cached_property
from typing import Any, Literal, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

from declcv.data.names import Names
from declcv.data.schema.labels import KnownLabels
from declcv.data.types.precision import unmasked
from declcv.spec.models.data import Kind


class ColumnSchema(BaseModel):
    """The type that a column had in training, and how the training table wrote its values."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    kind: Kind
    dtype: str
    """The dtype that a file's column gets, with its time zone. For a `category`, that of `categories`."""
    given: str | None = None
    """The column's dtype in a training DataFrame, unless that is one of NumPy's for numbers or dates."""
    objects: Literal["date", "time", "period"] | None = None
    """What a training DataFrame's cells or categories were, if the pipeline got objects that no file has."""
    gaps: Literal["None", "NaN"] | None = None
    """What stood for all the missing values of a training DataFrame's column of Python objects."""
    labels: list[str] | None = None
    """The distinct labels of a column of text. Those of free text, names and ids are not kept."""
    words: bool = False
    """Whether the column holds labels, none of which is a number."""
    categories: list[Any] | None = None
    """The categories of a `category` column, in order: numbers and booleans as such, all else as text."""
    ordered: bool = False
    category_dtype: str | None = None
    """The dtype of categories that `categories` can only spell: dates, periods, durations or intervals."""
    value_labels: dict[str, str] = Field(default_factory=dict)
    """The label of each code, as a Stata or SPSS training file declared it."""
    holds_labels: bool = False
    """Whether the column held those labels in place of its codes."""
    unit: str | None = None
    """The unit that followed or preceded each number, such as `kg` or `$`."""
    day_first: bool | None = None
    """Whether dates such as `03/04/2025` had the day first."""
    date_format: str | None = None
    """The `strptime` format that the training file declared for the column."""
    mixed_offsets: bool = False
    """Whether the times had several offsets from UTC, so that the zone of their clock is not known."""

    @cached_property
    def pandas_dtype(self) -> Any:
        return pd.api.types.pandas_dtype(self.dtype)

    @cached_property
    def known_labels(self) -> KnownLabels:
        """The column's training labels, by which a later cell such as `7.0` is recognized as the label `7`.

        They are in `labels` for text and in `categories` for a `category` column. Ids and free text have
        none.
        """
        texts = self.labels or self.categories or ()
        return KnownLabels(map(str, texts))


def category_values(dtype: pd.CategoricalDtype) -> pd.Index:
    """The categories as a `ColumnSchema` holds them: numbers and booleans as such, and all else as text."""
    categories = dtype.categories
    if categories.dtype.kind in "biuf":
        return pd.Index(unmasked(pd.Series(categories)))
    return categories.astype("str")


class Schema(BaseModel):
    """All that it takes to read a later table as the training table was read. It holds no training row."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    columns: list[ColumnSchema]
    """The features, in the order in which the pipeline takes them."""
    targets: list[ColumnSchema] = []
    """The target's columns, before any `above` makes them 0 or 1. Models of 0.1.0 have none."""
    roles: list[ColumnSchema] = []
    """The time and weights columns."""
    identifiers: list[ColumnSchema] = Field(default=[], exclude=True)
    """The id and groups columns. They are not saved, since their value labels may be people's names."""
    inputs: dict[str, ColumnSchema] = {}
    """The columns that `derive` reads, by their names in its expressions."""
    where_inputs: dict[str, ColumnSchema] = {}
    """The columns that `where` reads. All rows decided their types, and not only those that it keeps."""
    data: dict[str, Any] = {}
    """The keys of the spec's `data` that apply to every table."""
    reading: dict[str, Any]
    """How the training file was read, as in a report's `data.reading`."""
    names: list[str] | None = None
    """All the training file's columns, if it had no header or the spec named them."""

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, stored: Any) -> Any:
        """Upgrade a schema that 0.1.0 or 0.2.0 saved, which has no `targets`, before it is validated."""
        is_old = isinstance(stored, dict) and "targets" not in stored
        return _from_version_0_2(stored) if is_old else stored

    @model_validator(mode="after")
    def _has_real_dtypes(self) -> Self:
        """A damaged file is refused when it is opened, and not in the middle of a prediction."""
        for dtype in {column.dtype for column in self.all_columns}:
            try:
                pd.api.types.pandas_dtype(dtype)
            except TypeError as error:
                raise ValueError(str(error)) from error
        return self

    @property
    def all_columns(self) -> list[ColumnSchema]:
        """Every described column. One that has several uses comes once for each."""
        inputs = [*self.inputs.values(), *self.where_inputs.values()]
        return [*self.columns, *self.targets, *self.roles, *self.identifiers, *inputs]


def _from_version_0_2(stored: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Schema`, from the `features` of a model that 0.1.0 or 0.2.0 saved.

    These kept units and the order of dates under `reading`, and described one `target` and no roles.
    """
    reading = stored.get("reading", {})

    def upgraded(column: dict[str, Any]) -> dict[str, Any]:
        """An old column's description, with its unit and its order of dates moved into it."""
        column = dict(column)
        for field, key in (("unit", "units"), ("day_first", "day_first")):
            by_name = reading.get(key, {})
            column[field] = by_name.get(Names(by_name)(column.get("name", "")))
        if column.get("as_text"):
            column["dtype"] = "str"
        return column

    fields = dict(stored)
    if "columns" in stored:
        fields["columns"] = list(map(upgraded, stored["columns"]))
    if target := stored.get("target"):
        fields["targets"] = [upgraded(target)]
    if weights := stored.get("data", {}).get("weights"):
        fields["roles"] = [upgraded({"name": weights, "kind": "numeric", "dtype": "float64"})]
    for key in ("inputs", "where_inputs"):
        fields[key] = {name: upgraded(column) for name, column in stored.get(key, {}).items()}
    return fields
