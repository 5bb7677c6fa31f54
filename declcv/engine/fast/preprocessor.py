"""Fitting a preprocessing step, with the parts that it has in common with its siblings done once."""

import math
import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from declcv.core.fit_warnings import one_line
from declcv.core.recipe import Recipe, digest
from declcv.engine.branches import branch_keys, branches_of, fits_of
from declcv.engine.fast.arrays import FOR_STEPS, as_arrays
from declcv.engine.fast.labels import imputed, one_hot
from declcv.engine.fast.mirror import Mirror, sklearn_labels
from declcv.engine.fast.numbers import filled, standardized
from declcv.engine.fast.text import vectorized
from declcv.engine.fast.wrappers import Opened
from declcv.engine.recent import Recent, size_of
from declcv.engine.stage import Stage

_BRANCHES = Mirror("column branches", sklearn_labels("ColumnTransformer"))
_SELECTORS = Mirror(
    "feature scores",
    sklearn_labels(
        "GenericUnivariateSelect", "SelectFdr", "SelectFpr", "SelectFwe", "SelectKBest", "SelectPercentile"
    ),
)
_SHORTCUTS = {
    Mirror("tokens", sklearn_labels("CountVectorizer", "TfidfVectorizer")): vectorized,
    Mirror("one-hot codes", sklearn_labels("OneHotEncoder")): one_hot,
    Mirror("imputed codes", sklearn_labels("SimpleImputer")): imputed,
    Mirror("imputed numbers", sklearn_labels("SimpleImputer")): filled,
    Mirror("standardized numbers", sklearn_labels("StandardScaler")): standardized,
}
_UNSUPERVISED = Mirror("steps that ignore the target", frozenset())
MIRRORS = (_BRANCHES, _SELECTORS, _UNSUPERVISED, *_SHORTCUTS)
_UNSUPERVISED_MODULES = (
    "sklearn.compose.",
    "sklearn.decomposition.",
    "sklearn.feature_extraction.",
    "sklearn.feature_selection._variance_threshold",
    "sklearn.impute.",
    "sklearn.kernel_approximation",
    "sklearn.pipeline",
    "sklearn.preprocessing.",
    "sklearn.random_projection",
)


def _ignores_target(step: Recipe) -> bool:
    """Whether the step is known to give the same output for any target, so a shuffled one can reuse it."""
    classes = [thing for thing in step.code if isinstance(thing, type)]
    return not _UNSUPERVISED.untested and all(
        cls.__module__.startswith(_UNSUPERVISED_MODULES) and cls.__name__ != "TargetEncoder"
        for cls in classes
    )


class Preprocessor:
    """Takes stages through steps, and counts the fits. `memory` lasts from one job to the next."""

    def __init__(self, memory: dict[str, Any]) -> None:
        self._memory = memory
        self.fits = 0
        self.notes: set[str] = set()

    def apply(self, step: Recipe, stage: Stage, common: Collection[str], keep: bool = True) -> Stage:
        """The stage after `step`. Branch outputs with a key in `common` are kept for its siblings.

        With `keep`, the result stays among the recent ones.
        """
        if isinstance(step, Opened):
            return step.apply(stage)
        unsupervised = _ignores_target(step)
        key = stage.key, step.key, None if unsupervised else (stage.target_key,)
        # The stage that is kept mustn't refer to its keeper, or both would outlive the run.
        found = stage.recent.get(key) or _recorded(
            lambda: replace(self._fit_step(step, stage, common), recent=Recent())
        )
        output = _replayed(found)
        if keep:
            parts = output.X, *output.sets, output.y, output.weights, output.groups, output.time
            stage.recent.put(key, found, sum(size_of(part) for part in parts if part is not None))
        output = stage.holding(output.X, *output.sets) if unsupervised else output
        return replace(output, key=key, recent=stage.recent)

    def _fit_step(self, step: Recipe, stage: Stage, common: Collection[str]) -> Stage:
        """The stage after a step, by the quickest exact way: by branches, a shortcut, or its own fit."""
        gives_arrays = not step.pandas_output and sklearn.get_config()["transform_output"] == "default"
        branches = branches_of(step) if gives_arrays and hasattr(stage.X, "shape") else []
        if branches and _BRANCHES.serves(step.label):
            return self._fit_branches(step, branches, stage, common)
        self.fits += len(fits_of(step))
        if gives_arrays and (output := self._shortcut(step, stage)):
            return output
        estimator = stage.build(step)
        if _SELECTORS.serves(step.label):
            function = estimator.score_func
            key = digest(step["score_func"])
            estimator.score_func = lambda X, y: _once(stage, key, lambda: function(X, y))
        if gives_arrays and FOR_STEPS.serves(step.label):
            stage = as_arrays(stage)
        return stage.through(estimator, step.is_sampler)

    def _shortcut(self, step: Recipe, stage: Stage) -> Stage | None:
        """The stage after a step, from a mirror of it, or `None` if none serves. A failure is noted."""
        for mirror, shortcut in _SHORTCUTS.items():
            try:
                if mirror.serves(step.label) and (output := shortcut(step, stage, self._memory)):
                    return output
            except Exception as error:
                self.notes.add(
                    f"the {mirror.name} shortcut failed, so a plain fit was made: {one_line(error)}"
                )
        return None

    def _fit_branches(
        self, step: Recipe, branches: list[Any], stage: Stage, common: Collection[str]
    ) -> Stage:
        """The stage after a `ColumnTransformer`, whose branches are fitted here so that they can be shared.

        If their outputs need more than plain stacking, the step itself is given them to finish.
        """
        # Where the whole can't serve another target, its branches are kept, since some of them may.
        outputs = []
        keep = not _ignores_target(step)
        for _, inner, columns in branches:
            pending = list(zip(inner.chain, branch_keys(inner, columns), strict=False))
            output = self._branch(pending, columns, stage, common, keep)
            outputs.append([output.X, *output.sets])
        if stacked := _stacked(step, outputs):
            return stage.holding(*stacked)
        finished = [
            (name, _Replay(iter(output)), columns)
            for (name, _, columns), output in zip(branches, outputs, strict=True)
        ]
        transformer = step.with_args(transformers=[]).build()
        transformer.transformers = finished
        return stage.through(transformer)

    def _branch(
        self, steps: list[tuple[Recipe, str]], columns: Any, stage: Stage, common: Collection[str], keep: bool
    ) -> Stage:
        """The stage after one column branch's `steps`, each of which comes with the key of its output.

        Outputs with a key in `common` are computed once for all siblings. With `keep`, they stay among the
        recent ones.
        """
        if not steps:
            return stage.select(columns)
        *before, (step, key) = steps
        source = self._branch(before, columns, stage, common, keep)
        is_only_reader = bool(before) and before[-1][1] not in common
        source.readers = 1 if is_only_reader else 0
        fit = partial(self.apply, step, source, (), keep)
        return _once(stage, key, fit) if key in common else fit()


def _stacked(step: Recipe, outputs: list[list[Any]]) -> list[Any] | None:
    """The branches' matrices side by side, for each set of rows, if the step would do no more than that."""
    if step["remainder"] != "drop" or step["transformer_weights"]:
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
    """Whether `X` is an array or a sparse matrix of numbers, with at least one row and one column."""
    return (
        (type(X) is np.ndarray or sparse.issparse(X))
        and X.ndim == 2
        and all(X.shape)
        and X.dtype.kind in "iuf"
    )


def _once(stage: Stage, key: str, compute: Callable[[], Any]) -> Any:
    """Compute a value once per stage. Everyone who asks for it gets its warnings."""
    if key not in stage.shared:
        stage.shared[key] = _recorded(compute)
    return _replayed(stage.shared[key])


def _recorded(compute: Callable[[], Any]) -> tuple[Any, list[warnings.WarningMessage]]:
    """The result of `compute`, and the warnings that it gave, which are held back."""
    with warnings.catch_warnings(record=True) as records:
        return compute(), records


def _replayed(recorded: tuple[Any, list[warnings.WarningMessage]]) -> Any:
    """The value of a recorded computation, after giving its warnings again."""
    value, records = recorded
    for record in records:
        warnings.warn(record.message, stacklevel=1)
    return value


class _Replay(TransformerMixin, BaseEstimator):
    """Stands in for a column branch that was fitted elsewhere. It gives the outputs one by one."""

    def __init__(self, outputs: Iterator[Any]) -> None:
        self.outputs = outputs

    def __sklearn_clone__(self) -> "_Replay":
        """Itself, since `ColumnTransformer` clones its branches, and the outputs can't be copied."""
        return self

    def fit(self, X: Any, y: Any = None) -> "_Replay":
        return self

    def transform(self, X: Any) -> Any:
        return next(self.outputs)
