"""The features, target and roles that models are fitted on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.past import Past
from declcv.core.roles import TrainingRoles
from declcv.core.roles.time_order import oldest_first
from declcv.core.rows import columns_of, rows_of
from declcv.core.target import Target
from declcv.core.variable import Variable


@dataclass(frozen=True, eq=False)
class Table:
    """The data as the engine holds it."""

    X: Any
    """A frame, an array, a sparse matrix that can be indexed by row, or a list of documents."""
    y: np.ndarray
    """The target's values as `fit` gets them."""
    target: Target
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    key: str = ""
    """A fingerprint of all the above, before any shuffle."""
    donors: np.ndarray | None = None
    """If the target is shuffled: the row that each row has its target from."""
    series: np.ndarray | None = None
    """With groups and time, each row's series. A test table has the training table's codes, or -1."""
    past: Past | None = None

    def shuffled(self, donors: np.ndarray) -> "Table":
        """A copy in which row i has the target of row `donors[i]`, as for a permutation test.

        The weights come along, since weights often follow the class.
        """
        weights = rows_of(self.weights, donors)
        table = replace(self, y=self.y[donors], weights=weights, donors=donors)
        vars(table)["truth"] = self.truth[donors]  # Coding text labels again would cost more than the rest.
        return table

    @cached_property
    def truth(self) -> np.ndarray:
        """The target as metrics take it: labels are coded by their position among the classes."""
        return self.target.encode(self.y)

    @cached_property
    def strata(self) -> np.ndarray | None:
        """A code for each row, such as its class, whose shares folds should keep, if the target has any."""
        return self.target.strata(self.truth)

    @property
    def variables(self) -> list[Variable]:
        """The target's columns as labels or amounts."""
        return self.target.variables(self.truth)

    @cached_property
    def order(self) -> np.ndarray:
        """All rows in the order in which steps get them: with `time`, oldest first."""
        if self.time is None:
            return np.arange(len(self.y))
        return oldest_first(self.time, self.X, self.groups, self.weights, *columns_of(self.truth))

    @cached_property
    def _packed(self) -> pd.DataFrame:
        """The frame to take rows from. A small one is copied, since a copy's few blocks are far quicker."""
        return self.X.copy() if len(self.X) < 20_000 and self.X.size < 5_000_000 else self.X

    def truth_of(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The truth and the weights of some rows."""
        return self.truth[index], rows_of(self.weights, index)

    def roles(self, index: np.ndarray) -> TrainingRoles:
        """The target and the roles of some rows."""
        weights, groups, time = (rows_of(role, index) for role in (self.weights, self.groups, self.time))
        donors = index if self.donors is None else self.donors[index]  # A series belongs to its target.
        series = rows_of(self.series, donors)
        past = None if self.past is None else self.past.of_rows(donors)
        return TrainingRoles(self.y[index], weights, groups, time, series, past)

    def features(self, index: np.ndarray, columns: np.ndarray | None = None) -> Any:
        """A copy of the features of the rows at `index`, in the form of `X`. `columns` are positions."""
        if isinstance(self.X, list):
            return [self.X[row] for row in index]
        if not isinstance(self.X, pd.DataFrame):
            return self.X[index] if columns is None else self.X[np.ix_(index, columns)]
        rows = self._packed.take(index)
        # A permuted index misaligns the branches of a pipeline. `reset_index` would copy every block.
        rows.index = pd.RangeIndex(len(rows))
        rows = rows.copy() if len(rows) == len(self.X) else rows  # All rows in order would be a view.
        return rows if columns is None else rows.take(columns, axis=1)
