"""The score from which a row is called positive, and what each such threshold trades."""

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


@dataclass(frozen=True)
class TradeOff:
    """The weight of the true and the false positives at each distinct score, from the highest down."""

    thresholds: np.ndarray
    true: np.ndarray
    """The total weight of the positive rows that score at least each threshold."""
    false: np.ndarray
    """The same for the negative rows."""

    @classmethod
    def of(cls, is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> "TradeOff":
        """The true and false positives at each distinct score. Rows of weight 0 give no threshold."""
        weights = np.ones(len(scores)) if weights is None else weights
        order = np.flatnonzero(weights)[np.argsort(-scores[weights != 0])]
        descending = scores[order]
        last_of_each = np.append(np.flatnonzero(descending[1:] != descending[:-1]), len(order) - 1)
        true = np.cumsum((weights * is_positive)[order])
        false = np.cumsum((weights * ~is_positive)[order])
        return cls(descending[last_of_each], true[last_of_each], false[last_of_each])

    @property
    def has_both_classes(self) -> bool:
        """Whether both positive and negative rows have weight, without which no rate is defined."""
        return bool(self.true[-1] and self.false[-1])

    @property
    def sensitivity(self) -> np.ndarray:
        """At each threshold, the share of the positive rows that is called positive."""
        return self.true / self.true[-1]

    @property
    def specificity(self) -> np.ndarray:
        """At each threshold, the share of the negative rows that is called negative."""
        return 1 - self.false / self.false[-1]

    @property
    def precision(self) -> np.ndarray:
        """At each threshold, the share of the rows called positive that truly are."""
        return self.true / (self.true + self.false)

    def counts_at(self, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The true and the false positives at any thresholds."""
        reached = np.searchsorted(-self.thresholds, -thresholds, "right")
        return np.append(0, self.true)[reached], np.append(0, self.false)[reached]
