"""Predictions for rows that their model wasn't fitted on, as plain arrays."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from declcv.core.influence import score_or_nan
from declcv.core.metrics import Metric, Requires
from declcv.core.responses import Responses, concatenate
from declcv.search.scores import OutOfFold

ROWS, GROUPS, STRETCHES = "rows", "groups", "stretches of time"
_GOLDEN = (5**0.5 - 1) / 2
_FEWEST_GROUPS = 5
"""With time, fewer groups than this are taken as given: the future is that of the same few."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each array has an entry for each prediction, fold after fold. A test file is one fold."""

    y: np.ndarray
    """The truth, with labels coded by their position among the classes."""
    by_fold: Sequence[Responses]
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    rows: np.ndarray | None = None
    """The row behind each prediction, which matters if some rows were tested more than once."""
    pooled: Collection[Metric] = ()
    """The metrics that are computed once on all predictions, instead of being averaged over the folds."""
    sizes: tuple[float, int] | None = None
    """The folds' mean number of training rows, and that of the final model, which their models stand for.

    `None` if the predictions are the final model's own.
    """
    stratified: bool = False
    """Whether every fold has the class shares of all the rows."""
    known: dict[Metric, np.ndarray] = field(default_factory=dict)
    """The folds' scores that need not be computed again."""

    @classmethod
    def of(cls, results: OutOfFold, stratified: bool = False, final: bool = False) -> "HeldOut":
        """With `final`, the predictions stand for their own models, as those for a test file do."""
        table, level, rows = results.table, results.level, results.rows
        y, weights = table.target(rows)
        groups, time = (None if role is None else role[rows] for role in (table.groups, table.time))
        sizes = None if final else (float(np.mean([len(s.train) for s in level.splits])), len(table.y))
        known = {metric: results.folds(metric) for metric in level.metrics}
        return cls(y, results.by_fold, weights, groups, time, rows, level.pooled, sizes, stratified, known)

    def answered_by(self, by_fold: Sequence[Responses]) -> "HeldOut":
        """The same rows and folds, with other predictions."""
        return replace(self, by_fold=by_fold, known={})

    def shuffled(self) -> "HeldOut":
        """The same predictions, dealt out to the rows so evenly that they say nothing about the truth."""
        count, first = len(self.y), next(iter(self.responses.values()), self.y)
        ordered = np.argsort(first.reshape(count, -1)[:, -1], kind="stable")
        # Steps of the golden ratio give any run of rows its fair share of low and high predictions.
        dealt = np.empty(count, int)
        dealt[np.lexsort((self.fold_of, self.y))] = ordered[
            (np.arange(count) * _GOLDEN % 1 * count).astype(int)
        ]
        said = self.responses.items()
        return self.answered_by([{m: own[dealt[part]] for m, own in said} for part, _ in self.each_fold()])

    def part(self, chosen: np.ndarray | slice = slice(None)) -> "HeldOut":
        """Some of the predictions as one fold, so that any metric is computed once on them all."""
        weights, groups, time = (
            None if r is None else r[chosen] for r in (self.weights, self.groups, self.time)
        )
        said = {method: response[chosen] for method, response in self.responses.items()}
        return HeldOut(
            self.y[chosen], [said], weights, groups, time, self.positions[chosen], sizes=self.sizes
        )

    def for_parts(self, *masks: np.ndarray) -> "HeldOut":
        """Without the groups or times of which some part has only one unit: its rows must serve."""
        single = {kind for kind, units in self.units.items() for mask in masks if not np.ptp(units[mask])}
        lost: dict[str, Any] = {
            role: None for kind, role in ((GROUPS, "groups"), (STRETCHES, "time")) if kind in single
        }
        return replace(self, **lost).for_parts(*masks) if lost else self

    @property
    def tested(self) -> float:
        """The predictions for each of the final model's training rows: 1 for k folds without repeats."""
        return len(self.y) / self.sizes[1] if self.sizes else 0.0

    @property
    def trained_on(self) -> float:
        """The share of the final model's training rows that a fold's model had."""
        return self.sizes[0] / self.sizes[1] if self.sizes else 1.0

    @cached_property
    def responses(self) -> Responses:
        """The responses that all the folds have."""
        return concatenate(self.by_fold)

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of predictions in each fold."""
        if len(self.by_fold) == 1:
            return np.array([len(self.y)])
        return np.array([len(next(iter(said.values()))) for said in self.by_fold])

    @cached_property
    def fold_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def positions(self) -> np.ndarray:
        return np.arange(len(self.y)) if self.rows is None else self.rows

    def each_fold(self) -> Iterator[tuple[slice, Responses]]:
        ends = np.cumsum(self.counts).tolist()
        return zip(map(slice, [0, *ends], ends), self.by_fold, strict=False)

    def weights_of(self, chosen: slice) -> np.ndarray | None:
        return None if self.weights is None else self.weights[chosen]

    def scores(self, metric: Metric) -> np.ndarray:
        """Each fold's score, or a pooled metric's one score. It is NaN where the rows don't define it."""
        if metric not in self.known:
            parts = [(slice(None), self.responses)] if metric in self.pooled else self.each_fold()
            self.known[metric] = np.array(
                [score_or_nan(metric, self.y[part], said, self.weights_of(part)) for part, said in parts]
            )
        return self.known[metric]

    def mean(self, metric: Metric) -> float:
        return float(self.scores(metric).mean())

    @cached_property
    def units(self) -> dict[str, np.ndarray]:
        """The ways to divide the predictions into parts that are independent: a code from 0 for each."""
        found = {}
        if self.groups is not None:
            groups = _codes(self.groups)
            if groups.max() + 1 >= (2 if self.time is None else _FEWEST_GROUPS):
                found[GROUPS] = groups
        if self.time is not None and (times := _codes(self.time)).any():
            found[STRETCHES] = times // round((times.max() + 1) ** (1 / 3))
        return found or {ROWS: _codes(self.positions)}

    def rarest(self, metric: Metric, within: np.ndarray | slice) -> int:
        """The number of groups, or else rows, of the rarest class that a metric rests on."""
        units, y = self.units.get(GROUPS, self.positions)[within], self.y[within]
        parts = [units]
        if metric.traits.requires is Requires.A_POSITIVE:
            parts = [units[y == metric.positive]]
        elif metric.traits.requires is Requires.EVERY_CLASS:
            parts = [units[y == label] for label in np.flatnonzero(np.bincount(y))]
        return max(min(int(np.count_nonzero(np.bincount(part))) for part in parts), 1)


def _codes(values: np.ndarray) -> np.ndarray:
    """Each value's rank among the distinct ones."""
    if values.dtype.kind in "iu" and values.min() >= 0 and values.max() < 100 * len(values):
        return (np.cumsum(np.bincount(values) > 0) - 1)[values]
    return np.unique(values, return_inverse=True)[1]
