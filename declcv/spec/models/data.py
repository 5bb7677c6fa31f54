"""The `data` section of the spec."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from declcv.errors import Key
from declcv.spec.models.base import Count, Flag, Number, Section, Text, Texts, as_list

Kind = Literal["numeric", "categorical", "text", "datetime"]


class CutTarget(Section):
    """A 0/1 target cut from a number."""

    column: Text = Field(description="The numeric column.")
    above: Number = Field(description="Rows with a greater value get 1, the others 0.")


class EventTarget(Section):
    """The time to an event, which some rows don't reach while they are followed."""

    duration: Text = Field(description="The column of times until the event, or until follow-up ended.")
    event: Text = Field(description="The column that says whether the event happened.")
    horizon: Annotated[Number, Field(gt=0)] | None = Field(
        default=None, description="The time at which risks are stated, in the unit of `duration`."
    )

    @model_validator(mode="after")
    def _two_columns(self) -> Self:
        if self.duration == self.event:
            raise ValueError("'duration' and 'event' name the same column")
        return self


def _checked_targets(names: tuple[str, ...]) -> tuple[str, ...]:
    """A list of target columns, once it is known to be neither empty nor to repeat a name."""
    if not names:
        raise ValueError("the list of targets is empty: name the columns to predict")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"the target {repeated[0]!r} is listed twice")
    return names


def _unpack_lone(value: Any) -> Any:
    """Let a list of one column stand for that column."""
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


def _target_form(value: Any) -> str:
    """Which of its four forms `data.target` has, as the tag by which pydantic picks the type to check."""
    if isinstance(value, list | tuple):
        return "<list>"
    if isinstance(value, EventTarget):
        return "<event>"
    if isinstance(value, dict) and value.keys() & EventTarget.model_fields.keys():
        return "<event>"
    return "<cut>" if isinstance(value, dict | CutTarget) else "<name>"


TargetSpec = Annotated[
    Annotated[Text, Tag("<name>")]
    | Annotated[tuple[Text, ...], AfterValidator(_checked_targets), Tag("<list>")]
    | Annotated[CutTarget, Tag("<cut>")]
    | Annotated[EventTarget, Tag("<event>")],
    Discriminator(_target_form),
    BeforeValidator(_unpack_lone),
]


class Forecast(Section):
    """How far ahead the target is predicted. A step is one of the table's distinct times."""

    horizon: Count = Field(
        default=1,
        description="How many steps ahead the model predicts. No feature may read the target from fewer "
        "steps back, and every split has a `gap` of at least this less 1.",
    )
    season: Annotated[int, Field(strict=True, ge=2, le=1_000_000)] | None = Field(
        default=None,
        description="The steps in a season, such as 12 for months: the period of the seasonal naive baseline "
        "and of `mase`.",
    )


def _as_code(value: Any) -> Any:
    """Let a bare number stand for its text, since YAML reads the missing-value code `999` as a number."""
    return str(value) if type(value) in (int, float) else value


Code = Annotated[str, BeforeValidator(_as_code, json_schema_input_type=str | float)]
"""Text that may be typed as a bare number."""
Codes = Annotated[tuple[Code, ...], BeforeValidator(as_list, json_schema_input_type=list[Code] | Code)]
Missing = Annotated[
    Annotated[Codes, Tag("<list>")] | Annotated[dict[Text, Codes], Tag("<mapping>")],
    Discriminator(lambda value: "<mapping>" if isinstance(value, dict) else "<list>"),
]


class DataSpec(Section):
    """The table, the role of each column, and how to read the file."""

    path: str | None = Field(
        default=None,
        description="The table's file, relative to the spec: CSV or other text, a workbook, Parquet, "
        "Feather, JSON Lines, ARFF, Stata, SAS or SPSS, compressed or not. Left out when Python passes a "
        "DataFrame.",
    )
    test: str | None = Field(
        default=None,
        description="A second table, read with the first one's types. The winner is scored on it once.",
    )
    builtin: Literal["iris", "wine", "breast_cancer", "diabetes", "digits"] | None = Field(
        default=None,
        description="One of scikit-learn's bundled data sets, instead of `path`. It needs no `target`.",
    )
    target: TargetSpec | None = Field(
        default=None,
        description="The column to predict, or a list of several. `{column: quality, above: 5}` is a 0/1 "
        "target cut from a number, and `{duration: days, event: died}` the time to an event.",
    )
    features: Texts | None = Field(
        default=None,
        description="The feature columns, in this order. Default: every column without a role, in file "
        "order.",
    )
    drop: Texts = Field(default=(), description="Columns that are not features. Use this or `features`.")
    id: Texts | None = Field(
        default=None, description="Columns that are not features, and are copied beside each prediction."
    )
    where: str | None = Field(
        default=None, description="The rows to keep, as an expression such as `age >= 18 and present(died)`."
    )
    derive: dict[Text, Code] | None = Field(
        default=None,
        description="New columns, in order, each from an expression such as `weight / height ** 2`. They "
        "are features unless they are dropped or given a role.",
    )
    test_derive: dict[Text, Code] | None = Field(
        default=None,
        description="Columns that the `test` table names or codes in another way, each from an expression on "
        "that table's own columns. One replaces the column, or the `derive`, of its name.",
    )
    groups: Text | None = Field(
        default=None,
        description="The column that says which rows belong together, such as a patient. No split divides"
        " a group.",
    )
    time: Text | None = Field(
        default=None, description="The column that orders the rows in time. No split trains on the future."
    )
    forecast: Forecast | None = Field(
        default=None,
        description="The `horizon` and `season` of a forecast, in which each group is a series along `time`. "
        "A spec with lags has a horizon of 1 without it.",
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
    header: Flag | None = Field(
        default=None,
        description="`false` if the first row is data; the columns are then `c1`, `c2` and so on. `true` if "
        "it is a header, although it reads like data.",
    )
    names: Texts | None = Field(
        default=None,
        description="The name of every column, for a file without a header. With `header: true` they "
        "replace the header's.",
    )
    missing: Missing | None = Field(
        default=None,
        description="The texts that mean a missing value, in every column. `[]` makes `NA` and the like "
        'plain values. Or a list for each column, with `"*"` for the rest: `{age: [999], "*": [NA]}`.',
    )
    date_format: str | None = Field(
        default=None, description="A `strptime` format for dates, such as `%d/%m/%Y`. Default: detected."
    )
    sheet: Text | None = Field(default=None, description="The sheet of a workbook, by name.")

    @property
    def missing_by_column(self) -> dict[str, tuple[str, ...]]:
        """The texts that mean a missing value, for each column that `missing` names."""
        given = self.missing if isinstance(self.missing, dict) else {}
        return {name: codes for name, codes in given.items() if name != "*"}

    @property
    def missing_elsewhere(self) -> tuple[str, ...] | None:
        """The texts that mean a missing value in the columns that `missing` doesn't name, if it gives any."""
        return self.missing.get("*") if isinstance(self.missing, dict) else self.missing

    @model_validator(mode="after")
    def _check_key_combinations(self) -> Self:
        """Refuse keys of `data` that exclude each other, or that lack another which they need."""
        if self.path is not None and self.builtin is not None:
            raise ValueError("give 'path' or 'builtin', not both")
        if self.target is None and self.builtin is None:
            raise ValueError("'target' is missing: name the column to predict")
        if self.features is not None and self.drop:
            raise ValueError("give 'features' or 'drop', not both")
        if self.forecast is not None and self.time is None:
            raise ValueError("'forecast' needs a time order: name its column in 'time'")
        return self


def target_keys(spec: DataSpec) -> dict[str, Key]:
    """The spec's name for each column that the target comes from, with the key that names it."""
    if isinstance(spec.target, CutTarget):
        return {spec.target.column: ("data", "target", "column")}
    if isinstance(spec.target, EventTarget):
        return {getattr(spec.target, part): ("data", "target", part) for part in ("duration", "event")}
    if isinstance(spec.target, tuple):
        return {name: ("data", "target", i) for i, name in enumerate(spec.target)}
    return {spec.target or "target": ("data", "target")}


def target_names(spec: DataSpec) -> list[str]:
    """The spec's names for the columns that the target comes from."""
    return list(target_keys(spec))
