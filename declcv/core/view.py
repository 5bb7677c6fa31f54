"""Rows of a table, as the evaluator is asked about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from declcv.core.rows import Rows
from declcv.core.table import Table


@dataclass(frozen=True, eq=False)
class View:
    """Some rows of a table, perhaps with one column or the target shuffled.

    It holds only the table's key, so it is small enough to travel to a worker with every task.
    """

    table: str
    rows: Rows
    donors: Rows | None = None
    """For a shuffled view: the row whose value each of `rows` takes in `column`."""
    column: str | int | None = None
    """The shuffled feature of a frame or an array. With `donors` and no column, the target is shuffled."""

    @classmethod
    def of(cls, table: Table, rows: Rows) -> "View":
        """The view of these rows. If the table's target is shuffled, so is the view's."""
        return cls(table.key, rows, None if table.donors is None else Rows(table.donors[rows.index]))

    @property
    def key(self) -> tuple[str | int | None, ...]:
        """Equal for views of the same rows of one table that are shuffled alike."""
        return self.table, self.rows.key, self.donors.key if self.donors else None, self.column

    def source(self, tables: Mapping[str, Table]) -> Table:
        """The table to read the view's target and roles from: a shuffled copy if its target is shuffled."""
        table = tables[self.table]
        if self.donors is None or self.column is not None:
            return table
        donors = np.arange(len(table.y))
        donors[self.rows.index] = self.donors.index
        return table.shuffled(donors)

    def features(self, tables: Mapping[str, Table], columns: np.ndarray | None = None) -> Any:
        """A copy of the view's features, or of just these columns, with the shuffled column shuffled."""
        table = tables[self.table]
        X = table.features(self.rows.index, columns)
        if self.donors is None or self.column is None:
            return X
        if isinstance(X, np.ndarray):
            position = int(self.column)
            X[:, position] = table.X[self.donors.index, position]
        else:
            X[self.column] = table.X[self.column].take(self.donors.index).set_axis(X.index)
        return X
