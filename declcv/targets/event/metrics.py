"""The metrics of a time to an event, and what test rows must hold for each."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from declcv.core.metric import Constant, Formula, Metric, Requirement, Weights
from declcv.core.responses import PREDICT, Responses
from declcv.errors import Problem
from declcv.targets.event import calibration, concordance
from declcv.targets.event.censoring import RESIDUALS, WEIGHTED_RISK, WEIGHTED_SCORE
from declcv.targets.event.follow_up import LifeTable, has_event_by
from declcv.targets.event.responses import RISK, RISKS, SCORE, times_up_to

_MEANINGS = {
    "c_index": "The chance that of two rows, the one whose event comes first has the higher risk: 1 is "
    "perfect and 0.5 is chance.",
    "uno_c_index": "The chance that of two rows, the one whose event comes first has the higher risk, up to "
    "the horizon and corrected for censoring.",
    "roc_auc": "The chance that a row with an event by the horizon has a higher risk than one without: 1 is "
    "perfect and 0.5 is chance.",
    "brier": "The mean squared distance of the risk at the horizon from what happened: 0 is perfect.",
    "integrated_brier": "The mean squared distance of the risk from what happened, averaged over the times "
    "up to the horizon: 0 is perfect.",
    "observed_to_expected": "The observed risk at the horizon over the mean predicted one. Below 1 the risks "
    "are too high.",
    "calibration_slope": "Is 1 if the risks spread rightly. Below 1 they are too extreme, and above 1 too "
    "cautious.",
}


@dataclass(frozen=True)
class _ComparablePair(Requirement):
    """Asks for an event before the time `before`, and a row that outlasts it."""

    before: float = math.inf

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        (is_event,) = self.scarce_rows(truth)
        order = concordance.event_order(truth)
        return bool(is_event.any() and order[is_event].min() < order.max())

    def scarce_rows(self, truth: np.ndarray) -> list[np.ndarray]:
        """A mask of the events that can begin a pair, whose number limits how well the score is known."""
        return [truth["event"] & (truth["duration"] < self.before)]


@dataclass(frozen=True)
class _BothOutcomes(Requirement):
    """Asks for an event by the horizon, and a row that is followed beyond it."""

    horizon: float = math.inf

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        return all(rows.any() for rows in self.scarce_rows(truth))

    def scarce_rows(self, truth: np.ndarray) -> list[np.ndarray]:
        """Masks of the rows with an event by the horizon, and of those followed beyond it."""
        return [has_event_by(truth, self.horizon), truth["duration"] > self.horizon]


@dataclass(frozen=True)
class _FollowedRow(Requirement):
    """Asks for a row that is followed beyond the horizon."""

    horizon: float = math.inf

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        return bool((truth["duration"] > self.horizon).any())


def kaplan_meier_responses(truth: np.ndarray, weights: Weights, horizon: float | None) -> Responses:
    """The responses, for one row, of a model that gives every row the Kaplan-Meier curve of these rows."""
    responses = {PREDICT: np.zeros(1), SCORE: np.zeros(1)}
    if horizon is not None:
        risks = 1 - LifeTable.of(truth, weights).survival(times_up_to(horizon))
        responses |= {RISK: risks[-1:], RISKS: risks[None]}
    return responses


def kaplan_meier(horizon: float | None) -> Constant:
    """The baseline of every survival metric: the Kaplan-Meier curve, predicted alike for every row."""
    return Constant(
        partial(_constant, horizon=horizon),
        "the training rows' Kaplan-Meier curve",
        "the Kaplan-Meier curve of all rows",
    )


def _constant(metric: Metric, truth: np.ndarray, weights: Weights, horizon: float | None) -> Responses:
    """The Kaplan-Meier curve's responses, with the signature of `Constant.fit`. No metric needs another."""
    return kaplan_meier_responses(truth, weights, horizon)


def with_field_names(
    formula: Formula, names: tuple[str, str], truth: np.ndarray, response: np.ndarray, weights: Weights
) -> float:
    """A user's metric function's score, with the truth's two fields renamed to the table's column `names`."""
    return formula(truth.view(list(zip(names, (bool, np.float64), strict=True))), response, weights)


def event_metrics(horizon: float | None) -> Iterator[Metric]:
    """Every metric that a spec can name for the time to an event."""
    return (replace(metric, meaning=_MEANINGS[metric.name]) for metric in _metrics(horizon))


def _metrics(horizon: float | None) -> Iterator[Metric]:
    """Every metric. Without a horizon, those that need one have that problem."""
    constant = kaplan_meier(horizon)
    pair = _ComparablePair("an event, and a row that is followed for longer")
    yield _of_pairs("c_index", concordance.harrell_pairs, constant, needs=(SCORE, RISK), requires=pair)
    for metric in _at_horizon(math.inf if horizon is None else horizon, constant):
        if horizon is None:
            hint = "set data.target.horizon to the time at which risks are stated, or use c_index"
            yield replace(metric, problems=[Problem(f"{metric.name} needs a horizon", hint)])
        else:
            yield metric


def _at_horizon(horizon: float, constant: Constant) -> Iterator[Metric]:
    """The metrics that need a horizon."""
    both = _BothOutcomes("an event by the horizon, and a row that is followed beyond it", horizon=horizon)
    early = _ComparablePair(
        "an event before the horizon, and a row that is followed for longer", before=horizon
    )
    for name, pairs_of, requires in (
        ("uno_c_index", concordance.uno_pairs, early),
        ("roc_auc", concordance.case_control_pairs, both),
    ):
        pairs = partial(pairs_of, horizon=horizon)
        yield _of_pairs(
            name, pairs, constant, needs=(WEIGHTED_SCORE,), needs_training=True, requires=requires
        )

    followed = _FollowedRow("a row that is followed beyond the horizon", horizon=horizon)
    for name, errors_of, needs in (
        ("brier", partial(_squared_errors, horizon=horizon), WEIGHTED_RISK),
        ("integrated_brier", _integrated_errors, RESIDUALS),
    ):
        mean = _MeanError(errors_of)
        traits: dict[str, Any] = {"higher_is_better": False, "is_average": True, "needs_training": True}
        yield Metric(name, mean, constant, (needs,), followed, (0, 1), gradient=mean.gradient, **traits)

    yield Metric(
        "observed_to_expected",
        partial(calibration.observed_to_expected, horizon=horizon),
        constant,
        (RISK,),
        both,
        bounds=(0, math.inf),
        ideal=1.0,
        gradient=partial(calibration.observed_to_expected_gradient, horizon=horizon),
    )
    yield Metric(
        "calibration_slope",
        partial(calibration.calibration_slope, horizon=horizon),
        constant,
        (RISK,),
        both,
        ideal=1.0,
        gradient=partial(calibration.calibration_slope_gradient, horizon=horizon),
    )


def _of_pairs(
    name: str, pairs_of: Callable[..., concordance.Pairs], constant: Constant, **traits: Any
) -> Metric:
    """A metric that is the share of some pairs that are in the right order."""
    share = concordance.Concordance(pairs_of)
    traits |= {"bounds": (0, 1), "chance": 0.5, "ranks": True, "is_average": True}
    return Metric(name, share, constant, gradient=share.gradient, pair_counts=share.counts, **traits)


@dataclass(frozen=True)
class _MeanError:
    """The weighted mean of an error of each row."""

    errors_of: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def __call__(self, truth: np.ndarray, response: np.ndarray, weights: Weights) -> float:
        return float(np.average(self.errors_of(truth, response), weights=weights))

    def gradient(
        self, metric: Metric, truth: np.ndarray, response: np.ndarray, shares: np.ndarray
    ) -> np.ndarray:
        """The mean's derivative by each row's weight, which is that row's own error."""
        return self.errors_of(truth, response)


def _squared_errors(truth: np.ndarray, response: np.ndarray, horizon: float) -> np.ndarray:
    """Each row's part of the Brier score, from its risk and its censoring weight."""
    risk, censoring_weights = response.T
    return censoring_weights * (has_event_by(truth, horizon) - risk) ** 2


def _integrated_errors(truth: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Each row's part of the integrated Brier score."""
    return (residuals**2).sum(axis=1)
