"""Reads new data for a fitted model, with each feature as it was in training."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from declcv.data.dataset import Dataset
from declcv.data.read.source import Wanted
from declcv.data.table import Reader
from declcv.data.types.cells import as_cells, as_series, without
from declcv.data.types.column import Column
from declcv.data.types.dtypes import read_labels, unmasked
from declcv.spec.models.data import DataSpec

_USUAL_DECIMAL = {",": ".", ";": ","}


def describe_features(dataset: Dataset) -> dict[str, Any]:
    """What `read_features` needs to know of the training data, as JSON values."""
    columns = []
    as_given = dataset.reading.get("format") == "dataframe"
    for name, dtype in dataset.X.dtypes.items():
        column: dict[str, Any] = {"name": name, "kind": dataset.kinds[name]}
        if as_given and not (isinstance(dtype, np.dtype) and dtype.kind != "O"):
            column["given"], dtype = str(dtype), _dtype_in_a_file(dataset.X[name], dataset.kinds[name])
        if isinstance(dtype, pd.CategoricalDtype):
            labels = _labels(dtype)
            column |= {"categories": labels.tolist(), "ordered": bool(dtype.ordered)}
            dtype = labels.dtype
        columns.append(column | {"dtype": str(dtype)})
    return {"columns": columns, "reading": dataset.reading}


def _dtype_in_a_file(values: pd.Series, kind: str) -> Any:
    plain = unmasked(values)
    if plain.dtype.kind not in "OU" or plain.dtype == "category" or infer_dtype(plain) == "boolean":
        return plain.dtype
    return {"numeric": "float64", "datetime": "datetime64[us]"}.get(kind, "str")


def read_features(description: Mapping[str, Any], data: Any, **options: Any) -> pd.DataFrame:
    """The described features, by name, from a path or a DataFrame. Other columns are ignored.

    `options` are the reading keys of a spec's `data`, such as `encoding` or `sheet`.
    """
    features, trained = description["columns"], description["reading"]
    is_path = isinstance(data, str | Path)
    carried = {key: trained.get(key) for key in ("missing", "date_format")}
    spec = DataSpec(path=str(data) if is_path else None, target="", **carried | options)
    names = [feature["name"] for feature in features]
    labels = [feature["name"] for feature in features if feature["dtype"] == "str"]
    reader = Reader(spec, Path(), None if is_path else data, Wanted(names, labels, empty_rows=True))
    found = {name: feature for feature in features if (name := reader.find(feature["name"], ()))}
    reader.raise_problems()
    reader.refuse_other_rows(
        name for name, feature in found.items() if feature["dtype"].startswith(("int", "float"))
    )
    mark, separator = trained.get("decimal"), reader.source.reading.get("separator", "")
    same_dialect = separator == trained.get("separator") or len(reader.positions) == 1
    if same_dialect or _USUAL_DECIMAL.get(separator, mark) == mark:
        reader.style = replace(reader.style, usual_decimal=mark)
    columns = {
        name: _read(reader, name, feature, trained.get("day_first", {}).get(feature["name"]))
        for name, feature in found.items()
    }
    reader.raise_problems()
    return reader.frame(columns, {name: feature["name"] for name, feature in found.items()})


def _read(reader: Reader, name: str, feature: Mapping[str, Any], day_first: bool | None) -> Column:
    dtype = pd.api.types.pandas_dtype(feature["dtype"])
    raw, given = reader.raw(name), feature.get("given")
    if _has_categories(raw, feature.get("categories")):
        return Column(raw, "categorical")
    if given not in (None, "category") and reader.as_given and str(raw.dtype) == given:
        return reader.read(name)
    if isinstance(dtype, pd.StringDtype) and given:
        column = Column(as_series(without(as_cells(raw), reader.style.missing or ())), "categorical")
    elif isinstance(dtype, pd.StringDtype):
        column = read_labels(raw, reader.style)
    elif dtype.kind in "Mm":
        column = reader.read(name, "datetime", day_first=day_first)
    elif dtype.kind in "iuf":
        column = reader.read(name, "numeric")
    else:
        column = reader.parse(name)
        wrong = column.values.notna() & ~column.values.astype("str").str.lower().isin(["true", "false"])
        reader.refuse(
            name, wrong, f"column {name!r} has {{}}, which is not true or false", "correct the cell"
        )
    if reader.use(name, column, may_be_labels=False).flaw or reader.problems:
        return column
    values = _as_trained(unmasked(column.values), dtype)
    if "categories" in feature:
        known = pd.Index(feature["categories"], dtype=dtype)
        unseen = pd.Index(values.dropna().unique()).difference(known)
        values = values.astype(
            pd.CategoricalDtype(known.append(unseen) if len(unseen) else known, feature["ordered"])
        )
    return replace(column, values=values)


def _labels(dtype: pd.CategoricalDtype) -> pd.Index:
    """The categories, in a dtype that JSON can hold."""
    return dtype.categories if dtype.categories.dtype.kind in "biuf" else dtype.categories.astype("str")


def _has_categories(raw: Any, categories: list[Any] | None) -> bool:
    dtype = getattr(raw, "dtype", None)
    return isinstance(dtype, pd.CategoricalDtype) and _labels(dtype).tolist() == categories


def _as_trained(values: pd.Series, dtype: Any) -> pd.Series:
    """The values in the training dtype, unless it can't hold them."""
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
