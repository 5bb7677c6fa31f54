"""Precision, recall, F1 and the Jaccard index of several labels, under each of scikit-learn's averages.

Each is one count over another. An average says what the counts are summed over before they are divided:
everything (micro), each label's rows (macro, and weighted by the label's positives), or each row's labels.
"""

import math
from dataclasses import dataclass

import numpy as np

from declcv.core.metric import Metric, Weights

RATIOS = ("f1", "precision", "recall", "jaccard")
AVERAGES = ("micro", "macro", "weighted", "samples")


@dataclass(frozen=True)
class Ratio:
    """One of `RATIOS` under one of `AVERAGES`, on columns of 0 and 1."""

    ratio: str
    average: str

    def score(self, truth: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
        """The score, or NaN if it divides by zero, which scikit-learn then takes for 0 with a warning."""
        top, bottom = self._counts(truth, predicted)
        ones = np.ones(len(truth)) if weights is None else weights
        if self.average == "samples":
            top = top.sum(axis=1)
            bottom = bottom.sum(axis=1)
            counted = weights
        else:
            top = ones @ top
            bottom = ones @ bottom
            counted = ones @ truth if self.average == "weighted" else None
        if not bottom.all() or (counted is not None and not counted.any()):
            return math.nan
        return float(np.average(top / bottom, weights=counted))

    def gradient(self, _: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The score's derivative by each row's weight."""
        top, bottom = self._counts(truth, predicted)
        if self.average == "samples":
            return _divided(top.sum(axis=1), bottom.sum(axis=1))
        ratios = _divided(shares @ top, shares @ bottom)
        slopes = _divided(top - ratios * bottom, shares @ bottom)
        if self.average != "weighted":
            return slopes.mean(axis=1)
        positives = shares @ truth
        score = ratios @ positives / positives.sum()
        # A row also adds to its labels' part in the average.
        return (slopes @ positives + truth @ (ratios - score)) / positives.sum()

    def _counts(self, truth: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each row adds to each label's numerator and denominator. For micro, all labels are one."""
        top = truth * predicted
        if self.ratio == "f1":
            top = 2 * top
            bottom = truth + predicted
        elif self.ratio == "jaccard":
            bottom = truth + predicted - top
        else:
            bottom = predicted if self.ratio == "precision" else truth
        if self.average == "micro":
            return top.sum(axis=1, keepdims=True), bottom.sum(axis=1, keepdims=True)
        return top, bottom


def _divided(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """The quotient, with 0 where the denominator is."""
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom != 0)
