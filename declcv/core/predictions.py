"""Out-of-fold predictions: what models output for rows that they weren't fitted on, beside the truth.

Statistics, analyses, figures and post-processors all read this one type. It holds plain arrays, so it can
be made from a search or from a stored `predictions.csv`. Their first axis runs over the predictions, and
nothing here depends on the rest: the truth and each response may have columns or fields.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from declcv.core.clusters import GROUPS, ROWS, STRETCHES, dense_codes, stretches_of_time
from declcv.core.metric import Metric
from declcv.core.responses import PREDICT, Responses, concatenate
from declcv.core.rows import Split, columns_of, rows_of
from declcv.core.table import Table

Selection = np.ndarray | slice
"""Some of the predictions: a mask, their positions or a slice."""
EVERY = slice(None)

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_FEWEST_GROUPS = 5
"""With time, fewer groups than this are taken as given: the future is that of the same few."""


class TrainingSizes(NamedTuple):
    """The mean number of training rows of the folds' models, and that of the final model they stand for."""

    fold: float
    final: int


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each array has an entry for each prediction, fold after fold. A test table is one fold."""

    truth: np.ndarray
    """The target as metrics take it: labels are coded by their position among the classes."""
    by_fold: Sequence[Responses]
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    positions: np.ndarray | None = None
    """Where each prediction's row is in the table. By default, each has a row to itself. Read `rows`."""
    pooled: Collection[Metric] = ()
    """The metrics that are computed once on all predictions, instead of being averaged over the folds."""
    sizes: TrainingSizes | None = None
    """`None` if the final model made the predictions itself, as for a test table."""
    stratified: bool = False
    """Whether every fold has the class shares of all the rows."""
    known_scores: dict[Metric, np.ndarray] = field(default_factory=dict)
    """What `scores` need not compute again."""
    partial: Collection[Metric] = ()
    """The metrics that are averaged over the folds that define them, whether or not `pooled` has them."""

    @classmethod
    def of_splits(
        cls,
        table: Table,
        splits: Sequence[Split],
        by_fold: Sequence[Responses],
        pooled: Collection[Metric] = (),
        partial: Collection[Metric] = (),
    ) -> "Predictions":
        """From the responses of each split's model for that split's test rows."""
        rows = np.concatenate([split.test.index for split in splits])
        truth, weights = table.truth_of(rows)
        mean_training_rows = float(np.mean([len(split.train) for split in splits]))
        return cls(
            truth,
            by_fold,
            weights,
            groups=rows_of(table.groups, rows),
            time=rows_of(table.time, rows),
            positions=rows,
            pooled=pooled,
            partial=partial,
            sizes=TrainingSizes(mean_training_rows, len(table.y)),
        )

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def predicts_truth(self) -> bool:
        """Whether `predict` gave values in the form of the truth, unlike a survival model's risk scores."""
        if PREDICT not in self.responses or self.truth.dtype.names:
            return False
        return self.responses[PREDICT].shape == self.truth.shape

    def with_responses(self, by_fold: Sequence[Responses]) -> "Predictions":
        """The same rows and folds, with other responses."""
        return replace(self, by_fold=by_fold, known_scores={})

    def of_final_model(self) -> "Predictions":
        """These predictions, marked as made by the final model and not by the folds' models.

        Their confidence interval then allows for the luck of the test rows only, and not of the training
        rows.
        """
        return replace(self, sizes=None)

    def subset(self, chosen: Selection = EVERY) -> "Predictions":
        """Some of the predictions as one fold, so that any metric is computed once on them all."""
        return Predictions(
            self.truth[chosen],
            [{method: response[chosen] for method, response in self.responses.items()}],
            weights=rows_of(self.weights, chosen),
            groups=rows_of(self.groups, chosen),
            time=rows_of(self.time, chosen),
            positions=self.rows[chosen],
            sizes=self.sizes,
        )

    def of_folds(self, chosen: np.ndarray) -> "Predictions":
        """The folds that a mask marks, which stay apart. Every metric is averaged over them."""
        by_fold = list(compress(self.by_fold, chosen))
        return replace(self.subset(chosen[self.fold_of]), by_fold=by_fold, stratified=self.stratified)

    def estimable(self, metric: Metric) -> np.ndarray:
        """A mask of the folds whose rows define a metric."""
        counted = self.weights_or_ones > 0
        truths = (self.truth[fold][counted[fold]] for fold, _ in self.each_fold())
        return np.array([metric.requires.is_met(truth) for truth in truths])

    def with_weight(self) -> "Predictions":
        """The predictions that count in a score, as one fold: all but those whose weight is 0."""
        return self.subset(EVERY if self.weights is None else self.weights > 0)

    def shuffled(self) -> "Predictions":
        """The same responses, dealt out to the rows so evenly that they say nothing about the truth."""
        count = len(self)
        response = next(iter(self.responses.values()), self.truth)
        by_response = np.argsort(columns_of(response)[-1], kind="stable")
        by_truth = np.lexsort((self.fold_of, *columns_of(self.truth)))
        # Steps of the golden ratio give any run of rows its fair share of low and high responses.
        steps = (np.arange(count) * _GOLDEN_RATIO % 1 * count).astype(int)
        donors = np.empty(count, int)
        donors[by_truth] = by_response[steps]
        dealt = {method: response[donors] for method, response in self.responses.items()}
        return self.with_responses(divide_by_fold(dealt, self.fold_sizes))

    @cached_property
    def responses(self) -> Responses:
        """The responses that all the folds have, joined."""
        return concatenate(self.by_fold)

    @cached_property
    def rows(self) -> np.ndarray:
        """The position in the table of each prediction's row. Repeated folds test a row more than once."""
        return np.arange(len(self)) if self.positions is None else self.positions

    @cached_property
    def weights_or_ones(self) -> np.ndarray:
        """The weight of each prediction, which is 1 if the data has no weights."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def fold_sizes(self) -> np.ndarray:
        """The number of predictions in each fold."""
        if len(self.by_fold) == 1:
            return np.array([len(self)])
        return np.array([len(next(iter(responses.values()))) for responses in self.by_fold])

    @cached_property
    def fold_of(self) -> np.ndarray:
        """The fold of each prediction, from 0."""
        return np.repeat(np.arange(len(self.fold_sizes)), self.fold_sizes)

    def each_fold(self) -> Iterator[tuple[slice, Responses]]:
        """Each fold's slice of the arrays, and its responses."""
        return zip(_slices(self.fold_sizes), self.by_fold, strict=True)

    def weights_of(self, chosen: Selection) -> np.ndarray | None:
        return rows_of(self.weights, chosen)

    def scores(self, metric: Metric) -> np.ndarray:
        """Each fold's score, or a pooled metric's one score. It is NaN where the rows don't define it.

        A partial metric has scores only for the estimable folds, or one NaN if there are none.
        """
        if metric not in self.known_scores and metric in self.partial:
            estimable = self.estimable(metric)
            scores = self.of_folds(estimable).scores(metric) if estimable.any() else np.array([np.nan])
            self.known_scores[metric] = scores
        if metric not in self.known_scores:
            self.known_scores[metric] = np.array(self._compute_scores(metric))
        return self.known_scores[metric]

    def _compute_scores(self, metric: Metric) -> list[float]:
        """Each fold's score or, for a metric that is pooled over the folds, its one score."""
        if metric in self.pooled and not metric.pair_counts:
            return [metric.score_or_nan(self.truth, self.responses, self.weights)]
        folds = [(self.truth[fold], responses, self.weights_of(fold)) for fold, responses in self.each_fold()]
        if metric in self.pooled:
            return [metric.score_within(folds)]
        return [metric.score_or_nan(*fold) for fold in folds]

    def mean(self, metric: Metric) -> float:
        """The mean of the folds' scores, or a pooled metric's one score."""
        return float(self.scores(metric).mean())

    @property
    def tests_per_row(self) -> float:
        """How often a row of the table is tested: 1 for k folds without repeats, and 0 for a test table."""
        return len(self) / self.sizes.final if self.sizes else 0.0

    @property
    def training_share(self) -> float:
        """The share of the final model's training rows that a fold's model had."""
        return self.sizes.fold / self.sizes.final if self.sizes else 1.0

    @cached_property
    def clusters(self) -> dict[str, np.ndarray]:
        """Each prediction's cluster, from 0: by groups, by stretches of time, by both, or else by rows."""
        found = {}
        if self.groups is not None:
            groups = dense_codes(self.groups)
            fewest = 2 if self.time is None else _FEWEST_GROUPS
            if groups.max() + 1 >= fewest:
                found[GROUPS] = groups
        if self.time is not None:
            stretches = stretches_of_time(self.time)
            if stretches.any():
                found[STRETCHES] = stretches
        return found or {ROWS: dense_codes(self.rows)}

    def clustered_for(self, *masks: np.ndarray) -> "Predictions":
        """These predictions, without any groups or times that would leave a mask with a single cluster.

        Each mask marks rows that a score rests on, such as a class. One cluster gives no variance, so there
        the single rows must serve as clusters.
        """
        lost = {
            role: None
            for kind, role in ((GROUPS, "groups"), (STRETCHES, "time"))
            if kind in self.clusters and any(np.ptp(self.clusters[kind][mask]) == 0 for mask in masks)
        }
        return replace(self, **lost).clustered_for(*masks) if lost else self  # type: ignore[arg-type]


def with_gaps(scores: np.ndarray, estimable: np.ndarray | None) -> list[float | None]:
    """An entry for every fold: its score, or `None` where the mask `estimable` leaves it out."""
    if estimable is None:
        return list(scores.tolist())
    remaining = iter(scores.tolist())
    return [next(remaining) if has_score else None for has_score in estimable]


def divide_by_fold(responses: Responses, fold_sizes: Sequence[int] | np.ndarray) -> list[Responses]:
    """Divide responses, whose rows come fold after fold, into those of each fold."""
    return [
        {method: response[fold] for method, response in responses.items()} for fold in _slices(fold_sizes)
    ]


def _slices(sizes: Sequence[int] | np.ndarray) -> Iterator[slice]:
    """Consecutive slices of these sizes."""
    ends = np.cumsum(sizes).tolist()
    return map(slice, [0, *ends], ends)
