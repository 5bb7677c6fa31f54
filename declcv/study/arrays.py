"""Data that Python passes as `(X, y)`, with arrays for its roles, made into the one table that is read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from declcv.core.table import Table
from declcv.data.dataset import Dataset
from declcv.spec.models.data import DataSpec, target_names
from declcv.study.role_arrays import TargetArray, array_error, as_column, free_name

_CHECKED_COLUMNS = 100
_CHECKED_CELLS = 2_000_000
"""The checks see at most this many columns of a sparse matrix, and about this many cells."""


@dataclass(frozen=True, eq=False)
class Arrays:
    """The features as the models get them, the target, and the values of other roles."""

    X: Any
    y: TargetArray | None
    """`None` if `X` is a frame that holds the target."""
    roles: Mapping[str, pd.Series]
    training: "Arrays | None" = None
    """For a test set, the training data."""

    @classmethod
    def of(cls, data: Any, roles: Mapping[str, Any]) -> "Arrays":
        """From `(X, y)`, or from a frame that holds its target. Rows are matched by position."""
        y = None
        if isinstance(data, tuple) and len(data) == 2 and data[1] is not None:
            data, y = data
        elif not hasattr(data, "columns"):
            raise array_error("pass the data as (X, y), or as a DataFrame that holds the target")
        X = _features(data)
        rows = len(X) if isinstance(X, list) else X.shape[0]
        target = None if y is None else TargetArray.of(y, rows)
        return cls(X, target, {role: as_column(role, values, rows) for role, values in roles.items()})

    def later(self, test: Any) -> "Arrays":
        """The arrays of a test set's `(X, y)`, which must have the form of these."""
        arrays = replace(Arrays.of(test, {}), training=self)
        training_shape = getattr(self.X, "shape", ())[1:]
        test_shape = getattr(arrays.X, "shape", ())[1:]
        if (self._sparse is None) != (arrays._sparse is None):
            raise array_error("the training and the test set must both be sparse, or neither")
        if training_shape != test_shape and not isinstance(self.X, pd.DataFrame):
            raise array_error(
                f"each row of the test set has the shape {test_shape}, and each training row {training_shape}"
            )
        return arrays

    def with_row_order(self) -> "Arrays":
        """These arrays with each row's position as its time, which is what `TimeSeriesSplit` takes it for."""
        return replace(
            self, roles={"time": pd.Series(range(len(self._feature_frame)), name="row"), **self.roles}
        )

    def name_roles(self, section: dict[str, Any]) -> None:
        """Write a column name for the target and each role's array into the spec's `data` section.

        No feature has one of these names.
        """
        taken = {str(name).casefold() for name in self._feature_frame.columns}
        section.pop("builtin", None)
        if self.y is not None:
            section["target"] = self.y.in_spec(section.get("target"), taken)
        for role, values in self.roles.items():
            section[role] = free_name(role, section.get(role), values.name, taken)

    def frame(self, spec: DataSpec) -> pd.DataFrame:
        """The features and the roles side by side."""
        target = [] if self.y is None else [self.y.named(target_names(spec))]
        roles = [values.rename(getattr(spec, role)) for role, values in self.roles.items()]
        return pd.concat([self._feature_frame, *target, *roles], axis=1)

    def restore(self, dataset: Dataset) -> Dataset:
        """The data set that was read from these arrays' `frame`, changed to give the models the caller's `X`.

        The reader and the checks need a frame, but a model must get an array, a sparse matrix or a list as it
        was passed. The fingerprint is extended to cover that.
        """
        X = self.X
        matrix = self._sparse
        has_text_names = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
        if matrix is None and has_text_names:
            return dataset
        if list(dataset.kinds) != list(map(str, self._feature_frame.columns)):
            if matrix is None and getattr(X, "ndim", 1) == 2:
                return dataset
            raise array_error("the spec changes the columns, which needs a dense table", "change X itself")
        kinds = dataset.kinds
        notes = dataset.notes
        unread_content = X  # What the fingerprint of the table that was read doesn't cover.
        if matrix is not None:
            kinds = dict.fromkeys(self._names(range(matrix.shape[1])), "numeric")
            unread_content = "\0".join(kinds), matrix.data, matrix.indices, matrix.indptr
            if (count := len(kinds.keys() & dataset.kinds.keys())) < len(kinds):
                notes += (f"the checks read whole rows, and the {count} columns most related to the target",)
        elif isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
            unread_content = X.dtype, X.shape
        elif "document" in kinds:
            kinds = {"document": "text"}
        fingerprint = joblib.hash((dataset.fingerprint, type(X).__name__, unread_content), "sha1")
        given = (
            _features(Table(X, dataset.y, dataset.target).features(dataset.file_rows))
            if dataset.excluded
            else X
        )
        return replace(dataset, given=given, kinds=kinds, notes=notes, fingerprint=fingerprint)

    @cached_property
    def _sparse(self) -> Any:
        """`X` as a sparse matrix, if it is one or a frame of sparse columns. Otherwise `None`."""
        if sparse.issparse(self.X):
            return sparse.csr_array(self.X)
        dtypes = set(self.X.dtypes) if isinstance(self.X, pd.DataFrame) and self.y is not None else ()
        if dtypes and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
            return sparse.csr_array(self.X.sparse.to_coo())
        return None

    @cached_property
    def _feature_frame(self) -> pd.DataFrame:
        """`X` as a dense frame with names, for the reader and the checks. Of a sparse matrix, an excerpt."""
        X = self.X
        if self._sparse is not None:
            return self._dense_excerpt(self._sparse)
        if isinstance(X, pd.DataFrame):
            return X.reset_index(drop=True)
        if isinstance(X, list) or (X.ndim == 1 and X.dtype.kind in "OUT"):
            return pd.DataFrame({"document": [str(document) for document in X]})
        flat = np.asarray(X).reshape(len(X), np.prod(X.shape[1:], dtype=int))
        return pd.DataFrame(flat, columns=self._names(range(flat.shape[1])), copy=False).infer_objects()

    def _dense_excerpt(self, matrix: Any) -> pd.DataFrame:
        """A few columns of a sparse matrix as a frame, for the checks, which can't afford all of it.

        Two random projections of all columns are added, so that only rows that are wholly equal look like
        duplicates.
        """
        chosen = (self.training or self)._checked_columns
        excerpt = pd.DataFrame(matrix[:, chosen].toarray(), columns=self._names(chosen))
        if len(chosen) == matrix.shape[1]:
            return excerpt
        projections = matrix @ np.random.default_rng(0).normal(size=(matrix.shape[1], 2))
        return pd.concat(
            [excerpt, pd.DataFrame(projections).add_prefix("projection of all columns ")], axis=1
        )

    @cached_property
    def _checked_columns(self) -> np.ndarray:
        """The columns of a sparse matrix that are most correlated with the target, as a leak would be."""
        matrix = self._sparse.astype(float)
        assert self.y is not None
        codes = pd.factorize(self.y.columns.iloc[:, 0], sort=True)[0]
        sum_of_squares = matrix.power(2).sum(axis=0) - matrix.sum(axis=0) ** 2 / len(codes)
        correlation = np.abs((codes - codes.mean()) @ matrix) / np.sqrt(np.maximum(sum_of_squares, 1e-12))
        most = max(5, min(_CHECKED_COLUMNS, _CHECKED_CELLS // max(len(codes), 1)))
        return np.sort(np.argsort(-correlation, kind="stable")[:most])

    def _names(self, positions: Any) -> list[str]:
        """The names of the columns at these positions: a frame's own, or else `x0`, `x1` and so on."""
        if isinstance(self.X, pd.DataFrame):
            return [str(name) for name in self.X.columns[positions]]
        return [f"x{position}" for position in positions]


def _features(X: Any) -> Any:
    """`X` in a form whose rows can be taken by position."""
    if sparse.issparse(X):
        return X.tocsr()
    if hasattr(X, "columns"):
        return X.to_pandas() if hasattr(X, "to_pandas") else X
    if isinstance(X, pd.Series):
        return X.reset_index(drop=True)
    if isinstance(X, list | tuple) and not all(_is_numbers(row) and len(row) == len(X[0]) for row in X):
        return list(X)
    if np.ndim(X) == 0:
        raise array_error(
            f"X can't be a {type(X).__name__}", "pass a frame, an array, a sparse matrix or a list"
        )
    return np.asarray(X)


def _is_numbers(row: Any) -> bool:
    """Whether an item of a list `X` is a row of numbers, and not a document or its words."""
    return isinstance(row, list | tuple | np.ndarray) and not any(isinstance(cell, str) for cell in row)
