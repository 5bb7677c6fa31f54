"""Reads the columns that have a role. Each function gives `None` after it has found a problem."""

from typing import Any

import numpy as np
import pandas as pd

from declcv.data.names import fold
from declcv.data.table import Reader
from declcv.data.types import numbers
from declcv.data.types.cells import MARKERS, as_cells, quoted
from declcv.data.types.column import Column
from declcv.data.types.dtypes import read_labels, unmasked
from declcv.errors import Problem, suggest
from declcv.phrases import joined
from declcv.spec.models.data import Threshold

_PLAIN_PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"))


def _complete(
    reader: Reader, name: str, role: str, column: Column, *, may_be_labels: bool = False
) -> pd.Series | None:
    """The values of a column that needs one in every row."""
    column.notes.clear()
    values = unmasked(reader.use(name, column, may_be_labels=may_be_labels).values)
    if isinstance(values.dtype, pd.CategoricalDtype) and not values.hasnans:
        values = values.astype(values.dtype.categories.dtype)
    what = f"the {role} column {name!r} has {{}}"
    hint = "fill it in or delete the row; declcv never drops rows itself"
    failed = reader.refuse(name, values.isna(), f"{what}, but every row needs a value", hint)
    if values.dtype.kind == "f":
        failed |= reader.refuse(name, np.isinf(values), f"{what}, which is infinite", "correct the cell")
    elif isinstance(values.dtype, pd.StringDtype) and reader.spec.missing is None:
        hint = "if it is a real value, set data.missing to []; if not, fill it in or delete the row"
        failed |= reader.refuse(name, values.isin(MARKERS), f"{what}, which may mean a missing value", hint)
    return None if failed or column.flaw else values


def read_target(reader: Reader, name: str, column: Column, *, classifier: bool) -> pd.Series | None:
    spec, key = reader.spec, ("data", "target")
    cut = spec.target if isinstance(spec.target, Threshold) else None
    if (cut or not classifier) and not column.flaw and column.values.dtype.kind not in "biuf":
        as_numbers = reader.read(name, "numeric")
        if as_numbers.flaw and len(as_numbers.flaw.rows) == column.values.count():
            example = quoted(column.values.dropna().iloc[0])
            needs = "'above'" if cut else "a regressor"
            hint = "name a numeric column" if cut else "use a classifier, or name a numeric column"
            message = f"the target {name!r} has values such as {example}, but {needs} needs numbers"
            reader.problems.append(Problem(message, hint, key))
            return None
        column = as_numbers
    if (values := _complete(reader, name, "target", column, may_be_labels=classifier and not cut)) is None:
        return None
    y = values if values.dtype.kind in "biuf" else values.astype("str")
    if cut:
        y = (y > cut.above).astype(np.int64)
    fractions = y[y != np.trunc(y)] if classifier and y.dtype.kind == "f" else y[:0]
    if fractions.size and column.kind == "categorical":
        y = y.astype("str")
    if fractions.size and column.kind != "categorical":
        message = (
            f"the target {name!r} is continuous (it has {fractions.iloc[0]}), but the model is a classifier"
        )
        hint = f"use a regressor, or cut it with {{column: {name}, above: {np.median(y):g}}}"
        reader.problems.append(Problem(message, hint, key))
    elif (y == y.iloc[0]).all():
        message = (
            f"the target {name!r} has one {'class' if classifier else 'value'} only: {quoted(y.iloc[0])}"
        )
        hint = "a model needs at least two to tell apart"
        if cut:
            hint = f"its values run from {values.min():g} to {values.max():g}: set 'above' between these"
        reader.problems.append(Problem(message, hint, key))
    else:
        return y
    return None


def split_target(target: pd.Series, *, classifier: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """The target as an array of its own, and its classes."""
    if not classifier:
        return target.to_numpy(copy=True), None
    codes, labels = pd.factorize(target, sort=True)
    classes = labels.to_numpy(copy=True)
    return classes[codes], classes


def find_positive(reader: Reader, classes: np.ndarray | None) -> Any:
    """The class that `data.positive` names, or that labels such as 0 and 1 imply."""
    given, key = reader.spec.positive, ("data", "positive")
    if classes is None:
        if given is not None:
            hint = "remove 'positive', or use a classifier"
            reader.problems.append(Problem("a regressor has no positive class", hint, key))
        return None
    labels = classes.tolist()
    spelled = [_spelled(label) for label in labels]
    pair = next((pair for pair in _PLAIN_PAIRS if tuple(sorted(spelled)) == pair), None)
    if given is None:
        return labels[spelled.index(pair[1])] if pair else None
    if given in labels:
        return labels[labels.index(given)]
    if spelled.count(_spelled(given)) == 1:
        return labels[spelled.index(_spelled(given))]
    message = f"the target has no class {given!r}"
    reader.problems.append(Problem(message, suggest(given, map(str, labels)), key))
    return None


def _spelled(label: Any) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else fold(str(label))


def read_groups(reader: Reader, name: str) -> np.ndarray | None:
    raw = reader.raw(name)
    is_numbers = isinstance(raw, pd.Series) and raw.dtype.kind in "iuf"
    column = reader.read(name, "numeric") if is_numbers else read_labels(raw, reader.style)
    if (ids := _complete(reader, name, "groups", column)) is None:
        return None
    codes, distinct = pd.factorize(ids, sort=True)
    values = None if is_numbers else numbers.plain(as_cells(pd.Series(distinct)))
    if values is None or len(np.unique(values)) < len(values):
        return codes
    return _ranks(values)[codes]


def read_time(reader: Reader, name: str) -> np.ndarray | None:
    column = reader.parse(name)
    ordered = isinstance(column.values.dtype, pd.CategoricalDtype) and column.values.dtype.ordered
    if ordered and not column.values.hasnans:
        return _ranks(column.values.cat.codes)
    if column.kind == "numeric" and reader.spec.date_format and name not in reader.types:
        as_dates = reader.read(name, "datetime")
        column = column if as_dates.flaw else as_dates
    elif column.values.dtype.kind not in "iufMm" and not column.flaw:
        column = reader.read(name, "datetime")
    times = _complete(reader, name, "time", column)
    return None if times is None else _ranks(times)


def read_weights(reader: Reader, name: str) -> np.ndarray | None:
    if (values := _complete(reader, name, "weights", reader.read(name, "numeric"))) is None:
        return None
    weights = values.to_numpy(np.float64, copy=True)
    message = f"the weights column {name!r} has {{}}, which is negative"
    if reader.refuse(name, weights < 0, message, "a weight is 0 or more"):
        return None
    if not weights.any():
        hint = "give some rows a weight above 0"
        reader.problems.append(Problem(f"all the weights in {name!r} are 0", hint, ("data", "weights")))
    return weights


def read_fold(reader: Reader, name: str) -> np.ndarray | None:
    if (values := _complete(reader, name, "fold", reader.parse(name))) is None:
        return None
    if values.dtype.kind not in "iuf":
        return _named_folds(reader, name, values)
    message = f"the fold column {name!r} has {{}}, which is not a whole number"
    hint = "number the folds, with -1 for rows that only train"
    return None if reader.refuse(name, values % 1 != 0, message, hint) else values.to_numpy(np.int64)


def _named_folds(reader: Reader, name: str, values: pd.Series) -> np.ndarray | None:
    """Train and test are one split. Other pairs may be two folds or one split, so they are refused."""
    codes, labels = pd.factorize(values, sort=True)
    words = np.array([fold(str(label)) for label in labels])
    trains = np.isin(words, ["train", "training"])
    if trains.any() and not trains.all() and np.isin(words[~trains], ["test", "testing"]).all():
        return np.where(trains[codes], -1, 0)
    if len(set(words)) != 2 and not trains.any():
        return codes
    found = joined(list(map(quoted, labels)), 6)
    message = f"the fold column {name!r} has {found}: which rows train, and which test?"
    hint = "call them train and test, or number the folds from 0, with -1 for rows that only train"
    reader.problems.append(Problem(message, hint, ("validation", "column")))
    return None


def _ranks(values: Any) -> np.ndarray:
    return pd.factorize(values, sort=True)[0]
