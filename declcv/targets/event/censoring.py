"""Weights by which rows with a known outcome stand for the censored ones, and the responses with them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from declcv.core.clusters import effective_count
from declcv.core.metric import Weights
from declcv.core.roles import TrainingRoles
from declcv.targets.event.follow_up import LifeTable, has_event_by, ratio, weights_or_ones
from declcv.targets.event.responses import times_up_to

WEIGHTED_SCORE = "risk score with censoring weights"
"""Two columns: the risk score, and each row's censoring weight at the horizon."""
WEIGHTED_RISK = "risk with censoring weights"
"""Two columns: the risk, and each row's censoring weight at the horizon."""
RESIDUALS = "weighted residuals over time"
"""Columns whose squares add up to each row's part of the integrated Brier score. A blend's are their mean."""

_MOST_ERRORS = 4
"""Rows whose mean weight is more standard errors than this from the training rows' are censored otherwise."""
_LEAST_DIFFERENCE = 0.02
"""A smaller difference between those means changes no score by much, however certain it is."""


@dataclass(frozen=True, eq=False)
class Censoring:
    """The censoring weights for the test rows of a model that was fitted on the rows with this `truth`."""

    truth: np.ndarray
    weights: Weights
    horizon: float

    def beside(self, response: np.ndarray, tested: TrainingRoles) -> np.ndarray:
        """A model's response for the `tested` rows, with their censoring weights as a second column."""
        return np.column_stack(
            [response, self._weights_at_horizon(self._table_for(tested.y, tested.weights), tested.y)]
        )

    def residuals(self, risks: np.ndarray, tested: TrainingRoles) -> np.ndarray:
        """Weighted errors of the `tested` rows, whose squares add up to each row's integrated Brier score.

        `risks` has a column for each time up to the horizon. Each error is multiplied by the root of the
        row's censoring weight at that time, and of that time's share of the integral.
        """
        truth = tested.y
        table = self._table_for(truth, tested.weights)
        times = times_up_to(self.horizon)
        if_ended = ratio(truth["event"], table.uncensored(truth["duration"]))
        if_followed = ratio(np.ones(len(times)), table.uncensored(times))
        is_followed = truth["duration"][:, None] > times
        weights = np.where(is_followed, if_followed, if_ended[:, None])
        time_shares = np.trapezoid(np.eye(len(times)), times) / (times[-1] - times[0])
        return (~is_followed - risks) * np.sqrt(weights * time_shares)

    def _table_for(self, truth: np.ndarray, weights: Weights) -> LifeTable:
        """The training rows' life table or, if that doesn't tell how these rows are censored, their own."""
        if self.serves(truth, weights):
            return self._table
        table = LifeTable.of(truth, weights)
        if not table.uncensored(self.horizon) > 0:
            raise ValueError(f"no test row is followed beyond the horizon, {self.horizon:g}")
        return table

    def serves(self, truth: np.ndarray, weights: Weights) -> bool:
        """Whether the training rows' censoring weights suit the test rows with this `truth`.

        They do if their mean is about the same on both. A later period or another cohort is often followed
        for a shorter time. The training rows' weights would then make up for too few of its censored rows,
        and flatter the Brier score.
        """
        if not self._table.uncensored(self.horizon) > 0:
            return False
        if weights is not None and not weights.any():
            return True
        mean, variance = self._moments
        difference = np.average(self._weights_at_horizon(self._table, truth), weights=weights) - mean
        inverse_sizes = _inverse_size(truth, weights) + _inverse_size(self.truth, self.weights)
        margin = max(_MOST_ERRORS * math.sqrt(variance * inverse_sizes), _LEAST_DIFFERENCE)
        return bool(abs(difference) <= margin)

    def _weights_at_horizon(self, table: LifeTable, truth: np.ndarray) -> np.ndarray:
        """Each row's censoring weight: one over the chance that its outcome at the horizon is known.

        The chance comes from the life `table`. A row that was censored before the horizon gets 0.
        """
        is_known = has_event_by(truth, self.horizon) | (truth["duration"] > self.horizon)
        return ratio(is_known, table.uncensored(np.minimum(truth["duration"], self.horizon)))

    @cached_property
    def _table(self) -> LifeTable:
        return LifeTable.of(self.truth, self.weights)

    @cached_property
    def _moments(self) -> tuple[float, float]:
        """The mean and the variance of the training rows' own censoring weights.

        The variance is at least that of one censored row, which they may lack by luck.
        """
        values = self._weights_at_horizon(self._table, self.truth)
        mean = np.average(values, weights=self.weights)
        variance = np.average((values - mean) ** 2, weights=self.weights)
        return mean, variance + _inverse_size(self.truth, self.weights)


def _inverse_size(truth: np.ndarray, weights: Weights) -> float:
    """One over the effective number of rows."""
    return 1 / effective_count(weights_or_ones(truth, weights))
