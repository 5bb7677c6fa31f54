"""What a threshold is tuned for, and the search for the one that meets it."""

from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context

import numpy as np

from declcv.core.metric import Metric
from declcv.core.responses import PREDICT, Responses
from declcv.core.threshold import EVERY_ROW, NO_ROW, Threshold, positive_scores
from declcv.core.trade_off import TradeOff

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
    """What a threshold is tuned for: a `rate` such as sensitivity at some `level`, or a `metric`'s best."""

    positive: int
    """The position of the positive class."""
    rate: str = ""
    """`sensitivity`, `specificity` or `precision`."""
    level: float = 0
    metric: Metric | None = None

    def tune(self, truth: np.ndarray, responses: Responses, weights: np.ndarray | None) -> TunedThreshold:
        """The threshold that meets the goal on some rows. Raises `ValueError` if they have one class."""
        curve = TradeOff.of(truth == self.positive, positive_scores(responses, self.positive), weights)
        if not curve.has_both_classes:
            raise ValueError("a threshold can't be tuned on rows of one class")
        if self.metric:
            return TunedThreshold(_threshold_at(curve, self._best_point(self.metric, curve)), self.positive)
        point, meets_goal = self._point_at_rate(curve)
        return TunedThreshold(_threshold_at(curve, point), self.positive, meets_goal)

    def _point_at_rate(self, curve: TradeOff) -> tuple[int, bool]:
        """The position of the curve's threshold that just gives the wanted rate, and whether any does.

        The rate is sensitivity, specificity or precision. If none reaches `self.level`, it is the threshold
        that comes closest. The curve runs from the highest threshold down.
        """
        rates = getattr(curve, self.rate)
        meets_goal = bool(rates.max() >= self.level - _TOLERANCE)
        if not meets_goal and self.rate == "specificity":
            return _NO_POINT, True
        enough = np.flatnonzero(rates >= min(self.level, rates.max()) - _TOLERANCE)
        return (enough[0] if self.rate == "sensitivity" else enough[-1]), meets_goal

    def _best_point(self, metric: Metric, curve: TradeOff) -> int:
        """The position of the curve's threshold with the metric's best score, or `_NO_POINT` to call no row.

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

    def _score(self, metric: Metric, curve: TradeOff, true_positives: float, false_positives: float) -> float:
        """A metric's score at one threshold of the curve, given the weight of the rows called positive.

        A metric of labels sees only the confusion matrix, so four weighted rows stand for all.
        """
        negative = 1 - self.positive
        truth = np.array([self.positive, self.positive, negative, negative])
        labels = np.array([self.positive, negative, self.positive, negative])
        false_negatives = curve.true[-1] - true_positives
        true_negatives = curve.false[-1] - false_positives
        cells = np.array([true_positives, false_negatives, false_positives, true_negatives])
        if metric.takes_weights:
            return metric.score(truth, {PREDICT: labels}, cells)
        rows = np.repeat(np.arange(4), cells.astype(int))
        return metric.score(truth[rows], {PREDICT: labels[rows]}, None)


def _threshold_at(curve: TradeOff, point: int) -> float:
    """The threshold at a point of the curve. Rounded down to a report's digits, it calls the same rows.

    The two ends hold for new rows too, whose scores may lie beyond all that the curve has seen.
    """
    if point == _NO_POINT:
        return NO_ROW
    if point == len(curve.thresholds) - 1:
        return EVERY_ROW
    return float(Context(_DIGITS, ROUND_FLOOR).create_decimal(repr(float(curve.thresholds[point]))))


def _corners(curve: TradeOff) -> np.ndarray:
    """The positions of the thresholds worth trying: the ROC curve's upper left corners, thinned if many.

    Any other has fewer true positives or more false ones than one of these. F1, accuracy, balanced accuracy,
    Matthews's coefficient and any cost per error are best on the convex hull, which is always kept.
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
