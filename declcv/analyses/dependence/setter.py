"""Setting a column to one value in all rows, along with the features that are derived from it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from declcv.data import Dataset
from declcv.data.expressions.values import Value, from_series, to_series
from declcv.data.spec_expressions import Expressions


class ColumnSetter:
    """Changes one column of a table. A lag of it is the value of another row, and stays as it is."""

    def __init__(self, data: Dataset, expressions: Expressions, column: pd.Series) -> None:
        self._data = data
        self._expressions = expressions
        self._column = column
        self.name = str(column.name)
        self._followers: list[str] = []
        """The derived columns that read it in their own row, directly or not, in the spec's order."""
        for name, expression in expressions.derive.items():
            read = {self._name_of(typed) for typed, steps in expression.steps_back.items() if not steps}
            if read & {self.name, *self._followers}:
                self._followers.append(name)
        self.derived = [name for name in self._followers if name in data.kinds]
        """Those of them that are features."""
        needed = expressions.dependencies(expressions.derive[name] for name in self.derived)
        self._followers = [name for name in self._followers if name in (*needed, *self.derived)]

    def first_stuck_column(self) -> str | None:
        """The first derived column that can't be computed anew when this column is set, if there is one.

        That is one which also reads earlier rows, or whose formula doesn't give its present values again.
        """
        for name in self._followers:
            if self._expressions.derive[name].looks_back:
                return name
        rows = np.arange(self._data.rows)
        recomputed = self._derive(self._column, rows)
        return next(
            (name for name in self.derived if not _are_alike(recomputed[name], self._data.X[name])), None
        )

    def features(self, donor: int, rows: np.ndarray) -> pd.DataFrame:
        """The features of some rows, if each had the value that the row `donor` has in the column."""
        values = self._column.take(np.full(len(rows), donor)).reset_index(drop=True)
        features = self._data.X.take(rows).reset_index(drop=True)
        for name, column in {self.name: values, **self._derive(values, rows)}.items():
            if name in features:
                features[name] = column
        return features

    def _derive(self, values: pd.Series, rows: np.ndarray) -> Mapping[str, pd.Series]:
        """The derived features of some rows in which the column has these values."""
        changed = {self.name: from_series(values)} if self._followers else {}

        def lookup(typed: str) -> Value:
            """The value that a name in a formula has in these rows: as changed, or else as in the table."""
            if (name := self._name_of(typed)) in changed:
                return changed[name]
            column = self._data.column(typed)
            if column is None:  # A derived column that the table didn't keep.
                return self._expressions.derive[name].evaluate(lookup)
            return from_series(column.take(rows))

        for name in self._followers:
            changed[name] = self._expressions.derive[name].evaluate(lookup)
        return {
            name: _typed_like(to_series(changed[name], len(rows)), self._data.X[name])
            for name in self.derived
        }

    def _name_of(self, typed: str) -> str:
        """The name of the column, derived or not, that a name in an expression means."""
        column = self._data.column(typed)
        return self._expressions.derived_name(typed) or (typed if column is None else str(column.name))


def _typed_like(values: pd.Series, feature: pd.Series) -> pd.Series:
    """Derived values with the feature's dtype. Numbers keep theirs, as a cast might round them."""
    is_plain = isinstance(feature.dtype, np.dtype) and feature.dtype.kind in "biuf"
    return values if is_plain else values.astype(feature.dtype)


def _are_alike(first: pd.Series, second: pd.Series) -> bool:
    """Whether two columns have equal values, but for rounding, and the same gaps."""
    if first.dtype.kind == second.dtype.kind == "f":
        return bool(np.allclose(first, second, rtol=1e-6, atol=0, equal_nan=True))
    return bool((first.astype(object).eq(second.astype(object)) | (first.isna() & second.isna())).all())
