"""The report's two tables, and their CSV form."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.core.responses import DECISION, PREDICT, PROBA
from declcv.data import Dataset
from declcv.report.model import Report
from declcv.report.text.search import searched_keys
from declcv.search.scores import OutOfFold

_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)(\s*[-+=@]|[\t\r])")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_RESERVED = re.compile(r"row|fold|group|time|model|actual|predicted|weight|(probability|score)_.*")
_TEXT = pa.large_string()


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


def prediction_table(results: OutOfFold, data: Dataset, models: Sequence[str]) -> pd.DataFrame:
    """A row per prediction. `models` names each fold's model. `row` and `fold` count from 0."""
    rows, said = results.rows, results.responses
    about = {"row": data.file_rows[rows], "fold": results.fold_of}
    columns: dict[str, Any] = {}
    if data.groups is not None:
        codes = data.groups[rows]
        columns["group"] = codes if data.group_names is None else data.group_names[codes]
    if data.time is not None and data.times is not None:
        columns["time"] = data.times[data.time[rows]]
    columns |= {"model": np.array(models, object)[results.fold_of], "actual": data.y[rows]}
    if PREDICT in said:
        columns["predicted"] = said[PREDICT] if data.classes is None else data.classes[said[PREDICT]]
    if data.classes is not None and PROBA in said:
        columns |= probability_columns(data.classes, said[PROBA])
    elif data.classes is not None and DECISION in said and said[DECISION].ndim == 1:
        columns[f"score_{data.classes[1]}"] = said[DECISION]
    if data.weights is not None:
        columns["weight"] = data.weights[rows]
    ids = {id_column(name): column.array.take(rows) for name, column in data.ids.items()}
    return pd.DataFrame(about | ids | columns).sort_values("row", kind="stable", ignore_index=True)


def probability_columns(classes: Any, shares: np.ndarray) -> dict[str, np.ndarray]:
    return {f"probability_{label}": shares[:, i] for i, label in enumerate(np.asarray(classes).tolist())}


def id_column(name: str) -> str:
    """An id's name among the predictions, where some names have a meaning of their own."""
    return f"{name} (id)" if _RESERVED.fullmatch(name) else name


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would take for a formula starts with an apostrophe.

    Arrow formats numbers many times faster than pandas, which matters with a column for each of 300 classes.
    """
    columns = [_cells(column) for _, column in table.items()]
    rows = pc.binary_join_element_wise(*columns, pa.scalar(",", _TEXT), null_handling="replace").to_pylist()
    return "\n".join([",".join(map(_escaped, table.columns)), *(row or '""' for row in rows), ""])


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "f":
        return pa.array(_rounded(column.to_numpy(float)), from_pandas=True).cast(_TEXT)
    if column.dtype.kind in "iu":
        return pa.array(column).cast(_TEXT)
    # As text first, since 1, 1.0 and True are equal.
    codes, texts = pd.factorize(column.astype("str"))
    return pa.array(map(_escaped, texts), _TEXT).take(pa.array(codes, mask=codes < 0))


def _rounded(values: np.ndarray) -> np.ndarray:
    """Fractions to 12 significant digits, which drops the noise of the last few bits."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (11 - np.floor(np.log10(np.abs(values))))
        rounded = np.rint(values * scale) / scale
    return np.where(np.isfinite(rounded) & (scale >= 1), rounded, values)


def _escaped(text: str) -> str:
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
