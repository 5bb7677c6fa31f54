"""A later table, opened and read by the training table's schema."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from declcv.data.derivation import Derivation, declare_derived
from declcv.data.expressions.lags import Lags
from declcv.data.expressions.values import to_series
from declcv.data.names import Names
from declcv.data.read.raw_table import Wanted
from declcv.data.reader import Reader
from declcv.data.schema.casting import cast
from declcv.data.schema.model import ColumnSchema, Schema
from declcv.data.schema.value_labels import recode
from declcv.data.spec_expressions import Expressions, parse_expressions
from declcv.data.types.column import Column
from declcv.spec.models.data import DataSpec, target_names


class LaterTable:
    """A test table or new data, whose columns get the types that the schema states.

    `spec` says where the table is and how its file is written, and `wanted` which columns the caller needs
    besides the features. Cells that don't fit their column become problems of `reader`.
    """

    def __init__(self, schema: Schema, spec: DataSpec, folder: Path, frame: Any, wanted: Wanted) -> None:
        self.schema = schema
        self.expressions = parse_expressions(spec)
        self.reader = Reader(spec, folder, frame, self._all_wanted(spec, wanted))
        self.remedies: Sequence[str] = ()
        """Further advice for a cell that doesn't fit its column."""
        self.assumptions: list[str] = []
        """What was taken for granted in reading a column, for the user to check."""
        self._derivation = Derivation(self.expressions, self.reader, partial(self._input, schema.inputs))
        self._where = Derivation(self.expressions, self.reader, partial(self._input, schema.where_inputs))
        self._apply_notation()

    def _all_wanted(self, spec: DataSpec, wanted: Wanted) -> Wanted:
        """All that is known of the table before it is opened, which helps to find its layout."""
        schema = self.schema
        expressions = self.expressions
        features = [column.name for column in schema.columns]
        series = list(filter(None, (spec.time, spec.groups))) if expressions.forecast else []
        recoded = [name for expression in expressions.test_derive.values() for name in expression.names]
        labels = [column.name for column in schema.all_columns if column.dtype == "str"]
        training_file = schema.reading | dict(wanted.training_file)
        training_file["names"] = schema.names
        training_file["target"] = expressions.table_columns(target_names(spec))
        return replace(
            wanted,
            names=expressions.table_columns([*features, *series, *wanted.names]) + recoded,
            labels=[*labels, *wanted.labels, *(spec.id or ())],
            training_file=training_file,
        )

    def _apply_notation(self) -> None:
        """Give each column its missing codes, and the unit and the order of dates that it had in training."""
        reader = self.reader
        reader.style.usual = replace(reader.style.usual, unit="")
        reader.apply_settings()
        for column in self.schema.all_columns:
            if not column.unit and column.day_first is None and not column.date_format:
                continue
            if name := reader.matched(column.name):
                date_format = reader.style(name).date_format or column.date_format
                reader.style.change(
                    name, unit=column.unit or "", day_first=column.day_first, date_format=date_format
                )

    def add_test_derive(self, names: Iterable[str]) -> None:
        """Add these columns of `test_derive`. They read the table's own, which the schema may not know."""
        reader = self.reader
        recoded = {name: self.expressions.test_derive[name] for name in names}
        derivation = Derivation(Expressions(DataSpec(target="")), reader)
        is_target = Names(self.expressions.table_columns(target_names(reader.spec)))
        columns = {
            name: to_series(derivation.evaluate(expression, is_target=bool(is_target(name))), reader.rows)
            for name, expression in recoded.items()
        }
        reader.declare({name: expression.names for name, expression in recoded.items()})
        reader.derived |= columns

    def declare_derived(self) -> None:
        """Let the derived columns be found by name, in place of any that the table has itself."""
        declare_derived(self.expressions, self.reader)
        self._apply_notation()

    def add_unknown_columns(self) -> None:
        """Add, as empty columns, those that the table lacks and features only read a horizon back or more.

        The future rows of a forecast can't know these, such as the target, and its history has them.
        """
        expressions = self.expressions
        features = {column.name: 0 for column in self.schema.columns}
        unknown = [
            typed
            for typed, steps in expressions.steps_back(features).items()
            if steps >= expressions.horizon and not self.reader.matched(typed)
        ]
        self.reader.declare(dict.fromkeys(unknown, ()))
        self.reader.derived |= dict.fromkeys(unknown, pd.Series(np.full(self.reader.rows, np.nan)))
        self._apply_notation()

    def feature_names(self) -> dict[str, str]:
        """The name in training of each feature that the table has, by its name here."""
        found = {self.reader.matched(column.name): column.name for column in self.schema.columns}
        return {name: trained for name, trained in found.items() if name is not None}

    def numeric_features(self) -> list[str]:
        """The table's names for the features that were numbers."""
        numeric = [column.name for column in self.schema.columns if column.pandas_dtype.kind in "iuf"]
        return [name for name in map(self.reader.matched, numeric) if name is not None]

    def where(self) -> Derivation:
        """What evaluates `where`, on columns with the types that they had when training evaluated it."""
        return self._where

    def look_back(self, lags: Lags) -> None:
        """Derive the lagged columns, from all the rows as `where` sees them."""
        self._where.look_back(lags)

    def find(self, typed: str | None) -> str | None:
        """The column of this name, derived if need be, or `None` if the table lacks what that takes."""
        if typed is None or not all(map(self.reader.matched, self.expressions.table_columns([typed]))):
            return None
        derived = self.expressions.derived_name(typed)
        if derived and self.reader.derived[derived] is None:
            self._derivation.derive([derived])
        return self.reader.matched(typed)

    def features(self) -> dict[str, Column]:
        """The features as the pipeline takes them, in its order, by their names here."""
        names = self.feature_names()
        self._derivation.derive(name for name in self.expressions.derive if name in names)
        columns = {column.name: column for column in self.schema.columns}
        plain_numbers = [name for name in self.numeric_features() if not columns[names[name]].value_labels]
        parsed = self.reader.read_numbers(plain_numbers)
        features = {}
        for name, trained in names.items():
            column = columns[trained]
            result = self.read(name, column, parsed[name].values if name in parsed else None)
            features[name] = _without_objects(result) if column.dtype == "bool" else result
        return features

    def targets(self) -> dict[str, Column] | None:
        """The target's columns with their training types, before any `above`. `None` if one is absent."""
        names = [self.find(typed) for typed in target_names(self.reader.spec)]
        if not self.schema.targets or None in names:
            return None
        columns = {}
        for name, trained in zip(map(str, names), self.schema.targets, strict=True):
            column = self.read(name, trained)
            if isinstance(column.values.dtype, pd.CategoricalDtype):
                column = replace(column, values=pd.Series(np.asarray(column.values)))
            columns[name] = column
        return columns

    def read(self, name: str, column: ColumnSchema, parsed: pd.Series | None = None) -> Column:
        """The table's column of this name, with the type that `column` states.

        `parsed` are its numbers, if they have been read already.
        """
        raw = self.recoded(name, column) if parsed is None else parsed
        result = cast(raw, column, self.reader.style(name))
        if result.flaw:
            result.flaw = replace(result.flaw, remedies=(*result.flaw.remedies, *self.remedies))
        elif column.pandas_dtype.kind == "M":
            self.assumptions += [f"column {name!r} {note}" for note in result.notes]
        return self.reader.use(name, result, may_be_labels=False)

    def recoded(self, name: str, column: ColumnSchema) -> Any:
        """The column's cells: codes if training had codes, and value labels if it had those."""
        codes, value_labels = self.reader.coded(name)
        return recode(codes, value_labels, column, self.reader.style(name).missing or ())

    def _input(self, columns: dict[str, ColumnSchema], typed: str, name: str) -> Column:
        """A column that an expression reads, with its training type if `columns` has the name `typed`.

        Otherwise training never read it, and its own cells decide.
        """
        if typed in columns:
            return self.read(name, columns[typed])
        return self.reader.use(name, self.reader.parse(name))


def not_recoded(spec: DataSpec) -> dict[str, str]:
    """The spec's `derive`, without the columns that its `test_derive` makes in another way."""
    recoded = Names(spec.test_derive or ())
    return {name: text for name, text in (spec.derive or {}).items() if not recoded(name)}


def _without_objects(booleans: Column) -> Column:
    """Booleans that have gained a gap as 0, 1 and NaN. Boosters that took booleans refuse Python objects."""
    if booleans.values.dtype != object:
        return booleans
    return replace(booleans, values=booleans.values.astype("float64"))
