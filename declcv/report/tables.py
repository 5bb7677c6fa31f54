"""The report's tables of candidates and of predictions."""

import json
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT, Responses
from declcv.core.target import Target
from declcv.data import Dataset
from declcv.report.model import Report
from declcv.report.text.search import searched_keys

_ROLE_COLUMNS = ("group", "time", "weight")
"""Readers take these columns for roles, so no id may have their names even if the role is unused."""


def candidate_table(report: Report) -> pd.DataFrame:
    """A row per candidate: its model and grid values, its status and rank, and its scores."""
    candidates = report.candidates
    columns: dict[str, Any] = {"model": [c.model for c in candidates]}
    for key in searched_keys(report):
        cells = pd.Series(
            [_cell(c.params[key]) if key in c.params else None for c in candidates], dtype=object
        )
        columns[f"{key} (step)" if key in ("model", "status", "rank", "error") else key] = (
            cells.infer_objects() if cells.notna().all() else cells
        )
    columns |= {
        "status": [c.status for c in candidates],
        "rank": pd.array([c.rank for c in candidates], "Int64"),
    }
    for metric in report.estimate.metrics:
        for part in ("mean", "std"):
            columns[f"{metric}_{part}"] = np.array(
                [getattr(c.metrics.get(metric), part, None) for c in candidates], float
            )
    return pd.DataFrame(columns | {"error": [c.error for c in candidates]})


def _cell(value: Any) -> Any:
    """A grid value for the table of candidates: text or a number as it is, and anything else as JSON."""
    return value if isinstance(value, str | int | float) else json.dumps(value, ensure_ascii=False)


def prediction_table(predictions: Predictions, data: Dataset, models: Sequence[str]) -> pd.DataFrame:
    """A row per prediction. `models` names each fold's model. `row` and `fold` count from 0."""
    order = np.argsort(predictions.rows, kind="stable")
    rows = predictions.rows[order]
    folds = predictions.fold_of[order]
    places = {"row": data.file_rows[rows], "fold": folds}
    columns: dict[str, Any] = {}
    if data.groups is not None:
        codes = data.groups[rows]
        columns["group"] = codes if data.group_names is None else data.group_names[codes]
    if data.time is not None and data.times is not None:
        columns["time"] = data.times[data.time[rows]]
    columns["model"] = np.array(models, object)[folds]
    columns |= data.target.actual_columns(data.y[rows])
    columns |= _response_columns(predictions.by_fold, order, data.target)
    if data.weights is not None:
        columns["weight"] = data.weights[rows]
    renamed = id_names(list(data.ids), taken=[*places, *columns, *_ROLE_COLUMNS])
    ids = {renamed[name]: column.array.take(rows) for name, column in data.ids.items()}
    return pd.DataFrame(places | ids | columns, copy=False)


def _response_columns(
    by_fold: Sequence[Responses], order: np.ndarray, target: Target
) -> dict[str, np.ndarray]:
    """The columns of the responses that a report shows, and of those that post-processors have added.

    `order` sorts the rows of all folds.
    """
    shown = {}
    for alternatives in target.shown:
        preferred = {next((method for method in alternatives if method in fold), None) for fold in by_fold}
        for method in filter(preferred.__contains__, alternatives):
            if method != PREDICT:
                shown[method] = _gathered(by_fold, method, order)
            elif None not in preferred:  # Labels have no NaN for the folds that lack them.
                shown[method] = np.concatenate([fold[method] for fold in by_fold])[order]
    added = {name: _gathered(by_fold, name, order) for name in by_fold[0] if name not in target.methods}
    return target.response_columns(shown) | added


def _gathered(by_fold: Sequence[Responses], method: str, order: np.ndarray) -> np.ndarray:
    """One method's responses in the given order, with NaN in the folds whose model lacks the method."""
    given = [responses[method] for responses in by_fold if method in responses]
    dtype = np.result_type(np.float32, *{part.dtype for part in given})
    gathered = np.full((len(order), *given[0].shape[1:]), np.nan, dtype, order="F")
    places = np.argsort(order)
    start = 0
    for responses in by_fold:
        end = start + len(next(iter(responses.values())))
        if method in responses:
            gathered[places[start:end]] = responses[method]
        start = end
    return gathered


def id_names(ids: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """The name of each id column in a table of predictions, with ` (id)` added if its own is `taken`."""
    names: dict[str, str] = {}
    for given in ids:
        name = given
        while name in taken or name in names.values() or (name != given and name in ids):
            name += " (id)"
        names[given] = name
    return names
