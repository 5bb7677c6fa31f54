"""Fitting a preprocessing step, with the parts that it has in common with its siblings done once."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from declcv.core.recipe import Recipe, digest
from declcv.engine.fast.labels import imputed, one_hot
from declcv.engine.fast.text import vectorized
from declcv.engine.stage import Stage

_SELECTORS = {
    f"sklearn.{name}"
    for name in (
        "GenericUnivariateSelect",
        "SelectFdr",
        "SelectFpr",
        "SelectFwe",
        "SelectKBest",
        "SelectPercentile",
    )
}
# These treat a frame of numbers just as they do its array.
_NUMERIC = {
    f"sklearn.{name}"
    for name in ("MaxAbsScaler", "MinMaxScaler", "PCA", "RobustScaler", "SimpleImputer", "StandardScaler")
}
_SHORTCUTS = {
    "sklearn.CountVectorizer": vectorized,
    "sklearn.OneHotEncoder": one_hot,
    "sklearn.SimpleImputer": imputed,
    "sklearn.TfidfVectorizer": vectorized,
}


def _branches(step: Recipe) -> list[tuple[str, Any, Any]]:
    """The branches of a `ColumnTransformer`, if they can be fitted outside it."""
    if step.label != "sklearn.ColumnTransformer" or step.pandas_output:
        return []
    branches = step["transformers"]
    fixed = all(
        isinstance(columns, str | list) and isinstance(inner, Recipe) for _, inner, columns in branches
    )
    return branches if fixed else []


def _branch_keys(inner: Recipe, columns: Any) -> list[str]:
    """A key for the branch's output after each of its steps."""
    return (
        [digest((columns, inner.chain[: depth + 1])) for depth in range(len(inner.chain))] if columns else []
    )


def common_parts(siblings: Iterable[Recipe]) -> set[str]:
    """The keys of the branch outputs that more than one of these steps needs."""
    counts = Counter(key for step in siblings for key in fits_of(step))
    return {key for key, count in counts.items() if count > 1}


def fits_of(step: Recipe) -> list[str]:
    """A key for each fit that a step makes: its own, or those of its branches."""
    branches = _branches(step)
    return (
        [key for _, inner, columns in branches for key in _branch_keys(inner, columns)]
        if branches
        else [step.key]
    )


class Preprocessor:
    """Takes stages through steps, and counts the fits. `memory` lasts from one job to the next."""

    def __init__(self, memory: dict[str, Any]) -> None:
        self._memory = memory
        self.fits = 0

    def apply(self, step: Recipe, stage: Stage, common: Collection[str]) -> Stage:
        """The stage after `step`. Branch outputs with a key in `common` are kept for its siblings."""
        unnamed = not step.pandas_output and sklearn.get_config()["transform_output"] == "default"
        if unnamed and (branches := _branches(step)):
            return self._columns(step, branches, stage, common)
        self.fits += 1
        if unnamed and step.label in _SHORTCUTS:
            with suppress(Exception):  # The step itself will fail below, in its own words.
                if (output := _SHORTCUTS[step.label](step, stage, self._memory)) is not None:
                    return output
        estimator = stage.build(step)
        if step.label in _SELECTORS:
            function, key = estimator.score_func, digest(step["score_func"])
            estimator.score_func = lambda X, y: _once(stage, key, lambda: function(X, y))
        if unnamed and step.label in _NUMERIC and not step.may_write:
            stage = stage.unframed()
        return stage.given_to(step).through(estimator, step.is_sampler)

    def _columns(self, step: Recipe, branches: list[Any], stage: Stage, common: Collection[str]) -> Stage:
        """Fit the branches here, and leave all but plain stacking to `ColumnTransformer`."""
        outputs = []
        for _, inner, columns in branches:
            pending = list(zip(inner.chain, _branch_keys(inner, columns), strict=False))
            output = self._branch(pending, columns, stage, common)
            outputs.append([output.X, *output.sets])
        if stacked := _stacked(step, outputs):
            return replace(stage, X=stacked[0], sets=stacked[1:])
        finished = [
            (name, _Replay(iter(output)), columns)
            for (name, _, columns), output in zip(branches, outputs, strict=True)
        ]
        transformer = step.with_args(transformers=[]).build()
        transformer.transformers = finished
        return stage.through(transformer)

    def _branch(
        self, steps: list[tuple[Recipe, str]], columns: Any, stage: Stage, common: Collection[str]
    ) -> Stage:
        if not steps:
            return stage.select(columns)
        *before, (step, key) = steps
        source = self._branch(before, columns, stage, common)
        fit = partial(self.apply, step, source, ())
        return _once(stage, key, fit) if key in common else fit()


def _stacked(step: Recipe, outputs: list[list[Any]]) -> list[Any] | None:
    """The branches' matrices side by side, for each set of rows, if the step would do no more than that."""
    if step["remainder"] != "drop" or step["transformer_weights"] or step.may_write:
        return None
    if not all(_is_matrix(part) for output in outputs for part in output):
        return None
    sets = list(zip(*outputs, strict=True))
    if any(map(sparse.issparse, sets[0])):
        sizes = [math.prod(part.shape) for part in sets[0]]
        stored = sum(getattr(part, "nnz", size) for part, size in zip(sets[0], sizes, strict=True))
        if stored / sum(sizes) < step["sparse_threshold"]:
            return [sparse.hstack(parts).tocsr() for parts in sets]
    return [
        np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts]) for parts in sets
    ]


def _is_matrix(X: Any) -> bool:
    return (
        (type(X) is np.ndarray or sparse.issparse(X))
        and X.ndim == 2
        and all(X.shape)
        and X.dtype.kind in "iuf"
    )


def _once(stage: Stage, key: str, compute: Callable[[], Any]) -> Any:
    """Compute a value once per stage. Everyone who asks for it gets its warnings."""
    if key not in stage.shared:
        with warnings.catch_warnings(record=True) as records:
            stage.shared[key] = compute(), records
    value, records = stage.shared[key]
    for record in records:
        warnings.warn(record.message, stacklevel=1)
    return value


class _Replay(TransformerMixin, BaseEstimator):
    """Gives outputs that were already computed, in the order in which they are asked for."""

    def __init__(self, outputs: Iterator[Any]) -> None:
        self.outputs = outputs

    def __sklearn_clone__(self) -> "_Replay":
        return self

    def fit(self, X: Any, y: Any = None) -> "_Replay":
        return self

    def transform(self, X: Any) -> Any:
        return next(self.outputs)
