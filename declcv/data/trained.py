"""The type that a column had in training, as JSON values, and reading a later table's column with it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from declcv.data.table import Reader
from declcv.data.types.cells import as_cells, as_series, without
from declcv.data.types.column import Column
from declcv.data.types.dtypes import read_column, read_labels, unmasked

Trained = Mapping[str, Any]
"""A column's `name`, `kind` and `dtype`. A DataFrame's own dtype is `given`, unless it is NumPy's."""


def describe_column(name: str, values: pd.Series, kind: str, *, as_given: bool = False) -> dict[str, Any]:
    column, dtype = {"name": name, "kind": kind}, values.dtype
    if as_given and not (isinstance(dtype, np.dtype) and dtype.kind != "O"):
        column["given"], dtype = str(dtype), _dtype_in_a_file(values, kind)
    if not isinstance(dtype, pd.CategoricalDtype):
        return column | {"dtype": str(dtype)}
    labels = _labels(dtype)
    return {
        **column,
        "categories": labels.tolist(),
        "ordered": bool(dtype.ordered),
        "dtype": str(labels.dtype),
    }


def _dtype_in_a_file(values: pd.Series, kind: str) -> Any:
    plain = unmasked(values)
    if plain.dtype.kind not in "OU" or plain.dtype == "category" or infer_dtype(plain) == "boolean":
        return plain.dtype
    return {"numeric": "float64", "datetime": "datetime64[us]"}.get(kind, "str")


def read_as_trained(reader: Reader, name: str, trained: Trained) -> Column:
    """The column with its training type. What doesn't fit that type becomes a problem."""
    dtype = pd.api.types.pandas_dtype(trained["dtype"])
    raw, given, style, before = (
        reader.raw(name),
        trained.get("given"),
        reader.style(name),
        len(reader.problems),
    )
    if _has_categories(raw, trained.get("categories")):
        return Column(raw, trained["kind"])
    if given not in (None, "category") and reader.as_given and str(raw.dtype) == given:
        return replace(reader.read(name), kind=trained["kind"])
    if isinstance(dtype, pd.StringDtype) and given:
        column = Column(as_series(without(as_cells(raw), style.missing or ())), "categorical")
    elif isinstance(dtype, pd.StringDtype):
        column = read_labels(raw, style)
    elif dtype.kind in "Mm":
        column = read_column(raw, "datetime", style)
    elif dtype.kind in "iuf":
        column = reader.parse(name, "numeric")
    else:
        column = _booleans(reader, name)
    if reader.use(name, column, may_be_labels=False).flaw or len(reader.problems) > before:
        return column
    values = _as_dtype(column.values, dtype)
    if "categories" in trained:
        known = pd.Index(trained["categories"], dtype=dtype)
        unseen = pd.Index(values.dropna().unique()).difference(known)
        values = values.astype(
            pd.CategoricalDtype(known.append(unseen) if len(unseen) else known, trained["ordered"])
        )
    return Column(values, trained["kind"])


def _booleans(reader: Reader, name: str) -> Column:
    """Stata, SAS and SPSS store them as 0 and 1."""
    column = reader.parse(name)
    values = column.values
    is_flag = values.isin([0, 1]) if values.dtype.kind in "iuf" else values.isin([True, False])
    wrong = values.notna() & ~is_flag & ~values.astype("str").str.lower().isin(["true", "false"])
    reader.refuse(name, wrong, f"column {name!r} has {{}}, which is not true or false", "correct the cell")
    return (
        replace(column, values=(values == 1).where(values.notna())) if values.dtype.kind in "iuf" else column
    )


def _labels(dtype: pd.CategoricalDtype) -> pd.Index:
    """The categories, in a dtype that JSON can hold."""
    return dtype.categories if dtype.categories.dtype.kind in "biuf" else dtype.categories.astype("str")


def _has_categories(raw: Any, categories: list[Any] | None) -> bool:
    dtype = getattr(raw, "dtype", None)
    return isinstance(dtype, pd.CategoricalDtype) and _labels(dtype).tolist() == categories


def _as_dtype(values: pd.Series, dtype: Any) -> pd.Series:
    """The values in the training dtype, unless it can't hold them."""
    if values.dtype == dtype:
        return values
    if dtype.kind == "M" and values.dtype.kind == "M":
        zone = getattr(dtype, "tz", None)
        return values.dt.tz_localize(zone) if values.dt.tz is None else values.dt.tz_convert(zone)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        fits = (values.between(limits.min, limits.max) & (values % 1 == 0)).all()
        return values.astype(dtype) if fits else values
    if dtype.kind in "bO" and not isinstance(dtype, pd.StringDtype):
        return values.astype(object if values.hasnans else dtype)
    return values.astype(dtype) if dtype.kind == "f" else values
