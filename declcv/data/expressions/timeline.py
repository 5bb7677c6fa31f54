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
        placed = (series >= 0) & (step >= 0)
        self.series = series
        self.step = np.where(placed, step, -1)
        self.steps = int(step.max()) + 1
        self._cell = np.where(placed, series.astype(np.int64) * self.steps + step, -1)
        self._placed = np.flatnonzero(placed)

    def __len__(self) -> int:
        return len(self.step)

    def repeated(self) -> np.ndarray:
        """Which rows have the series and the step of a row further up."""
        return (self.step >= 0) & (self._row_in(self._cell) != np.arange(len(self)))

    def earlier(self, steps: int) -> np.ndarray:
        """For each row, the row of its series that is exactly so many steps before it."""
        steps = min(steps, self.steps)
        return self._row_in(np.where(self.step >= steps, self._cell - steps, -1))

    def earlier_of(self, rows: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """Like `earlier`, as a matrix with a line for each of these rows and a column for each lag."""
        cells = np.where(self.step[rows, None] >= lags, self._cell[rows, None] - lags, -1)
        return self._row_in(cells.ravel()).reshape(cells.shape)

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
        places = np.searchsorted(keys[rows], keys - steps, side="right") - 1
        is_found = (places >= 0) & (strand[rows[places]] == strand) & (self.step >= 0)
        return np.where(is_found, rows[places], -1)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows that are in a series, by series and then by step."""
        return self._placed[np.argsort(self._cell[self._placed], kind="stable")]

    def whole_windows(self, steps: int) -> np.ndarray:
        """For each run of so many rows in `order`, whether they are consecutive steps of one series."""
        ends = self.order[steps - 1 :]
        starts = self.order[: len(ends)]
        return (self._cell[ends] - self._cell[starts] == steps - 1) & (self.step[ends] >= steps - 1)

    def _row_in(self, cells: np.ndarray) -> np.ndarray:
        """The first row in each of these cells."""
        index, rows = self._index
        return rows[cells if index is None else index.get_indexer(cells)]

    @cached_property
    def _index(self) -> tuple[pd.Index | None, np.ndarray]:
        """The filled cells, or `None` for all cells, and the first row in each, followed by a -1."""
        count = int(self._cell.max()) + 1
        if count > _MOST_CELLS_PER_ROW * len(self):
            cells, first = np.unique(self._cell[self._placed], return_index=True)
            return pd.Index(cells), np.append(self._placed[first], -1)
        rows = np.full(count + 1, -1)
        last_to_first = self._placed[::-1]
        rows[self._cell[last_to_first]] = last_to_first
        return None, rows
