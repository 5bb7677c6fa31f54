"""What a table's columns look like, and so what a first spec should do with each."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from declcv.data import TypedTable
from declcv.data.expressions.expression import quoted_name
from declcv.data.identifiers import UNIQUE_SHARE, is_named_as_id, is_row_id
from declcv.data.names import normal_form

if TYPE_CHECKING:
    from declcv.starter.series import Series

MOST_LABELS = 30
"""The most one-hot columns that one feature becomes."""
_FEWEST_TEXTS = 10
_TIME_NAMES = {"date", "time", "timestamp", "year", "period"}


@dataclass
class Survey:
    """The features by the branch that they need, the columns to leave out, and hints at roles."""

    numbers: list[str] = field(default_factory=list)
    label_counts: dict[str, int] = field(default_factory=dict)
    """The number of distinct labels of each feature that holds labels."""
    texts: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    """The columns that tell the rows apart."""
    dropped: dict[str, str] = field(default_factory=dict)
    """The reason for each."""
    derived: dict[str, str] = field(default_factory=dict)
    """The expression of each calendar part."""
    groups: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)
    periods: list[str] = field(default_factory=list)
    """The columns of text such as `2025-01` that the spec must declare as dates."""
    series: "Series | None" = None
    """The table's time series, if the spec is to forecast them."""

    @property
    def labels(self) -> list[str]:
        return [name for name, count in self.label_counts.items() if count <= MOST_LABELS]

    @property
    def many_labels(self) -> list[str]:
        return [name for name, count in self.label_counts.items() if count > MOST_LABELS]

    @property
    def features(self) -> list[str]:
        return [*self.numbers, *self.label_counts, *self.texts]


@dataclass(frozen=True)
class _Present:
    """A column's values that are not missing, and how many of them are distinct."""

    name: str
    kind: str
    values: Any
    distinct: int

    @property
    def is_unique(self) -> bool:
        return self.distinct >= UNIQUE_SHARE * len(self.values)


def survey_of(table: TypedTable, target_columns: Collection[str]) -> Survey:
    """What a first spec should do with each column but the target's: use it, keep it as an id, or drop it."""
    survey = Survey()
    taken = set(map(normal_form, table.kinds))
    for (name, kind), (_, column) in zip(table.kinds.items(), table.frame.items(), strict=True):
        if name in target_columns:
            continue
        # NumPy is far quicker than pandas on each of many short columns.
        values = column.to_numpy() if kind == "numeric" else column.array
        values = values[~pd.isna(values)]
        present = _Present(name, kind, values, len(pd.unique(values)))
        if name not in table.problems and len(values) == len(column):
            _note_role(present, survey)
        if column.dtype.kind == "M" and _derive_parts(name, column, taken, survey):
            survey.dropped[name] = "dates; the model gets their parts"
        elif flaw := _flaw(table, present):
            survey.dropped[name] = flaw
        else:
            _place(present, survey)
    return survey


def _note_role(column: _Present, survey: Survey) -> None:
    """Note a column without gaps that might order the rows in time, or group them."""
    if column.distinct < 5:
        return
    if column.kind == "datetime" or (column.kind == "numeric" and normal_form(column.name) in _TIME_NAMES):
        survey.times.append(column.name)
    elif is_named_as_id(column.name) and is_discrete(column.values) and not column.is_unique:
        survey.groups.append(column.name)


def _place(column: _Present, survey: Survey) -> None:
    """List a usable column among the ids, or among the features of its sort."""
    name = column.name
    if column.kind == "text":
        survey.texts.append(name)
    elif not _is_id(column):
        if column.kind == "numeric":
            survey.numbers.append(name)
        else:
            survey.label_counts[name] = column.distinct
    elif column.is_unique:
        survey.ids.append(name)
    else:
        survey.dropped[name] = "looks like an id"


def _derive_parts(name: str, dates: pd.Series, taken: set[str], survey: Survey) -> bool:
    """Add a date column's year, month, weekday and hour to the survey, if they vary. Says if any do.

    `taken` has the column names in use, and gets the new ones.
    """
    parts = {
        "year": dates.dt.year,
        "month": dates.dt.month,
        "weekday": dates.dt.day_of_week,
        "hour": dates.dt.hour,
    }
    if dates.dt.day.nunique() == 1:  # Monthly data has no weekday to speak of.
        del parts["weekday"]
    varying = [part for part, values in parts.items() if values.nunique() > 1]
    for part in varying:
        new = f"{name}_{part}"
        while normal_form(new) in taken:
            new += "2"
        taken.add(normal_form(new))
        survey.derived[new] = f"{part}({quoted_name(name)})"
        if part == "year":
            survey.numbers.append(new)
        else:
            survey.label_counts[new] = parts[part].nunique()
    return bool(varying)


def _flaw(table: TypedTable, column: _Present) -> str | None:
    """Why no model can use the column, if that is so."""
    values = column.values
    if problems := table.problems.get(column.name):
        place = problems[0].place
        line = f"line {place.line}: " if place and place.line else ""
        return f"can't be read as it is ({line}{problems[0].message}). Correct it, or set data.types"
    if not len(values):
        return "has no values"
    if re.fullmatch(r"Unnamed: \d+", column.name):
        return "has no name in the header"
    if column.kind == "datetime":
        return "dates that don't vary, or durations"
    if column.kind == "text" and len(values) < _FEWEST_TEXTS:
        return "too few texts to learn words from"
    if values.dtype.kind == "f" and np.isinf(values).any():
        return "has infinite values"
    return None


def _is_id(column: _Present) -> bool:
    """Whether a column only tells rows or subjects apart."""
    name = column.name
    if not is_discrete(column.values):
        return False
    # A name such as `family` or `device` may also be that of a count or a category.
    fewest = 5 if normal_form(name).endswith("id") else MOST_LABELS + 1
    if is_named_as_id(name) and (column.distinct >= fewest or column.is_unique):
        return True
    # A column of years has a value of its own in each row of a yearly series.
    if len(column.values) < 10 or normal_form(name) in _TIME_NAMES:
        return False
    return is_row_id(name, pd.Series(column.values), are_numbers=column.kind == "numeric")


def is_discrete(values: Any) -> bool:
    """Whether some values, none of them missing, are labels or whole numbers."""
    return values.dtype.kind != "f" or bool((values == np.trunc(values)).all())
