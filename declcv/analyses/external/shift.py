"""Columns whose distribution in the test table is not that of the training table."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from declcv.analyses.external.record import Shift
from declcv.core.variable import Variable
from declcv.data import Dataset
from declcv.phrases import short_text

SMALLEST = 0.1
"""A share must differ by this much, since large tables differ beyond chance in nearly everything."""


def moved_features(train: Dataset, test: Dataset, features: Sequence[str]) -> list[Shift]:
    """The largest shift of each feature that has moved beyond chance, the most changed first."""
    names = [name for name in features if name in train.X and name in test.X]
    least = _least_shift(train, test, len(names))
    shifts = [_largest_shift(name, train.kinds[name], train.X[name], test.X[name]) for name in names]
    return sorted((shift for shift in shifts if _size(shift) >= least), key=_size, reverse=True)


def moved_target(train: Dataset, test: Dataset) -> Shift | None:
    """The largest shift of the target, or of any of several, if it has moved beyond chance."""
    shifts = _target_shifts(train, test)
    least = _least_shift(train, test, len(shifts))
    return max((shift for shift in shifts if _exceeds(shift, least)), key=_size, default=None)


def _target_shifts(train: Dataset, test: Dataset) -> list[Shift]:
    """The largest shift of the target, or of each of several, however small."""
    before, after = (data.target.encode(data.y) for data in (train, test))
    if compared := train.target.comparable_shares(before, after):
        in_train, in_test = compared.shares
        return [Shift(column=compared.column, rows=compared.rows, train=in_train, test=in_test)]
    variables = zip(train.target.variables(before), test.target.variables(after), strict=True)
    return [_variable_shift(first, second) for first, second in variables]


def _variable_shift(first: Variable, second: Variable) -> Shift:
    """The shift of a variable's positive label between two tables or, if it has none, its largest shift."""
    if first.positive is None:
        return _largest_shift(first.name, first.column_type, first.column(), second.column())
    return Shift(
        column=first.name,
        rows=_equal_to(first.positive),
        train=first.column().eq(first.positive).mean(),
        test=second.column().eq(first.positive).mean(),
    )


def _exceeds(shift: Shift, least: float) -> bool:
    """Whether a shift of the target is beyond `least`, a limit that is lowered for shares far from a half."""
    # A rare outcome can double without moving by a tenth, and that spoils calibration.
    share = (shift.train + shift.test) / 2
    return _size(shift) > 2 * math.sqrt(share * (1 - share)) * least


def _least_shift(train: Dataset, test: Dataset, columns: int) -> float:
    """The Kolmogorov-Smirnov distance that any of so many columns exceeds by chance once in 20 times."""
    variance = 1 / _independent_rows(train) + 1 / _independent_rows(test)
    return max(SMALLEST, math.sqrt(math.log(40 * max(columns, 1)) * variance / 2))


def _independent_rows(data: Dataset) -> int:
    """The number of groups, or of rows if there are no groups."""
    return data.rows if data.groups is None else int(data.groups.max()) + 1


def _largest_shift(name: str, kind: str, train: pd.Series, test: pd.Series) -> Shift:
    """The kind of row, by its value in one column, whose share differs most between the tables."""
    shifts = [Shift(column=name, rows="missing", train=train.isna().mean(), test=test.isna().mean())]
    if kind != "text" and train.count() and test.count():
        compare = _shifts_of_categories if kind == "categorical" else _shifts_of_numbers
        shifts += compare(name, train.dropna(), test.dropna())
    return max(shifts, key=_size)


def _shifts_of_numbers(name: str, train: pd.Series, test: pd.Series) -> list[Shift]:
    """The shares of the rows above the number or date at which those shares differ most."""
    dated = train.dtype.kind in "Mm"
    dtype = f"{train.dtype.kind}8[us]" if dated else float
    train_values = np.sort(train.to_numpy(dtype))
    test_values = np.sort(test.to_numpy(dtype))
    bounds = np.union1d(train_values, test_values)
    train_above = 1 - np.searchsorted(train_values, bounds, "right") / len(train)
    test_above = 1 - np.searchsorted(test_values, bounds, "right") / len(test)
    at = np.abs(train_above - test_above).argmax()
    if dated:
        rows = f"after {str(bounds[at])[:10]}"
    else:
        rows = f"above {short_text(float(bounds[at])).removesuffix('.0')}"
    return [Shift(column=name, rows=rows, train=train_above[at], test=test_above[at])]


def _shifts_of_categories(name: str, train: pd.Series, test: pd.Series) -> list[Shift]:
    """The shares of the category that differs most, and those of the categories that training lacks."""
    codes, values = pd.factorize(np.concatenate([train.to_numpy(object), test.to_numpy(object)]))
    train_shares = np.bincount(codes[: len(train)], minlength=len(values)) / len(train)
    test_shares = np.bincount(codes[len(train) :], minlength=len(values)) / len(test)
    at = np.abs(train_shares - test_shares).argmax()
    unseen = test_shares[train_shares == 0].sum()
    return [
        Shift(column=name, rows=_equal_to(values[at]), train=train_shares[at], test=test_shares[at]),
        Shift(column=name, rows="a value that training lacks", train=0.0, test=unseen),
    ]


def _equal_to(value: object) -> str:
    """A `Shift`'s words for the rows that have this value."""
    return f"equal to {short_text(np.asarray(value).item())}"


def _size(shift: Shift) -> float:
    """How far a share has moved between the two tables, in either direction."""
    return abs(shift.test - shift.train)
