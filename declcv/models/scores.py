"""A model's scores on new data that has the target."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from declcv.core.fit_warnings import one_line, quietly
from declcv.core.responses import Fitted
from declcv.core.roles import TrainingRoles
from declcv.core.target import Target
from declcv.data import NewData
from declcv.phrases import counted, number

_FEWEST_ROWS = 20
"""On fewer rows than this, the 95% interval of a proportion is about half as wide as its range."""


@dataclass(frozen=True)
class Scores:
    """Each metric's score on the rows that have a target and that `where` keeps."""

    heading: str
    """On which rows they were taken, or why there are none."""
    values: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """Why a metric has no score."""

    def lines(self) -> list[str]:
        """The scores as the command line prints them."""
        scores = [f"  {name} {number(score)}" for name, score in self.values.items()]
        failures = [f"  {name} has no value ({reason})" for name, reason in self.failures.items()]
        return [self.heading, *scores, *failures]


@quietly()
def score(
    fitted: Fitted, predicted_rows: np.ndarray, new: NewData, target: Target, metrics: Sequence[str]
) -> Scores | None:
    """A saved model's scores on new data, by the named metrics, or `None` if too few rows have a target.

    `fitted` responds only to the rows in the mask `predicted_rows`. Of those, the ones count that have a
    target and that the spec's `where` keeps.
    """
    if new.target is None or not metrics:
        return None
    rows = new.target.notna().all(axis=1).to_numpy() & predicted_rows
    if new.selected is not None:
        rows = rows & new.selected
    if rows.sum() < _FEWEST_ROWS:
        return None
    try:
        truth = target.truth_of(new.target[rows])
    except ValueError as error:
        return Scores(f"Not scored: {error}")
    weights = None if new.weights is None else new.weights[rows]
    if weights is not None and not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        return Scores("Not scored: the weights of the rows with a target must be numbers from 0, not all 0")
    of_all = "" if rows.all() else f" of {len(rows):,}"
    weighted = "" if weights is None else ", with their weights"
    unfiltered = ", without data.where, which can't be evaluated on this table" if new.where_failed else ""
    scores = Scores(f"Scored on {counted(len(truth), 'row')}{of_all}{weighted}{unfiltered}:")
    fitted = target.offered(fitted)
    roles = TrainingRoles(truth, weights)
    for metric in map(target.metric, metrics):
        try:
            method = fitted.choose([target.derived_from.get(method, method) for method in metric.needs])
            responses = {method: target.response(fitted, method, 0)[rows[predicted_rows]]}
            if metric.needs_training:  # A saved model has no training rows, so these stand in for them.
                responses = target.with_derived(responses, metric.needs, roles, roles)
            scores.values[metric.name] = float(metric.score(truth, responses, weights))
        except Exception as error:
            scores.failures[metric.name] = one_line(error)
    return scores
