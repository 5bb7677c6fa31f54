"""Test sets that each have one column shuffled: only that column's branch is transformed again."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier

from declcv.core.recipe import Recipe, package_of
from declcv.core.responses import Fitted
from declcv.core.roles.weights import leaves
from declcv.engine.fast.arrays import FOR_MODELS, FOR_STEPS, is_numeric_frame
from declcv.engine.fast.mirror import Mirror, sklearn_labels
from declcv.engine.stage import copied

MIRROR = Mirror("unchanged branches", sklearn_labels("ColumnTransformer"))


def prepare_for_shuffles(estimator: Any) -> None:
    """Speed a fitted pipeline up for permutation importance, where each test set has one column shuffled.

    It then skips the column branches whose cells haven't changed, and the checks of a frame.
    """
    _take_arrays(estimator)
    for step in _steps(estimator):
        if type(step) is ColumnTransformer and not MIRROR.untested:
            for i, (name, branch, columns) in enumerate(step.transformers_):
                if hasattr(branch, "transform"):
                    step.transformers_[i] = name, _Remembering(branch, step.sparse_output_), columns


def _take_arrays(estimator: Any) -> None:
    """Make a fitted estimator's first step take a frame of numbers as an array, where that is exact.

    scikit-learn checks a frame column by column, which on a wide one is nearly all of the time.
    """
    first: Any = next(iter(leaves(estimator)), None)
    if package_of(type(first)) != "sklearn" or "feature_names_in_" not in vars(first):
        return
    recipe = Recipe(type(first), first.get_params(deep=False))
    if FOR_STEPS.serves(recipe.label):
        outputs_frames = (
            getattr(first, "_sklearn_output_config", None)
            or sklearn.get_config()["transform_output"] != "default"
        )
        methods = [] if outputs_frames else ["transform"]
    else:
        simple = recipe.is_simple and not hasattr(first, "transform") and FOR_MODELS.serves(recipe.label)
        methods = list(Fitted.of(first, ()).methods) if simple else []
    without_names = copy.copy(first)
    del without_names.feature_names_in_
    for method in methods:
        setattr(
            first, method, partial(_call_on_array, getattr(without_names, method), getattr(first, method))
        )


def _call_on_array(without_names: Callable[[Any], Any], with_names: Callable[[Any], Any], X: Any) -> Any:
    """Call a fitted step's method in the form `without_names` if `X` is a frame of numbers, as an array.

    That skips scikit-learn's check of each column. Any other input goes to the original, `with_names`.
    """
    return without_names(copied(np.asarray(X))) if is_numeric_frame(X) else with_names(X)


def _steps(estimator: Any) -> Iterator[Any]:
    """Every step of a fitted estimator, with those inside a target's wrapper or a vote."""
    for step in leaves(estimator):
        yield step
        if type(step) is TransformedTargetRegressor:
            yield from _steps(step.regressor_)
        if type(step) is VotingClassifier:
            for member in step.estimators_:
                yield from _steps(member)


class _Remembering:
    """A fitted branch that transforms its columns again only if they differ from the last that it got."""

    def __init__(self, branch: Any, stays_sparse: bool) -> None:
        self._branch = branch
        self._stays_sparse = stays_sparse
        self._X = self._output = None
        _take_arrays(branch)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._branch, name)

    def transform(self, X: Any) -> Any:
        """The branch's output: the last one again, unless one of its own columns has changed."""
        if not (isinstance(X, pd.DataFrame | pd.Series) and X.equals(self._X)):
            output = self._branch.transform(copied(X))
            self._X = X
            self._output = output.toarray() if sparse.issparse(output) and not self._stays_sparse else output
        return self._output
