"""Imputing and encoding labels from integer codes, since handling text is most of those steps' time.

A column of the table is coded once per process. Nothing leaks, since the codes only keep the labels'
order: which labels are known, and which is the most frequent, still comes from each training set.
"""

from typing import Any

import numpy as np
import pandas as pd

from declcv.core.recipe import Recipe
from declcv.engine.fast.arrays import csr
from declcv.engine.stage import Stage

Coded = tuple[np.ndarray, np.ndarray]
"""Each cell's position among the sorted labels, with a missing value last, and those labels."""


def imputed(step: Recipe, stage: Stage, memory: dict[str, Any]) -> Stage | None:
    """The stage after a `SimpleImputer` on labels, or `None` to leave it to the step itself."""
    fill = "missing_value" if step["fill_value"] is None else step["fill_value"]
    if step.args.keys() - {"strategy", "fill_value"} or step["strategy"] not in ("most_frequent", "constant"):
        return None
    if not (isinstance(fill, str) and (columns := _table_columns(stage, memory))):
        return None
    filled = np.empty((len(columns[0][0]), len(columns)), dtype=object, order="F")
    for i, (codes, labels) in enumerate(columns):
        counts = np.bincount(codes[: len(stage.X)], minlength=len(labels))[: len(labels)]
        if not counts.any():
            return None
        stand_in = fill if step["strategy"] == "constant" else labels[counts.argmax()]  # The least, in a tie.
        filled[:, i] = np.append(labels, np.array([stand_in], dtype=object))[codes]
    return stage.holding(*map(np.asfortranarray, _by_set(filled, stage)))


def one_hot(step: Recipe, stage: Stage, memory: dict[str, Any]) -> Stage | None:
    """The stage after a `OneHotEncoder`, or `None` to leave it to the step itself.

    The codes keep the labels' order, with a missing value last, so the encoder gives the same columns.
    """
    if step["categories"] != "auto" or isinstance(step["drop"], list):
        return None
    if not (columns := _table_columns(stage, memory) or _array_columns(stage)):
        return None
    X, *sets = _by_set(np.array([codes for codes, _ in columns]).T, stage)
    if step.args.keys() <= {"handle_unknown", "sparse_output"} and (matrices := _indicators(step, X, sets)):
        return stage.holding(*matrices)
    return stage.holding(X, *sets).through(step.build())


def _indicators(step: Recipe, train: np.ndarray, sets: list[np.ndarray]) -> list[Any] | None:
    """The one-hot matrices of coded training rows and sets, or `None` if the encoder would object.

    It may object to a label that the training rows lack.
    """
    # With its column's offset, a code numbers a label among those of all columns.
    sizes = np.max([part.max(axis=0) for part in (train, *sets)], axis=0) + 1
    offsets = np.cumsum(sizes) - sizes
    seen = np.zeros(sizes.sum(), dtype=bool)
    seen[train + offsets] = True
    column = np.cumsum(seen, dtype=np.int32) - 1
    matrices = []
    for part in (train, *sets):
        labels = part + offsets
        known = seen[labels]
        if step["handle_unknown"] in ("error", "warn") and not known.all():
            return None
        starts = np.append(0, np.cumsum(known.sum(axis=1))).astype(np.int32)
        matrix = csr(np.ones(starts[-1]), column[labels[known]], starts, column[-1] + 1)
        matrices.append(matrix if step["sparse_output"] else matrix.toarray())
    return matrices


def _table_columns(stage: Stage, memory: dict[str, Any]) -> list[Coded]:
    """Each of the stage's text columns as integer codes, for the training rows and then the sets.

    A column is coded once for the whole table, and kept in `memory`. It is empty unless all columns are text
    that no step has touched.
    """
    if stage.origin is None or any(dtype != "str" for dtype in stage.X.dtypes):
        return []
    table, rows = stage.origin
    known = memory.setdefault(f"labels of {id(table)}", {})
    known |= {name: _coded(table[name].array) for name in stage.X.columns if name not in known}
    return [(codes[rows], labels) for codes, labels in map(known.get, stage.X.columns)]


def _array_columns(stage: Stage) -> list[Coded]:
    """Each column's codes, if the stage holds arrays of text with no missing value, as an imputer gives."""
    parts = [stage.X, *stage.sets]
    if not all(isinstance(part, np.ndarray) and part.dtype == object and part.ndim == 2 for part in parts):
        return []
    columns = np.concatenate(parts).T
    text = all(pd.api.types.infer_dtype(column, skipna=False) == "string" for column in columns)
    return list(map(_coded, columns)) if text else []


def _by_set(rows: np.ndarray, stage: Stage) -> list[np.ndarray]:
    """Rows that run through the stage's training rows and then its sets, divided into those."""
    return np.split(rows, np.cumsum([len(part) for part in (stage.X, *stage.sets[:-1])]))


def _coded(column: Any) -> Coded:
    """A column of labels as codes in the labels' sorted order."""
    codes, found = pd.factorize(column)
    labels = np.asarray(found, dtype=object)
    order = np.argsort(labels)
    # pandas codes a missing value as -1, which takes the rank that is appended.
    ranks = np.append(np.argsort(order), len(order)).astype(np.int32)
    return ranks[codes], labels[order]
