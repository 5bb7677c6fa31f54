"""What a threshold is tuned for, and the search for the one that meets it."""

from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context

import numpy as np

from declcv.core.metric import Metric
from declcv.core.responses import PREDICT, Responses
from declcv.core.threshold import EVERY_ROW, NO_ROW, Threshold, TradeOff, positive_scores

_MOST_TRIED = 64
"""A metric is computed at the corners of the ROC curve's convex hull, and at this many other corners."""
_DIGITS = 12
"""The significant digits of a report's numbers."""
_TOLERANCE = 1e-12
_NO_POINT = -1
"""Stands for the point before a curve's first, where no row is called positive."""


@dataclass(frozen=True)
class TunedThreshold(Threshold):
    meets_goal: bool = True
    """False if no threshold does, and this one only comes closest."""


@dataclass(frozen=True)
class Goal:
    """A `level` of sensitivity, specificity or precision, as `rate` names it, or a `metric`'s best score."""

    positive: int
    rate: str = ""
    level: float = 0
    metric: Metric | None = None

    def tune(self, truth: np.ndarray, responses: Responses, weights: np.ndarray | None) -> TunedThreshold:
        """The threshold that meets the goal on some rows. Raises `ValueError` if they have one class."""
        curve = TradeOff.of(truth == self.positive, positive_scores(responses, self.positive), weights)
        if not curve.has_both_classes:
            raise ValueError("a threshold can't be tuned on rows of one class")
        if self.metric:
            return TunedThreshold(_value_at(curve, self._best_point(self.metric, curve)), self.positive)
        point, meets_goal = self._point_at_rate(curve)
        return TunedThreshold(_value_at(curve, point), self.positive, meets_goal)

    def _point_at_rate(self, curve: TradeOff) -> tuple[int, bool]:
        """The point of the curve that just reaches the rate's level or comes closest, and which it does."""
        rates = getattr(curve, self.rate)
        meets_goal = bool(rates.max() >= self.level - _TOLERANCE)
        if not meets_goal and self.rate == "specificity":
            return _NO_POINT, True
        enough = np.flatnonzero(rates >= min(self.level, rates.max()) - _TOLERANCE)
        return (enough[0] if self.rate == "sensitivity" else enough[-1]), meets_goal

    def _best_point(self, metric: Metric, curve: TradeOff) -> int:
        """The point of the curve with the metric's best score.

        A tie goes to the highest threshold among the corners, and only then to calling every row or none.
        """
        points = [*_corners(curve).tolist(), len(curve.thresholds) - 1]
        positives = {point: (curve.true[point], curve.false[point]) for point in points}
        positives[_NO_POINT] = 0, 0
        scores = {}
        for point, (true, false) in positives.items():
            try:
                score = self._score(metric, curve, true, false)
            except (ValueError, ZeroDivisionError):  # A ratio is undefined at the ends of the curve.
                continue
            scores[point] = metric.signed(float(f"{score:.{_DIGITS}g}"))
        if not scores:
            raise ValueError(f"{metric.name} is undefined at every threshold")
        return max(scores, key=scores.__getitem__)

    def _score(self, metric: Metric, curve: TradeOff, true: float, false: float) -> float:
        """A metric of labels, given the weight of the true and of the false positives.

        Such a metric sees only the confusion matrix, so four weighted rows stand for all.
        """
        negative = 1 - self.positive
        truth = np.array([self.positive, self.positive, negative, negative])
        labels = np.array([self.positive, negative, self.positive, negative])
        cells = np.array([true, curve.true[-1] - true, false, curve.false[-1] - false])
        if metric.takes_weights:
            return metric.score(truth, {PREDICT: labels}, cells)
        rows = np.repeat(np.arange(4), cells.astype(int))
        return metric.score(truth[rows], {PREDICT: labels[rows]}, None)


def _value_at(curve: TradeOff, point: int) -> float:
    """The threshold at a point of the curve. Rounded down to a report's digits, it calls the same rows.

    The two ends hold for new rows too, whose scores may lie beyond all that the curve has seen.
    """
    if point == _NO_POINT:
        return NO_ROW
    if point == len(curve.thresholds) - 1:
        return EVERY_ROW
    return float(Context(_DIGITS, ROUND_FLOOR).create_decimal(repr(float(curve.thresholds[point]))))


def _corners(curve: TradeOff) -> np.ndarray:
    """The points of the curve that are worth trying.

    Any other has fewer true positives or more false ones than one of these. F1, accuracy, balanced accuracy,
    Matthews's coefficient and any cost per error are best on the convex hull.
    """
    from scipy.optimize import isotonic_regression

    true = np.diff(curve.true, prepend=0)
    false = np.diff(curve.false, prepend=0)
    corners = np.flatnonzero((true > 0) & np.append(false[1:] > 0, True))
    if len(corners) <= _MOST_TRIED:
        return corners
    sizes = np.maximum(true + false, np.finfo(float).tiny)
    hull = isotonic_regression(true / sizes, weights=sizes, increasing=False).blocks[1:] - 1
    return np.union1d(hull, corners[np.linspace(0, len(corners) - 1, _MOST_TRIED).astype(int)])
