"""A smooth calibration curve with a band: a logistic regression on a natural cubic spline of the log odds."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import expit, logit

from declcv.core.predictions import Predictions
from declcv.report.figures.chart import Chart

NOTE = "The curve is a spline, with its pointwise 95% band"

_FEWEST_OF_EACH = 10
"""With fewer rows than this of either outcome, or fewer clusters, there is no curve."""
_FOUR_KNOTS_FROM = 50
_EDGE = 1e-4
_POINTS = 100
_MOST_STEPS = 30


class SmoothCurve(NamedTuple):
    """The observed share at some predicted probabilities, with the ends of its 95% interval."""

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def draw(self, chart: Chart, colour: str) -> None:
        chart.axes.fill_between(self.predicted, self.low, self.high, color=colour, alpha=0.15, linewidth=0)
        chart.axes.plot(self.predicted, self.observed, color=colour)


def clusters_of(predictions: Predictions) -> np.ndarray:
    """A code that predictions share if they are of one row or, among many groups, of one group."""
    groups = predictions.groups
    return (
        groups if groups is not None and len(np.unique(groups)) >= 3 * _FEWEST_OF_EACH else predictions.rows
    )


def smooth_curve(
    hit: np.ndarray, probability: np.ndarray, weights: np.ndarray, clusters: np.ndarray | None = None
) -> SmoothCurve | None:
    """The curve over all but the outer 1% of the probabilities, or `None` if the rows can't support one.

    The band is from the sandwich estimate, so it allows for weights, and for predictions in one cluster.
    """
    clusters = np.arange(len(hit)) if clusters is None else clusters
    counted = weights > 0
    fewest = min(len(np.unique(clusters[counted & side])) for side in (hit, ~hit))
    log_odds = logit(np.clip(probability.astype(float), _EDGE, 1 - _EDGE))
    shares = [0.05, 0.35, 0.65, 0.95] if fewest >= _FOUR_KNOTS_FROM else [0.1, 0.5, 0.9]
    knots = np.unique(np.quantile(log_odds, shares))
    if fewest < _FEWEST_OF_EACH or len(knots) < 3 or len(np.unique(log_odds)) < _FEWEST_OF_EACH:
        return None
    basis = _natural_basis(log_odds, knots)
    weights = weights / weights.mean()
    fit = _logistic_fit(basis, hit, weights)
    if fit is None:
        return None
    coefficients, information = fit
    residuals = weights * (hit - expit(basis @ coefficients))
    scores = np.column_stack([np.bincount(clusters, residuals * column) for column in basis.T])
    inverse = np.linalg.inv(information)
    covariance = inverse @ scores.T @ scores @ inverse
    low, high = np.quantile(log_odds, [0.01, 0.99])
    # Even steps of both scales keep the curve smooth in the middle and near the ends.
    places = np.union1d(np.linspace(low, high, _POINTS), logit(np.linspace(expit(low), expit(high), _POINTS)))
    grid = _natural_basis(places, knots)
    centre = grid @ coefficients
    margin = 1.96 * np.sqrt(np.maximum(((grid @ covariance) * grid).sum(axis=1), 0))
    return SmoothCurve(expit(places), expit(centre), expit(centre - margin), expit(centre + margin))


def _natural_basis(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A column for each knot: the natural cubic spline that is 1 there and 0 at the other knots."""
    splines = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    return splines(inside) + (x - inside)[:, None] * splines(inside, 1)


def _logistic_fit(
    basis: np.ndarray, hit: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The coefficients by Newton's method, and their information. `None` if the outcomes are separated."""
    coefficients = np.zeros(basis.shape[1])
    for _ in range(_MOST_STEPS):
        fitted = expit(basis @ coefficients)
        information = basis.T @ (basis * (weights * fitted * (1 - fitted))[:, None])
        if np.linalg.cond(information) > 1e10:
            return None
        step = np.linalg.solve(information, basis.T @ (weights * (hit - fitted)))
        coefficients += step
        if np.abs(step).max() < 1e-8:
            return coefficients, information
    return None
