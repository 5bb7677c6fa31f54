"""The last step of the pipeline of a winner that has prediction intervals."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone

from declcv.core.responses import Responses
from declcv.postprocess.interval.adjustment import Bounds


class IntervalRegressor(RegressorMixin, MetaEstimatorMixin, BaseEstimator):
    """A regressor with given bounds around its predictions."""

    def __init__(self, estimator: Any, bounds: Bounds) -> None:
        self.estimator = estimator
        self.bounds = bounds

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit the regressor anew. The bounds stay as they are, as a fixed threshold would."""
        self.estimator_ = clone(self.estimator).fit(X, y, **params)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.estimator_.predict(X))

    def added_responses(self, predicted: np.ndarray) -> Responses:
        """The `lower` and the `upper` bound for each of the values that `predict` gave."""
        return self.bounds.around(np.ravel(predicted))
