"""Fitting a preprocessing step, with the parts that it has in common with its siblings done once."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import sklearn
from sklearn.base import BaseEstimator, TransformerMixin

from declcv.engine.labels import one_hot
from declcv.engine.recipe import Recipe, digest
from declcv.engine.stage import Stage
from declcv.engine.text import vectorized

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
_SHORTCUTS = {
    "sklearn.CountVectorizer": vectorized,
    "sklearn.OneHotEncoder": one_hot,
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
        return stage.given_to(step).through(estimator, step.is_sampler)

    def _columns(self, step: Recipe, branches: list[Any], stage: Stage, common: Collection[str]) -> Stage:
        """Fit the branches here, and leave the remainder and the stacking to `ColumnTransformer`."""
        finished = []
        for name, inner, columns in branches:
            pending = list(zip(inner.chain, _branch_keys(inner, columns), strict=False))
            output = self._branch(pending, columns, stage, common)
            finished.append((name, _Replay(iter([output.X, *output.sets])), columns))
        transformer = step.with_args(transformers=[]).build()
        transformer.transformers = finished
        return stage.through(transformer)

    def _branch(
        self, steps: list[tuple[Recipe, str]], columns: Any, stage: Stage, common: Collection[str]
    ) -> Stage:
        if not steps:
            return replace(stage, X=stage.X[columns], sets=[rows[columns] for rows in stage.sets])
        *before, (step, key) = steps
        source = self._branch(before, columns, stage, common)
        fit = partial(self.apply, step, source, ())
        return _once(stage, key, fit) if key in common else fit()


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
