"""Reading a report's `predictions.csv` back into out-of-fold predictions."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.predictions import Predictions, TrainingSizes, divide_by_fold
from declcv.core.responses import DECISION, PREDICT, PROBA, Responses
from declcv.report.csv_text import csv_pieces
from declcv.report.model import Report


def read_predictions(file: Path, report: Report) -> Predictions:
    """The predictions in a file. It raises `ValueError` or `KeyError` if they can't be the report's."""
    labels = report.data.classes
    text_columns = ["group"] if labels is None else ["group", "actual", "predicted"]
    table = _read_csv(file, text_columns).sort_values("fold", kind="stable")
    fold_sizes = [fold.test for fold in report.folds]
    if np.bincount(table["fold"].to_numpy(int)).tolist() != fold_sizes:
        raise ValueError("these are another report's predictions")
    by_fold = divide_by_fold(_responses(table, labels), fold_sizes)
    mean_training_rows = float(np.mean([fold.train for fold in report.folds]))
    return Predictions(
        _target_values(table["actual"], labels),
        [_without_empty(responses) for responses in by_fold],
        weights=_numbers(table["weight"]) if "weight" in table else None,
        groups=_sorted_codes(table["group"]) if "group" in table else None,
        time=_sorted_codes(table["time"]) if "time" in table else None,
        positions=table["row"].to_numpy(int),
        sizes=TrainingSizes(mean_training_rows, report.data.rows),
    )


def _responses(table: pd.DataFrame, labels: list[Any] | None) -> Responses:
    """The responses that the table has columns for."""
    responses = {}
    if "predicted" in table:
        responses[PREDICT] = _target_values(table["predicted"], labels)
    if not labels:
        return responses
    probabilities = [f"probability_{label}" for label in labels]
    if set(probabilities) <= set(table):
        responses[PROBA] = _numbers(table[probabilities])
    if len(labels) == 2 and f"score_{labels[1]}" in table:
        responses[DECISION] = _numbers(table[f"score_{labels[1]}"])
    return responses


def _without_empty(responses: Responses) -> Responses:
    """The responses that a fold's model gave. The file has empty cells for those that it lacks."""
    return {method: response for method, response in responses.items() if not np.isnan(response).all()}


def _target_values(cells: pd.Series, labels: list[Any] | None) -> np.ndarray:
    """A column of actual or predicted values: numbers, or each label's position among the classes."""
    if labels is None:
        return _numbers(cells)
    csv = "".join(csv_pieces(pd.DataFrame({"label": labels, "other": 0})))
    spellings = _read_csv(io.StringIO(csv), ["label"])["label"]
    # Up to 0.2.0, labels such as + and - had an apostrophe too.
    position_of = {f"'{spelling}": position for position, spelling in enumerate(spellings)}
    position_of |= {spelling: position for position, spelling in enumerate(spellings)}
    positions = cells.map(position_of)
    if positions.hasnans:
        raise ValueError("a label is not one of the report's classes")
    return positions.to_numpy(int)


def _numbers(cells: pd.Series | pd.DataFrame) -> np.ndarray:
    return cells.replace("", np.nan).to_numpy(float)


def _sorted_codes(cells: pd.Series) -> np.ndarray:
    return pd.factorize(cells, sort=True)[0]


def _read_csv(file: Path | io.StringIO, text_columns: list[str]) -> pd.DataFrame:
    return pd.read_csv(file, dtype=dict.fromkeys(text_columns, str), keep_default_na=False, low_memory=False)
