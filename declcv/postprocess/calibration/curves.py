"""The curves that turn a model's score for one class into that class's probability."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from declcv.core.logistic import logistic_line

_TOLERANCE = 1e-12
"""A search fits a curve for every candidate on every level, so the last digits aren't worth further steps."""


@dataclass(eq=False)
class Sigmoid:
    """Platt's (1999) logistic curve."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, scores: np.ndarray, is_class: np.ndarray, weights: np.ndarray) -> "Sigmoid":
        """The logistic curve that best turns a model's scores into the probability of `is_class`.

        It is fitted to Platt's targets, which lie just inside 0 and 1 so that separable rows give a finite
        slope.
        """
        weight_of_class = weights[is_class].sum()
        weight_of_others = weights[~is_class].sum()
        targets = np.where(
            is_class, (weight_of_class + 1) / (weight_of_class + 2), 1 / (weight_of_others + 2)
        )
        centre = (scores.max() + scores.min()) / 2
        scale = scores.max() - centre or 1.0
        slope, intercept = logistic_line(
            (scores - centre) / scale, targets, weights / weights.sum(), tolerance=_TOLERANCE
        )
        return cls(float(slope / scale), float(intercept - slope * centre / scale))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.slope * scores + self.intercept)


@dataclass(eq=False)
class Isotonic:
    """A curve that never falls: straight lines between some points, and level beyond them."""

    scores: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, is_class: np.ndarray, weights: np.ndarray) -> "Isotonic":
        """The rising curve that best turns a model's scores into the probability of `is_class`."""
        from sklearn.isotonic import IsotonicRegression

        fitted = IsotonicRegression().fit(scores, is_class, weights)
        return cls(fitted.X_thresholds_, fitted.y_thresholds_)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.probabilities)


NEVER = Isotonic(np.zeros(1), np.zeros(1))
"""The curve of a class that none of the models was trained on."""
Curve = Sigmoid | Isotonic
CURVES: dict[str, type[Sigmoid] | type[Isotonic]] = {"sigmoid": Sigmoid, "isotonic": Isotonic}
