"""How well the risks at the horizon agree with what happened: in their level, and in their slope."""

from typing import NamedTuple

import numpy as np

from declcv.core.metric import Metric, Weights
from declcv.targets.event.follow_up import (
    has_event_by,
    observed_risk,
    observed_risk_gradient,
    ratio,
    sums_from,
    weights_or_ones,
)

_CERTAIN = 1e-12
"""Risks are kept this far from 0 and 1, whose complementary log-logs are infinite."""
_STEEPEST = 200
"""A slope at which the log hazards of the rows differ by this much is as good as infinite."""


def observed_to_expected(truth: np.ndarray, risk: np.ndarray, weights: Weights, horizon: float) -> float:
    """The Kaplan-Meier risk at the horizon over the mean predicted risk."""
    expected = float(np.average(risk, weights=weights))
    if not expected > 0:
        raise ValueError("every predicted risk is 0, so no event is expected")
    return observed_risk(truth, weights, horizon) / expected


def observed_to_expected_gradient(
    metric: Metric, truth: np.ndarray, risk: np.ndarray, shares: np.ndarray, horizon: float
) -> np.ndarray:
    """The derivative of the observed over the expected risk by each row's weight. `shares` sum to 1."""
    expected = (shares * risk).sum()
    quotient = observed_risk(truth, shares, horizon) / expected
    return (observed_risk_gradient(truth, shares, horizon) - quotient * (risk - expected)) / expected


def calibration_slope(truth: np.ndarray, risk: np.ndarray, weights: Weights, horizon: float) -> float:
    """The coefficient of a Cox model on the risk's complementary log-log, up to the horizon."""
    return _Cox(truth, risk, weights_or_ones(truth, weights), horizon).slope()


def calibration_slope_gradient(
    metric: Metric, truth: np.ndarray, risk: np.ndarray, shares: np.ndarray, horizon: float
) -> np.ndarray:
    """The calibration slope's derivative by each row's weight, or NaN if the rows don't define the slope."""
    model = _Cox(truth, risk, shares, horizon)
    try:
        return model.influence(model.slope())
    except ValueError:  # The caller takes missing values for a slope that these rows don't define.
        return np.full(len(truth), np.nan)


class _RiskSets(NamedTuple):
    """For each distinct time: the summed hazards of the rows at risk, and their covariate's moments."""

    hazards: np.ndarray
    means: np.ndarray
    variances: np.ndarray


class _Cox:
    """A Cox model with one covariate, the complementary log-log of a risk. Ties are Breslow's."""

    def __init__(self, truth: np.ndarray, risk: np.ndarray, weights: np.ndarray, horizon: float) -> None:
        covariate = np.log(-np.log1p(-np.clip(risk.astype(np.float64), _CERTAIN, 1 - _CERTAIN)))
        self._covariate = covariate - np.average(covariate, weights=weights)
        self._weights = weights / weights.sum()
        self._is_event = has_event_by(truth, horizon)
        self._positions = np.unique(np.minimum(truth["duration"], horizon), return_inverse=True)[1]
        self._events = np.bincount(self._positions, self._weights * self._is_event)
        self._observed = (self._weights * self._is_event * self._covariate).sum()

    def slope(self) -> float:
        """The coefficient of greatest partial likelihood, by Newton's method."""
        covariate_range = np.ptp(self._covariate[self._weights > 0])
        if not (covariate_range and self._events.any()):
            raise ValueError("a calibration slope needs an event by the horizon, and risks that vary")
        slope = 0.0
        for _ in range(200):
            sets = self._risk_sets(slope)
            information = (self._events * sets.variances).sum()
            if not information > 1e-13 * covariate_range**2 or abs(slope) * covariate_range > _STEEPEST:
                break
            step = (self._observed - (self._events * sets.means).sum()) / information
            if abs(step) < 1e-7:
                return float(slope + step)
            step = np.clip(step, -_STEEPEST / covariate_range, _STEEPEST / covariate_range)
            reached = self._log_likelihood(slope)
            while self._log_likelihood(slope + step) < reached - 1e-14:  # A full step may overshoot.
                step /= 2
            slope += step
        raise ValueError("the risks put the events of a test fold in perfect order, so the slope is infinite")

    def influence(self, slope: float) -> np.ndarray:
        """The derivative of the best slope by each row's weight: its score residual over the information."""
        sets = self._risk_sets(slope)
        at = self._positions
        baseline = ratio(self._events, sets.hazards)
        observed = self._is_event * (self._covariate - sets.means[at])
        expected = self._covariate * np.cumsum(baseline)[at] - np.cumsum(baseline * sets.means)[at]
        residuals = observed - np.exp(slope * self._covariate) * expected
        return residuals / (self._events * sets.variances).sum()

    def _risk_sets(self, slope: float) -> _RiskSets:
        """At each distinct time, under this slope: the hazards of the rows at risk, and their moments."""
        hazards = self._weights * np.exp(slope * self._covariate)
        total, first, second = (
            sums_from(np.bincount(self._positions, hazards * self._covariate**power)) for power in range(3)
        )
        means = ratio(first, total)
        return _RiskSets(total, means, ratio(second, total) - means**2)

    def _log_likelihood(self, slope: float) -> float:
        """Cox's partial log-likelihood of this slope, with Breslow's handling of ties."""
        has_events = self._events > 0
        hazards = self._risk_sets(slope).hazards[has_events]
        return float(slope * self._observed - (self._events[has_events] * np.log(hazards)).sum())
