"""What an expression computes with: a column or a constant of one type."""

import re
from datetime import UTC, datetime, tzinfo
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.types.cells import as_cells, as_series, matches, quoted
from declcv.data.types.column import Column
from declcv.data.types.numbers import ANY
from declcv.data.types.precision import as_doubles, long_integers, nullable_integers, unmasked

_has_surrogate = re.compile(r"[\ud800-\udfff]").search

Type = Literal["number", "boolean", "text", "date", "none", "unknown"]
WORDS = {"number": "a number", "boolean": "true or false", "text": "text", "date": "a date", "none": "None"}


class Misuse(Exception):
    """An operation that can't be done with these values."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        self.message = message
        self.hint = hint


class Value(NamedTuple):
    """A column or a constant, with its type.

    Text is held by Arrow and the rest by NumPy. Booleans are floats if some of them are missing.
    """

    type: Type
    data: Any = None
    """An array with one item for each row, or a scalar. For dates, it is the time on the local clock."""
    integers: Any = None
    """For whole numbers that `data` holds as floats and rounds: Python's integers, with 1 in the gaps."""
    instants: Any = None
    """For dates with a time zone: the same dates in UTC."""
    zone: tzinfo | None = None
    lag_of: Any = None
    """If it is a lag: the value that it is a lag of, and the number of steps."""


UNKNOWN = Value("unknown")
"""Any column, while an expression is checked before the data is read."""


def from_constant(constant: Any) -> Value:
    """One of Python's constants as a value. Bytes, complex numbers and the like are a misuse."""
    match constant:
        case None:
            return Value("none", np.float64("nan"))
        case bool():
            return Value("boolean", np.bool_(constant))
        case int() if abs(constant) < 2**63:
            return Value("number", np.int64(constant))
        case int() if abs(constant) < 2**64:
            return Value("number", np.float64(constant), integers=np.asarray(constant, object))
        case int() | float() if abs(constant) < 1e308:
            return Value("number", np.float64(constant))
        case str() if not _has_surrogate(constant):
            return Value("text", pa.scalar(constant, pa.large_string()))
    raise Misuse("this is not an ordinary number or text")


def from_column(column: Column) -> Value:
    """A typed column as a value, with the exact integers or the local times that it keeps on the side."""
    if column.integers is not None:
        return from_series(column.integers)
    value = from_series(column.values)
    return value if column.clock is None else value._replace(data=column.clock.to_numpy())


def from_series(values: pd.Series) -> Value:
    """A `Series` of any dtype as a value. A duration becomes a number of days."""
    exact = long_integers(values)
    if exact is not None:
        return _from_long_integers(exact)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = pd.Series(np.asarray(values))
    values = unmasked(values)
    match values.dtype.kind:
        case "b":
            return Value("boolean", values.to_numpy())
        case "i" | "u" if not len(values) or values.max() < 2**63:
            return Value("number", values.to_numpy(np.int64))
        case "u":
            return _from_long_integers(values)
        case "f":
            return Value("number", values.to_numpy())
        case "M":
            return _from_dates(values.dt.as_unit("us"))
        case "m":
            return Value("number", (values / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan))
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("boolean", "empty"):
        return Value("boolean", values.to_numpy(np.float64, na_value=np.nan))
    return Value("text", as_cells(values).cast(pa.large_string()))


def _from_long_integers(values: pd.Series) -> Value:
    """Whole numbers that floats would round, as a value that keeps their exact form beside the floats."""
    rounded = values.to_numpy(np.float64, na_value=np.nan)
    return Value("number", rounded, integers=values.fillna(1).to_numpy().astype(object))


def _from_dates(dates: pd.Series) -> Value:
    """Dates as a value: their local times, and also their UTC times and zone if they have one."""
    if dates.dt.tz is None:
        return Value("date", dates.to_numpy())
    clock = dates.dt.tz_localize(None).to_numpy()
    return Value("date", clock, instants=dates.dt.tz_convert(None).to_numpy(), zone=dates.dt.tz)


def to_series(value: Value, rows: int) -> pd.Series:
    """A value for each row, in the dtype that a file's column would have."""

    def for_each_row(data: Any) -> pd.Series:
        """An array as a `Series`, or a constant repeated for every row."""
        return pd.Series(data if np.ndim(data) else np.full(rows, data), copy=False)

    if value.type == "text":
        return as_series(pa.repeat(value.data, rows) if isinstance(value.data, pa.Scalar) else value.data)
    if value.instants is not None:
        return for_each_row(value.instants).dt.tz_localize(UTC).dt.tz_convert(value.zone)
    values = for_each_row(_widened(value.data))
    if value.integers is not None:
        return nullable_integers(for_each_row(value.integers).mask(values.isna()))
    if value.type == "boolean" and values.dtype.kind == "f":
        is_true = values == 1
        return is_true.astype(object).mask(values.isna()) if values.hasnans else is_true
    return values


def is_single_precision(data: Any) -> bool:
    """Whether a value's data is a column of floats with less precision than `float64`."""
    return getattr(data, "dtype", None) in (np.float32, np.float16)


def _widened(data: Any) -> Any:
    """Single-precision floats as the doubles that they print as. Any other data stays as it is."""
    return as_doubles(data) if is_single_precision(data) else data


def as_type(value: Value, wanted: Type) -> Any:
    """A value's data as the wanted type. Booleans count as 0 and 1, and text in quotes may be a date."""
    if wanted == "date":
        return as_date(value).data
    if value.type == wanted:
        return _widened(value.data)
    if value.type == "none":
        return pa.scalar(None, pa.large_string()) if wanted == "text" else value.data
    if value.type == "boolean" and wanted == "number":
        return value.data + np.int64(0)
    raise _wrong_type(value, wanted)


def as_date(value: Value) -> Value:
    """A date as it is, `None` as a missing date, or text in quotes as the date that it spells."""
    if value.type == "date":
        return value
    if value.type == "none":
        return Value("date", np.datetime64("NaT", "us"))
    if not isinstance(value.data, pa.Scalar):
        raise _wrong_type(value, "date")
    try:
        date = datetime.fromisoformat(value.data.as_py())
    except (ValueError, TypeError):
        hint = "write it as '2025-01-31' or '2025-01-31 08:30'"
        raise Misuse(f"{quoted(value.data)} is not a date", hint) from None
    clock = np.datetime64(date.replace(tzinfo=None), "us")
    offset = date.utcoffset()
    if offset is None:
        return Value("date", clock)
    return Value("date", clock, instants=clock - np.timedelta64(offset), zone=date.tzinfo)


def on_one_timeline(*values: Value) -> list[Any]:
    """Dates in a form in which they can be compared: in UTC if all have a zone, or else as local times."""
    dates = [as_date(value) for value in values]
    if all(date.instants is not None for date in dates):
        return [date.instants for date in dates]
    has_local_column = any(date.instants is None and np.ndim(date.data) for date in dates)
    has_zoned_constant = any(date.instants is not None and not np.ndim(date.data) for date in dates)
    if has_local_column and has_zoned_constant:
        hint = "write the date without an offset, in the column's local time"
        raise Misuse("the date in quotes has a time zone, but the column has none", hint)
    return [date.data for date in dates]


def exact_integers(*values: Value) -> list[Any] | None:
    """Each value as Python's integers, with 1 in the gaps, if all are whole and floats would round some."""
    if all(value.integers is None for value in values):
        return None
    operands = []
    for value in values:
        if value.integers is not None:
            operands.append(value.integers)
            continue
        numbers = np.nan_to_num(as_type(value, "number"), nan=1)
        if (numbers % 1 != 0).any() or (np.abs(numbers) >= 2**63).any():
            return None
        operands.append(np.asarray(numbers).astype(np.int64).astype(object))
    return operands


def _wrong_type(value: Value, wanted: Type) -> Misuse:
    """The error for a value that an expression uses where another type is needed."""
    return Misuse(f"this needs {WORDS[wanted]}, and gets {described(value)}", _hint(value, wanted))


def _hint(value: Value, wanted: Type) -> str | None:
    """The advice for a value that is used where another type is wanted."""
    if value.type == "date":
        return "days(later, earlier), year(date) and the like give numbers"
    if value.type == "text" and not isinstance(value.data, pa.Scalar):
        return f"data.types can make the column {'datetime' if wanted == 'date' else 'numeric'}"
    if wanted == "date":
        return "to read digits as dates, set data.date_format, and make the column datetime in data.types"
    return "put text in quotes, and numbers without; str(x) makes text of a number"


def described(value: Value) -> str:
    """A value's type in words. A column of text also shows a cell, one that is no number if it has any."""
    if value.type == "text" and not isinstance(value.data, pa.Scalar):
        cells = value.data.drop_null()
        if len(cells):
            first_word = int(np.argmin(matches(cells, ANY)))
            return f"text such as {quoted(cells[first_word])}"
    return WORDS[value.type]


def common_type(*values: Value) -> Type:
    """The type in which values are compared or chosen between."""
    types = {value.type for value in values} - {"none"}
    order: tuple[Type, ...] = ("date", "number", "boolean", "text")
    return next((each for each in order if each in types), "number")


def as_condition(value: Value) -> Any:
    """In which rows a condition holds. It may be booleans, or 0 and 1, and is false where it is missing."""
    is_flag = value.type == "number" and np.isin(np.nan_to_num(value.data), (0, 1)).all()
    if value.type == "boolean" or is_flag:
        return value.data == 1
    raise Misuse(f"a condition is true or false, and this is {described(value)}", "compare it, as in x > 0")
