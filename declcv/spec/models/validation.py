"""The `validation` section of the spec."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from declcv.spec.models.base import Count, Flag, Section, Text

SchemeName = Literal[
    "holdout",
    "kfold",
    "stratified_kfold",
    "group_kfold",
    "stratified_group_kfold",
    "shuffle_split",
    "stratified_shuffle_split",
    "group_shuffle_split",
    "leave_one_out",
    "leave_one_group_out",
    "time_series",
    "predefined",
    "custom",
]


def _checked_size(size: Any) -> Any:
    is_count = type(size) is int and size >= 1
    is_fraction = type(size) is float and 0 < size < 1
    if not (is_count or is_fraction):
        raise ValueError(f"a size is a fraction between 0 and 1 or a whole count, not {size!r}")
    return size


Size = Annotated[int | float, BeforeValidator(_checked_size)]


class Scheme(Section):
    """A way to split rows. Each scheme takes some of these options."""

    scheme: SchemeName | None = Field(
        default=None,
        description="How to split. Default: `time_series` with `time`, else a k-fold that follows the roles.",
    )
    n_splits: Count | None = Field(
        default=None, description="The number of folds (5), or of random splits (10)."
    )
    shuffle: Flag | None = Field(
        default=None,
        description="Shuffle before cutting k folds. Default: true, but false for grouped folds without "
        "repeats.",
    )
    repeats: Count | None = Field(
        default=None, description="How many times a k-fold is run, each time on new folds (1)."
    )
    test_size: Size | None = Field(
        default=None,
        description="The test side: a fraction (0.25), or a count of rows, of groups or, in "
        "`time_series`, of times.",
    )
    train_size: Size | None = Field(
        default=None, description="The training side of a shuffle-split. Default: the rest."
    )
    stratify: Flag | None = Field(
        default=None,
        description="Keep the class shares in a hold-out. Default: true for classifiers, without `groups`"
        " or `time`.",
    )
    gap: Annotated[int, Field(strict=True, ge=0)] | None = Field(
        default=None, description="The number of distinct times left out between training and test rows (0)."
    )
    max_train_size: Count | None = Field(
        default=None,
        description="The most distinct times that a time-series fold trains on. Default: all earlier ones.",
    )
    column: Text | None = Field(
        default=None,
        description="The column that gives each row's fold in `predefined`. Rows with -1 only train.",
    )
    splitter: str | None = Field(
        default=None, description="In `custom`, the name of the splitter object that Python passed."
    )


def from_scheme_name(value: Any) -> Any:
    """Let a scheme's name stand for the whole section, and an empty key for the defaults."""
    if isinstance(value, str):
        return {"scheme": value}
    return {} if value is None else value


class Validation(Scheme):
    """How the rows are split, and how a search is judged."""

    nested: Annotated[
        Annotated[Flag, Tag("<flag>")] | Annotated[Scheme, Tag("<scheme>")],
        Discriminator(lambda value: "<scheme>" if isinstance(value, dict | Scheme) else "<flag>"),
    ] = Field(
        default=True,
        description="`true` or an inner scheme: each fold picks its winner on its training rows. `false`:"
        " a flat search.",
    )
    stratify_by: Text | None = Field(
        default=None,
        description="Stratify on this column in place of the classes, inner folds too. A number with over 10 "
        "values is cut at its quintiles.",
    )
    train_scores: Flag = Field(default=False, description="Also score each model on its training rows.")
