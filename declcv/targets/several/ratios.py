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
        numerator, denominator = self._counts(truth, predicted)
        row_weights = np.ones(len(truth)) if weights is None else weights
        if self.average == "samples":
            numerator = numerator.sum(axis=1)
            denominator = denominator.sum(axis=1)
            average_weights = weights
        else:
            numerator = row_weights @ numerator
            denominator = row_weights @ denominator
            average_weights = row_weights @ truth if self.average == "weighted" else None
        if not denominator.all() or (average_weights is not None and not average_weights.any()):
            return math.nan
        return float(np.average(numerator / denominator, weights=average_weights))

    def gradient(self, _: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The score's derivative by each row's weight."""
        numerator, denominator = self._counts(truth, predicted)
        if self.average == "samples":
            return _divided(numerator.sum(axis=1), denominator.sum(axis=1))
        ratios = _divided(shares @ numerator, shares @ denominator)
        slopes = _divided(numerator - ratios * denominator, shares @ denominator)
        if self.average != "weighted":
            return slopes.mean(axis=1)
        positives = shares @ truth
        score = ratios @ positives / positives.sum()
        # A row also adds to its labels' part in the average.
        return (slopes @ positives + truth @ (ratios - score)) / positives.sum()

    def _counts(self, truth: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each row adds to each label's numerator and denominator. For micro, all labels are one."""
        numerator = truth * predicted
        if self.ratio == "f1":
            numerator = 2 * numerator
            denominator = truth + predicted
        elif self.ratio == "jaccard":
            denominator = truth + predicted - numerator
        else:
            denominator = predicted if self.ratio == "precision" else truth
        if self.average == "micro":
            return numerator.sum(axis=1, keepdims=True), denominator.sum(axis=1, keepdims=True)
        return numerator, denominator


def _divided(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, with 0 where the denominator is."""
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator != 0)
