"""Reads one row of plain values without the cost of opening a table, which a service can't afford.

It gives what `read_new` gives. Whatever takes more than a look at the cell, such as a number in text, a
time zone or an error, it leaves to that.
"""

import math
import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

from declcv.data.expressions.values import Misuse, Value, to_series
from declcv.data.new_data import open_new
from declcv.data.schema.model import ColumnSchema, Schema
from declcv.data.types import numbers
from declcv.data.types.column import Style
from declcv.errors import DataError

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?", re.ASCII)
_ONE_ROW = pd.RangeIndex(1)
_TEXT = pd.api.types.pandas_dtype("str")
_VALUE_TYPES: dict[str, Any] = {"b": "boolean", "i": "number", "f": "number", "M": "date"}


class _Unusual(Exception):
    """The row needs `read_new`."""


class Row(NamedTuple):
    """One row, read."""

    X: pd.DataFrame
    ids: dict[str, Any]
    """Each id column that the row has, as an array or a list of one cell."""


class RowReader:
    """Reads single rows by a schema. It works out once for each set of names where the columns are."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._layout = lru_cache(16)(self._new_layout)

    def read(self, data: Any) -> Row | None:
        """The features of a dict of cells or a DataFrame of one row, or `None` if it needs `read_new`."""
        if isinstance(data, Mapping):
            cells = data
        elif isinstance(data, pd.DataFrame) and len(data) == 1 and data.columns.is_unique:
            cells = _cells_of(data)
        else:
            return None
        layout = self._layout(tuple(cells))
        if layout is None:
            return None
        try:
            X = layout.features(cells)
        except (_Unusual, DataError):
            return None
        if cells is data:
            return Row(X, {typed: [cells[name]] for typed, name in layout.ids.items()})
        return Row(X, {typed: data[name].array.copy() for typed, name in layout.ids.items()})

    def _new_layout(self, names: tuple[Hashable, ...]) -> "_RowLayout | None":
        """Where the model's columns are in rows with these names, or `None` if such rows need `read_new`."""
        try:
            return _RowLayout(self._schema, names)
        except (_Unusual, DataError):
            return None


def _cells_of(frame: pd.DataFrame) -> dict[Any, Any]:
    """The cells of a frame's only row. Single precision is kept, since it is widened by its decimals."""
    cells = frame.to_numpy(dtype=object)[0].tolist()
    for position, dtype in enumerate(frame.dtypes.tolist()):
        if dtype.kind == "f" and dtype.itemsize < 8 and cells[position] is not pd.NA:
            cells[position] = dtype.type(cells[position])
    return dict(zip(frame.columns.tolist(), cells, strict=True))


class _RowLayout:
    """Where the features and the inputs of `derive` are in rows that have these names."""

    def __init__(self, schema: Schema, names: tuple[Hashable, ...]) -> None:
        # A forecast's features come from other rows.
        if "forecast" in schema.data or not all(isinstance(name, str) and name.strip() for name in names):
            raise _Unusual
        table = open_new(schema, pd.DataFrame(np.zeros((1, len(names))), columns=list(names)), (), {})
        reader = table.reader

        def field(typed: str, column: ColumnSchema) -> _Field:
            """What reads the column that the model calls `typed`. Raises `_Unusual` if the rows lack it."""
            if (name := reader.matched(typed)) is None:
                raise _Unusual
            return _Field(name, column, reader.style(name))

        self._expressions = table.expressions
        self._features = [field(column.name, column) for column in schema.columns]
        self._labels = pd.Index([column.name for column in schema.columns])
        self._inputs = {
            typed: field(typed, column) for typed, column in schema.inputs.items() if reader.matched(typed)
        }
        self.ids = {typed: name for typed in reader.spec.id or () if (name := reader.matched(typed))}
        if any(name in reader.derived for name in self.ids.values()):
            raise _Unusual

    def features(self, cells: Mapping[str, Any]) -> pd.DataFrame:
        """The row as the pipeline takes it."""
        values: dict[str, Value] = {}

        def lookup(typed: str) -> Value:
            """The row's value of a column that an expression names, computed only once."""
            if typed not in values:
                values[typed] = compute(typed)
            return values[typed]

        def compute(typed: str) -> Value:
            """The row's value of a derived column, or of one of its own that an expression reads."""
            if derived := self._expressions.derived_name(typed):
                return self._expressions.derive[derived].evaluate(lookup)
            if typed not in self._inputs:
                raise Misuse("the row lacks this column")
            return self._inputs[typed].as_value(cells)

        derive = self._expressions.derive
        arrays = [
            field.as_array(_cell_of(lookup(field.name)) if field.name in derive else cells[field.name])
            for field in self._features
        ]
        return _frame(arrays, self._labels)


def _cell_of(value: Value) -> Any:
    """The only cell of a derived column."""
    if value.type in ("number", "boolean") and value.integers is None:
        cell = np.ravel(value.data)[0]
        if cell.dtype in (np.int64, np.bool_) or (cell.dtype == np.float64 and value.type == "number"):
            return cell
    return to_series(value, 1).iloc[0]


def _frame(arrays: list[Any], labels: pd.Index) -> pd.DataFrame:
    """The arrays of one cell each as a frame, with one block for each of NumPy's number types."""
    blocks = []
    by_dtype: dict[np.dtype, list[int]] = {}
    for position, array in enumerate(arrays):
        if isinstance(array, np.ndarray):
            by_dtype.setdefault(array.dtype, []).append(position)
        else:
            blocks.append((array, np.array([position])))
    blocks += [(np.array([arrays[i] for i in some]), np.array(some)) for some in by_dtype.values()]
    return create_dataframe_from_blocks(blocks, _ONE_ROW, labels)


class _Field:
    """One column of a row, which gives a plain cell the column's training type."""

    def __init__(self, name: str, column: ColumnSchema, style: Style) -> None:
        is_plain = isinstance(column.pandas_dtype, np.dtype) or column.dtype == "str"
        is_coded = column.value_labels or column.objects or column.category_dtype
        if not is_plain or is_coded or column.given not in (None, "str", "object", "category"):
            raise _Unusual
        self.name = name
        self._column = column
        self._dtype = column.pandas_dtype
        self._reads_iso_dates = style.date_format is None
        self._missing = tuple(style.missing or ())
        self._missing_numbers = []
        for code in self._missing:
            with suppress(ValueError):
                self._missing_numbers.append(float(code.replace(",", ".")))
        self._category = None
        if column.categories is not None:
            known = pd.Index(column.categories, dtype=self._dtype)
            self._category = pd.CategoricalDtype(known, column.ordered)

    def as_array(self, cell: Any) -> Any:
        """The cell as an array of the type that the pipeline got in training."""
        if self._category is not None:
            return self._as_category(cell)
        if self._column.dtype == "str":
            return _TEXT.construct_array_type()(pa.array([self._label(cell)], pa.large_string()), dtype=_TEXT)
        return self._as_numpy(cell)

    def as_value(self, cells: Mapping[str, Any]) -> Value:
        """The row's cell as an expression takes it."""
        cell = cells[self.name]
        if self._column.dtype == "str":
            return Value("text", pa.array([self._label(cell)], pa.large_string()))
        array = self._as_numpy(cell)
        kind = array.dtype.kind
        if kind not in _VALUE_TYPES or self._category is not None:
            raise _Unusual
        wide = {"i": "int64", "M": "datetime64[us]"}.get(kind, array.dtype)
        return Value(_VALUE_TYPES[kind], array.astype(wide))

    def _as_numpy(self, cell: Any) -> np.ndarray:
        """A number, a date or a boolean as an array of one cell."""
        kind = self._dtype.kind
        if kind in "iuf":
            return self._number(cell)
        if kind == "M":
            return np.array([self._date(cell)], self._dtype)
        if kind == "b" and isinstance(cell, bool | np.bool_) and cell not in self._missing_numbers:
            return np.array([cell])
        raise _Unusual

    def _as_category(self, cell: Any) -> pd.Categorical:
        """The cell as a `category` array with the training categories. A new label is left to `read_new`."""
        value = self._label(cell) if self._column.dtype == "str" else self._as_numpy(cell)[0]
        categories = self._category.categories  # type: ignore[union-attr]
        if value is not None and value not in categories:
            raise _Unusual
        code = -1 if value is None else categories.get_loc(value)
        return pd.Categorical.from_codes([code], dtype=self._category, validate=False)

    def _number(self, cell: Any) -> np.ndarray:
        """The number in the training dtype. One that is missing or no whole number stays a float."""
        is_float = self._dtype.kind == "f"
        if _is_missing(cell):
            return np.array([np.nan], self._dtype if is_float else float)
        is_plain = isinstance(cell, int | float | np.integer) and not isinstance(cell, bool)
        if not (is_plain or type(cell) is self._dtype.type) or not -(2.0**53) < cell < 2.0**53:
            raise _Unusual
        if any(math.isclose(cell, code, rel_tol=1e-3) for code in self._missing_numbers):
            raise _Unusual
        if is_float:
            return np.array([cell], self._dtype)
        if cell != int(cell):
            return np.array([cell], float)
        try:
            return np.array([int(cell)], self._dtype)
        except OverflowError:
            raise _Unusual from None

    def _label(self, cell: Any) -> str | None:
        """The cell as a label, if it can be used just as it is, or `None` if it is missing.

        That holds for a training label, and for a new word that needs no tidying. Any other is left to
        `read_new`.
        """
        if _is_missing(cell) and self._column.given != "object":
            return None
        if not isinstance(cell, str) or cell in self._missing or not cell or cell != cell.strip():
            raise _Unusual
        known = self._column.known_labels.find(cell)
        if known == cell:
            return cell
        is_word = not numbers.is_number(cell) and cell.lower() not in ("true", "false")
        if known is None and is_word and cell.isascii():
            return cell
        raise _Unusual

    def _date(self, cell: Any) -> datetime:
        """A date without a time zone, from one of Python's or from its ISO form."""
        if isinstance(cell, str) and self._reads_iso_dates and _ISO_DATE.fullmatch(cell):
            with suppress(ValueError):
                cell = datetime.fromisoformat(cell)
        elif type(cell) is date:
            cell = datetime(cell.year, cell.month, cell.day)
        if not isinstance(cell, datetime) or cell.tzinfo is not None or not 1700 < cell.year < 2200:
            raise _Unusual
        if getattr(cell, "nanosecond", 0) or any(str(cell.year)[2:] in code for code in self._missing):
            raise _Unusual
        return cell


def _is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float | np.floating) and math.isnan(cell))
