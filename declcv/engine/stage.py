"""The training and test rows of one job, as they stand after some steps of a pipeline.

Many candidates share a stage, and any estimator may write into what it is given: `LassoCV` does despite
`copy_X`, and many sort a sparse matrix's indices in place. So estimators only ever get copies.
"""

from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.array_utils import byte_bounds
from sklearn.utils import _safe_indexing  # Public, despite its name.

from declcv.core.recipe import Recipe
from declcv.core.responses import Fitted
from declcv.core.roles import TrainingRoles
from declcv.core.roles.stopping import EarlyStopping, stopping_facts
from declcv.core.roles.training import fit_transform
from declcv.core.target import Target
from declcv.engine.recent import LARGEST, Recent, size_of


@dataclass(eq=False)
class Stage:
    """A job's rows after some steps, with their roles, and the work that the next steps share."""

    X: Any
    """The features of the training rows."""
    y: np.ndarray
    sets: list[Any]
    """The features of each set of rows that a model must respond to."""
    target: Target
    weights: np.ndarray | None
    groups: np.ndarray | None
    time: np.ndarray | None
    threads: int
    """Native threads per fit. With 0, they and the estimators' own `n_jobs` are as the caller has them."""
    stopping: tuple[EarlyStopping, TrainingRoles] | None = None
    """With early stopping: its rule, and the roles of the rows to stop on, which are the last of `sets`."""
    key: Hashable = None
    """Equal for stages of one process that have the same features."""
    target_key: Hashable = None
    """Equal, among those, for stages that have the same target and weights."""
    recent: Recent = field(default_factory=Recent)
    decode: Callable[[Fitted], Fitted] = lambda fitted: fitted
    """From a model that was fitted on `y` to one for the table's target, if a wrapper has recoded that."""
    per_target: Recipe | None = None
    """The wrapper, without its model, by which the model is to be fitted to each of several targets."""
    readers: int = 0
    """How many steps or fits will read `X`, if that is known. A step that is the only one needs no copy."""
    shared: dict[Any, Any] = field(default_factory=dict, init=False)
    """Work that several of the next steps need. It lives as long as the stage does."""
    origin: tuple[pd.DataFrame, np.ndarray] | None = field(default=None, init=False)
    """While no step has touched the cells: the table, and the positions in it of `X` and then the sets."""

    def holding(self, X: Any, *sets: Any) -> "Stage":
        """A stage of the same rows and roles, with these features for the training rows and for each set."""
        return replace(self, X=X, sets=list(sets), readers=0)

    def select(self, columns: str | list[str] | list[int]) -> "Stage":
        """The same rows with only these columns, as a `ColumnTransformer` would give them to a branch."""
        parts = self.X, *self.sets
        if self.origin and isinstance(columns, list) and set(map(type, columns)) == {str}:
            positions = self.X.columns.get_indexer_for(columns)  # Finding names is most of the time.
            if positions.min() < 0:
                raise ValueError(f"the table has no column {columns[positions.argmin()]!r}")
            stage = self.holding(*(X.take(positions, axis=1) for X in parts))
        else:
            stage = self.holding(*(_safe_indexing(X, columns, axis=1) for X in parts))
        stage.key = self.key, repr(columns)
        stage.origin = self.origin if isinstance(columns, list) else None
        return stage

    @property
    def roles(self) -> TrainingRoles:
        return TrainingRoles(self.y, self.weights, self.groups, self.time)

    def build(self, recipe: Recipe) -> Any:
        """The recipe's unfitted estimator. If it splits its own rows, it follows this stage's roles."""
        return recipe.build(self.roles)

    def once(self, name: Hashable, compute: Callable[[], Any], size: int) -> Any:
        """The result of `compute`, which other candidates may need, in this task or in a later one.

        `name` tells it from other work on the same rows, and `size` is about its bytes.
        """
        key = self.key, self.target_key, name
        if self.shared.get("latest", [None])[0] != key:
            self.shared.pop("latest", None)  # It may be large, so it goes before the next is made.
            found = self.recent.get(key)
            self.shared["latest"] = key, compute() if found is None else found
            self.recent.put(key, self.shared["latest"][1], size)
        return self.shared["latest"][1]

    def through(self, step: Any, resamples: bool = False) -> "Stage":
        """Fit a transformer or sampler on this stage, as `Pipeline` would, and return the stage after it."""
        # Smaller features may be among the recent ones, which later tasks read.
        is_last_use = self.readers == 1 and size_of(self.X) > LARGEST
        X = self.X if is_last_use else copied(self.X)
        y = self.y.copy()
        if resamples:
            X, y = step.fit_resample(X, y)
            return replace(self.holding(X, *self.sets), y=np.asarray(y), groups=None, time=None)
        X = fit_transform(step, X, y)
        return replace(self.holding(X, *(step.transform(copied(rows)) for rows in self.sets)), y=y)

    def fit(self, model: Any, X: Any = None) -> Any:
        """Fit a model on the training rows, or on the caller's own `X` in their place."""
        roles = replace(self.roles, y=self.y.copy(), weights=copied(self.weights))
        X = copied(self.X) if X is None else X
        if self.stopping:
            rule, stop = self.stopping
            return rule.fit(model, X, roles, copied(self.sets[-1]), deepcopy(stop))
        return roles.fit(model, X)

    def responses(self, model: Any, **keywords: Any) -> Fitted:
        """A fitted estimator as a `Fitted` that responds to the sets. Its methods get the `keywords`."""
        return replace(
            Fitted.of(model, ()),
            call=lambda method, i: getattr(model, method)(copied(self.sets[i]), **keywords),
            facts=stopping_facts(model) if self.stopping else {},
        )


def copied(X: Any) -> Any:
    """A copy with the same layout in memory, on which the order of sums depends."""
    if isinstance(X, pd.DataFrame):
        dtypes = set(X.dtypes)
        dtype = dtypes.pop() if len(dtypes) == 1 else None
        if isinstance(dtype, np.dtype):
            return pd.DataFrame(copied(X.to_numpy()), X.index, X.columns, dtype, copy=False)
    if not isinstance(X, np.ndarray):
        return X.copy() if hasattr(X, "copy") else X
    if X.flags.forc or X.dtype.hasobject:
        return X.copy(order="K")
    low, high = byte_bounds(X)  # A slice of a larger array keeps its strides.
    copy = np.ndarray(X.shape, X.dtype, np.empty(high - low, np.uint8), X.ctypes.data - low, X.strides)
    copy[...] = X
    return copy
