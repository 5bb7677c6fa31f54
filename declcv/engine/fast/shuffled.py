"""Test sets that each have one column shuffled: only that column's branch is transformed again."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier

from declcv.core.roles.weights import leaves
from declcv.engine.fast.mirror import Mirror, sklearn_labels
from declcv.engine.stage import copied

MIRROR = Mirror("unchanged branches", sklearn_labels("ColumnTransformer"))


def remember_branches(estimator: Any) -> None:
    """Make each branch of a fitted estimator skip its work when it gets the same cells twice in a row."""
    for step in _steps(estimator):
        if type(step) is ColumnTransformer and not MIRROR.untested:
            step.transformers_ = [
                (
                    name,
                    _Remembering(branch, step.sparse_output_) if hasattr(branch, "transform") else branch,
                    columns,
                )
                for name, branch, columns in step.transformers_
            ]


def _steps(estimator: Any) -> Iterator[Any]:
    for step in leaves(estimator):
        yield step
        if type(step) is TransformedTargetRegressor:
            yield from _steps(step.regressor_)
        for member in step.estimators_ if type(step) is VotingClassifier else ():
            yield from _steps(member)


class _Remembering:
    def __init__(self, branch: Any, stays_sparse: bool) -> None:
        self._branch, self._stays_sparse = branch, stays_sparse
        self._X = self._output = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._branch, name)

    def transform(self, X: Any) -> Any:
        if not (isinstance(X, pd.DataFrame | pd.Series) and X.equals(self._X)):
            output = self._branch.transform(copied(X))
            self._X = X
            self._output = output.toarray() if sparse.issparse(output) and not self._stays_sparse else output
        return self._output
