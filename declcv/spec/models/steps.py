"""The steps of a pipeline, as the spec writes them."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from declcv.spec.models.base import Count, Section, Text, Texts, as_list

TYPE_SELECTORS = ("numeric", "categorical")


def _checked_name(name: str) -> str:
    if not name or "." in name or "__" in name:
        raise ValueError("a name can't be empty or hold '.' or '__', which separate names in a grid key")
    return name


Name = Annotated[Text, AfterValidator(_checked_name)]


class Stopping(Section):
    """When a booster stops adding rounds."""

    rounds: Count = Field(default=50, description="Stop after this many rounds without a gain.")
    fraction: Annotated[float, Field(strict=True, gt=0, lt=1)] = Field(
        default=0.1, description="The share of each training set's rows, groups or latest times to stop on."
    )


def _stopping_from_short_form(value: Any) -> Any:
    """Let `true` stand for the defaults, `false` for no early stopping, and a number for `rounds`."""
    if value is True:
        return {}
    if value is False:
        return None
    return {"rounds": value} if type(value) is int else value


class Step(Section):
    """An estimator (`use`), a sub-pipeline (`steps`) or column branches (`columns`)."""

    name: Name | None = Field(
        default=None,
        description="The step's name in grid keys. Default: the lower-case class name, or `model` for a "
        "single model.",
    )
    use: str | None = Field(
        default=None,
        description="The class name of a scikit-learn estimator, a dotted path, or `passthrough`.",
    )
    with_: dict[str, Any] = Field(
        default_factory=dict,
        alias="with",
        description="Constructor arguments. A value may be a step, a list of named steps, or `{ref: "
        "a.function}`.",
    )
    steps: "Steps | None" = Field(default=None, description="The steps of a sub-pipeline, in order.")
    columns: "tuple[Branch, ...] | None" = Field(
        default=None,
        description="The branches of a `ColumnTransformer`, each with its own columns and steps.",
    )
    remainder: Literal["drop", "passthrough"] | None = Field(
        default=None,
        description="What becomes of the features that no branch selects. Without it, such a feature is "
        "an error.",
    )
    early_stopping: Annotated[
        Stopping | None,
        BeforeValidator(_stopping_from_short_form, json_schema_input_type=Stopping | bool | int | None),
    ] = Field(
        default=None, description="Stop a booster on part of each training set. A number is its `rounds`."
    )
    output: Literal["pandas"] | None = Field(
        default=None, description="`pandas` makes the step return DataFrames, as `set_output` does."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        """Refuse a step that is not exactly one kind of step, or has a key of another kind."""
        if [self.use, self.steps, self.columns].count(None) != 2:
            raise ValueError("a step needs exactly one of 'use', 'steps' and 'columns'")
        if self.steps == () or self.columns == ():
            raise ValueError("a step's 'steps' or 'columns' can't be empty")
        if self.remainder and not self.columns:
            raise ValueError("'remainder' goes with 'columns'")
        if self.early_stopping and not self.use:
            raise ValueError("'early_stopping' goes beside a booster's 'use'")
        if self.with_ and (self.steps or self.use == "passthrough"):
            raise ValueError(
                "'with' holds an estimator's arguments, so it goes beside that estimator's 'use'"
            )
        return self

    @property
    def default_name(self) -> str:
        """The name that `make_pipeline` would give the step."""
        if self.use:
            return self.use.rpartition(".")[2].lower()
        return "pipeline" if self.steps else "columntransformer"


def _from_short_form(value: Any) -> Any:
    """Let a class's name stand for a step, and an empty `with` for no arguments."""
    if isinstance(value, dict) and value.get("with", {}) is None:
        return {**value, "with": {}}
    return {"use": value} if isinstance(value, str) else value


StepLike = Annotated[Step, BeforeValidator(_from_short_form, json_schema_input_type=Step | str)]
Steps = Annotated[
    tuple[StepLike, ...], BeforeValidator(as_list, json_schema_input_type=list[StepLike] | StepLike)
]


class ColumnSelector(Section):
    """Columns picked as in scikit-learn: by position, by `make_column_selector` or by a function."""

    positions: tuple[int, ...] | None = Field(default=None, description="The columns' positions, from 0.")
    pattern: str | None = Field(default=None, description="A regular expression that their names contain.")
    dtype_include: Texts | None = Field(default=None, description="The pandas dtypes to take.")
    dtype_exclude: Texts | None = Field(default=None, description="The pandas dtypes to leave.")
    ref: str | None = Field(default=None, description="A function from the table to the columns.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        given = self.model_dump(exclude_none=True)
        if len(given) > 1 and given.keys() & {"positions", "ref"}:
            raise ValueError("'positions' and 'ref' each go alone")
        return self


def _selection_form(value: Any) -> str:
    """How a branch of a `columns` step selects its columns, as the tag by which pydantic picks a type."""
    if isinstance(value, dict | ColumnSelector):
        return "<selector>"
    return "<type>" if value in TYPE_SELECTORS else "<names>"


Selection = Annotated[
    Annotated[Literal["numeric", "categorical"], Tag("<type>")]
    | Annotated[Texts, Tag("<names>")]
    | Annotated[ColumnSelector, Tag("<selector>")],
    Discriminator(_selection_form),
]


class Branch(Section):
    """Some columns and the steps that they go through."""

    name: Name | None = Field(
        default=None, description="The branch's name in grid keys. Default: its type selector, or `branch`."
    )
    select: Selection = Field(
        description="A list of column names, `numeric`, or `categorical` (labels and booleans). Name text"
        " and dates."
    )
    steps: Steps = Field(
        default=(),
        description="The steps for these columns, in order. Default: none, so that they pass through.",
    )

    @property
    def default_name(self) -> str:
        """The branch's name in grid keys if the spec gives none: the type that it selects, or `branch`."""
        return self.select if isinstance(self.select, str) else "branch"


Named = TypeVar("Named", Step, Branch)


def names_of(items: Sequence[Named]) -> list[str]:
    """Each item's name. Equal default names are numbered, as `make_pipeline` numbers them."""
    taken = Counter(item.name or item.default_name for item in items)
    seen: Counter[str] = Counter()
    names = []
    for item in items:
        name = item.name or item.default_name
        if item.name is None and taken[name] > 1:
            seen[name] += 1
            name = f"{name}-{seen[name]}"
        names.append(name)
    return names
