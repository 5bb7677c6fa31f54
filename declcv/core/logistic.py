"""Logistic regression on one feature, which calibrates a model and measures its calibration."""

import numpy as np
from scipy.special import expit

_MOST_STEPS = 200
_LEAST_CURVATURE = 1e-20
"""Probabilities that round to 1 would have none, and give an infinite step."""
_ROUNDING = 1e-14
"""A mean loss may rise by this much through rounding alone."""


def logistic_line(
    x: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    offset: np.ndarray | float = 0.0,
    tolerance: float = 1e-24,
) -> np.ndarray:
    """The slope and the intercept of an unpenalized logistic regression, given weights that sum to 1.

    `targets` lie from 0 to 1, and `x` must not separate them. `offset` is added to each row's logit. An `x`
    of zeros has a slope of 0. The fit ends once a step promises to lower the mean loss by under `tolerance`.

    This is Newton's method, with a step halved while it overshoots. scikit-learn's model takes neither an
    offset nor such targets, and a general optimiser would take longer than a quick model's fits.
    """

    def loss_of(line: np.ndarray) -> float:
        """The mean log loss of the curve with this slope and intercept."""
        logits = line[0] * x + line[1] + offset
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        return float((shares * (softplus - targets * logits)).sum())

    mean = (shares * targets).sum()
    line = np.array([0, np.log(mean / (1 - mean))])
    loss = loss_of(line)
    for _ in range(_MOST_STEPS):
        probabilities = expit(line[0] * x + line[1] + offset)
        errors = shares * (probabilities - targets)
        curvature = np.maximum(shares * probabilities * (1 - probabilities), shares * _LEAST_CURVATURE)
        # Around this centre, the slope's step and the intercept's don't depend on each other.
        centre = (curvature * x).sum() / curvature.sum()
        centred = x - centre
        slope_gradient = (errors * centred).sum()
        slope_step = slope_gradient / ((curvature * centred * centred).sum() or 1)
        level_step = errors.sum() / curvature.sum()
        step = np.array([slope_step, level_step - centre * slope_step])
        if slope_step * slope_gradient + level_step * errors.sum() < tolerance:
            return line - step
        while (new_loss := loss_of(line - step)) > loss + _ROUNDING:
            step /= 2
        line -= step
        loss = new_loss
    return line
