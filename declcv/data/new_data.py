"""Reads the data that a fitted model is to predict."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from declcv.data import roles
from declcv.data.history import History
from declcv.data.names import Names
from declcv.data.read.raw_table import Wanted
from declcv.data.reader import Reader
from declcv.data.schema.model import Schema
from declcv.data.schema.series import read_continued_series, read_own_series
from declcv.data.schema.table import LaterTable, not_recoded
from declcv.errors import DataError, Problem
from declcv.phrases import counted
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
    """Unchecked, and NaN where unknown, since only the rows that are scored need a weight."""
    selected: np.ndarray | None
    """The rows that the spec's `where` keeps. In a forecast, also the future rows that have every feature."""
    where_failed: bool
    """Whether the spec has a `where` that this table can't answer, as when it lacks a column for it."""
    predictable: np.ndarray
    """The rows that may get a prediction: in a forecast, those within the horizon that have their history."""


def read_new(
    schema: Schema,
    data: Any,
    keep: Sequence[str] = (),
    optional: Sequence[str] = (),
    history: Any = None,
    **options: Any,
) -> NewData:
    """The schema's features, by name, from a path or a DataFrame, and what else the table has.

    `keep` names columns to copy, and `optional` some to copy if the table has them. `history` is a table of
    a forecast's earlier rows, into which the lags reach. `options` are keys of a spec's `data`: those for
    reading both tables, such as `encoding`, and `test_derive`.
    """
    table = open_new(schema, data, [*keep, *optional], options)
    reader = table.reader
    for column in schema.columns:
        reader.find(column.name, ())
    copied = {name: typed for typed in keep if (name := table.find(typed) or reader.find(typed, ()))}
    reader.raise_problems()
    reader.refuse_other_rows(table.numeric_features())
    series, known_before = _read_series(table, history, options)
    X = reader.frame(table.features(), table.feature_names())
    reader.raise_problems()
    if_present = [*(reader.spec.id or ()), *optional]
    kept = {name: typed for typed in if_present if (name := table.find(typed))} | copied
    selected = _if_usable(reader, table.where().selected)
    new = NewData(
        X=X,
        kept=reader.verbatim(list(kept), kept),
        notes=list(dict.fromkeys(table.assumptions)),
        target=_if_usable(reader, lambda: _target(table)),
        weights=_if_usable(reader, lambda: _weights(table)),
        selected=selected,
        where_failed=selected is None and table.expressions.where is not None,
        predictable=np.ones(len(X), bool),
    )
    return _within_horizon(new, table, series, known_before) if series else new


def _read_series(
    table: LaterTable, history: Any, options: dict[str, Any]
) -> tuple[History | None, np.ndarray]:
    """A forecast's series, with the lags derived, and which rows of the `history` table have a target."""
    no_rows = np.zeros(0, bool)
    if not table.reader.spec.forecast:
        if history is not None:
            raise DataError(Problem("the model is no forecast, so it takes no history", "predict without it"))
        return None, no_rows
    expressions = table.expressions
    if history is None:
        read = expressions.steps_back({column.name: 0 for column in table.schema.columns})
        only_lagged = [typed for typed, steps in read.items() if steps]
        _require(table, only_lagged, "give the earlier rows as --history, or in this table")
        return read_own_series(table), no_rows
    earlier = open_new(table.schema, history, (), options | {"test_derive": None})
    _require(earlier, expressions.table_columns(expressions.lagged), "the history needs what the lags read")
    earlier_series = read_own_series(earlier)
    is_known = _has_target(_target(earlier), earlier.reader.rows)
    earlier.reader.raise_problems()
    table.add_unknown_columns()
    return read_continued_series(table, earlier_series, np.flatnonzero(is_known), "history"), is_known


def _require(table: LaterTable, names: Iterable[str], hint: str) -> None:
    """Raise `DataError` with this hint if the table lacks any of these columns."""
    for typed in dict.fromkeys(names):
        table.reader.find(typed, (), hint=hint)
    table.reader.raise_problems()


def _has_target(target: pd.DataFrame | None, rows: int) -> np.ndarray:
    """Which of a table's rows have every column of the target."""
    return np.zeros(rows, bool) if target is None else target.notna().all(axis=1).to_numpy()


def _within_horizon(new: NewData, table: LaterTable, history: History, known_before: np.ndarray) -> NewData:
    """The data without predictions for rows that are over a horizon after their series' last known target.

    `known_before` says which rows of an earlier table have one. A series that has none counts from the last
    of any series. Raises `DataError` if the model reads the target's past, and there is none.
    """
    reader = table.reader
    assert reader.spec.forecast is not None
    horizon = reader.spec.forecast.horizon
    timeline = history.timeline
    is_known = np.r_[known_before, _has_target(new.target, len(new.X))] & (timeline.step >= 0)
    if not is_known.any() and table.expressions.lag_target(map(str, new.X)):
        hint = "give each series' latest rows with their target, as --history or before the future rows"
        raise DataError(Problem(f"{reader.source.file} has no history of the target to take lags from", hint))
    last_known = np.full(len(history.ids), -1)
    np.maximum.at(last_known, timeline.series[is_known], timeline.step[is_known])
    last_known[last_known < 0] = last_known.max()
    step = timeline.step[len(known_before) :]
    ahead = step - last_known[timeline.series[len(known_before) :]]
    predictable = (ahead <= horizon) & (step >= 0)
    lacks_history = predictable & _lacks_required_lag(new, table)
    predictable &= ~lacks_history
    is_future = predictable & (ahead > 0)
    lagged = [name for name in new.X if table.expressions.derived_name(name) in table.expressions.lagged]
    counts = {
        f"beyond the horizon of {counted(horizon, 'step')}, without a prediction": ahead > horizon,
        "without a time or a series, and so without a prediction": step < 0,
        "with too little history for data.where, and so without a prediction": lacks_history,
        "in the future with too little history for some lag": is_future & new.X[lagged].isna().any(axis=1),
    }
    notes = [f"{counted(int(rows.sum()), 'row')} {what}" for what, rows in counts.items() if rows.any()]
    if not predictable.any():
        raise DataError(Problem(f"no row of {reader.source.file} can be predicted", "; ".join(notes)))
    selected = new.selected
    if selected is not None:  # `where` may well ask for the target, which future rows lack.
        selected = selected | (is_future & new.X.notna().all(axis=1).to_numpy())
    return replace(
        new, predictable=predictable, selected=selected, notes=[*new.notes, *history.notes, *notes]
    )


def _lacks_required_lag(new: NewData, table: LaterTable) -> np.ndarray:
    """Which rows `where` leaves out while a lagged column that it reads is missing.

    The model never trained on such rows, and an imputer would give them the lags of an average series.
    """
    lacks = np.zeros(len(new.X), bool)
    expressions = table.expressions
    if expressions.where is None or new.selected is None:
        return lacks
    for name in expressions.dependencies([expressions.where]):
        # A lagged column that is the target is missing in every future row.
        if name in expressions.lagged and name not in expressions.targets:
            lacks |= table.reader.raw(name).isna().to_numpy()
    return lacks & ~new.selected


def open_new(schema: Schema, data: Any, copied: Sequence[str], options: dict[str, Any]) -> LaterTable:
    """A path or a DataFrame as a table that the schema reads, with its derived columns declared."""
    is_path = isinstance(data, str | Path)
    carried = {key: schema.reading.get(key) for key in ("missing", "date_format")}
    keys = {"target": "", **schema.data, **carried, **options}
    spec = DataSpec(path=str(data) if is_path else None, **keys)
    if spec.test_derive:
        spec = spec.model_copy(update={"derive": not_recoded(spec)})
    wanted = Wanted(copied, copied, empty_rows=True)
    table = LaterTable(schema, spec, Path(), None if is_path else data, wanted)
    if spec.test_derive:
        table.add_test_derive(_needed_or_possible(table))
    table.declare_derived()
    return table


def _needed_or_possible(table: LaterTable) -> list[str]:
    """The columns of `test_derive` to compute: those that features need, and any whose inputs are there."""
    expressions = table.expressions
    is_needed = Names(expressions.table_columns(column.name for column in table.schema.columns))
    return [
        name
        for name, expression in expressions.test_derive.items()
        if is_needed(name) or all(map(table.reader.matched, expression.names))
    ]


def _if_usable(reader: Reader, read: Callable[[], T]) -> T | None:
    """What `read` gives, or `None` on a problem: what only serves to score must not stop the predicting."""
    try:
        found = read()
        reader.raise_problems()
    except DataError:
        logging.getLogger(__name__).debug("a column for scoring can't be used", exc_info=True)
        reader.problems.clear()
        return None
    return found


def _target(table: LaterTable) -> pd.DataFrame | None:
    """The new data's target as the model predicts it, so 0 or 1 with `above`. `None` if it isn't there."""
    columns = table.targets()
    if columns is None or table.reader.problems:
        return None
    return pd.DataFrame(
        {name: roles.after_cut(column.values, table.reader.spec) for name, column in columns.items()}
    )


def _weights(table: LaterTable) -> np.ndarray | None:
    """The new data's row weights, or `None` if the model had none or the table lacks their column."""
    name = table.find(table.reader.spec.weights)
    if name is None:
        return None
    column = table.reader.parse(name, "numeric")
    if column.flaw:
        return np.full(table.reader.rows, np.nan)
    return column.values.to_numpy(np.float64)
