"""The truth of a time to an event, and the Kaplan-Meier estimates from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from declcv.core.metric import Weights

FOLLOW_UP = np.dtype([("event", bool), ("duration", np.float64)])
"""The type of `y` and of the truth. scikit-survival's models want the fields in this order."""


def follow_up(event: Any, duration: Any) -> np.ndarray:
    """The truth, from whether each row had the event and from how long it was followed."""
    truth = np.empty(len(event), FOLLOW_UP)
    truth["event"] = event
    truth["duration"] = duration
    return truth


def has_event_by(truth: np.ndarray, horizon: float) -> np.ndarray:
    """Which rows had the event at the horizon or before it."""
    return truth["event"] & (truth["duration"] <= horizon)


def weights_or_ones(truth: np.ndarray, weights: Weights) -> np.ndarray:
    return np.ones(len(truth)) if weights is None else weights


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotients, with 0 where the denominator is not positive."""
    shape = np.broadcast_shapes(np.shape(numerator), np.shape(denominator))
    return np.divide(numerator, denominator, out=np.zeros(shape), where=denominator > 0)


def sums_from(values: np.ndarray) -> np.ndarray:
    """For each position, the sum of the values at it and after it."""
    return np.cumsum(values[::-1])[::-1]


@dataclass(frozen=True, eq=False)
class LifeTable:
    """At each distinct duration of some rows: the weight that had the event, and that was censored."""

    times: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    positions: np.ndarray
    """For each row, the position of its duration in `times`."""

    @classmethod
    def of(cls, truth: np.ndarray, weights: Weights = None) -> "LifeTable":
        """The life table of some rows, from their durations, events and weights."""
        weights = weights_or_ones(truth, weights)
        times, positions = np.unique(truth["duration"], return_inverse=True)
        events = np.bincount(positions, weights * truth["event"], len(times))
        censored = np.bincount(positions, weights * ~truth["event"], len(times))
        return cls(times, events, censored, positions)

    @property
    def at_risk(self) -> np.ndarray:
        """The weight of the rows that are still followed at each time."""
        return sums_from(self.events + self.censored)

    def survival(self, times: Any) -> np.ndarray:
        """Kaplan and Meier's probability of having had no event by each of these times."""
        return self._product_limit(ratio(self.events, self.at_risk), times)

    def uncensored(self, times: Any) -> np.ndarray:
        """The probability of not being censored by each of these times. In a tie, events come first."""
        followed_longer = np.append(self.at_risk[1:], 0)
        return self._product_limit(ratio(self.censored, self.censored + followed_longer), times)

    def _product_limit(self, hazards: np.ndarray, times: Any) -> np.ndarray:
        """Kaplan and Meier's product of 1 less each of the table's `hazards`, up to each of some `times`."""
        steps = np.append(1.0, np.cumprod(1 - hazards))
        return steps[np.searchsorted(self.times, times, side="right")]


def observed_risk(truth: np.ndarray, weights: Weights, horizon: float) -> float:
    """The Kaplan-Meier probability of the event by the horizon."""
    return float(1 - LifeTable.of(truth, weights).survival(horizon))


def observed_risk_gradient(truth: np.ndarray, weights: np.ndarray, horizon: float) -> np.ndarray:
    """The derivative of `observed_risk` by each row's weight."""
    table = LifeTable.of(truth, weights)
    at_risk = table.at_risk
    per_survivor = ratio(table.times <= horizon, at_risk - table.events)
    expected = np.cumsum(per_survivor * ratio(table.events, at_risk))
    observed = truth["event"] * per_survivor[table.positions]
    return table.survival(horizon) * (observed - expected[table.positions])
