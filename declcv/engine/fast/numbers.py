"""Imputing and standardizing numbers in scikit-learn's own steps, without its checks of the input.

On a small training set, as in leave-one-out or a permutation test, the checks are nearly all of the time.
"""

from typing import Any

import numpy as np

from declcv.core.recipe import Recipe
from declcv.engine.fast.arrays import as_arrays
from declcv.engine.stage import Stage

MOST_CELLS = 1_000_000
"""On more, the checks cost little, and the steps themselves need fewer copies of the rows at once."""


def filled(step: Recipe, stage: Stage, memory: dict[str, Any]) -> Stage | None:
    """The stage after a `SimpleImputer` on numbers, or `None` to leave it to the step itself."""
    if step.args.keys() - {"strategy"} or step["strategy"] not in ("mean", "median"):
        return None
    if not (parts := _doubles(stage)) or any(np.isinf(part).any() for part in parts):
        return None
    missing = list(map(np.isnan, parts))
    if missing[0].all(axis=0).any():
        return None
    if any(map(np.any, missing)):
        values = getattr(np.ma, step["strategy"])(np.ma.masked_array(parts[0], missing[0]), axis=0).data
        for part, cells in zip(parts, missing, strict=True):
            np.copyto(part, values, where=cells)
    return stage.holding(*parts)


def standardized(step: Recipe, stage: Stage, memory: dict[str, Any]) -> Stage | None:
    """The stage after a `StandardScaler`, or `None` to leave it to the step itself."""
    if step.args or not (parts := _doubles(stage)) or not all(np.isfinite(part).all() for part in parts):
        return None
    X = parts[0]
    rows = len(parts[0])
    eps = np.finfo(np.float64).eps
    mean = X.sum(axis=0) / rows
    for part in parts:
        part -= mean
    # `X` is centred by now. The second term corrects for rounding, as in scikit-learn.
    variance = ((X**2).sum(axis=0) - X.sum(axis=0) ** 2 / rows) / rows
    constant = variance <= rows * eps * variance + (rows * mean * eps) ** 2
    scale = np.sqrt(np.where(constant, 1.0, variance))
    for part in parts:
        part /= scale
    return stage.holding(*parts)


def _doubles(stage: Stage) -> list[np.ndarray]:
    """Copies of the training rows and the sets, if they are small and scikit-learn would use doubles."""
    stage = as_arrays(stage)
    parts = [stage.X, *stage.sets]
    ordinary = all(
        type(X) is np.ndarray
        and X.dtype in (np.float64, np.int64)
        and X.ndim == 2
        and 0 < X.size <= MOST_CELLS
        and X.flags.forc
        for X in parts
    )
    return [X.astype(np.float64) for X in parts] if ordinary else []
