"""Describes the training table's columns for its schema."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from declcv.core.target import TargetValues
from declcv.data import roles
from declcv.data.assembly import Assignment
from declcv.data.reader import Reader
from declcv.data.schema.model import ColumnSchema, Schema, category_values
from declcv.data.types import numbers
from declcv.data.types.cells import as_cells, matches
from declcv.data.types.column import Column
from declcv.data.types.precision import unmasked
from declcv.spec.models.data import CutTarget, DataSpec, Forecast, Kind

_CARRIED = {"target", "id", "where", "derive", "weights"}
"""The keys of `data` that a saved model needs, besides how the file was read."""

_FEW_LABELS = 100
"""More labels than this, if most rows have their own, are names or ids, which a schema must not store."""

_numpy_dtype_name = cache(str)
"""NumPy builds a dtype's name anew each time, which takes longer than the rest of describing a column."""


def describe_table(
    reader: Reader,
    assignment: Assignment,
    features: Mapping[str, Column],
    target: TargetValues,
    other_roles: Mapping[str, roles.Role],
    where_inputs: Mapping[str, Column],
    inputs: Mapping[str, Column],
    forecast: Forecast | None,
) -> Schema:
    """The schema of the training table, from the columns that the reader has given for each purpose."""
    spec = reader.spec
    named = assignment.roles

    def describe(name: str, values: pd.Series, kind: Kind, *, as_given: bool = False) -> ColumnSchema:
        """The schema of one of the table's columns, under the spec's spelling of its name."""
        return _describe_column(assignment.name(name), values, kind, reader.notation(name), as_given=as_given)

    def describe_inputs(columns: Mapping[str, Column]) -> dict[str, ColumnSchema]:
        """The schemas of the columns that expressions read, by their names in those expressions."""
        return {
            typed: describe(reader.matched(typed) or typed, column.values, column.kind)
            for typed, column in columns.items()
        }

    uncut = target.columns.values() if isinstance(spec.target, CutTarget) else target.values
    measured = {named[role]: other_roles[role].values for role in ("time", "weights") if role in named}
    identifiers = [*assignment.ids, *filter(None, [named.get("groups")])]
    return Schema(
        columns=[
            describe(name, column.values, column.kind, as_given=reader.as_given)
            for name, column in features.items()
        ],
        targets=[
            describe(name, values, _kind_of(values))
            for name, values in zip(target.columns, uncut, strict=True)
        ],
        roles=[describe(name, values, _kind_of(values)) for name, values in measured.items()],
        identifiers=[
            ColumnSchema(name=assignment.name(name), kind="categorical", dtype="str", **reader.notation(name))
            for name in identifiers
        ],
        inputs=describe_inputs(inputs),
        where_inputs=describe_inputs(where_inputs),
        data=_carried_keys(spec, forecast),
        reading=reader.style.reading(assignment.spelled),
        names=reader.source.names if spec.names or spec.header is False else None,
    )


def _kind_of(values: pd.Series) -> Kind:
    """A column's type in the spec's terms, from its dtype alone."""
    if values.dtype.kind in "iuf":
        return "numeric"
    return "datetime" if values.dtype.kind in "Mm" else "categorical"


def _carried_keys(spec: DataSpec, forecast: Forecast | None) -> dict[str, Any]:
    """The keys of `data` that apply to every table, as JSON values."""
    keys = _CARRIED | {"time", "groups", "forecast"} if forecast else _CARRIED
    spec = spec.model_copy(update={"forecast": forecast})
    return {"target": "target"} | spec.model_dump(mode="json", include=keys, exclude_none=True)


def _describe_column(
    name: str, values: pd.Series, kind: Kind, notation: dict[str, Any], *, as_given: bool
) -> ColumnSchema:
    """The schema of a column that holds these values.

    `notation` has the fields that only the training file shows, such as `unit`. `as_given` says that the
    values are a DataFrame's own, and so may have a dtype that no file's column has.
    """
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":  # A wide table has thousands of these.
        return ColumnSchema(name=name, kind=kind, dtype=_numpy_dtype_name(dtype), **notation)
    fields = dict(notation)
    if as_given:
        fields["given"] = str(dtype)
        fields["objects"] = _kind_of_objects(values)
        fields["gaps"] = _kind_of_gaps(values)
        dtype = _dtype_in_a_file(values, kind)
    if isinstance(dtype, pd.CategoricalDtype):
        fields |= _describe_categories(dtype)
    else:
        fields["dtype"] = _dtype_name(dtype)
    if kind == "categorical" and isinstance(dtype, pd.StringDtype | pd.CategoricalDtype):
        fields |= _describe_labels(values, fields)
    return ColumnSchema(name=name, kind=kind, **fields)


def _kind_of_gaps(values: pd.Series) -> str | None:
    """Whether a column of Python objects has "None" or "NaN" for its missing values, if it has just one."""
    if values.dtype != object:
        return None
    types = set(map(type, values[values.isna()]))
    if types == {type(None)}:
        return "None"
    return "NaN" if types == {float} else None


def _kind_of_objects(values: pd.Series) -> str | None:
    """Whether a DataFrame's column holds Python's dates or times, or periods, which a file can only spell."""
    if isinstance(values.dtype, pd.PeriodDtype):
        return "period"
    cells = values.dtype.categories if isinstance(values.dtype, pd.CategoricalDtype) else values
    objects = infer_dtype(cells) if cells.dtype == object else None
    return objects if objects in ("date", "time") else None


def _dtype_in_a_file(values: pd.Series, kind: Kind) -> Any:
    """The dtype that a DataFrame's column would have, had it been read from a file as this kind."""
    plain = unmasked(values)
    if plain.dtype.kind not in "OU" or plain.dtype == "category" or infer_dtype(plain) == "boolean":
        return plain.dtype
    name = {"numeric": "float64", "datetime": "datetime64[us]"}.get(kind, "str")
    return pd.api.types.pandas_dtype(name)


def _dtype_name(dtype: Any) -> str:
    """A name that pandas can parse. That of a zone from pytz or dateutil is not one, so Arrow names it."""
    if isinstance(dtype, pd.DatetimeTZDtype):
        return f"datetime64[{dtype.unit}, {pa.timestamp(dtype.unit, dtype.tz).tz}]"
    return str(dtype)


def _describe_categories(dtype: pd.CategoricalDtype) -> dict[str, Any]:
    """The fields of a `ColumnSchema` from which a `category` dtype can be rebuilt."""
    categories = category_values(dtype)
    fields = {
        "dtype": str(categories.dtype),
        "categories": categories.tolist(),
        "ordered": bool(dtype.ordered),
    }
    if isinstance(dtype.categories, pd.DatetimeIndex | pd.TimedeltaIndex | pd.PeriodIndex | pd.IntervalIndex):
        fields["category_dtype"] = _dtype_name(dtype.categories.dtype)
    return fields


def _describe_labels(values: pd.Series, fields: dict[str, Any]) -> dict[str, Any]:
    """The schema fields for a column of labels: whether none is a number, and the labels unless they are ids.

    `fields` are those that the column has so far.
    """
    if fields["dtype"] != "str":
        return {}
    if "categories" in fields:
        return {"words": not any(map(numbers.is_number, fields["categories"]))}
    distinct = pc.unique(as_cells(values)).drop_null()
    are_ids = len(distinct) > max(_FEW_LABELS, len(values) / 2)
    return {
        "words": len(distinct) > 0 and not matches(distinct, numbers.ANY).any(),
        "labels": None if are_ids else sorted(distinct.to_pylist()),
    }
