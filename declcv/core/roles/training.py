"""The roles of the rows that an estimator is fitted on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sklearn

from declcv.core.past import Past
from declcv.core.roles.per_target import fit_each_target, has_constant_label
from declcv.core.roles.weights import leaves, request_weights


@dataclass(frozen=True)
class TrainingRoles:
    """What is known of the rows that an estimator is about to be fitted on, besides their features."""

    y: np.ndarray
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    series: np.ndarray | None = None
    past: Past | None = None

    def of_target(self, position: int) -> "TrainingRoles":
        """The same rows with only one of several targets."""
        return replace(self, y=self.y[:, position])

    def fit(self, estimator: Any, X: Any) -> Any:
        """Fit a model, or a pipeline that ends in one, on these rows' features `X`, and return it.

        Only the model gets the weights. Of several labels, one that is the same in all these rows gets a
        dummy.
        """
        *steps, model = leaves(estimator)
        lacks_label = has_constant_label(model, self.y)
        if self.weights is None and not lacks_label:
            estimator.fit(X, self.y)
            return estimator
        for step in steps:
            X = fit_transform(step, X, self.y)
        if lacks_label:
            fit_each_target(model, X, self.y, lambda member, target: self.of_target(target).fit(member, X))
            return estimator
        with sklearn.config_context(enable_metadata_routing=request_weights(model)):
            model.fit(X, self.y, sample_weight=self.weights)
        return estimator


def fit_transform(step: Any, X: Any, y: np.ndarray) -> Any:
    """Fit a step and transform its training rows, with the calls that `Pipeline` makes.

    For some steps, `fit` and then `transform` gives other values than `fit_transform`.
    """
    return step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
