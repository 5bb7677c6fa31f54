"""The report's tables of candidates and of predictions."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.predictions import Predictions
from declcv.core.responses import DECISION, PREDICT, PROBA, SCALED, Responses
from declcv.data import Dataset
from declcv.report.model import Report
from declcv.report.text.search import searched_keys

_RESERVED = re.compile(r"row|fold|group|time|model|actual|predicted|weight|(probability|score)_.*")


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
    return value if isinstance(value, str | int | float) else json.dumps(value, ensure_ascii=False)


def prediction_table(predictions: Predictions, data: Dataset, models: Sequence[str]) -> pd.DataFrame:
    """A row per prediction. `models` names each fold's model. `row` and `fold` count from 0."""
    order = np.argsort(predictions.rows, kind="stable")
    rows = predictions.rows[order]
    folds = predictions.fold_of[order]
    columns: dict[str, Any] = {"row": data.file_rows[rows], "fold": folds}
    columns |= {id_column(name): column.array.take(rows) for name, column in data.ids.items()}
    if data.groups is not None:
        codes = data.groups[rows]
        columns["group"] = codes if data.group_names is None else data.group_names[codes]
    if data.time is not None and data.times is not None:
        columns["time"] = data.times[data.time[rows]]
    columns["model"] = np.array(models, object)[folds]
    columns["actual"] = data.y[rows]
    columns |= _response_columns(predictions.by_fold, order, data.classes)
    if data.weights is not None:
        columns["weight"] = data.weights[rows]
    return pd.DataFrame(columns, copy=False)


def _response_columns(
    by_fold: Sequence[Responses], order: np.ndarray, classes: np.ndarray | None
) -> dict[str, np.ndarray]:
    """A column for each response, or for each class's. `order` sorts the rows of all folds."""
    columns = {}
    if all(PREDICT in responses for responses in by_fold):
        predicted = np.concatenate([responses[PREDICT] for responses in by_fold])[order]
        columns["predicted"] = predicted if classes is None else classes[predicted]
    for name in by_fold[0]:
        if name not in (PREDICT, PROBA, DECISION, SCALED):  # A post-processor has added it.
            columns[name] = _gathered(by_fold, name, order)
    if classes is None:
        return columns
    if any(PROBA in responses for responses in by_fold):
        columns |= probability_columns(classes, _gathered(by_fold, PROBA, order))
    scores_alone = any(DECISION in responses and PROBA not in responses for responses in by_fold)
    if scores_alone and len(classes) == 2:
        columns[f"score_{classes[1]}"] = _gathered(by_fold, DECISION, order)
    return columns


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


def probability_columns(classes: Any, shares: np.ndarray) -> dict[str, np.ndarray]:
    return {f"probability_{label}": shares[:, i] for i, label in enumerate(np.asarray(classes).tolist())}


def id_column(name: str) -> str:
    """An id's name among the predictions, where some names have a meaning of their own."""
    return f"{name} (id)" if _RESERVED.fullmatch(name) else name
