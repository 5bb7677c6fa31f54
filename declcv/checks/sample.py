"""A bounded sample of rows in which every column, whatever its type, is a row of small integers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

_BLOCK = 2**13
"""The cells that are sorted at a time."""
_PER_CLASS = 20


def draw(row_count: int, size: int, classes: np.ndarray | None = None) -> np.ndarray:
    """The positions of `size` of a table's rows, in a random order that is the same in every run.

    Given each row's class in `classes`, it adds rows of the classes that would have too few.
    """
    random = np.random.default_rng(0)
    chosen = random.choice(row_count, min(size, row_count), replace=False)
    if classes is None or row_count <= size:
        return chosen
    counts = np.bincount(classes)
    rare = np.flatnonzero(counts * size < 2 * _PER_CLASS * row_count)
    if not 0 < len(rare) <= size // _PER_CLASS:
        return chosen
    extra = [random.permutation(np.flatnonzero(classes == label))[: 2 * _PER_CLASS] for label in rare]
    return random.permutation(np.unique(np.concatenate([chosen, *extra])))


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def as_floats(column: pd.Series, rows: np.ndarray) -> np.ndarray:
    """Some cells as numbers, with NaN for missing ones. Labels are numbered as they appear."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.asarray(column.values)[rows].astype(float, copy=False)
    codes = column.array.take(rows).factorize()[0]
    return np.where(codes < 0, np.nan, codes)


class Sample:
    """Some rows of some columns, coded so that a check can look at all the columns at once.

    Each array has one entry, or one row, per column.
    """

    def __init__(self, columns: Mapping[str, pd.Series], rows: np.ndarray, kinds: Mapping[str, str]) -> None:
        self.names = list(columns)
        self.rows = rows
        series = list(columns.values())
        count = len(columns)
        self.numeric = np.array(
            [is_number(column) and kinds.get(name) != "categorical" for name, column in columns.items()], bool
        )
        self.labels = ~self.numeric & np.array(
            [c.dtype.kind not in "Mm" and kinds.get(name) != "text" for name, c in columns.items()], bool
        )
        """Whether the column holds categories. Dates and free text are neither these nor numbers."""
        self.codes = np.empty((count, len(rows)), np.int16)
        """The rank of each value among the distinct ones. Missing values share the last."""
        self.missing = np.empty((count, len(rows)), bool)
        self.whole = np.empty(count, bool)
        """Whether the column holds whole numbers only."""
        step = max(1, _BLOCK // len(rows))
        for start in range(0, count, step):
            part = slice(start, start + step)
            values = np.array([as_floats(column, rows) for column in series[part]])
            self.missing[part] = missing = np.isnan(values)
            values = np.where(missing, np.inf, np.minimum(values, np.finfo(float).max))
            self.whole[part] = self.numeric[part] & (values == np.rint(values)).all(axis=1)
            # The offsets make these positions in the flattened block, so that all its columns rank at once.
            order = values.argsort(axis=1) + np.arange(0, values.size, len(rows))[:, None]
            ordered = values.ravel()[order]
            ranks = np.zeros(values.shape, np.int16)
            ranks[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
            self.codes[part].ravel()[order] = ranks.cumsum(axis=1, dtype=np.int16)
        self.distinct = self.codes.max(axis=1).astype(int) + 1
        """The number of values, with missing as one of them."""
        self.present = len(rows) - self.missing.sum(axis=1)
        """The number of rows that have a value."""

    def commonest(self, column: int) -> float:
        """The share of the rows that have the column's most frequent value."""
        return float(np.bincount(self.codes[column]).max() / len(self.rows))
