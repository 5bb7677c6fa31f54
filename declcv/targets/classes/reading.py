"""Reading classes from a table, and settling which one is positive."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.target import TargetValues
from declcv.data.names import normal_form
from declcv.data.reader import Reader
from declcv.data.roles import after_cut, complete
from declcv.data.types.cells import quoted
from declcv.data.types.column import Column
from declcv.errors import Problem, suggest
from declcv.phrases import joined
from declcv.spec.models.data import CutTarget
from declcv.targets.classes import Classes
from declcv.targets.reading import KEY, to_be_cut, varies

_PLAIN_PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"))
"""The pairs of labels that settle the positive class by themselves. It is the second."""


def read_classes(target: Classes, reader: Reader, columns: Mapping[str, Column]) -> TargetValues | None:
    """The training table's target, which must hold a label in every row, and at least two different ones."""
    ((name, column),) = columns.items()
    is_cut = isinstance(reader.spec.target, CutTarget)
    typed = to_be_cut(reader, name, column) if is_cut else column
    uncut = typed and complete(reader, name, "target", typed, may_be_labels=not is_cut)
    if uncut is None:
        return None
    values = _as_labels(reader, name, after_cut(uncut, reader.spec), column.kind)
    if values is None or not varies(reader, name, values, uncut, "class"):
        return None
    codes, labels = pd.factorize(values, sort=True)
    classes = labels.to_numpy(copy=True)
    target = replace(target, classes=classes, positive_label=positive_label(reader, classes.tolist()))
    return TargetValues(target, classes[codes], {name: uncut}, [values])


def read_later_classes(target: Classes, reader: Reader, columns: Mapping[str, Column]) -> TargetValues | None:
    """A test table's target, whose classes must be among the training table's."""
    ((name, column),) = columns.items()
    uncut = complete(reader, name, "target", column)
    if uncut is None:
        return None
    values = after_cut(uncut, reader.spec)
    codes = pd.Index(target.classes).get_indexer(values)
    message = f"the target column {name!r} has {{}}, which is not a class of the first table"
    known = joined(list(map(quoted, target.classes)), 6)
    reader.refuse(name, codes < 0, message, f"its classes are {known}; data.where can leave rows out")
    return TargetValues(target, target.classes[codes], {name: uncut}, [values])


def _as_labels(reader: Reader, name: str, values: pd.Series, column_type: str) -> pd.Series | None:
    """The values as scikit-learn takes labels: whole numbers, booleans or text. Amounts are a problem."""
    if values.dtype.kind not in "biuf":
        return values.astype("str")
    fractions = values[values != np.trunc(values)] if values.dtype.kind == "f" else values[:0]
    if fractions.empty:
        return values
    if column_type == "categorical":
        return values.astype("str")
    message = f"the target {name!r} is continuous (it has {fractions.iloc[0]}), but the model is a classifier"
    hint = f"use a regressor, or cut it with {{column: {name}, above: {np.median(values):g}}}"
    reader.problems.append(Problem(message, hint, KEY))
    return None


def implied_positive(labels: list[Any]) -> Any:
    """The positive one of labels such as 0 and 1, or no and yes. For other labels it is `None`."""
    spellings = [_spelling(label) for label in labels]
    pair = tuple(sorted(spellings))
    return labels[spellings.index(pair[1])] if pair in _PLAIN_PAIRS else None


def positive_label(reader: Reader, labels: list[Any]) -> Any:
    """The label that `data.positive` names, or that labels such as 0 and 1 imply, or else `None`."""
    given = reader.spec.positive
    if given is None:
        return implied_positive(labels)
    label = named_label(given, labels)
    if label is None:
        message = f"the target has no class {given!r}"
        reader.problems.append(Problem(message, suggest(given, map(str, labels)), ("data", "positive")))
    return label


def named_label(given: Any, labels: list[Any]) -> Any:
    """The label that a value in the spec means, perhaps in another spelling, or else `None`."""
    if given in labels:
        return labels[labels.index(given)]
    spellings = [_spelling(label) for label in labels]
    return labels[spellings.index(_spelling(given))] if spellings.count(_spelling(given)) == 1 else None


def _spelling(label: Any) -> str:
    """A label as text, such that 1 and 1.0, or Yes and yes, are equal."""
    return str(label).removesuffix(".0") if isinstance(label, float) else normal_form(str(label))
