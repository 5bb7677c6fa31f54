"""Reads the data that a fitted model is to predict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from declcv.data import roles
from declcv.data.read.raw_table import Wanted
from declcv.data.reader import Reader
from declcv.data.schema.model import Schema
from declcv.data.schema.table import LaterTable
from declcv.errors import DataError
from declcv.spec.models.data import DataSpec

T = TypeVar("T")


@dataclass(frozen=True)
class NewData:
    """All the rows of a table to predict. What it doesn't hold in a usable form is `None`."""

    X: pd.DataFrame
    kept: pd.DataFrame
    """Those of the id columns that the table has, and then the columns asked for, as it spells them."""
    notes: list[str]
    """What was taken for granted in reading the features."""
    target: pd.DataFrame | None
    """The target's columns as in training, with NaN where it is missing."""
    weights: np.ndarray | None
    selected: np.ndarray | None
    """The rows that the spec's `where` keeps."""


def read_new(schema: Schema, data: Any, keep: Sequence[str] = (), **options: Any) -> NewData:
    """The schema's features, by name, from a path or a DataFrame, and what else the table has.

    `keep` names columns to copy. `options` are the reading keys of a spec's `data`, such as `encoding`.
    """
    is_path = isinstance(data, str | Path)
    carried = {key: schema.reading.get(key) for key in ("missing", "date_format")}
    keys = {"target": "", **schema.data, **carried, **options}
    spec = DataSpec(path=str(data) if is_path else None, **keys)
    table = LaterTable(schema, spec, Path(), None if is_path else data, Wanted(keep, keep, empty_rows=True))
    table.declare_derived()
    reader = table.reader
    for column in schema.columns:
        reader.find(column.name, ())
    copied = {name: typed for typed in keep if (name := table.find(typed) or reader.find(typed, ()))}
    reader.raise_problems()
    reader.refuse_other_rows(table.numeric_features())
    X = reader.frame(table.features(), table.feature_names())
    reader.raise_problems()
    kept = {name: typed for typed in spec.id or () if (name := table.find(typed))} | copied
    return NewData(
        X=X,
        kept=reader.verbatim(list(kept), kept),
        notes=list(dict.fromkeys(table.assumptions)),
        target=_if_usable(reader, lambda: _target(table)),
        weights=_if_usable(reader, lambda: _weights(table)),
        selected=_if_usable(reader, table.where().selected),
    )


def _if_usable(reader: Reader, read: Callable[[], T]) -> T | None:
    """What `read` gives, or `None` on a problem: what only serves to score must not stop the predicting."""
    try:
        found = read()
        reader.raise_problems()
    except DataError:
        reader.problems.clear()
        return None
    return found


def _target(table: LaterTable) -> pd.DataFrame | None:
    """The target as the model predicts it, so after any cut, or `None` if the table doesn't have it."""
    columns = table.targets()
    if columns is None or table.reader.problems:
        return None
    return pd.DataFrame(
        {name: roles.after_cut(column.values, table.reader.spec) for name, column in columns.items()}
    )


def _weights(table: LaterTable) -> np.ndarray | None:
    name = table.find(table.reader.spec.weights)
    weights = None if name is None else roles.read_weights(table.reader, name)
    return None if weights is None else weights.array
