"""The last step of a calibrated winner's pipeline."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone

from declcv.postprocess.calibration.adjustment import Calibration


class CalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A classifier whose scores go through a given calibration.

    `CalibratedClassifierCV` has no public way to take curves that were learned elsewhere.
    """

    def __init__(self, estimator: Any, calibration: Calibration) -> None:
        self.estimator = estimator
        self.calibration = calibration

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit the classifier anew. The calibration stays as it is, as a fixed threshold would."""
        self.estimator_ = clone(self.estimator).fit(X, y, **params)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return np.asarray(self.estimator_.classes_)

    def predict_proba(self, X: Any) -> np.ndarray:
        output = getattr(self.estimator_, self.calibration.source)(X)
        return self.calibration.probabilities(np.asarray(output))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
