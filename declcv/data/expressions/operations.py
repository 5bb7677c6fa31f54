"""The operators and functions of expressions. They treat missing values as pandas does."""

import ast
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data.expressions.values import (
    Misuse,
    Value,
    as_type,
    common_type,
    described,
    to_series,
    truth,
)
from declcv.data.types.cells import as_cells

_LONGEST_TEXT = 100_000

ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.true_divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.remainder,
    ast.Pow: np.power,
}
COMPARISONS: dict[type, str] = {
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
}
"""The names that NumPy and Arrow both give them."""


def calculate(operator: np.ufunc, *values: Value) -> Value:
    """Whole numbers stay whole, unless they would overflow or be divided by zero."""
    if operator is np.add and all(value.type == "text" for value in values):
        return _joined(*values)
    operands = [as_type(value, "number") for value in values]
    result = operator(*operands, dtype=np.float64)
    whole = all(operand.dtype.kind == "i" for operand in operands) and operator is not np.true_divide
    if whole and np.abs(result).max() < 2**62 and not (operator is np.power and (operands[1] < 0).any()):
        result = operator(*operands)
    if not np.ndim(result) and np.isinf(result):
        raise Misuse("this is infinite")
    return Value("number", result)


def _joined(first: Value, second: Value) -> Value:
    if np.max(np.nan_to_num(_length(first).data + _length(second).data)) > _LONGEST_TEXT:
        raise Misuse(f"this makes text of more than {_LONGEST_TEXT:,} characters")
    return Value("text", pc.binary_join_element_wise(first.data, second.data, pa.scalar("", first.data.type)))


def _numpy(result: Any) -> Any:
    if isinstance(result, pa.Scalar):
        return np.asarray(np.nan if result.as_py() is None else result.as_py())[()]
    return result.to_numpy(zero_copy_only=False)


def compare(name: str, first: Value, second: Value) -> Value:
    """A missing value differs from everything, and is neither less nor greater."""
    types = {first.type, second.type}
    if "none" in types:
        raise Misuse("nothing can be compared with None", "use present(x), or not present(x)")
    if len(types) > 1 and types not in ({"number", "boolean"}, {"date", "text"}):
        hint = "text goes in quotes, and numbers don't; data.types sets the type of a column"
        raise Misuse(f"this compares {described(first)} with {described(second)}", hint)
    shared = common_type(first, second)
    operands = as_type(first, shared), as_type(second, shared)
    if shared == "text":
        return Value("boolean", _numpy(pc.fill_null(getattr(pc, name)(*operands), name == "not_equal")))
    return Value("boolean", getattr(np, name)(*operands))


def is_among(value: Value, *choices: Value) -> Value:
    return either(Value("boolean", np.False_), *(compare("equal", value, choice) for choice in choices))


def contains(part: Value, whole: Value) -> Value:
    if whole.type != "text" or not isinstance(part.data, pa.Scalar) or not part.data.is_valid:
        raise Misuse("'in' takes a list, or looks for text in quotes", "write x in [1, 2], or 'Dr' in name")
    return Value("boolean", _numpy(pc.fill_null(pc.match_substring(whole.data, part.data.as_py()), False)))


def both(*values: Value) -> Value:
    return Value("boolean", reduce(np.logical_and, map(truth, values)))


def either(*values: Value) -> Value:
    return Value("boolean", reduce(np.logical_or, map(truth, values)))


def negate(value: Value) -> Value:
    return Value("boolean", ~truth(value))


def choose(condition: Value, first: Value, second: Value) -> Value:
    shared, holds = common_type(first, second), truth(condition)
    choices = as_type(first, shared), as_type(second, shared)
    if shared == "text":
        return Value("text", pc.if_else(holds if np.ndim(holds) else bool(holds), *choices))
    return Value(shared, np.where(holds, *choices)[()])


def _present(value: Value) -> Value:
    return Value(
        "boolean", _numpy(pc.is_valid(value.data)) if value.type == "text" else value.data == value.data
    )


def _real(function: np.ufunc, value: Value) -> Value:
    return Value("number", function(as_type(value, "number"), dtype=np.float64))


def _round(value: Value, digits: Value | None = None) -> Value:
    places = 0 if digits is None else as_type(digits, "number")
    if np.ndim(places) or places not in range(-15, 16):
        raise Misuse("round takes a whole number of decimals, from -15 to 15")
    return Value("number", np.round(as_type(value, "number"), int(places)))


def _extreme(function: np.ufunc, *values: Value) -> Value:
    shared: Any = "date" if common_type(*values) == "date" else "number"
    return Value(shared, reduce(function, (as_type(value, shared) for value in values)))


def _date_part(name: str, value: Value) -> Value:
    dates = as_type(value, "date")
    parts = getattr(pd.DatetimeIndex(np.ravel(dates), copy=False), name).to_numpy()
    return Value(
        "number", (parts.astype(np.int64) if parts.dtype.kind == "i" else parts).reshape(dates.shape)[()]
    )


def _days(later: Value, earlier: Value) -> Value:
    return Value("number", (as_type(later, "date") - as_type(earlier, "date")) / np.timedelta64(1, "D"))


def _text(value: Value) -> Value:
    if value.type == "text":
        return value
    cells = as_cells(to_series(value, 1)).cast(pa.large_string())
    return Value("text", cells if np.ndim(value.data) else cells[0])


def _length(value: Value) -> Value:
    return Value("number", _numpy(pc.utf8_length(as_type(value, "text"))))


class Builtin(NamedTuple):
    call: Callable[..., Value]
    parameters: str = "x"
    counts: range = range(1, 2)
    """How many arguments it may have."""


FUNCTIONS = {
    **{
        name: Builtin(partial(_real, getattr(np, name)))
        for name in ("log", "log1p", "log2", "log10", "exp", "sqrt", "sin", "cos", "floor", "ceil")
    },
    "abs": Builtin(partial(calculate, np.absolute)),
    "round": Builtin(_round, "x, decimals", range(1, 3)),
    "min": Builtin(partial(_extreme, np.minimum), "x, y, ...", range(2, 1000)),
    "max": Builtin(partial(_extreme, np.maximum), "x, y, ...", range(2, 1000)),
    "present": Builtin(_present),
    **{
        name: Builtin(partial(_date_part, name), "date")
        for name in ("year", "quarter", "month", "day", "hour", "minute")
    },
    "weekday": Builtin(partial(_date_part, "day_of_week"), "date"),
    "dayofyear": Builtin(partial(_date_part, "day_of_year"), "date"),
    "days": Builtin(_days, "later, earlier", range(2, 3)),
    "str": Builtin(_text),
    "lower": Builtin(lambda value: Value("text", pc.utf8_lower(as_type(value, "text"))), "text"),
    "len": Builtin(_length, "text"),
}
