"""The score from which a row is called positive, and the search for the one that meets a goal."""

from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from typing import Any

import numpy as np

from declcv.core.metrics import Metric
from declcv.core.responses import DECISION, PREDICT, PROBA, Responses

SCORES = (PROBA, DECISION)
"""The responses that a threshold can cut, in the order of `FixedThresholdClassifier`."""

_MOST_TRIED = 64
"""A metric is computed at the corners of the ROC curve's convex hull, and at this many other corners."""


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

    def apply_to(self, pipeline: Any) -> Any:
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
    false: np.ndarray

    @classmethod
    def of(cls, hit: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> "TradeOff":
        weights = np.ones(len(hit)) if weights is None else weights
        order = np.flatnonzero(weights)[np.argsort(-scores[weights != 0])]
        ends = np.append(np.flatnonzero(scores[order][1:] != scores[order][:-1]), len(order) - 1)
        return cls(scores[order][ends], *(np.cumsum((weights * side)[order])[ends] for side in (hit, ~hit)))

    @property
    def has_both_classes(self) -> bool:
        return bool(self.true[-1] and self.false[-1])

    @property
    def sensitivity(self) -> np.ndarray:
        return self.true / self.true[-1]

    @property
    def specificity(self) -> np.ndarray:
        return 1 - self.false / self.false[-1]

    @property
    def precision(self) -> np.ndarray:
        return self.true / (self.true + self.false)

    def counts_at(self, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The true and the false positives at any thresholds."""
        reached = np.searchsorted(-self.thresholds, -thresholds, "right")
        return np.append(0, self.true)[reached], np.append(0, self.false)[reached]


@dataclass(frozen=True)
class Goal:
    """A `level` of the rate that `TradeOff` has under this name, or the best value of a `metric`."""

    positive: int
    rate: str = ""
    level: float = 0
    metric: Metric | None = None

    def tune(self, y: np.ndarray, responses: Responses, weights: np.ndarray | None) -> tuple[Threshold, bool]:
        """The threshold for rows of both classes, and whether it meets the goal or only comes closest."""
        curve = TradeOff.of(y == self.positive, positive_scores(responses, self.positive), weights)
        if not curve.has_both_classes:
            raise ValueError("a threshold can't be tuned on rows of one class")
        if self.metric:
            at, met = self._best(self.metric, curve), True
        else:
            rates = getattr(curve, self.rate)
            met = bool(rates.max() >= self.level - 1e-12)
            enough = np.flatnonzero(rates >= min(self.level, rates.max()) - 1e-12)
            at = enough[0 if self.rate == "sensitivity" else -1]
        # A report has 12 digits. Rounded down to them, the value calls the same rows positive.
        value = Context(12, ROUND_FLOOR).create_decimal(repr(float(curve.thresholds[at])))
        return Threshold(float(value), self.positive), met

    def _best(self, metric: Metric, curve: TradeOff) -> int:
        positives, negatives, sign = curve.true[-1], curve.false[-1], 1 if metric.higher_is_better else -1
        truth = np.where([True, True, False, False], self.positive, 1 - self.positive)
        said, merits = truth[[0, 2, 0, 2]], {}
        for at in _corners(curve).tolist():
            # A metric of labels sees only the confusion matrix, so four weighted rows stand for all.
            true, false = curve.true[at], curve.false[at]
            cells = np.array([true, positives - true, false, negatives - false])
            rows = slice(None) if metric.traits.weights else np.repeat(np.arange(4), cells.astype(int))
            try:
                score = metric.score(
                    truth[rows], {PREDICT: said[rows]}, cells if metric.traits.weights else None
                )
            except (ValueError, ZeroDivisionError):  # A ratio is undefined at the ends of the curve.
                continue
            merits[at] = sign * float(f"{score:.12g}")
        if not merits:
            raise ValueError(f"{metric.name} is undefined at every threshold")
        return max(merits, key=merits.__getitem__)


def _corners(curve: TradeOff) -> np.ndarray:
    """The thresholds that are worth trying.

    Any other has fewer true positives or more false ones than one of these. F1, accuracy, balanced accuracy,
    Matthews's coefficient and any cost per error are best on the convex hull.
    """
    from scipy.optimize import isotonic_regression

    true, false = np.diff(curve.true, prepend=0), np.diff(curve.false, prepend=0)
    corners = np.flatnonzero((true > 0) & np.append(false[1:] > 0, True))
    if len(corners) <= _MOST_TRIED:
        return corners
    sizes = np.maximum(true + false, np.finfo(float).tiny)
    hull = isotonic_regression(true / sizes, weights=sizes, increasing=False).blocks[1:] - 1
    return np.union1d(hull, corners[np.linspace(0, len(corners) - 1, _MOST_TRIED).astype(int)])
