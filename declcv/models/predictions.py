"""Applying a fitted pipeline to new data."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn
from threadpoolctl import ThreadpoolController

from declcv.core.fit_warnings import one_line, quietly
from declcv.core.responses import Fitted
from declcv.core.roles.weights import leaves
from declcv.core.target import Target
from declcv.data import NewData, Schema, read_new
from declcv.engine.work import fitting
from declcv.errors import Place, Problem, SpecError
from declcv.files import reading_keys
from declcv.phrases import counted, number
from declcv.report.tables import id_column


def responding(pipeline: Any, features: Any, threads: int) -> Fitted:
    """The pipeline's responses on these rows, which go through its preprocessing only once."""
    *steps, model = leaves(pipeline)
    native = ThreadpoolController()

    @cache
    def transformed() -> Any:
        rows = features
        for step in steps:
            rows = rows if hasattr(step, "fit_resample") else step.transform(rows)
        return rows

    @cache
    def call(method: str, _: int) -> Any:
        with fitting(threads, sklearn.get_config(), native):
            return getattr(model, method)(transformed())

    return replace(Fitted.of(model, [features]), call=call)


def predictions(fitted: Fitted, target: Target) -> pd.DataFrame:
    """A row per row of features, with the column names of a report's `predictions.csv`."""
    methods = [preferred for preferred, *_ in target.shown if preferred in fitted.methods]
    responses = {method: target.response(fitted, method, 0) for method in methods}
    return pd.DataFrame(target.response_columns(responses))


def predict_data(
    pipeline: Any,
    target: Target,
    schema: Schema,
    threads: int,
    data: Any,
    reading: Mapping[str, Any],
    keep: Sequence[str] = (),
    metrics: Sequence[str] = (),
) -> tuple[pd.DataFrame, list[str]]:
    """The predictions for a file or a frame, after its ids and the columns that `keep` names.

    `schema` is that of the training table, and `reading` holds keys of a spec's `data`. The lines
    beside the table are for the user, and give the `metrics` if the data has the target.
    """
    data = Path(data) if isinstance(data, str | os.PathLike) else data
    new = read_new(schema, data, keep, **reading_keys(reading))
    try:
        predicted = _predict_rows(pipeline, target, new.X, np.ones(len(new.X), bool), threads)
        notes = new.notes
    except Exception as error:
        if new.selected is None or new.selected.all() or not new.selected.any():
            raise _unusable(error, new.X, data) from error
        # The model never saw rows like those that `where` leaves out, such as ones with a missing value.
        left_out = counted(int((~new.selected).sum()), "row")
        notes = [*new.notes, f"No predictions for the {left_out} outside data.where: {one_line(error)[:100]}"]
        try:
            predicted = _predict_rows(pipeline, target, new.X, new.selected, threads)
        except Exception as second_error:
            raise _unusable(second_error, new.X[new.selected], data) from second_error
    table = predicted.table
    kept = new.kept.rename(columns=lambda name: id_column(name) if name in table else name)
    return pd.concat([kept, table], axis=1), notes + _score_lines(predicted, new, target, metrics)


class _Predicted(NamedTuple):
    """A pipeline's predictions for some rows of new data."""

    rows: np.ndarray
    """Which rows were predicted."""
    fitted: Fitted
    """The responses on those rows."""
    table: pd.DataFrame
    """A row for each row of the data, which is empty where it was not predicted."""


def _predict_rows(
    pipeline: Any, target: Target, X: pd.DataFrame, rows: np.ndarray, threads: int
) -> _Predicted:
    """The predictions for the rows of `X` that the mask `rows` selects."""
    features = X if rows.all() else X[rows].reset_index(drop=True)
    fitted = responding(pipeline, features, threads)
    table = predictions(fitted, target).set_axis(np.flatnonzero(rows))
    return _Predicted(rows, fitted, table.reindex(pd.RangeIndex(len(X))))


@quietly()
def _score_lines(predicted: _Predicted, new: NewData, target: Target, metrics: Sequence[str]) -> list[str]:
    """Lines that give each metric's score, on the rows that have a target and that `where` keeps."""
    if new.target is None or not metrics:
        return []
    rows = new.target.notna().all(axis=1).to_numpy()
    if new.selected is not None:
        rows = rows & new.selected
    if not rows.any():
        return []
    try:
        truth = target.truth_of(new.target[rows])
    except ValueError as error:
        return [f"Not scored: {error}"]
    weights = None if new.weights is None else new.weights[rows]
    of_all = "" if rows.all() else f" of {len(rows):,}"
    weighted = "" if weights is None else ", with their weights"
    lines = [f"Scored on {counted(len(truth), 'row')}{of_all}{weighted}:"]
    for metric in map(target.metric, metrics):
        try:
            method = predicted.fitted.choose(metric.needs)
            response = target.response(predicted.fitted, method, 0)[rows[predicted.rows]]
            score = number(metric.score(truth, {method: response}, weights))
        except Exception as error:
            score = f"has no value ({one_line(error)})"
        lines.append(f"  {metric.name} {score}")
    return lines


def _unusable(error: Exception, features: pd.DataFrame, data: Any) -> SpecError:
    """The error to show when a pipeline fails on new data, with a remedy for gaps and unseen labels."""
    reason = str(error).partition("\n")[0][:300]
    hint = None
    incomplete = features.columns[features.isna().any()].tolist()
    if incomplete and "nan" in reason.lower():
        names = ", ".join(map(repr, incomplete[:8]))
        hint = f"values are missing in {names}: fill them in, or fit a spec that has a SimpleImputer"
    elif "unknown categor" in reason:
        hint = "correct the cells, or fit a spec that sets the encoder's handle_unknown"
    place = Place(str(data)) if isinstance(data, Path) else None
    return SpecError(Problem(f"the model can't take this data: {reason}", hint, place=place))
