"""Reads `data.test`, the second table on which the winner is scored."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from declcv.data.assembly import Assignment, assemble, read_roles
from declcv.data.dataset import Dataset
from declcv.data.derivation import keep_selected
from declcv.data.history import History
from declcv.data.names import Names
from declcv.data.read.raw_table import Wanted
from declcv.data.schema.labels import shared_codes
from declcv.data.schema.series import read_continued_series
from declcv.data.schema.table import LaterTable, not_recoded
from declcv.errors import closest
from declcv.phrases import counted
from declcv.spec.models.data import DataSpec, target_names

_KEYS_OF_THE_TRAINING_FILE = (
    "encoding",
    "separator",
    "decimal",
    "skip_rows",
    "sheet",
    "header",
    "names",
    "builtin",
)


def load_test_table(
    training: Dataset, spec: DataSpec, folder: Path, frame: Any, history: History | None
) -> Dataset:
    """`data.test`, or the frame in its place. Besides the target, it needs only the roles that it has.

    In a forecast it continues the training table's `history`, and so needs the time and the groups.
    """
    table = _open(training, spec, folder, frame)
    reader = table.reader
    _require_columns(table)
    continued = read_continued_series(table, history, training.file_rows) if history else None
    keep_selected(reader, table.where(), table.numeric_features())
    if continued:
        reader.notes += [*continued.notes, *_nearness_notes(training, continued, reader.file_rows)]

    given = {"groups": spec.groups, "time": spec.time, "weights": spec.weights}
    named = {role: name for role, typed in given.items() if (name := table.find(typed))}
    ids = [name for typed in training.ids if (name := table.find(typed))]
    if spec.weights and "weights" not in named:
        reader.notes.append(f"there is no column {spec.weights!r}, so every row has the same weight")
    for name in table.expressions.derive:
        if table.find(name) is None:
            del reader.positions[name]
    features = table.features()
    targets = table.targets() or {}
    target = None if reader.problems else training.target.read_later(reader, targets)
    _give_roles_training_types(table, named)
    other_roles = read_roles(reader, named)
    assert target is not None
    spelled = {name: typed for typed in training.column_names if (name := reader.matched(typed))}
    spelled |= table.feature_names()
    spelled = {name: typed for name, typed in spelled.items() if name in reader.positions}
    assignment = Assignment(list(targets), named, ids, spelled)
    test = assemble(reader, assignment, features, target, other_roles, training.schema)
    if training.series is None:
        return test
    series = np.full(test.rows, -1)
    if groups := other_roles.get("groups"):
        series = shared_codes(pd.Series(training.series_names), groups.values)[1]
    return replace(test, series=series, series_names=training.series_names)


def _nearness_notes(training: Dataset, history: History, kept: np.ndarray) -> list[str]:
    """A note if some test rows follow the training rows by less than the forecast horizon.

    The final model has then seen targets that a real forecast wouldn't know. `kept` are the rows that `where`
    keeps.
    """
    assert training.forecast is not None
    steps = history.timeline.step
    last_trained = steps[training.file_rows].max()
    near = int((steps[history.lags.earlier_rows + kept] < last_trained + training.forecast.horizon).sum())
    if not near or training.forecast.horizon == 1:
        return []
    return [f"the final model's training rows end less than a horizon before {counted(near, 'test row')}"]


def _open(training: Dataset, spec: DataSpec, folder: Path, frame: Any) -> LaterTable:
    """Open the test table, and add the columns of `test_derive`. Its file may be laid out in its own way."""
    stated = spec.model_dump(include={"encoding", "decimal"}, exclude_none=True)
    defaults = {name: DataSpec.model_fields[name].default for name in _KEYS_OF_THE_TRAINING_FILE}
    changed = {"path": spec.test, "derive": not_recoded(spec), "forecast": training.forecast}
    spec = spec.model_copy(update=defaults | changed)
    labels = [spec.groups] if spec.groups else []
    wanted = Wanted(target_names(spec), labels, training_file=stated, key=("data", "test"))
    table = LaterTable(training.schema, spec, folder, frame, wanted)
    table.remedies = ["recode it in data.test_derive"]
    if spec.test_derive:
        _refuse_leaks(table)
        table.add_test_derive(spec.test_derive)
    table.declare_derived()
    return table


def _source_columns(table: LaterTable) -> tuple[list[str], list[str]]:
    """The table's own columns from which the target comes, and those from which the features come."""
    table_columns = table.expressions.table_columns
    features = [column.name for column in table.schema.columns]
    return table_columns(target_names(table.reader.spec)), table_columns(features)


def _require_columns(table: LaterTable) -> None:
    """Refuse a table that lacks a column that the features, the target or `where` need."""
    reader = table.reader
    where = table.expressions.where
    targets, features = _source_columns(table)
    conditions = table.expressions.inputs(where) if where else []
    for typed in dict.fromkeys([*features, *targets, *conditions]):
        if reader.matched(typed) is None:
            close = closest(typed, reader.positions) or "its_name_here"
            hint = f"if it has another name or coding here, set data.test_derive to {{{typed}: {close}}}"
            if typed in targets:
                predict = f"`declcv predict model.skops {reader.source.file}`"
                commands = f"`declcv fit SPEC -o model.skops`, then {predict}"
                hint = f"to predict rows without a target, remove data.test and run {commands}; {hint}"
            reader.find(typed, (), hint=hint)
    reader.raise_problems()


def _refuse_leaks(table: LaterTable) -> None:
    """Refuse a feature that `test_derive` makes from all the columns that give the target."""
    recoded = table.expressions.test_derive
    recoded_name = Names(recoded)
    targets = _source_columns(table)[0]
    horizon = table.expressions.horizon
    steps_back = table.expressions.steps_back({column.name: 0 for column in table.schema.columns})
    features = [typed for typed, steps in steps_back.items() if steps < horizon]

    def sources(typed: str) -> set[str | None]:
        """The test table's own columns that a column comes from: its inputs in `test_derive`, or itself."""
        name = recoded_name(typed)
        return set(map(table.reader.matched, recoded[name].names if name else [typed]))

    target_sources = set().union(*map(sources, targets))
    for name in filter(None, map(recoded_name, features)):
        if target_sources and target_sources <= sources(name):
            raise recoded[name].error(f"the feature {name!r} is derived from the target", None)


def _give_roles_training_types(table: LaterTable, named: dict[str, str]) -> None:
    """Give the time its training type and zone, and ids and groups their training codes or labels."""
    reader = table.reader
    for column in table.schema.identifiers:
        if name := table.find(column.name):
            reader.set_raw(name, table.recoded(name, column))
    for column in table.schema.roles:
        name = reader.matched(column.name)
        if name is not None and name in named.values():
            reader.set_parsed(name, table.read(name, column))
    reader.raise_problems()
