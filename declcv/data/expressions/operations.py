"""The operators and functions of expressions. They treat missing values as pandas does."""

import ast
from collections.abc import Callable, Sequence
from datetime import UTC
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data.expressions.values import (
    Misuse,
    Type,
    Value,
    as_condition,
    as_date,
    as_type,
    common_type,
    described,
    exact_integers,
    is_single_precision,
    on_one_timeline,
    to_series,
)
from declcv.data.types.cells import as_cells
from declcv.data.types.numbers import EXACT_BELOW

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
"""For each comparison, the name of its function, which is the same in NumPy and in Arrow."""


def calculate(operator: np.ufunc, *values: Value) -> Value:
    """An arithmetic operator's result. Whole numbers stay whole, unless they overflow or are divided by 0."""
    if operator is np.add and all(value.type == "text" for value in values):
        return _joined(*values)
    operands = [as_type(value, "number") for value in values]
    result = operator(*operands, dtype=np.float64)
    if _stays_whole(operator, operands) and np.abs(result).max() < 2**62:
        result = operator(*operands)
    if not np.ndim(result) and np.isinf(result):
        raise Misuse("this is infinite")
    if result.dtype.kind == "f":
        return _recalculated(operator, values, result)
    return Value("number", result)


def _stays_whole(operator: np.ufunc, operands: list[Any]) -> bool:
    """Whether the operands are integers, and the operator makes no fraction of them."""
    if operator is np.true_divide or any(operand.dtype.kind != "i" for operand in operands):
        return False
    return operator is not np.power or bool((operands[1] >= 0).all())


def _recalculated(operator: np.ufunc, values: Sequence[Value], rounded: Any) -> Value:
    """An operator's result on long whole numbers, computed exactly, given the `rounded` one that floats gave.

    For other operands the rounded result stands.
    """
    operands = exact_integers(*values)
    is_missing = np.isnan(rounded)
    fits_64_bits = (is_missing | (np.abs(rounded) <= 2**64)).all()
    if operands is None or operator in (np.true_divide, np.power) or not fits_64_bits:
        return Value("number", rounded)
    # A zero divisor gives NaN among floats, but raises among Python's integers.
    integers = np.asarray(operator(*(np.where(is_missing, 1, operand) for operand in operands)), object)
    return Value("number", np.where(is_missing, np.nan, integers.astype(np.float64))[()], integers)


def _joined(first: Value, second: Value) -> Value:
    """Two texts, one after the other. The limit keeps a chain of such sums from filling the memory."""
    if np.max(np.nan_to_num(_length(first).data + _length(second).data)) > _LONGEST_TEXT:
        raise Misuse(f"this makes text of more than {_LONGEST_TEXT:,} characters")
    return Value("text", pc.binary_join_element_wise(first.data, second.data, pa.scalar("", first.data.type)))


def _numpy(result: Any) -> Any:
    """An array or a scalar of Arrow's as one of NumPy's, with NaN for null."""
    if isinstance(result, pa.Scalar):
        return np.asarray(np.nan if result.as_py() is None else result.as_py())[()]
    return result.to_numpy(zero_copy_only=False)


def compare(name: str, first: Value, second: Value) -> Value:
    """One of `COMPARISONS`. A missing value differs from everything, and is neither less nor greater."""
    types = {first.type, second.type}
    if "none" in types:
        raise Misuse("nothing can be compared with None", "use present(x), or not present(x)")
    if len(types) > 1 and types not in ({"number", "boolean"}, {"date", "text"}):
        hint = "text goes in quotes, and numbers don't; data.types sets the type of a column"
        raise Misuse(f"this compares {described(first)} with {described(second)}", hint)
    shared = common_type(first, second)
    if shared == "text":
        holds = getattr(pc, name)(as_type(first, shared), as_type(second, shared))
        return Value("boolean", _numpy(pc.fill_null(holds, name == "not_equal")))
    if shared == "date":
        return Value("boolean", getattr(np, name)(*on_one_timeline(first, second)))
    return Value("boolean", _compare_numbers(getattr(np, name), first, second))


def _compare_numbers(comparison: np.ufunc, first: Value, second: Value) -> Any:
    """Compares long whole numbers exactly, and a constant at the precision of the column beside it."""
    integers = exact_integers(first, second)
    if integers is not None:
        is_missing = np.isnan(first.data) | np.isnan(second.data)
        return np.where(is_missing, comparison is np.not_equal, comparison(*integers))[()]
    if is_single_precision(first.data) and not np.ndim(second.data):
        return comparison(first.data, second.data.astype(first.data.dtype))
    if is_single_precision(second.data) and not np.ndim(first.data):
        return comparison(first.data.astype(second.data.dtype), second.data)
    return comparison(as_type(first, "number"), as_type(second, "number"))


def is_among(value: Value, *choices: Value) -> Value:
    """`value in [choice, ...]`."""
    return either(Value("boolean", np.False_), *(compare("equal", value, choice) for choice in choices))


def contains(part: Value, whole: Value) -> Value:
    """`'part' in whole`, where the part is a constant and the whole is text."""
    if whole.type != "text" or not isinstance(part.data, pa.Scalar) or not part.data.is_valid:
        raise Misuse("'in' takes a list, or looks for text in quotes", "write x in [1, 2], or 'Dr' in name")
    return Value("boolean", _numpy(pc.fill_null(pc.match_substring(whole.data, part.data.as_py()), False)))


def both(*values: Value) -> Value:
    """`a and b`, row by row, for any number of conditions."""
    return Value("boolean", reduce(np.logical_and, map(as_condition, values)))


def either(*values: Value) -> Value:
    """`a or b`, row by row, for any number of conditions."""
    return Value("boolean", reduce(np.logical_or, map(as_condition, values)))


def negate(value: Value) -> Value:
    """`not a`, row by row."""
    return Value("boolean", ~as_condition(value))


def choose(condition: Value, first: Value, second: Value) -> Value:
    """`first if condition else second`, row by row."""
    shared = common_type(first, second)
    holds = as_condition(condition)
    if shared == "date":
        return _choose_dates(holds, first, second)
    choices = as_type(first, shared), as_type(second, shared)
    if shared == "text":
        return Value("text", pc.if_else(holds if np.ndim(holds) else bool(holds), *choices))
    chosen = np.where(holds, *choices)[()]
    integers = exact_integers(*map(with_integers, (first, second))) if chosen.dtype.kind == "f" else None
    return Value(shared, chosen, None if integers is None else np.where(holds, *integers))


def with_integers(value: Value) -> Value:
    """The value with exact `integers`, if it is an `int64` that would be rounded on its way to a float."""
    if value.data.dtype.kind == "i" and np.abs(value.data).max() >= EXACT_BELOW:
        return value._replace(integers=np.asarray(value.data).astype(object))
    return value


def _choose_dates(holds: Any, first: Value, second: Value) -> Value:
    """The `first` date in the rows where a condition `holds`, and the `second` elsewhere.

    The result keeps a time zone only if each side has one or is `None`.
    """
    dates = [as_date(first), as_date(second)]
    clock = np.where(holds, *(date.data for date in dates))[()]
    zones = {as_date(value).zone for value in (first, second) if value.type != "none"}
    if None in zones:
        return Value("date", clock)
    instants = np.where(holds, *(date.data if date.instants is None else date.instants for date in dates))
    return Value("date", clock, instants=instants[()], zone=zones.pop() if len(zones) == 1 else UTC)


def _present(value: Value) -> Value:
    """Where a value is not missing."""
    if value.type == "text":
        return Value("boolean", _numpy(pc.is_valid(value.data)))
    return Value("boolean", ~np.isnan(value.data))


def _real(function: np.ufunc, value: Value) -> Value:
    """A function of a number whose result is always a float, such as `log`."""
    return Value("number", function(as_type(value, "number"), dtype=np.float64))


def _round(value: Value, digits: Value | None = None) -> Value:
    """`round(x, decimals)` of an expression. The decimals must be one whole number for all rows."""
    places = 0 if digits is None else as_type(digits, "number")
    if np.ndim(places) or places not in range(-15, 16):
        raise Misuse("round takes a whole number of decimals, from -15 to 15")
    return Value("number", np.round(as_type(value, "number"), int(places)))


def _extreme(comparison: str, *values: Value) -> Value:
    """The least or the greatest of the values in each row, or a missing value if any of them is missing."""
    shared: Type = "date" if common_type(*values) == "date" else "number"

    def as_shared(value: Value) -> Value:
        """The value as a date or as a number, whichever all the values are compared as."""
        if shared == "date":
            return as_date(value)
        return Value("number", as_type(value, "number"), value.integers)

    def pick(first: Value, second: Value) -> Value:
        """In each row, the more extreme of two values, or the missing one."""
        keeps_first = either(compare(comparison, first, second), negate(_present(first)))
        return choose(keeps_first, first, second)

    return reduce(pick, map(as_shared, values))


def _date_part(name: str, value: Value) -> Value:
    """The part of each date, on its local clock, that pandas calls `name`."""
    dates = as_type(value, "date")
    parts = getattr(pd.DatetimeIndex(np.ravel(dates), copy=False), name).to_numpy()
    if parts.dtype.kind == "i":
        parts = parts.astype(np.int64)
    return Value("number", parts.reshape(dates.shape)[()])


def _days(later: Value, earlier: Value) -> Value:
    """The days from one date to another, with their fraction."""
    end, start = on_one_timeline(later, earlier)
    return Value("number", (end - start) / np.timedelta64(1, "D"))


def _text(value: Value) -> Value:
    """`str(value)`, in which a whole number has no `.0`."""
    if value.type == "text":
        return value
    cells = as_cells(to_series(value, 1)).cast(pa.large_string())
    return Value("text", cells if np.ndim(value.data) else cells[0])


def _length(value: Value) -> Value:
    """`len(text)` of an expression: the number of characters in each row."""
    return Value("number", _numpy(pc.utf8_length(as_type(value, "text"))))


class Builtin(NamedTuple):
    """A function that an expression may call."""

    call: Callable[..., Value]
    parameters: str = "x"
    """How a message shows its arguments."""
    counts: range = range(1, 2)
    """How many arguments it may have."""


FUNCTIONS = {
    **{
        name: Builtin(partial(_real, getattr(np, name)))
        for name in ("log", "log1p", "log2", "log10", "exp", "sqrt", "sin", "cos", "floor", "ceil")
    },
    "abs": Builtin(partial(calculate, np.absolute)),
    "round": Builtin(_round, "x, decimals", range(1, 3)),
    "min": Builtin(partial(_extreme, "less_equal"), "x, y, ...", range(2, 1000)),
    "max": Builtin(partial(_extreme, "greater_equal"), "x, y, ...", range(2, 1000)),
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
