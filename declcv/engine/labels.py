"""One-hot encoding from integer codes, since checking and sorting text is most of the encoder's time."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from declcv.engine.recipe import Recipe
from declcv.engine.stage import Stage, csr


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
    elif all(isinstance(part, pd.DataFrame) for part in parts) and all(
        dtype == "str" for dtype in stage.X.dtypes
    ):
        columns = [column.array for _, column in pd.concat(parts, ignore_index=True).items()]
    else:
        return None
    codes = np.array([_codes(column) for column in columns]).T
    X, *sets = np.split(codes, np.cumsum([len(part) for part in parts[:-1]]))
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


def _codes(column: Any) -> np.ndarray:
    codes, labels = pd.factorize(column)
    ranks = np.argsort(np.argsort(np.asarray(labels, dtype=object)))
    return np.append(ranks, len(ranks))[codes]
