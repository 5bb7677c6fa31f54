"""The steps of reading a target's column that several kinds share. Each tells the reader of its problems."""

import pandas as pd

from declcv.data.reader import Reader
from declcv.data.types.cells import quoted
from declcv.data.types.column import Column
from declcv.errors import Problem
from declcv.spec.models.data import CutTarget

KEY = ("data", "target")


def as_numbers(reader: Reader, name: str, column: Column, needed_by: str, hint: str) -> Column | None:
    """A target's column read as numbers, or `None`, with a problem, if it holds no number at all.

    `needed_by` and `hint` word that problem, as in "a regressor needs numbers".
    """
    if column.flaw or column.values.dtype.kind in "biuf":
        return column
    numbers = reader.read(name, "numeric")
    if not numbers.flaw or len(numbers.flaw.rows) < column.values.count():
        return numbers
    example = quoted(column.values.dropna().iloc[0])
    message = f"the target {name!r} has values such as {example}, but {needed_by} needs numbers"
    reader.problems.append(Problem(message, hint, KEY))
    return None


def refuse_positive_class(reader: Reader) -> None:
    """For a target of numbers: tell the reader if the spec has `data.positive`, which only classes can."""
    if reader.spec.positive is not None:
        hint = "remove 'positive', or use a classifier"
        reader.problems.append(Problem("a regressor has no positive class", hint, ("data", "positive")))


def to_be_cut(reader: Reader, name: str, column: Column) -> Column | None:
    """The numbers of a target that the spec cuts with `above`."""
    return as_numbers(reader, name, column, "'above'", "name a numeric column")


def varies(reader: Reader, name: str, values: pd.Series, uncut: pd.Series, noun: str) -> bool:
    """Whether a target's `values` differ. If not, the reader is told so, with `noun` for one of them.

    `uncut` are the numbers before any cut by the spec's `above`.
    """
    if (values != values.iloc[0]).any():
        return True
    hint = "a model needs at least two to tell apart"
    if isinstance(reader.spec.target, CutTarget):
        hint = f"its values run from {uncut.min():g} to {uncut.max():g}: set 'above' between these"
    message = f"the target {name!r} has one {noun} only: {quoted(values.iloc[0])}"
    reader.problems.append(Problem(message, hint, KEY))
    return False
