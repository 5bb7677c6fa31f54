"""The report's two tables, and their CSV form."""

import csv
import json
import re
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.responses import DECISION, PREDICT, PROBA
from declcv.report.model import Report
from declcv.report.text.search import searched_keys
from declcv.study.search import Search

_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)(\s*[-+=@]|[\t\r])")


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


def prediction_table(search: Search) -> pd.DataFrame:
    """A row per out-of-fold prediction. `row` and `fold` count from 0."""
    results, data = search.results, search.experiment.data
    columns = {"row": results.rows, "fold": results.fold_of, "actual": data.y[results.rows]}
    said = results.responses
    if PREDICT in said:
        columns["predicted"] = said[PREDICT] if data.classes is None else data.classes[said[PREDICT]]
    if data.classes is not None and PROBA in said:
        columns |= {
            f"probability_{label}": said[PROBA][:, i] for i, label in enumerate(data.classes.tolist())
        }
    elif data.classes is not None and DECISION in said and said[DECISION].ndim == 1:
        columns[f"score_{data.classes[1]}"] = said[DECISION]
    if data.weights is not None:
        columns["weight"] = data.weights[results.rows]
    return pd.DataFrame(columns).sort_values("row", kind="stable", ignore_index=True)


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would take for a formula starts with an apostrophe."""
    safe, returns = table.rename(columns=_inert), any("\r" in name for name in table.columns)
    for name, column in safe.items():
        texts = (
            [value for value in column.unique() if isinstance(value, str)] if column.dtype.kind == "O" else []
        )
        returns |= any("\r" in text for text in texts)
        if any(map(_FORMULA.match, texts)):
            safe[name] = column.map(_inert)
    # Python's writer may leave a cell with a carriage return unquoted, and the rest of it would start a row.
    quoting = csv.QUOTE_ALL if returns else csv.QUOTE_MINIMAL
    return safe.to_csv(index=False, lineterminator="\n", float_format="%.12g", quoting=quoting)


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
