"""The arrays that Python passes for the target and for other roles, as columns with names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from declcv.errors import DataError, Place, Problem
from declcv.phrases import counted


def array_error(message: str, hint: str | None = None) -> DataError:
    """The error for an array that can't be used as it was passed."""
    return DataError(Problem(message, hint, place=Place("data")))


def as_column(name: str, values: Any, rows: int) -> pd.Series:
    """An argument's values as a series with one for each row. Raises `DataError` for any other shape."""
    if np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = values.iloc[:, 0] if isinstance(values, pd.DataFrame) else np.asarray(values)[:, 0]
    if np.ndim(values) != 1:
        raise array_error(f"{name} must have one value for each row, not the shape {np.shape(values)}")
    _check_length(name, len(values), rows)
    known = isinstance(values, pd.Series | pd.Index | pd.Categorical | list)
    return pd.Series(values if known else np.asarray(values)).reset_index(drop=True)


def _check_length(name: str, length: int, rows: int) -> None:
    """Refuse the array called `name` unless its length is the number of rows in `X`."""
    if length != rows:
        raise array_error(f"X has {rows:,} rows, and {name} has {length:,}")


def free_name(role: str, in_spec: Any, in_array: Any, taken: set[str]) -> str:
    """A name for a role's column: the spec's, the array's or the role's. It joins the names `taken`."""
    name = str(in_spec or (in_array if isinstance(in_array, str) else None) or role)
    if in_spec and name.casefold() in taken:
        raise array_error(f"data.{role} names the column {name!r} of X, and is passed as an array too")
    while name.casefold() in taken:
        name = f"{name} ({role})"
    taken.add(name.casefold())
    return name


@dataclass(frozen=True, eq=False)
class TargetArray:
    """`y`, as one column or several."""

    columns: pd.DataFrame
    is_structured: bool = False
    """Whether it was scikit-survival's structured array. The columns are then the duration and the event."""

    @classmethod
    def of(cls, y: Any, rows: int) -> "TargetArray":
        """Raises `DataError` unless `y` has a value, a row of values or a record for each of `rows`."""
        if sparse.issparse(y):
            y = y.toarray()
        elif hasattr(y, "columns") and hasattr(y, "to_pandas"):
            y = y.to_pandas()
        if getattr(getattr(y, "dtype", None), "names", None):
            _check_length("y", len(y), rows)
            return cls(_duration_and_event(y), is_structured=True)
        if np.ndim(y) == 2 and np.shape(y)[1] > 1:
            _check_length("y", len(y), rows)
            return cls(pd.DataFrame(y).reset_index(drop=True).infer_objects())
        return cls(as_column("y", y, rows).to_frame())

    def in_spec(self, given: Any, taken: set[str]) -> Any:
        """What the spec's `data.target` must be to name these columns of `y`.

        `given` is what the spec has there, if anything. `taken` are the column names in use, which the new
        ones join.
        """
        labels = list(self.columns.columns)
        if self.is_structured or (isinstance(given, dict) and len(labels) == 2):
            return self._as_event(given, taken)
        if len(labels) == 1 and isinstance(given, dict):
            return given | {"column": free_name("target", given.get("column"), labels[0], taken)}
        names = list(given) if isinstance(given, list | tuple) else [given]
        if given is None:
            names *= len(labels)
        self._check_width(len(names))
        if len(labels) == 1:
            return free_name("target", names[0], labels[0], taken)
        labels = [label if isinstance(label, str) else f"y{label}" for label in labels]
        return [free_name("target", name, label, taken) for name, label in zip(names, labels, strict=True)]

    def named(self, names: list[str]) -> pd.DataFrame:
        """The columns under the spec's names. They go by position, unless they have just these names."""
        self._check_width(len(names))
        if set(self.columns.columns) == set(names):
            return self.columns[names]
        return self.columns.set_axis(names, axis=1)

    def _as_event(self, given: Any, taken: set[str]) -> dict[str, Any]:
        """The spec's `data.target` for a duration and an event, with any other keys that it was `given`."""
        if given is not None and not isinstance(given, dict):
            hint = "remove data.target, or write it as {duration: NAME, event: NAME}"
            raise array_error("y holds a duration and an event, and data.target doesn't", hint)
        given = given or {}
        labels = list(self.columns.columns)
        if not self.is_structured and set(labels) != {given.get("duration"), given.get("event")}:
            hint = "pass a structured array, or a frame with the columns that data.target names"
            raise array_error("y has two columns: which is the duration, and which the event?", hint)
        parts = zip(("duration", "event"), labels, strict=True)
        return given | {part: free_name("target", given.get(part), label, taken) for part, label in parts}

    def _check_width(self, in_spec: int) -> None:
        """Refuse a `y` that hasn't as many columns as the spec's `data.target` names."""
        if in_spec != (width := self.columns.shape[1]):
            raise array_error(f"y has {counted(width, 'column')}, and data.target names {in_spec:,}")


def _duration_and_event(y: np.ndarray) -> pd.DataFrame:
    """The two fields of scikit-survival's `y`, which has the event first, as columns in the other order."""
    fields = y.dtype.names or ()
    if y.ndim != 1 or len(fields) != 2 or y.dtype[0].kind != "b":
        message = (
            "a structured y needs two fields: whether the event happened, as booleans, then the duration"
        )
        raise array_error(message, "for several targets, pass a frame or a two-dimensional array")
    return pd.DataFrame({field: y[field] for field in reversed(fields)})
