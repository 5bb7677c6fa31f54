"""Dividing a column's rows into subgroups: by its values, or at its quartiles if it has many numbers."""

from typing import Any

import numpy as np
import pandas as pd

from declcv.analyses.labels import as_label

_MOST_VALUES = 10
"""A column of numbers or dates with more values than this is cut at its quartiles."""


def partition(column: pd.Series) -> tuple[list[Any], np.ndarray]:
    """Each subgroup's value as the report gives it, and each row's position among those values.

    Rows without a value are a last subgroup, `None`.
    """
    values: list[Any]
    if column.dtype.kind in "iufM" and column.nunique() > _MOST_VALUES:
        codes = _quartile_codes(column)
        values = _range_names([column[codes == code] for code in range(codes.max() + 1)])
    else:
        codes, distinct = pd.factorize(column, sort=True)
        values = [as_label(value) for value in distinct.tolist()]
    if (codes < 0).any():
        return [*values, None], np.where(codes < 0, len(values), codes)
    return values, codes


def _quartile_codes(column: pd.Series) -> np.ndarray:
    """Each row's quarter of the values, or -1 if it has no value. Equal values are never divided."""
    known = column.dropna().sort_values(ignore_index=True)
    edges = known.iloc[(len(known) - 1) * np.arange(1, 4) // 4].drop_duplicates()
    quarters = np.where(column.isna(), np.nan, edges.searchsorted(column.fillna(known[0])))
    codes = pd.factorize(quarters, sort=True)[0]
    if codes.max() == 0:  # Over three quarters of the rows have the greatest value.
        return np.where(codes < 0, -1, column.eq(known.iloc[-1]).fillna(False))
    return codes


def _range_names(subgroups: list[pd.Series]) -> list[str]:
    """Each subgroup's least and greatest value, with as few digits as tell the subgroups apart."""
    ranges = [(values.min(), values.max()) for values in subgroups]
    for digits in (4, 6, 17):
        texts = [dict.fromkeys(_rounded_text(end, digits) for end in ends) for ends in ranges]
        if len({text for ends in texts for text in ends}) == sum(map(len, texts)):
            break
    return [" to ".join(ends) for ends in texts]


def _rounded_text(value: Any, digits: int) -> str:
    """A number to so many digits, but with all of its whole ones. At 4 digits, a time is only its date."""
    if isinstance(value, pd.Timestamp):
        return str(value.date() if digits == 4 else value)
    whole_digits = len(f"{abs(value):.0f}")
    return np.format_float_positional(value, max(digits, whole_digits), fractional=False, trim="-")
