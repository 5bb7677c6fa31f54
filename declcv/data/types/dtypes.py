"""Reads a column from any source. One that comes with a dtype keeps it, if scikit-learn can take it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data.types.cells import Distinct, among, as_cells, tidy
from declcv.data.types.column import Column, Style
from declcv.data.types.inference import from_text, without_codes
from declcv.spec.models.data import Kind


def read_column(raw: Any, kind: Kind | None, style: Style) -> Column:
    """A `Series` or a column of text as `kind`, or as the kind that all its cells suggest."""
    if not isinstance(raw, pd.Series):
        return from_text(raw, kind, style)
    values = unmasked(raw)
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        if kind in (None, "categorical"):
            gone = (
                [label for label in dtype.categories if str(label) in style.missing] if style.missing else []
            )
            return Column(values.cat.remove_categories(gone) if gone else values, "categorical")
    elif dtype.kind == "b" and kind in (None, "categorical", "numeric"):
        return Column(values, kind or "categorical")
    elif dtype.kind in "iuf" and kind in (None, "categorical", "numeric"):
        return Column(without_codes(values, style.missing), kind or "numeric")
    elif dtype.kind in "Mm" and kind in (None, "datetime"):
        return Column(values, "datetime")
    cells = as_cells(values)
    if isinstance(dtype, pd.StringDtype):
        if kind == "categorical":
            return read_labels(cells, style)
        if kind is None and pc.all(pc.ascii_is_decimal(cells)).as_py():
            column = read_labels(cells, style)
            column.notes.append("holds digits as text, and is read as labels")
            return column
    return from_text(cells, kind, style)


def read_as_given(values: pd.Series, kind: Kind | None, style: Style) -> Column:
    """A DataFrame's column with its own cells and dtype, unless `kind` or `style.missing` changes them."""
    if (
        isinstance(values.dtype, pd.SparseDtype)
        and values.dtype.kind in "iuf"
        and not (kind or style.missing)
    ):
        return Column(values, "numeric")
    plain = unmasked(values)
    column = read_column(plain, kind, style)
    if column.values is plain:
        return replace(column, values=values)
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


def unmasked(values: pd.Series) -> pd.Series:
    """Nullable, Arrow, sparse and object columns in the dtypes that `read_csv` gives."""
    if values.dtype == object:
        values = values.infer_objects()
    dtype = values.dtype
    if isinstance(dtype, np.dtype) or dtype.kind not in "biufM":
        return values
    if dtype.kind == "M":
        return (
            pa.array(values).to_pandas(date_as_object=False) if isinstance(dtype, pd.ArrowDtype) else values
        )
    if not values.hasnans:
        return pd.Series(values.to_numpy())
    return pd.Series(values.to_numpy({"b": object, "f": None}.get(dtype.kind, float), na_value=np.nan))
