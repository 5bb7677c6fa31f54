"""The score from which a row is called positive."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from declcv.core.responses import DECISION, PREDICT, PROBA, Responses

SCORES = (PROBA, DECISION)
"""The responses that a threshold can apply to, in the order of `FixedThresholdClassifier`."""

NO_ROW = 1e38
EVERY_ROW = -1e38
"""The thresholds that call no row positive and every row, on any scale. JSON has no infinity, and these
are finite in single precision too."""


def positive_scores(responses: Responses, positive: int) -> np.ndarray:
    """Each row's probability of the positive class or, failing that, its decision score for it."""
    if PROBA in responses:
        return responses[PROBA][:, positive]
    return responses[DECISION] if positive else -responses[DECISION]


@dataclass(frozen=True)
class Threshold:
    """Of two classes, the one at position `positive` is predicted from `value` up."""

    value: float
    positive: int

    def labels(self, responses: Responses) -> np.ndarray:
        """The position of each row's predicted class."""
        scores = positive_scores(responses, self.positive)
        if np.isnan(scores).any():
            raise ValueError("the model gave scores that are missing, so the threshold can't be applied")
        return np.where(scores >= self.value, self.positive, 1 - self.positive)

    def apply(self, responses: Responses) -> Responses:
        """The responses with the threshold's labels in place of the model's own."""
        return {**responses, PREDICT: self.labels(responses)}

    def wrap(self, pipeline: Any) -> Any:
        """The fitted pipeline, with its model inside a `FixedThresholdClassifier`."""
        from sklearn.model_selection import FixedThresholdClassifier

        name, model = pipeline.steps[-1]
        label = np.asarray(model.classes_).tolist()[self.positive]
        wrapper = FixedThresholdClassifier(model, threshold=self.value, pos_label=label)
        wrapper.estimator_ = model  # Its own `fit` would only fit the model a second time.
        pipeline.steps[-1] = name, wrapper
        return pipeline
