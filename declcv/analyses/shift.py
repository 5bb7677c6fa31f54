"""Columns whose distribution in the test table is not that of the training table."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from declcv.analyses.records import Shift
from declcv.data import Dataset
from declcv.phrases import written

SMALLEST = 0.1
"""A share must differ by this much, since large tables differ beyond chance in nearly everything."""


def moved_features(train: Dataset, test: Dataset, features: Sequence[str]) -> list[Shift]:
    names = [name for name in features if name in train.X and name in test.X]
    least = _least_shift(train, test, len(names))
    shifts = [_largest(name, train.kinds[name], train.X[name], test.X[name]) for name in names]
    return sorted((shift for shift in shifts if _size(shift) >= least), key=_size, reverse=True)


def moved_target(train: Dataset, test: Dataset) -> Shift | None:
    first, second = pd.Series(train.y), pd.Series(test.y)
    if train.positive is None:
        shift = _largest(train.target, "numeric" if train.classes is None else "categorical", first, second)
    else:
        shares = (column.eq(train.positive).mean() for column in (first, second))
        shift = _shift(train.target, f"equal to {written(np.asarray(train.positive).item())}", *shares)
    # A rare outcome can double without moving by a tenth, and that spoils calibration.
    spread = 2 * math.sqrt((mean := (shift.train + shift.test) / 2) * (1 - mean))
    return shift if _size(shift) > spread * _least_shift(train, test, 1) else None


def _least_shift(train: Dataset, test: Dataset, columns: int) -> float:
    """The Kolmogorov-Smirnov distance that any of the columns exceeds by chance once in 20 times."""
    first, second = (
        data.rows if data.groups is None else int(data.groups.max()) + 1 for data in (train, test)
    )
    return max(SMALLEST, math.sqrt(math.log(40 * max(columns, 1)) * (1 / first + 1 / second) / 2))


def _largest(name: str, kind: str, train: pd.Series, test: pd.Series) -> Shift:
    shifts = [_shift(name, "missing", train.isna().mean(), test.isna().mean())]
    if kind != "text" and train.count() and test.count():
        compare = _by_category if kind == "categorical" else _by_size
        shifts += [_shift(name, *found) for found in compare(train.dropna(), test.dropna())]
    return max(shifts, key=_size)


def _by_size(train: pd.Series, test: pd.Series) -> Iterator[tuple[str, float, float]]:
    dated = train.dtype.kind in "Mm"
    unit = f"{train.dtype.kind}8[us]" if dated else float
    first, second = (np.sort(column.to_numpy(unit)) for column in (train, test))
    cuts = np.union1d(first, second)
    above = [1 - np.searchsorted(values, cuts, "right") / len(values) for values in (first, second)]
    at = np.abs(above[0] - above[1]).argmax()
    words = f"after {str(cuts[at])[:10]}" if dated else f"above {written(float(cuts[at])).removesuffix('.0')}"
    yield words, above[0][at], above[1][at]


def _by_category(train: pd.Series, test: pd.Series) -> Iterator[tuple[str, float, float]]:
    codes, values = pd.factorize(np.concatenate([train.to_numpy(object), test.to_numpy(object)]))
    first, second = (
        np.bincount(own, minlength=len(values)) / len(own) for own in np.split(codes, [len(train)])
    )
    at = np.abs(first - second).argmax()
    yield f"equal to {written(np.asarray(values[at]).item())}", first[at], second[at]
    yield "a value that training lacks", 0.0, second[first == 0].sum()


def _shift(column: str, rows: str, train: float, test: float) -> Shift:
    return Shift(column=column, rows=rows, train=train, test=test)


def _size(shift: Shift) -> float:
    return abs(shift.test - shift.train)
