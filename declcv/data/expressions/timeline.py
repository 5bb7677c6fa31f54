"""Where each row of a table stands in its series, and which row stands some steps before it."""

from functools import cached_property

import numpy as np
import pandas as pd

_MOST_CELLS_PER_ROW = 8
"""A table with a cell for every series and step is the quickest index, unless nearly all are empty."""


class Timeline:
    """Each row's series and step, as codes from 0. A row that has -1 for either is in no series.

    A step is one of the table's distinct times. Methods give positions of rows, with -1 for none.
    """

    def __init__(self, series: np.ndarray, step: np.ndarray) -> None:
        self.series = series
        self.step = np.where(series >= 0, step, -1)
        self.steps = int(step.max()) + 1
        self._cell = series * np.int64(self.steps)
        self._cell += step
        self._cell[self.step < 0] = -1

    def __len__(self) -> int:
        return len(self.step)

    def repeated(self) -> np.ndarray:
        """Which rows have the series and the step of a row further up."""
        is_placed = self.step >= 0
        if np.count_nonzero(self._index[1] >= 0) == np.count_nonzero(is_placed):
            return np.zeros(len(self), bool)
        return is_placed & (self.earlier(0) != np.arange(len(self)))

    def earlier(self, steps: int) -> np.ndarray:
        """For each row, the row of its series that is exactly so many steps before it."""
        return self.lagged(self._index[1], steps, -1)

    def by_cell(self, values: np.ndarray, gap: object) -> np.ndarray:
        """The rows' values as `lagged` takes them. `gap` stands for those of the rows that a series lacks."""
        rows = self._index[1]
        cells = values.take(rows)
        cells[rows < 0] = gap
        return cells

    def lagged(self, by_cell: np.ndarray, steps: int, gap: object) -> np.ndarray:
        """For each row, the value of its series exactly so many steps before it, or else `gap`."""
        steps = min(steps, self.steps)
        values = self._before(by_cell, self._cell, steps)
        values[self.step < steps] = gap
        return values

    def earlier_of(self, rows: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """Like `earlier`, as a matrix with a line for each of these rows and a column for each lag."""
        found = np.column_stack([self._before(self._index[1], self._cell[rows], lag) for lag in lags])
        return np.where(self.step[rows, None] >= lags, found, -1)

    def latest(self, known: np.ndarray, steps: int, period: int = 1) -> np.ndarray:
        """For each row, its series' latest row that is `known` and is at least `steps` before it.

        Only rows that are a whole number of periods before it count.
        """
        strand = self.series.astype(np.int64) * period + self.step % period
        keys = strand * self.steps + self.step
        rows = np.flatnonzero(known & (self.step >= 0))
        if not len(rows):
            return np.full(len(self), -1)
        rows = rows[np.argsort(keys[rows])]
        places = np.searchsorted(keys[rows], keys - min(steps, self.steps), side="right") - 1
        is_found = (places >= 0) & (strand[rows[places]] == strand) & (self.step >= 0)
        return np.where(is_found, rows[places], -1)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows that are in a series, by series and then by step."""
        return np.argsort(self._cell, kind="stable")[np.count_nonzero(self.step < 0) :]

    def whole_windows(self, steps: int) -> np.ndarray:
        """For each run of so many rows in `order`, whether they are consecutive steps of one series."""
        ends = self.order[steps - 1 :]
        starts = self.order[: len(ends)]
        return (self._cell[ends] - self._cell[starts] == steps - 1) & (self.step[ends] >= steps - 1)

    def _before(self, by_cell: np.ndarray, cells: np.ndarray, steps: int) -> np.ndarray:
        """The value in the cell that lies so many before each of these, perhaps in another series."""
        index = self._index[0]
        if index is None:
            return by_cell[self.steps - steps :].take(cells)
        return by_cell[index.get_indexer(cells - steps)]

    @cached_property
    def _index(self) -> tuple[pd.Index | None, np.ndarray]:
        """The filled cells, and the first row in each followed by a -1.

        If enough cells are filled, it is `None` and the first row in every cell, after one empty series.
        """
        count = int(self._cell.max()) + 1
        if count > _MOST_CELLS_PER_ROW * len(self):
            cells, first = np.unique(self._cell, return_index=True)
            return pd.Index(cells[cells >= 0]), np.append(first[cells >= 0], -1)
        rows = np.full(self.steps + count + 1, -1)
        rows[self.steps :][self._cell[::-1]] = np.arange(len(self))[::-1]
        rows[-1] = -1  # The rows that are in no series went here.
        return None, rows
