"""The roles of the training rows, and the one place that hands them on to steps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline


@dataclass(frozen=True)
class TrainingRoles:
    """What is known of the rows that an estimator is about to be fitted on, besides their features."""

    y: np.ndarray
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None

    def fit(self, estimator: Any, X: Any) -> Any:
        """Fit a model, or a pipeline that ends in one, with the weights."""
        keywords = {}
        if self.weights is not None:
            path, step = "", estimator
            while isinstance(step, Pipeline):
                name, step = step.steps[-1]
                path += f"{name}__"
            keywords[f"{path}sample_weight"] = self.weights
        estimator.fit(X, self.y, **keywords)
        return estimator
