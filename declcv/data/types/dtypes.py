"""Reads a column from any source. One that comes with a dtype keeps it, if scikit-learn can take it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from declcv.data.types.cells import Cells, Distinct, among, as_cells, tidy
from declcv.data.types.column import Column, Style
from declcv.data.types.inference import from_text
from declcv.data.types.number_columns import number_column
from declcv.data.types.precision import long_integers, unmasked, without_codes
from declcv.spec.models.data import Kind

DIGITS_NOTE = "holds digits as text, and is read as labels; data.types can make it numeric"


def read_column(raw: Any, kind: Kind | None, style: Style) -> Column:
    """A `Series` or a column of text as `kind`, or as the kind that all its cells suggest."""
    if not isinstance(raw, pd.Series):
        return from_text(raw, kind, style)
    values = unmasked(raw)
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        if kind in (None, "categorical"):
            return _categories(values, style)
    elif dtype.kind == "b" and kind in (None, "categorical", "numeric"):
        return Column(values, kind or "categorical")
    elif dtype.kind in "iuf" and kind in (None, "categorical", "numeric"):
        return _numbers(raw, values, kind or "numeric", style)
    elif dtype.kind in "Mm" and kind in (None, "datetime"):
        return Column(values, "datetime")
    exact = long_integers(raw)
    cells = as_cells(values if exact is None else exact)
    if isinstance(dtype, pd.StringDtype):
        return _strings(cells, kind, style)
    return from_text(cells, kind, style)


def _categories(values: pd.Series, style: Style) -> Column:
    """A column of pandas' `category` dtype, without the categories that are missing codes."""
    labels = pd.Series(values.cat.categories)
    if labels.dtype.kind in "iuf":
        is_missing = without_codes(labels, style.missing).isna()
    else:
        is_missing = labels.map(str).isin(style.missing or ())
    if is_missing.any():
        values = values.cat.remove_categories(labels[is_missing])
    return Column(values, "categorical", integers=long_integers(values))


def _numbers(raw: pd.Series, values: pd.Series, kind: Kind, style: Style) -> Column:
    """A column with a numeric dtype, as numbers or as labels. `values` is `raw` in NumPy's dtype."""
    exact = long_integers(raw)
    column = number_column(values if exact is None else exact, style)
    if kind == "categorical" and column.integers is not None:  # As floats, the labels would merge.
        return read_labels(column.integers, style)
    return replace(column, kind=kind)


def _strings(cells: Cells, kind: Kind | None, style: Style) -> Column:
    """A column that its file declares as text. Nothing but digits, as in postal codes, stays text."""
    if kind == "categorical":
        return read_labels(cells, style)
    if kind is None and pc.all(pc.ascii_is_decimal(cells)).as_py():
        return replace(read_labels(cells, style), notes=[DIGITS_NOTE])
    return from_text(cells, kind, style)


def read_as_given(values: pd.Series, kind: Kind | None, style: Style) -> Column:
    """A DataFrame's column with its own cells and dtype, unless `kind` or `style.missing` changes them."""
    dtype = values.dtype
    is_plain_numbers = isinstance(dtype, np.dtype | pd.SparseDtype) and dtype.kind in "iuf"
    if is_plain_numbers and not (kind or style.missing):
        return Column(values, "numeric")
    plain = unmasked(values)
    column = read_column(plain, kind, style)
    if column.values is plain:
        return replace(column, values=values, integers=long_integers(values))
    if kind in ("numeric", "datetime") or plain.dtype.kind in "biufMm" or plain.dtype == "category":
        return column
    if style.missing:
        values = values.mask(among(tidy(as_cells(plain), ()), style.missing))
    is_text = pd.api.types.infer_dtype(plain) in ("string", "mixed", "mixed-integer", "bytes")
    if column.flaw or (is_text and column.kind in ("numeric", "datetime")):
        note = "holds numbers or dates as text, and is read as labels; data.types can convert it"
        return Column(values, "categorical", notes=[note])
    return replace(column, values=values)


def read_labels(raw: Any, style: Style) -> Column:
    """The column as text, whatever it looks like."""
    distinct = Distinct(as_cells(raw))
    return Column(distinct.text(tidy(distinct.cells, style.missing or ())), "categorical")
