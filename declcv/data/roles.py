"""Reads the columns that have a role. Each function gives `None` after it has found a problem."""

import json
import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from declcv.data.expressions.expression import quoted_name
from declcv.data.names import normal_form
from declcv.data.reader import Reader
from declcv.data.types import numbers
from declcv.data.types.cells import MARKERS, as_cells, quoted
from declcv.data.types.column import Column
from declcv.data.types.dtypes import read_column, read_labels
from declcv.data.types.precision import unmasked
from declcv.errors import Problem
from declcv.phrases import joined
from declcv.spec.models.data import CutTarget, DataSpec


class Role(NamedTuple):
    """A role's column, read: the `array` that splits and models take, and the `values` that it came from.

    If the array holds codes, `names` has the value that each stands for.
    """

    array: np.ndarray
    values: pd.Series
    names: Any = None


def _leaving_out(reader: Reader, condition: str) -> str:
    """The advice to keep only the rows that meet a condition, as a line for the spec."""
    if where := " ".join((reader.spec.where or "").split()):
        is_loose = re.search(r"\b(or|if)\b", where)
        condition = f"({where}) and {condition}" if is_loose else f"{where} and {condition}"
    return f"leave such rows out with where: {json.dumps(condition, ensure_ascii=False)}"


def complete(
    reader: Reader, name: str, role: str, column: Column, *, may_be_labels: bool = False
) -> pd.Series | None:
    """The values of the column `name`, which has this role and so needs a value in every row.

    It is `None` after a problem has been noted for cells that are flawed, missing or infinite.
    """
    column = column if column.unit else replace(column, notes=[])
    values = unmasked(reader.use(name, column, may_be_labels=may_be_labels).values)
    if isinstance(values.dtype, pd.CategoricalDtype) and not values.hasnans:
        values = values.astype(values.dtype.categories.dtype)
    what = f"the {role} column {name!r} has {{}}"
    hint = f"fill it in, or {_leaving_out(reader, f'present({quoted_name(name)})')}"
    failed = reader.refuse(name, values.isna(), f"{what}, but every row needs a value", hint)
    if values.dtype.kind == "f":
        failed |= reader.refuse(name, np.isinf(values), f"{what}, which is infinite", "correct the cell")
    elif isinstance(values.dtype, pd.StringDtype) and reader.style(name).missing is None:
        hint = "if it is a real value, set data.missing to []; if not, list it in data.missing"
        failed |= reader.refuse(name, values.isin(MARKERS), f"{what}, which may mean a missing value", hint)
    return None if failed or column.flaw else values


def after_cut(values: pd.Series, spec: DataSpec) -> pd.Series:
    """A target's values, as 1 or 0 if the spec gives a limit by `above`. Missing ones stay missing."""
    if not isinstance(spec.target, CutTarget):
        return values
    return (values > spec.target.above).astype(np.int64).where(values.notna())


def groups_column(reader: Reader, name: str, raw: Any) -> Column:
    """The ids in a column of groups, whose cells are `raw`: numbers if it stores such, and else labels."""
    if isinstance(raw, pd.Series) and raw.dtype.kind in "iuf":
        return read_column(raw, "numeric", reader.style(name))
    return read_labels(raw, reader.style(name))


def read_groups(reader: Reader, name: str) -> Role | None:
    """A code for each row's group, in the order of the ids. Ids that are all numbers sort as numbers."""
    column = groups_column(reader, name, reader.raw(name))
    if (ids := complete(reader, name, "groups", column)) is None:
        return None
    codes, distinct = pd.factorize(ids, sort=True)
    values = None if column.kind == "numeric" else numbers.plain(as_cells(pd.Series(distinct)))
    if values is None or len(np.unique(values)) < len(values):
        return Role(codes, ids, distinct.to_numpy())
    return Role(_ranked(pd.Series(values)).array[codes], ids, distinct.to_numpy()[np.argsort(values)])


def time_column(reader: Reader, name: str) -> Column:
    """A column of times, as dates, numbers or ordered categories."""
    column = reader.parse(name)
    if column.kind == "numeric" and reader.spec.date_format and name not in reader.types:
        as_dates = reader.parse(name, "datetime")
        return column if as_dates.flaw else as_dates
    if column.values.dtype.kind in "iufMm" or column.flaw or _is_ordered(column.values):
        return column
    return reader.parse(name, "datetime")


def _is_ordered(values: pd.Series) -> bool:
    """Whether these are ordered categories, none of which is missing."""
    return isinstance(values.dtype, pd.CategoricalDtype) and bool(values.dtype.ordered) and not values.hasnans


def read_time(reader: Reader, name: str) -> Role | None:
    """The rank of each row's time."""
    column = time_column(reader, name)
    if _is_ordered(column.values):
        return _ranked(column.values)
    times = complete(reader, name, "time", column)
    return None if times is None else _ranked(times)


def read_weights(reader: Reader, name: str) -> Role | None:
    """Each row's weight. None may be negative, and one at least must be above 0."""
    if (values := complete(reader, name, "weights", reader.parse(name, "numeric"))) is None:
        return None
    weights = values.to_numpy(np.float64, copy=True)
    message = f"the weights column {name!r} has {{}}, which is negative"
    if reader.refuse(name, weights < 0, message, "a weight is 0 or more"):
        return None
    if not weights.any():
        hint = "give some rows a weight above 0"
        reader.problems.append(Problem(f"all the weights in {name!r} are 0", hint, ("data", "weights")))
    return Role(weights, values)


def read_fold(reader: Reader, name: str) -> Role | None:
    """The fold in which each row is tested, or -1 if it only trains, from whole numbers or from words."""
    if (values := complete(reader, name, "fold", reader.parse(name))) is None:
        return None
    if values.dtype.kind not in "iuf":
        return _named_folds(reader, name, values)
    message = f"the fold column {name!r} has {{}}, which is not a whole number"
    hint = "number the folds, with -1 for rows that only train"
    if reader.refuse(name, values % 1 != 0, message, hint):
        return None
    return Role(values.to_numpy(np.int64), values)


def _named_folds(reader: Reader, name: str, values: pd.Series) -> Role | None:
    """The folds of a column of words. "Train" and "test" give one split, and other words a fold each.

    Any other pair of words may mean two folds or one split, so it is refused.
    """
    codes, labels = pd.factorize(values, sort=True)
    words = np.array([normal_form(str(label)) for label in labels])
    trains = np.isin(words, ["train", "training"])
    if trains.any() and not trains.all() and np.isin(words[~trains], ["test", "testing"]).all():
        return Role(np.where(trains[codes], -1, 0), values, labels[~trains][:1])
    if len(set(words)) != 2 and not trains.any():
        return Role(codes, values, labels)
    found = joined(list(map(quoted, labels)), 6)
    message = f"the fold column {name!r} has {found}: which rows train, and which test?"
    hint = "call them train and test, or number the folds from 0, with -1 for rows that only train"
    reader.problems.append(Problem(message, hint, ("validation", "column")))
    return None


def _ranked(values: pd.Series) -> Role:
    """The role in which each row has the rank of its value among the sorted distinct ones."""
    codes, distinct = pd.factorize(values, sort=True)
    return Role(codes, values, distinct)


READERS = {"groups": read_groups, "time": read_time, "weights": read_weights, "fold": read_fold}
