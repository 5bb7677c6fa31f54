"""Reading a report's `predictions.csv` back into out-of-fold predictions."""

from pathlib import Path

import numpy as np
import pandas as pd

from declcv.core.predictions import Predictions, TrainingSizes, divide_by_fold
from declcv.core.responses import Responses
from declcv.report.model import Report
from declcv.targets.cells import numbers_in


def read_predictions(file: Path, report: Report) -> Predictions:
    """The predictions in a file. It raises `ValueError` or `KeyError` if they can't be the report's."""
    names = pd.read_csv(file, nrows=0).columns
    texts = names[names.str.fullmatch("group|actual.*|predicted.*")]
    table = pd.read_csv(file, dtype=dict.fromkeys(texts, str), keep_default_na=False, low_memory=False)
    table = table.drop(columns=_id_columns(list(names))).sort_values("fold", kind="stable")
    fold_sizes = [fold.test for fold in report.folds]
    if np.bincount(table["fold"].to_numpy(int)).tolist() != fold_sizes:
        raise ValueError("these are another report's predictions")
    truth, responses = report.target.read_predictions(table)
    by_fold = divide_by_fold(responses, fold_sizes)
    mean_training_rows = float(np.mean([fold.train for fold in report.folds]))
    return Predictions(
        truth,
        [_without_empty(responses) for responses in by_fold],
        weights=numbers_in(table["weight"]) if "weight" in table else None,
        groups=_sorted_codes(table["group"]) if "group" in table else None,
        time=_sorted_codes(table["time"]) if "time" in table else None,
        positions=table["row"].to_numpy(int),
        sizes=TrainingSizes(mean_training_rows, report.data.rows),
    )


def _id_columns(names: list[str]) -> list[str]:
    """The columns of `predictions.csv` that hold the user's ids, which stand between `fold` and `model`.

    They are found by position, since an id may be named like a response, such as `risk`.
    """
    if "model" not in names:  # The files of 0.1.0 have no ids.
        return []
    between = names[names.index("fold") + 1 : names.index("model")]
    return [name for name in between if name not in ("group", "time")]


def _without_empty(responses: Responses) -> Responses:
    """The responses that a fold's model gave. The file has empty cells for those that it lacks."""
    return {method: response for method, response in responses.items() if not np.isnan(response).all()}


def _sorted_codes(cells: pd.Series) -> np.ndarray:
    """Each cell's position among the sorted distinct values, which is how groups and times are coded."""
    return pd.factorize(cells, sort=True)[0]
