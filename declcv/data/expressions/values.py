"""What an expression computes with: a column or a constant of one type."""

from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.types.cells import as_cells, as_series, matches, quoted
from declcv.data.types.dtypes import unmasked
from declcv.data.types.numbers import ANY

Type = Literal["number", "boolean", "text", "date", "none", "unknown"]
WORDS = {"number": "a number", "boolean": "true or false", "text": "text", "date": "a date", "none": "None"}


class Misuse(Exception):
    """An operation that can't be done with these values."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        self.message, self.hint = message, hint


class Value(NamedTuple):
    """Text is held by Arrow and the rest by NumPy. Booleans are floats if some of them are missing."""

    type: Type
    data: Any = None


UNKNOWN = Value("unknown")
"""Any column, while an expression is checked before the data is read."""


def from_constant(constant: Any) -> Value:
    match constant:
        case None:
            return Value("none", np.float64("nan"))
        case bool():
            return Value("boolean", np.bool_(constant))
        case int() if abs(constant) < 2**63:
            return Value("number", np.int64(constant))
        case int() | float() if abs(constant) < 1e308:
            return Value("number", np.float64(constant))
        case str() if not any("\ud800" <= c <= "\udfff" for c in constant):
            return Value("text", pa.scalar(constant, pa.large_string()))
    raise Misuse("this is not an ordinary number or text")


def from_series(values: pd.Series) -> Value:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = pd.Series(np.asarray(values))
    values = unmasked(values)
    match values.dtype.kind:
        case "b":
            return Value("boolean", values.to_numpy())
        case "i" | "u" if not len(values) or values.max() < 2**63:
            return Value("number", values.to_numpy(np.int64))
        case "u" | "f":
            return Value("number", values.to_numpy(np.float64))
        case "M":
            return Value("date", values.dt.tz_localize(None).dt.as_unit("us").to_numpy())
        case "m":
            return Value("number", (values / pd.Timedelta(days=1)).to_numpy())
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("boolean", "empty"):
        return Value("boolean", values.to_numpy(np.float64, na_value=np.nan))
    return Value("text", as_cells(values).cast(pa.large_string()))


def to_series(value: Value, rows: int) -> pd.Series:
    """A value for each row, in the dtype that a file's column would have."""
    if value.type == "text":
        return as_series(pa.repeat(value.data, rows) if isinstance(value.data, pa.Scalar) else value.data)
    data = value.data if np.ndim(value.data) else np.full(rows, value.data)
    if value.type == "boolean" and data.dtype.kind == "f":
        missing = np.isnan(data)
        return pd.Series(data == 1, dtype=object).mask(missing) if missing.any() else pd.Series(data == 1)
    return pd.Series(data, copy=False)


def as_type(value: Value, wanted: Type) -> Any:
    """The data of a value. Booleans count as 0 and 1, and text in quotes may stand for a date."""
    if value.type == wanted:
        return value.data
    if value.type == "none":
        return {"text": pa.scalar(None, pa.large_string()), "date": np.datetime64("NaT", "us")}.get(
            wanted, value.data
        )
    if (value.type, wanted) == ("boolean", "number"):
        return value.data + np.int64(0)
    if wanted == "date" and isinstance(value.data, pa.Scalar):
        with suppress(ValueError, TypeError):
            return np.datetime64(datetime.fromisoformat(value.data.as_py()).replace(tzinfo=None), "us")
        raise Misuse(f"{quoted(value.data)} is not a date", "write it as '2025-01-31' or '2025-01-31 08:30'")
    raise Misuse(f"this needs {WORDS[wanted]}, and gets {described(value)}", _hint(value, wanted))


def _hint(value: Value, wanted: Type) -> str | None:
    if value.type == "date":
        return "days(later, earlier), year(date) and the like give numbers"
    if value.type == "text" and not isinstance(value.data, pa.Scalar):
        return f"data.types can make the column {'datetime' if wanted == 'date' else 'numeric'}"
    if wanted == "date":
        return "to read digits as dates, set data.date_format, and make the column datetime in data.types"
    return "put text in quotes, and numbers without; str(x) makes text of a number"


def described(value: Value) -> str:
    if (
        value.type == "text"
        and not isinstance(value.data, pa.Scalar)
        and len(cells := value.data.drop_null())
    ):
        first_word = int(np.argmin(matches(cells, ANY)))
        return f"text such as {quoted(cells[first_word])}"
    return WORDS[value.type]


def common_type(*values: Value) -> Type:
    """The type in which values are compared or chosen between."""
    types = {value.type for value in values} - {"none"}
    order: tuple[Type, ...] = ("date", "number", "boolean", "text")
    return next((each for each in order if each in types), "number")


def truth(value: Value) -> Any:
    """Where a condition holds. A missing value doesn't."""
    is_flag = value.type == "number" and np.isin(np.nan_to_num(value.data), (0, 1)).all()
    if value.type == "boolean" or is_flag:
        return value.data == 1
    raise Misuse(f"a condition is true or false, and this is {described(value)}", "compare it, as in x > 0")
