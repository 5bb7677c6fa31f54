"""Reads a later table as the first one was read: new data for a fitted model, or `data.test`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from declcv.data import roles
from declcv.data.assembly import Assignment, assemble
from declcv.data.dataset import Dataset
from declcv.data.names import Names
from declcv.data.read.source import Wanted
from declcv.data.reader import Reader, target_name
from declcv.data.shaping import Expressions, Shaper, declare_derived, keep_selected, recode
from declcv.data.trained import describe_column, read_as_trained
from declcv.data.types.column import Column
from declcv.errors import DataError, Key
from declcv.spec.models.data import CutTarget, DataSpec

Description = Mapping[str, Any]
T = TypeVar("T")


def describe_features(dataset: Dataset) -> dict[str, Any]:
    """What is needed of the training data to read a later table, as JSON values."""
    as_given = dataset.reading.get("format") == "dataframe"
    columns = []
    for name, dtype in dataset.X.dtypes.items():
        kind = dataset.kinds.get(name, "numeric")
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf":  # Fetching each of many columns is slow.
            columns.append({"name": name, "kind": kind, "dtype": dtype.name})
        else:
            columns.append(describe_column(name, dataset.X[name], kind, as_given=as_given))
    return {"columns": columns, "reading": dataset.reading, **dataset.training}


class _LaterTable:
    def __init__(
        self, description: Description, spec: DataSpec, folder: Path, frame: Any, wanted: Wanted
    ) -> None:
        self.description, self.expressions = description, Expressions(spec)
        if self.expressions.problems:
            raise DataError(*self.expressions.problems)
        self.trained = {feature["name"]: feature for feature in description["columns"]}
        labels = [name for name, feature in self.trained.items() if feature["dtype"] == "str"]
        like = {**description["reading"], **wanted.like, "names": description.get("names")}
        like["target"] = self.expressions.table_columns([target_name(spec)])
        recoded = [name for expression in self.expressions.test_derive.values() for name in expression.names]
        wanted = replace(
            wanted,
            names=self.expressions.table_columns([*self.trained, *wanted.names]) + recoded,
            labels=[*labels, *wanted.labels, *(spec.id or ())],
            like=like,
        )
        self.reader = Reader(spec, folder, frame, wanted)
        if self.expressions.test_derive:
            self.reader.apply_settings()
            recode(
                self.expressions, self.reader, like["target"], self.expressions.table_columns(self.trained)
            )
        declare_derived(self.expressions, self.reader)
        self.reader.apply_settings()
        self.found = {name: typed for typed in self.trained if (name := self.reader.find(typed, ()))}
        self.shaper = Shaper(self.expressions, self.reader, description.get("inputs"))

    @property
    def numeric(self) -> list[str]:
        dtypes = {name: self.trained[typed]["dtype"] for name, typed in self.found.items()}
        return [name for name, dtype in dtypes.items() if dtype.startswith(("int", "float"))]

    def where(self) -> Shaper:
        return Shaper(self.expressions, self.reader, self.description.get("where_inputs"))

    def column(self, typed: str | None) -> str | None:
        """The column of this name, derived if need be, or `None` if the table lacks what that takes."""
        needed = [] if typed is None else self.expressions.table_columns([typed])
        if typed is None or not all(map(self.reader.matched, needed)):
            return None
        if derived := self.expressions.derived_name(typed):
            self.shaper.derive([derived])
        return self.reader.matched(typed)

    def features(self) -> dict[str, Column]:
        self.shaper.derive(name for name in self.expressions.derive if name in self.found)
        self.reader.read_numbers(self.numeric)
        return {
            name: read_as_trained(self.reader, name, self.trained[each]) for name, each in self.found.items()
        }

    def target(self, name: str) -> Column:
        """The target column with its training type, before any cut."""
        trained = self.description["target"]
        column = read_as_trained(self.reader, name, trained)
        if isinstance(column.values.dtype, pd.CategoricalDtype):
            column = replace(column, values=pd.Series(np.asarray(column.values)))
        return replace(column, values=column.values.astype("str")) if trained["as_text"] else column


@dataclass(frozen=True)
class NewData:
    """All the rows of a table to predict. What it doesn't hold in a usable form is `None`."""

    X: pd.DataFrame
    kept: pd.DataFrame
    """Those of the id columns that the table has, and then the columns asked for, as they are written."""
    target: pd.Series | None
    """As in training, with NaN where it is missing."""
    weights: np.ndarray | None
    selected: np.ndarray | None
    """The rows that the spec's `where` keeps."""


def read_new(description: Description, data: Any, keep: Sequence[str] = (), **options: Any) -> NewData:
    """The described features, by name, from a path or a DataFrame, and what else the table has.

    `options` are the reading keys of a spec's `data`, such as `encoding` or `sheet`.
    """
    is_path = isinstance(data, str | Path)
    carried = {key: description["reading"].get(key) for key in ("missing", "date_format")}
    keys = {"target": "", **description.get("data", {}), **carried, **options}
    spec = DataSpec(path=str(data) if is_path else None, **keys)
    table = _LaterTable(description, spec, Path(), None if is_path else data, Wanted(keep, keep, True))
    reader = table.reader
    asked = {name: typed for typed in keep if (name := table.column(typed) or reader.find(typed, ()))}
    reader.raise_problems()
    reader.refuse_other_rows(table.numeric)
    X = reader.frame(table.features(), table.found)
    reader.raise_problems()
    kept = {name: typed for typed in spec.id or () if (name := table.column(typed))} | asked

    def optional(read: Callable[[], T]) -> T | None:
        """These only serve to score the predictions, so a flaw in them doesn't stop the predicting."""
        try:
            found = read()
            reader.raise_problems()
        except DataError:
            reader.problems.clear()
            return None
        return found

    def target() -> pd.Series | None:
        if "target" not in description or (name := table.column(target_name(spec))) is None:
            return None
        values = table.target(name).values
        if isinstance(spec.target, CutTarget) and not reader.problems:
            return (values > spec.target.above).astype(np.int64).where(values.notna())
        return values

    def weights() -> np.ndarray | None:
        found = (name := table.column(spec.weights)) and roles.read_weights(reader, name)
        return found.array if found else None

    written = reader.written(list(kept), kept)
    return NewData(X, written, optional(target), optional(weights), optional(table.where().selected))


def read_features(description: Description, data: Any, **options: Any) -> pd.DataFrame:
    """Only the features of `read_new`."""
    return read_new(description, data, **options).X


_OF_THE_FIRST_FILE = ("encoding", "separator", "decimal", "skip_rows", "sheet", "header", "names", "builtin")


def load_test_table(first: Dataset, spec: DataSpec, folder: Path, frame: Any) -> Dataset:
    """`data.test`, or the frame in its place. Besides the target, it needs only the roles that it has."""
    key: Key = ("data", "test")
    stated = spec.model_dump(include={"encoding", "decimal"}, exclude_none=True)
    defaults = {name: DataSpec.model_fields[name].default for name in _OF_THE_FIRST_FILE}
    recoded = Names(spec.test_derive or ())
    derive = {name: text for name, text in (spec.derive or {}).items() if not recoded(name)}
    spec = spec.model_copy(update={**defaults, "path": spec.test, "derive": derive})
    wanted = Wanted([target_name(spec)], [spec.groups] if spec.groups else [], like=stated, key=key)
    table = _LaterTable(describe_features(first), spec, folder, frame, wanted)
    reader = table.reader
    for typed in table.expressions.table_columns([target_name(spec)]):
        reader.find(typed, ())
    reader.raise_problems()
    keep_selected(reader, table.where(), table.numeric)

    given = {"target": first.target, "groups": spec.groups, "time": spec.time, "weights": spec.weights}
    named = {role: name for role, typed in given.items() if (name := table.column(typed))}
    ids = {name: typed for typed in first.ids if (name := table.column(typed))}
    if spec.weights and "weights" not in named:
        reader.notes.append(f"there is no column {spec.weights!r}, so every row has the same weight")
    for name in table.expressions.derive:
        if table.column(name) is None and name not in table.found:
            del reader.positions[name]
    features = table.features()
    target = roles.later_target(reader, named["target"], table.target(named["target"]), first)
    spelled = {name: typed for typed in first.column_names if (name := reader.matched(typed))} | table.found
    spelled = {name: typed for name, typed in spelled.items() if name in reader.positions}
    return assemble(reader, Assignment(named, list(ids), spelled), features, target, first.training)
