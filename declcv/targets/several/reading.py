"""Reading several target columns, which must all be numbers or all be yes/no labels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.target import TargetValues
from declcv.data.reader import Reader
from declcv.data.roles import complete
from declcv.data.types.cells import quoted
from declcv.data.types.column import Column
from declcv.errors import Problem
from declcv.phrases import joined
from declcv.targets.classes.reading import implied_positive, named_label
from declcv.targets.reading import KEY, as_numbers, refuse_positive_class, varies
from declcv.targets.several.labels import SeveralLabels
from declcv.targets.several.numbers import SeveralNumbers

_ONE_KIND = "several targets must all be numbers, for a regressor, or all have two values, for a classifier"


def read_numbers(
    target: SeveralNumbers, reader: Reader, columns: Mapping[str, Column]
) -> TargetValues | None:
    """The training table's targets. Each must hold a number in every row, and not the same in all."""
    refuse_positive_class(reader)
    flags = [name for name, column in columns.items() if column.values.dtype.kind == "b"]
    if 0 < len(flags) < len(columns):
        message = f"the target {flags[0]!r} is true or false, and another is not"
        reader.problems.append(Problem(message, _ONE_KIND, KEY))
    numbers = {
        name: typed
        for name, column in columns.items()
        if (typed := as_numbers(reader, name, column, "a regressor", _ONE_KIND))
    }
    found = read_later_numbers(target, reader, numbers) if len(numbers) == len(columns) else None
    if found is None:
        return None
    varying = [varies(reader, name, values, values, "value") for name, values in found.columns.items()]
    return found if all(varying) else None


def read_later_numbers(
    target: SeveralNumbers, reader: Reader, columns: Mapping[str, Column]
) -> TargetValues | None:
    """A test table's targets, each of which must hold a number in every row."""
    values = _complete(reader, columns, may_be_labels=False)
    if values is None:
        return None
    y = np.column_stack([column.to_numpy() for column in values.values()])
    return TargetValues(target, y.astype(float) if y.dtype == bool else y, values, list(values.values()))


def read_labels(target: SeveralLabels, reader: Reader, columns: Mapping[str, Column]) -> TargetValues | None:
    """The training table's targets. Each must have two values, of which one is known to be positive."""
    values = _complete(reader, columns, may_be_labels=True)
    if values is None:
        return None
    labels = {name: _two_values(reader, name, column) for name, column in values.items()}
    if any(two is None for two in labels.values()):
        return None
    given = reader.spec.positive
    if given is not None and all(named_label(given, two) is None for two in labels.values()):
        hint = "name a value that the targets have, or remove 'positive'"
        reader.problems.append(Problem(f"no target has the value {given!r}", hint, ("data", "positive")))
        return None
    pairs = [pair for name, two in labels.items() if (pair := _positive_last(reader, name, two)) is not None]
    if len(pairs) < len(columns):
        return None
    return _coded(replace(target, pairs=tuple(pairs)), reader, values)


def read_later_labels(
    target: SeveralLabels, reader: Reader, columns: Mapping[str, Column]
) -> TargetValues | None:
    """A test table's targets, whose values must be the training table's."""
    values = _complete(reader, columns, may_be_labels=False)
    return None if values is None else _coded(target, reader, values)


def _complete(
    reader: Reader, columns: Mapping[str, Column], may_be_labels: bool
) -> dict[str, pd.Series] | None:
    """Each column's values, or `None` once the reader has been told of all missing or flawed cells."""
    found = {
        name: values
        for name, column in columns.items()
        if (values := complete(reader, name, "target", column, may_be_labels=may_be_labels)) is not None
    }
    return found if len(found) == len(columns) else None


def _two_values(reader: Reader, name: str, values: pd.Series) -> Any:
    """A column's two values as a list, or `None` once the reader has been told that it hasn't two."""
    if not varies(reader, name, values, values, "value"):
        return None
    distinct = values.unique().tolist()
    if len(distinct) == 2:
        return distinct
    message = f"the target {name!r} has {len(distinct):,} different values, but a label has two"
    reader.problems.append(Problem(message, _ONE_KIND, KEY))
    return None


def _positive_last(reader: Reader, name: str, two: list[Any]) -> np.ndarray | None:
    """A column's two values with the positive one last: that of `data.positive`, or else the implied one."""
    given = reader.spec.positive
    positive = None if given is None else named_label(given, two)
    if positive is None:
        positive = implied_positive(two)
    if positive is not None:
        return pd.Series(two if two[1] == positive else two[::-1]).to_numpy()
    first, second = map(quoted, two)
    hint = "name it in data.positive, or make a true/false column of it with data.derive"
    reader.problems.append(
        Problem(f"the target {name!r} has {first} and {second}: which is positive?", hint, KEY)
    )
    return None


def _coded(target: SeveralLabels, reader: Reader, values: dict[str, pd.Series]) -> TargetValues:
    """The targets as 0 and 1. A cell with neither of its column's two values is a problem."""
    codes = []
    for pair, (name, column) in zip(target.pairs, values.items(), strict=True):
        message = f"the target column {name!r} has {{}}, which the first table lacks"
        hint = f"its values are {joined(list(map(quoted, pair)))}; data.where can leave rows out"
        reader.refuse(name, ~column.isin(pair), message, hint)
        codes.append(column == pair[1])
    return TargetValues(target, np.column_stack(codes).astype(int), values, list(values.values()))
