"""Imputing and encoding labels from integer codes, since handling text is most of those steps' time."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from declcv.engine.recipe import Recipe
from declcv.engine.stage import Stage, csr


def imputed(step: Recipe, stage: Stage, memory: dict[str, Any]) -> Stage | None:
    """The stage after a `SimpleImputer` on labels, or `None` to leave it to the step itself."""
    parts, fill = (
        [stage.X, *stage.sets],
        "missing_value" if step["fill_value"] is None else step["fill_value"],
    )
    known = step.args.keys() <= {"strategy", "fill_value"} and step["strategy"] in (
        "most_frequent",
        "constant",
    )
    if not (known and isinstance(fill, str) and (columns := _label_columns(parts))):
        return None
    filled = np.empty((len(columns[0]), len(columns)), dtype=object, order="F")
    for i, column in enumerate(columns):
        codes, labels = _coded(column)
        counts = np.bincount(codes[: len(stage.X)], minlength=len(labels))[: len(labels)]
        if not counts.any():
            return None
        stand_in = fill if step["strategy"] == "constant" else labels[counts.argmax()]  # The least, in a tie.
        filled[:, i] = np.append(labels, np.array([stand_in], dtype=object))[codes]
    X, *sets = map(np.asfortranarray, _split(filled, parts))
    return replace(stage, X=X, sets=sets)


def one_hot(step: Recipe, stage: Stage, memory: dict[str, Any]) -> Stage | None:
    """The stage after a `OneHotEncoder`, or `None` to leave it to the step itself.

    The codes keep the labels' order, with a missing value last, so the encoder gives the same columns.
    """
    parts = [stage.X, *stage.sets]
    if step["categories"] != "auto" or isinstance(step["drop"], list):
        return None
    if all(isinstance(part, np.ndarray) and part.dtype == object and part.ndim == 2 for part in parts):
        columns = list(np.concatenate(parts).T)
        if any(pd.api.types.infer_dtype(column, skipna=False) != "string" for column in columns):
            return None
    elif not (columns := _label_columns(parts)):
        return None
    X, *sets = _split(np.array([_coded(column)[0] for column in columns]).T, parts)
    if step.args.keys() <= {"handle_unknown", "sparse_output"} and (matrices := _indicators(step, X, sets)):
        return replace(stage, X=matrices[0], sets=matrices[1:])
    return replace(stage, X=X, sets=sets).through(step.build())


def _indicators(step: Recipe, train: np.ndarray, sets: list[np.ndarray]) -> list[Any] | None:
    """A column for each label of the training rows, or `None` if the encoder would object to a new one."""
    sizes = np.max([part.max(axis=0) for part in (train, *sets)], axis=0) + 1
    offsets = np.cumsum(sizes) - sizes
    seen = np.zeros(sizes.sum(), dtype=bool)
    seen[train + offsets] = True
    column, matrices = np.cumsum(seen, dtype=np.int32) - 1, []
    for part in (train, *sets):
        known = seen[labels := part + offsets]
        if step["handle_unknown"] in ("error", "warn") and not known.all():
            return None
        starts = np.append(0, np.cumsum(known.sum(axis=1))).astype(np.int32)
        matrix = csr(np.ones(starts[-1]), column[labels[known]], starts, column[-1] + 1)
        matrices.append(matrix if step["sparse_output"] else matrix.toarray())
    return matrices


def _label_columns(parts: list[Any]) -> list[Any]:
    """Each column through all the parts, if those are frames of text alone."""
    if all(isinstance(part, pd.DataFrame) for part in parts) and all(t == "str" for t in parts[0].dtypes):
        return [column.array for _, column in pd.concat(parts, ignore_index=True).items()]
    return []


def _split(rows: np.ndarray, parts: list[Any]) -> list[np.ndarray]:
    return np.split(rows, np.cumsum([len(part) for part in parts[:-1]]))


def _coded(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's position among the sorted labels, with a missing value last, and those labels."""
    codes, found = pd.factorize(column)
    labels = np.asarray(found, dtype=object)
    order = np.argsort(labels)
    return np.append(np.argsort(order), len(order))[codes], labels[order]
