"""Rows of a table, as the evaluator is asked about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from declcv.core.rows import Rows
from declcv.core.table import Table


@dataclass(frozen=True, eq=False)
class View:
    """Some rows of the table with this key. It is small, so it can travel to a worker with every task."""

    table: str
    rows: Rows
    donors: Rows | None = None
    """For a shuffled view: the row whose value each of `rows` takes in `column`."""
    column: str | int | None = None
    """The shuffled feature of a frame or an array. With `donors` and no column, the target is shuffled."""

    @classmethod
    def of(cls, table: Table, rows: Rows) -> "View":
        """Some rows of a table, whose target may be shuffled."""
        return cls(table.key, rows, None if table.donors is None else Rows(table.donors[rows.index]))

    @property
    def key(self) -> tuple[str | int | None, ...]:
        return self.table, self.rows.key, self.donors.key if self.donors else None, self.column

    def source(self, tables: Mapping[str, Table]) -> Table:
        """The table in which these rows have their target and roles."""
        table = tables[self.table]
        if self.donors is None or self.column is not None:
            return table
        donors = np.arange(len(table.y))
        donors[self.rows.index] = self.donors.index
        return table.shuffled(donors)

    def features(self, tables: Mapping[str, Table], columns: np.ndarray | None = None) -> Any:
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
