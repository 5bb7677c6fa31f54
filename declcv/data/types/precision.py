"""Conversions between dtypes that keep each value, even single-precision floats and long whole numbers."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.types import numbers
from declcv.data.types.numbers import EXACT_BELOW


def as_doubles(values: np.ndarray | pd.Series) -> np.ndarray:
    """Floats as the doubles that they print as: a `float32` 0.1 gives 0.1, and not 0.10000000149."""
    array = np.asarray(values)
    if array.dtype == np.float32:
        return pa.array(array).cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)
    if array.dtype == np.float16:
        return array.astype(str).astype(np.float64)
    return array.astype(np.float64, copy=False)


def unmasked(values: pd.Series) -> pd.Series:
    """A nullable, Arrow, sparse or object column in the plain dtype that `read_csv` would give it."""
    if values.dtype == object:
        values = values.infer_objects()
    dtype = values.dtype
    if isinstance(dtype, np.dtype) or dtype.kind not in "biufM":
        return values
    if dtype.kind == "M" and isinstance(dtype, pd.ArrowDtype):
        return pa.array(values).to_pandas(date_as_object=False)
    if dtype.kind == "M":
        return values
    if not values.hasnans:
        return pd.Series(values.to_numpy())
    holds_nan = {"b": object, "i": float, "u": float, "f": None}[dtype.kind]
    return pd.Series(values.to_numpy(holds_nan, na_value=np.nan))


def nullable_integers(values: pd.Series) -> pd.Series:
    """A column of Python's integers and gaps as `Int64` or `UInt64`. Any other column stays as it is."""
    if values.dtype != object or pd.api.types.infer_dtype(values) not in ("integer", "integer-na"):
        return values
    for integer, dtype in ((pa.int64(), pd.Int64Dtype()), (pa.uint64(), pd.UInt64Dtype())):
        with suppress(OverflowError, pa.ArrowInvalid):  # They are out of this type's range.
            exact = pa.array(values, integer, from_pandas=True)
            return pd.Series(dtype.__from_arrow__(exact), index=values.index)
    return values


def long_integers(values: pd.Series) -> pd.Series | None:
    """The column as nullable integers, if it has gaps beside whole numbers too long for `float64`."""
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.categories.dtype.kind in "iu":
        labels = pd.array(values.dtype.categories.to_numpy())
        values = pd.Series(labels.take(values.cat.codes.to_numpy(), allow_fill=True))
    values = nullable_integers(values)
    if values.dtype.kind not in "iu" or not values.hasnans or not values.count():
        return None
    is_long = values.max() >= EXACT_BELOW or values.min() <= -EXACT_BELOW
    return values if is_long else None


def without_codes(values: pd.Series, codes: Collection[str] | None) -> pd.Series:
    """Numbers, with a gap for each code such as -999 in `data.missing`, however it is spelled.

    Whole numbers that get a gap become nullable integers, so that none is rounded.
    """
    numeric_codes = [code for code in codes or () if numbers.is_bare(code)]
    if not numeric_codes:
        return values
    is_code = _is_one_of(values, numeric_codes)
    if not is_code.any():
        return values
    if values.dtype.kind in "iu":
        values = values.convert_dtypes()
    return values.mask(is_code)


def _is_one_of(values: pd.Series, codes: list[str]) -> np.ndarray:
    """Which values equal one of the codes, at the precision in which the column is stored."""
    found = np.zeros(len(values), bool)
    for code in codes:
        number = int(code) if code.removeprefix("-").isdecimal() else float(code)
        # NumPy rounds a Python number to the array's dtype. One that is too large for it is no match.
        with np.errstate(over="raise"), suppress(FloatingPointError, OverflowError):
            found |= (values == number).to_numpy(bool, na_value=False)
    return found
