"""What a table's columns look like, and so what a first spec should do with each."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from declcv.data import TypedTable
from declcv.data.expressions.expression import quoted_name
from declcv.data.identifiers import UNIQUE_SHARE, is_named_as_id, is_row_id
from declcv.data.names import fold

MOST_LABELS = 30
"""The most one-hot columns that one feature becomes."""
_FEWEST_TEXTS = 10
_TIME_NAMES = {"date", "time", "timestamp", "year", "period"}


@dataclass
class Survey:
    """The features by the branch that they need, the columns to leave out, and hints at roles."""

    numbers: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    many_labels: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)
    """The reason for each."""
    derived: dict[str, str] = field(default_factory=dict)
    """The expression of each calendar part."""
    groups: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)

    @property
    def features(self) -> list[str]:
        return [*self.numbers, *self.labels, *self.many_labels, *self.texts]


def survey(table: TypedTable, target: str) -> Survey:
    found = Survey()
    taken = set(map(fold, table.kinds))
    for (name, kind), (_, column) in zip(table.kinds.items(), table.frame.items(), strict=True):
        if name == target:
            continue
        # NumPy is far quicker than pandas on each of many short columns.
        values = column.to_numpy() if kind == "numeric" else column.array
        values = values[~pd.isna(values)]
        distinct, names_ids = len(pd.unique(values)), is_named_as_id(name)
        if name not in table.problems and len(values) == len(column) and distinct >= 5:
            if kind == "datetime" or (kind == "numeric" and fold(name) in _TIME_NAMES):
                found.times.append(name)
            elif names_ids and _is_discrete(values) and distinct < UNIQUE_SHARE * len(values):
                found.groups.append(name)

        if column.dtype.kind == "M" and _derive_parts(name, column, taken, found):
            found.dropped[name] = "dates; the model gets their parts"
        elif reason := _reason_to_drop(table, name, values, distinct, names_ids):
            found.dropped[name] = reason
        elif kind == "numeric":
            found.numbers.append(name)
        elif kind == "text":
            found.texts.append(name)
        else:
            (found.many_labels if distinct > MOST_LABELS else found.labels).append(name)
    return found


def _derive_parts(name: str, dates: pd.Series, taken: set[str], found: Survey) -> bool:
    """Add the calendar parts that vary, and say whether there are any."""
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
        while fold(new) in taken:
            new += "2"
        taken.add(fold(new))
        found.derived[new] = f"{part}({quoted_name(name)})"
        (found.numbers if part == "year" else found.labels).append(new)
    return bool(varying)


def _reason_to_drop(table: TypedTable, name: str, values: Any, distinct: int, names_ids: bool) -> str | None:
    """`values` are those that are not missing."""
    kind = table.kinds[name]
    if problems := table.problems.get(name):
        place = problems[0].place
        line = f"line {place.line}: " if place and place.line else ""
        return f"can't be read as it is ({line}{problems[0].message}). Correct it, or set data.types"
    if not len(values):
        return "has no values"
    if re.fullmatch(r"Unnamed: \d+", name):
        return "has no name in the header"
    if kind == "datetime":
        return "dates that don't vary, or durations"
    if kind == "text":
        return "too few texts to learn words from" if len(values) < _FEWEST_TEXTS else None
    if values.dtype.kind == "f" and np.isinf(values).any():
        return "has infinite values"
    # A name such as `family` or `device` may also be that of a count or a category.
    fewest = 5 if fold(name).endswith("id") else MOST_LABELS + 1
    if names_ids and _is_discrete(values) and distinct >= min(fewest, UNIQUE_SHARE * len(values)):
        return "looks like an id"
    # A column of years has a value of its own in each row of a yearly series.
    could_be_id = len(values) >= 10 and _is_discrete(values) and fold(name) not in _TIME_NAMES
    if could_be_id and is_row_id(name, pd.Series(values), are_numbers=kind == "numeric"):
        why = "it numbers the rows" if kind == "numeric" else "nearly every row has its own value"
        return f"looks like an id: {why}"
    return None


def _is_discrete(values: Any) -> bool:
    return values.dtype.kind != "f" or bool((values == np.trunc(values)).all())


def logarithm_for(target: pd.Series) -> tuple[str, str] | None:
    """The function and its inverse that would make a skewed target far more symmetric, if there is one."""
    if target.dtype.kind not in "iuf" or not np.isfinite(target).all() or target.min() < 0:
        return None
    function, inverse = ("log", "exp") if target.min() > 0 else ("log1p", "expm1")
    skew = target.skew()
    return (function, inverse) if skew > 1 and abs(getattr(np, function)(target).skew()) < skew / 2 else None


def has_classes(target: pd.Series) -> bool:
    """Whether a target is labels, or a few whole numbers that each fill several rows."""
    counts = target.value_counts()
    if target.dtype.kind not in "iuf" or len(counts) <= 2:
        return True
    common = counts.min() >= 5 or (len(counts) <= 5 and counts.mean() >= 5)
    return _is_discrete(target.dropna()) and len(counts) <= 10 and common
