"""The training and test rows of one job, as they stand after some steps of a pipeline.

Many candidates share a stage, and any estimator may write into what it is given: `LassoCV` does despite
`copy_X`, and many sort a sparse matrix's indices in place. So estimators only ever get copies.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.array_utils import byte_bounds
from sklearn.utils import _safe_indexing  # Public, despite its name.

from declcv.core.recipe import Recipe
from declcv.core.responses import Fitted
from declcv.core.roles import TrainingRoles


@dataclass(eq=False)
class Stage:
    X: Any
    y: np.ndarray
    sets: list[Any]
    """The features of each set of rows to answer for."""
    classes: np.ndarray | None
    weights: np.ndarray | None
    groups: np.ndarray | None
    time: np.ndarray | None
    threads: int
    private: bool = False
    """One preprocessing step is all that will read `X`, so it needn't be copied for that step."""
    shared: dict[Any, Any] = field(default_factory=dict, init=False)
    """Work that several of the next steps need. It lives as long as the stage does."""
    origin: tuple[pd.DataFrame, np.ndarray] | None = field(default=None, init=False)
    """While no step has touched the cells: the table, and the positions in it of `X` and then the sets."""

    def holding(self, X: Any, *sets: Any) -> "Stage":
        """The same rows with other features."""
        return replace(self, X=X, sets=list(sets), private=False)

    def select(self, columns: str | list[str] | list[int]) -> "Stage":
        stage = self.holding(*(_safe_indexing(X, columns, axis=1) for X in (self.X, *self.sets)))
        stage.origin = self.origin if isinstance(columns, list) else None
        return stage

    @property
    def roles(self) -> TrainingRoles:
        return TrainingRoles(self.y, self.weights, self.groups, self.time)

    def build(self, recipe: Recipe) -> Any:
        return recipe.build(self.roles)

    def through(self, step: Any, resamples: bool = False) -> "Stage":
        """The next stage, by the calls that `Pipeline` makes."""
        X, y = self.X if self.private else copied(self.X), self.y.copy()
        if resamples:
            X, y = step.fit_resample(X, y)
            return replace(self.holding(X, *self.sets), y=np.asarray(y), groups=None, time=None)
        X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
        return replace(self.holding(X, *(step.transform(copied(rows)) for rows in self.sets)), y=y)

    def fit(self, model: Any, X: Any = None) -> Any:
        """Fit a model on the training rows, or on the caller's own `X` in their place."""
        roles = replace(self.roles, y=self.y.copy(), weights=copied(self.weights))
        return roles.fit(model, copied(self.X) if X is None else X)

    def responses(self, model: Any, **keywords: Any) -> Fitted:
        """What a fitted model says about the sets."""
        return replace(
            Fitted.of(model, ()),
            call=lambda method, i: getattr(model, method)(copied(self.sets[i]), **keywords),
        )

    def fitted(self, recipe: Recipe) -> Fitted:
        return self.responses(self.fit(self.build(recipe)))


def copied(X: Any) -> Any:
    """A copy with the same layout in memory, on which the order of sums depends."""
    if isinstance(X, pd.DataFrame):
        dtypes = set(X.dtypes)
        if len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype):
            return pd.DataFrame(copied(X.to_numpy()), X.index, X.columns, dtype, copy=False)
    if not isinstance(X, np.ndarray):
        return X.copy() if hasattr(X, "copy") else X
    if X.flags.forc or X.dtype.hasobject:
        return X.copy(order="K")
    low, high = byte_bounds(X)  # A slice of a larger array keeps its strides.
    copy = np.ndarray(X.shape, X.dtype, np.empty(high - low, np.uint8), X.ctypes.data - low, X.strides)
    copy[...] = X
    return copy
