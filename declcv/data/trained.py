"""The type that a column had in training, as JSON values, and reading a later table's column with it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from declcv.data.reader import Reader
from declcv.data.types.cells import as_cells, as_series, matches, quoted, without
from declcv.data.types.column import Column
from declcv.data.types.dtypes import read_column, read_labels, unmasked
from declcv.data.types.numbers import ANY
from declcv.errors import Problem

Trained = Mapping[str, Any]
"""A column's `name`, `kind` and `dtype`, a DataFrame's `given` dtype, and whether it has only `words`."""


def describe_column(name: str, values: pd.Series, kind: str, *, as_given: bool = False) -> dict[str, Any]:
    column: dict[str, Any] = {"name": name, "kind": kind}
    dtype = values.dtype
    if as_given and not (isinstance(dtype, np.dtype) and dtype.kind != "O"):
        column["given"], dtype = str(dtype), _dtype_in_a_file(values, kind)
    if kind == "categorical" and dtype == "str" and not matches(pc.unique(as_cells(values)), ANY).any():
        column["words"] = True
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
    if trained.get("words"):
        _refuse_numbers(reader, name)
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


def _refuse_numbers(reader: Reader, name: str) -> None:
    """Numbers where training had words are another coding, which a model would take for unknown labels."""
    cells = read_labels(reader.raw(name), reader.style(name)).values
    distinct = pc.unique(as_cells(cells)).drop_null()
    if len(distinct) and matches(distinct, ANY).all():
        row = int(cells.notna().argmax())
        message = f"column {name!r} has numbers such as {quoted(cells[row])}, but it had words in training"
        hint = "recode it in data.test_derive" if reader.is_test else "code it as the training data does"
        reader.problems.append(Problem(message, hint, place=reader.place(row, name)))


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
