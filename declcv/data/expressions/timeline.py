"""Where each row of a table stands in its series, and which row stands some steps before it."""

from functools import cached_property

import numpy as np
import pandas as pd

_MOST_SLOTS_PER_ROW = 8
"""A table with a slot for every series and time step is the quickest index, unless nearly all are empty."""


class Timeline:
    """Each row's series and time step, as codes from 0. A row that has -1 for either is in no series.

    A time step is one of the table's distinct times, and a *slot* is one time step of one series. Methods
    give positions of rows, with -1 for none.
    """

    def __init__(self, series: np.ndarray, step: np.ndarray) -> None:
        self.series = series
        self.step = np.where(series >= 0, step, -1)
        self.steps = int(step.max()) + 1
        self._slot = series * np.int64(self.steps)
        self._slot += step
        self._slot[self.step < 0] = -1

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

    def by_slot(self, values: np.ndarray, gap: object) -> np.ndarray:
        """The rows' values, laid out by series and time step for `lagged`. `gap` stands for absent rows."""
        rows = self._index[1]
        slots = values.take(rows)
        slots[rows < 0] = gap
        return slots

    def lagged(self, by_slot: np.ndarray, steps: int, gap: object) -> np.ndarray:
        """For each row, its series' value exactly so many time steps earlier, or else `gap`.

        The values come as the method `by_slot` lays them out.
        """
        steps = min(steps, self.steps)
        values = self._before(by_slot, self._slot, steps)
        values[self.step < steps] = gap
        return values

    def earlier_of(self, rows: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """For each of these rows and each lag, the row so many time steps earlier in its series, or -1."""
        found = np.column_stack([self._before(self._index[1], self._slot[rows], lag) for lag in lags])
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
        positions = np.searchsorted(keys[rows], keys - min(steps, self.steps), side="right") - 1
        is_found = (positions >= 0) & (strand[rows[positions]] == strand) & (self.step >= 0)
        return np.where(is_found, rows[positions], -1)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows that are in a series, by series and then by step."""
        return np.argsort(self._slot, kind="stable")[np.count_nonzero(self.step < 0) :]

    def whole_windows(self, steps: int) -> np.ndarray:
        """For each run of so many rows in `order`, whether they are consecutive steps of one series."""
        ends = self.order[steps - 1 :]
        starts = self.order[: len(ends)]
        return (self._slot[ends] - self._slot[starts] == steps - 1) & (self.step[ends] >= steps - 1)

    def _before(self, by_slot: np.ndarray, slots: np.ndarray, steps: int) -> np.ndarray:
        """The value so many slots before each of these. Near a series' start, that is another series'."""
        index = self._index[0]
        if index is None:
            return by_slot[self.steps - steps :].take(slots)
        return by_slot[index.get_indexer(slots - steps)]

    @cached_property
    def _index(self) -> tuple[pd.Index | None, np.ndarray]:
        """The index from a slot, which is one time step of one series, to its first row, or -1.

        If few slots are filled, it is those slots and their rows, followed by a -1. Otherwise it is `None`
        and the row of every slot, after one empty series.
        """
        count = int(self._slot.max()) + 1
        if count > _MOST_SLOTS_PER_ROW * len(self):
            slots, first = np.unique(self._slot, return_index=True)
            return pd.Index(slots[slots >= 0]), np.append(first[slots >= 0], -1)
        rows = np.full(self.steps + count + 1, -1)
        rows[self.steps :][self._slot[::-1]] = np.arange(len(self))[::-1]
        rows[-1] = -1  # The rows that are in no series went here.
        return None, rows
