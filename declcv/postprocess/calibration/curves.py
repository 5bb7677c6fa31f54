"""The curves that turn a model's score for one class into that class's probability."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

_MOST_STEPS = 100
_TOLERANCE = 1e-12
"""Newton's method stops once a step promises to lower the mean loss by less than this."""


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
        slope, intercept = _logistic_fit((scores - centre) / scale, targets, weights / weights.sum())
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


def _logistic_fit(x: np.ndarray, targets: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The slope and the intercept of a logistic regression on one feature, given weights that sum to 1.

    This is Newton's method, with a step halved while it overshoots. A search runs it for every candidate
    on every level, where a general optimiser would take longer than a quick model's fits.
    """
    mean = (shares * targets).sum()
    line = np.array([0, np.log(mean / (1 - mean))])
    loss = _log_loss(line, x, targets, shares)
    for _ in range(_MOST_STEPS):
        probabilities = expit(line[0] * x + line[1])
        errors = shares * (probabilities - targets)
        curvature = shares * probabilities * (1 - probabilities)
        # Around this centre, the slope's step and the intercept's don't depend on each other.
        centre = (curvature * x).sum() / curvature.sum()
        centred = x - centre
        slope_gradient = (errors * centred).sum()
        slope_step = slope_gradient / ((curvature * centred * centred).sum() or 1)
        level_step = errors.sum() / curvature.sum()
        step = np.array([slope_step, level_step - centre * slope_step])
        if slope_step * slope_gradient + level_step * errors.sum() < _TOLERANCE:
            return line - step
        while (new_loss := _log_loss(line - step, x, targets, shares)) > loss:
            step /= 2
        line -= step
        loss = new_loss
    return line


def _log_loss(line: np.ndarray, x: np.ndarray, targets: np.ndarray, shares: np.ndarray) -> float:
    """The mean log loss of the logistic curve whose slope and intercept are `line`. `shares` sum to 1."""
    logits = line[0] * x + line[1]
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    return float((shares * (softplus - targets * logits)).sum())
