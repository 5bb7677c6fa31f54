"""What a table's columns look like, and so what a first spec should do with each."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from declcv.checks.names import meaning
from declcv.data import TypedTable
from declcv.data.names import fold, unnamed

MOST_LABELS = 30
"""The most one-hot columns that one feature becomes."""
_FEWEST_TEXTS = 10
_UNIQUE = 0.95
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
    groups: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)

    @property
    def features(self) -> list[str]:
        return [*self.numbers, *self.labels, *self.many_labels, *self.texts]


def survey(table: TypedTable, target: str) -> Survey:
    found = Survey()
    for name, kind in table.kinds.items():
        if name == target:
            continue
        values, names_ids = table.frame[name], meaning(name) in ("subject", "id") or name == "rownames"
        distinct = values.nunique()
        if name not in table.problems and not values.hasnans and distinct >= 5:
            if kind == "datetime" or (kind == "numeric" and fold(name) in _TIME_NAMES):
                found.times.append(name)
            elif names_ids and _is_discrete(values) and distinct < _UNIQUE * len(values):
                found.groups.append(name)

        if reason := _reason_to_drop(table, name, names_ids):
            found.dropped[name] = reason
        elif kind == "numeric":
            found.numbers.append(name)
        elif kind == "text":
            found.texts.append(name)
        else:
            (found.many_labels if distinct > MOST_LABELS else found.labels).append(name)
    return found


def _reason_to_drop(table: TypedTable, name: str, names_ids: bool) -> str | None:
    values, kind = table.frame[name].dropna(), table.kinds[name]
    if problems := table.problems.get(name):
        place = problems[0].place
        line = f"line {place.line}: " if place and place.line else ""
        return f"can't be read as it is ({line}{problems[0].message}). Correct it, or set data.types"
    if values.empty:
        return "has no values"
    if re.fullmatch(unnamed(0).replace("0", r"\d+"), name):
        return "has no name in the header"
    if kind == "datetime":
        return "dates, which no step here takes"
    if kind == "text":
        return "too few texts to learn words from" if len(values) < _FEWEST_TEXTS else None
    if values.dtype.kind == "f" and np.isinf(values).any():
        return "has infinite values"
    # A name such as `family` or `device` may also be that of a count or a category.
    fewest = 5 if fold(name).endswith("id") else MOST_LABELS + 1
    if names_ids and _is_discrete(values) and values.nunique() >= min(fewest, _UNIQUE * len(values)):
        return "looks like an id"
    if len(values) >= 10 and _is_discrete(values):
        if kind == "categorical" and values.nunique() >= _UNIQUE * len(values):
            return "looks like an id: nearly every row has its own value"
        if kind == "numeric" and values.iloc[0] in (0, 1) and (values.diff().iloc[1:] == 1).all():
            return "looks like an id: it numbers the rows"
    return None


def _is_discrete(values: pd.Series) -> bool:
    return values.dtype.kind != "f" or bool((values.dropna() % 1 == 0).all())


def has_classes(target: pd.Series) -> bool:
    """Whether a target is labels, or a few whole numbers that each fill several rows."""
    counts = target.value_counts()
    if target.dtype.kind not in "iuf" or len(counts) <= 2:
        return True
    common = counts.min() >= 5 or (len(counts) <= 5 and counts.mean() >= 5)
    return _is_discrete(target) and len(counts) <= 10 and common
