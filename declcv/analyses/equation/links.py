"""How the sums of equations become predictions. Every array has a column for each class or target."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from declcv.analyses.equation.record import Link
from declcv.core.quantity import Scale


class LinkFunction(NamedTuple):
    scales: tuple[Scale, ...]
    """The quantities that it can give."""
    predict: Callable[[np.ndarray], np.ndarray]
    invert: Callable[[np.ndarray], np.ndarray] | None
    """The sums behind some predictions. Classes that share their probabilities have none."""
    formula: str
    """`predict` in words, where S is the sum."""
    ratio: str | None = None
    """What e to a coefficient is."""


def _against_the_rest(sums: np.ndarray) -> np.ndarray:
    """The probabilities of one-against-the-rest models: each class's logistic curve, scaled to sum to 1."""
    shares = expit(sums)
    return shares / shares.sum(axis=1, keepdims=True)


LINKS: dict[Link, LinkFunction] = {
    "identity": LinkFunction(("amount", "score"), np.asarray, np.asarray, "S"),
    "log": LinkFunction(("amount",), np.exp, np.log, "exp(S)", "ratio"),
    "log1p": LinkFunction(("amount",), np.expm1, np.log1p, "exp(S) - 1"),
    "sqrt": LinkFunction(("amount",), np.square, np.sqrt, "S^2"),
    "logit": LinkFunction(("probability",), expit, logit, "1 / (1 + exp(-S))", "odds ratio"),
    "softmax": LinkFunction(
        ("probability",),
        lambda sums: softmax(sums, axis=1),
        None,
        "exp(S), divided by the total of that over the classes",
        "odds ratio",
    ),
    "rest": LinkFunction(
        ("probability",),
        _against_the_rest,
        None,
        "1 / (1 + exp(-S)), divided by the total of that over the classes",
    ),
    "cloglog": LinkFunction(
        ("risk",),
        lambda sums: -np.expm1(-np.exp(sums)),
        lambda risks: np.log(-np.log1p(-risks)),
        "1 - {baseline}^exp(S)",
        "hazard ratio",
    ),
}
"""In the order in which they are tried. For `cloglog`, the sums include the baseline's log hazard."""


def rescaling(link: LinkFunction, sums: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The factor and the shift for each column of sums under which the link best gives the predictions.

    They turn the sums towards the positive class, undo a scaled target, and add a Cox model's baseline.
    """
    factors = np.ones(sums.shape[1])
    shifts = np.zeros(sums.shape[1])
    if link.invert is None:
        return factors, shifts
    wanted = link.invert(predicted)
    usable = np.isfinite(wanted)
    if link.scales[0] in ("probability", "risk"):  # Near 0 and 1, too few digits are left.
        usable &= (predicted > 1e-6) & (predicted < 1 - 1e-4)
    for column, rows in enumerate(usable.T):
        if not rows.any():
            continue
        given = sums[rows, column]
        centred = given - given.mean()
        if np.ptp(given):
            factors[column] = centred @ wanted[rows, column] / (centred @ centred)
        shifts[column] = wanted[rows, column].mean() - factors[column] * given.mean()
    return factors, shifts
