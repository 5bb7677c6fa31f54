"""The training and test rows of one job, as they stand after some steps of a pipeline."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse

from declcv.core.recipe import Recipe
from declcv.core.responses import Fitted, encode
from declcv.core.roles import TrainingRoles
from declcv.engine.fast.logistic import logistic_responses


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
    shared: dict[Any, Any] = field(default_factory=dict, init=False)
    """Work that several of the next steps need. It lives as long as the stage does."""
    origin: tuple[pd.DataFrame, np.ndarray] | None = field(default=None, init=False)
    """While no step has touched the cells: the table, and the positions in it of `X` and then the sets."""

    def select(self, columns: str | list[str]) -> "Stage":
        stage = replace(self, X=self.X[columns], sets=[rows[columns] for rows in self.sets])
        stage.origin = self.origin if isinstance(columns, list) else None
        return stage

    @property
    def roles(self) -> TrainingRoles:
        return TrainingRoles(self.y, self.weights, self.groups, self.time)

    def build(self, recipe: Recipe) -> Any:
        return recipe.build(self.roles)

    def given_to(self, recipe: Recipe) -> "Stage":
        """This stage, or a copy where the step could change it under its siblings.

        Even scikit-learn's own steps sort a sparse matrix's indices in place, which reorders the
        sums of whoever comes next.
        """
        if recipe.may_write:
            weights = None if self.weights is None else self.weights.copy()
            return replace(
                self, X=_copy(self.X), y=self.y.copy(), sets=list(map(_copy, self.sets)), weights=weights
            )
        if sparse.issparse(self.X):
            copied = replace(self, X=self.X.copy(), sets=list(map(_copy, self.sets)))
            copied.shared = self.shared
            return copied
        return self

    def through(self, step: Any, resamples: bool = False) -> "Stage":
        """The next stage, by the calls that `Pipeline` makes."""
        if resamples:
            X, y = step.fit_resample(self.X, self.y)
            return replace(self, X=X, y=np.asarray(y), groups=None, time=None)
        if hasattr(step, "fit_transform"):
            X = step.fit_transform(self.X, self.y)
        else:
            X = step.fit(self.X, self.y).transform(self.X)
        return replace(self, X=X, sets=[step.transform(rows) for rows in self.sets])

    def fit(self, model: Any, X: Any = None) -> Any:
        """Fit a model on the training rows, or on `X` in their place."""
        return self.roles.fit(model, self.X if X is None else X)

    def fitted(self, recipe: Recipe) -> Fitted:
        stage = self.given_to(recipe)
        model = stage.fit(stage.build(recipe))
        if recipe.label == "sklearn.LogisticRegression":
            return logistic_responses(model, stage.sets)
        fitted = Fitted.of(model, stage.sets)
        if not recipe.may_write:
            return fitted
        return replace(fitted, call=lambda method, i: getattr(model, method)(_copy(stage.sets[i])))

    def unframed(self) -> "Stage":
        """With plain frames of numbers as the arrays that scikit-learn would make of them in every call."""
        if _is_plain_frame(self.X) and all(map(_is_plain_frame, self.sets)):
            return replace(self, X=np.asarray(self.X), sets=list(map(np.asarray, self.sets)))
        return replace(self)

    @cached_property
    def bare(self) -> "Stage":
        """For simple models: arrays for frames, and codes for text labels."""
        stage = self.unframed()
        if self.classes is not None and self.y.dtype.kind in "OU":
            stage = replace(stage, y=encode(self.y, self.classes), classes=np.arange(len(self.classes)))
        return stage


def csr(values: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int) -> Any:
    """A sparse matrix of the type that scikit-learn's steps give."""
    kind = sparse.csr_array if sklearn.get_config()["sparse_interface"] == "sparray" else sparse.csr_matrix
    return kind((values, columns, starts), shape=(len(starts) - 1, width))


def _is_plain_frame(X: Any) -> bool:
    if not isinstance(X, pd.DataFrame):
        return False
    dtypes = set(X.dtypes)
    return dtypes <= {np.dtype(np.float64), np.dtype(np.int64)} or dtypes == {np.dtype(np.float32)}


def _copy(X: Any) -> Any:
    """A copy with the same memory order, on which the order of sums depends."""
    if isinstance(X, np.ndarray):
        return X.copy(order="K")
    return X.copy() if hasattr(X, "copy") else X
