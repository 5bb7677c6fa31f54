"""A score together with what is known of its error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from declcv.core.clusters import GROUPS
from declcv.core.metric import Metric
from declcv.core.predictions import EVERY, Predictions, Selection
from declcv.core.responses import PREDICT
from declcv.statistics.terms import on_one_scale, terms_of

_LUCK = 3
"""The folds' variance counts where it is above this multiple of what their rows explain."""
_LUCK_IN_TIME = 0.75
"""The multiple for folds in time. Random folds seldom differ by more than luck, but periods often do."""


class Moments(NamedTuple):
    """The distribution of a score's error, as the terms of one kind of cluster show it."""

    error: float
    """The standard error."""
    skew: float
    """Between -1 and 1, which it reaches where one term outweighs all the others."""
    degrees: float
    """The degrees of freedom of `error`, which are few if a few terms make most of it."""
    kind: str
    """What the clusters are: rows, groups or stretches of time."""
    clusters: int


@dataclass(frozen=True, eq=False)
class Spread:
    """One metric's score on some predictions, and the terms that its error is the sum of."""

    metric: Metric
    predictions: Predictions
    scores: np.ndarray
    """Each fold's score, or the one pooled score."""
    terms: dict[str, np.ndarray]
    """For each kind of cluster, how far each cluster moves the score."""
    cluster_counts: dict[str, int]
    """For each kind of cluster, how many the score rests on."""
    bias: float = 0
    """How far the folds' mean lies above the pooled score because the folds are small."""
    within: np.ndarray | None = None
    """If the score is pooled on some of the predictions: their mask."""
    estimable: np.ndarray | None = None
    """If some folds don't define the metric: a mask of the others, which are all that `predictions` has."""

    @classmethod
    def of(cls, metric: Metric, predictions: Predictions, within: np.ndarray | None = None) -> "Spread":
        """A metric's score on some predictions, with each cluster's term in its error.

        The score is the mean over the folds or, with the mask `within`, pooled on the predictions that it
        marks. Raises `ValueError` if the rows don't define the metric.
        """
        if within is None and metric in predictions.partial:
            estimable = predictions.estimable(metric)
            return replace(cls.of(metric, predictions.of_folds(estimable)), estimable=estimable)
        scored = predictions if within is None else on_one_scale(metric, predictions).subset(within)
        scores = scored.scores(metric)
        if np.isnan(scores).any():
            raise ValueError(f"these rows don't define {metric.name}")
        if within is not None:
            predictions = predictions.clustered_for(within)
        terms, bias = terms_of(metric, predictions, within)
        counts = {
            kind: len(terms[kind]) if within is None else len(np.unique(clusters[within]))
            for kind, clusters in predictions.clusters.items()
        }
        return cls(metric, predictions, scores, terms, counts, bias, within)

    @classmethod
    def mean(cls, spreads: Sequence["Spread"]) -> "Spread":
        """The mean of several scores on the same rows."""
        first = spreads[0]
        terms = {kind: np.mean([spread.terms[kind] for spread in spreads], axis=0) for kind in first.terms}
        return replace(first, scores=np.mean([spread.scores for spread in spreads], axis=0), terms=terms)

    def __sub__(self, other: "Spread") -> "Spread":
        """The difference of two scores on the same rows, in which the luck that they share cancels."""
        terms = {kind: self.terms[kind] - other.terms[kind] for kind in self.terms}
        counts = {kind: min(self.cluster_counts[kind], other.cluster_counts[kind]) for kind in self.terms}
        return replace(self, scores=self.scores - other.scores, terms=terms, cluster_counts=counts, bias=0)

    @property
    def value(self) -> float:
        """The score: the folds' mean, or the pooled one."""
        return float(self.scores.mean())

    @property
    def error(self) -> float:
        """The standard error with the fitted models held fixed."""
        return self.moments.error

    @property
    def chosen(self) -> Selection:
        """The predictions that the score is taken on."""
        return EVERY if self.within is None else self.within

    @cached_property
    def moments(self) -> Moments:
        """The moments of the score's error. With both groups and time, the larger error counts."""
        return max(_moments(terms, kind, self.cluster_counts[kind]) for kind, terms in self.terms.items())

    @property
    def source(self) -> str:
        """What the standard error comes from, in words such as "out-of-fold groups"."""
        origin = "out-of-fold" if len(self.predictions.by_fold) > 1 else "test"
        return f"{origin} {self.moments.kind}"

    @property
    def excess(self) -> float:
        """The standard error that the folds add by differing more than their rows explain, as sites may."""
        folds = len(self.scores)
        if folds < 2:
            return 0
        explained = self.error * math.sqrt(_LUCK if self.predictions.time is None else _LUCK_IN_TIME)
        observed = _moments((self.scores - self.value) / folds, "folds", folds).error
        # This is the root of the difference of their squares, which could overflow.
        return math.sqrt(max(observed - explained, 0)) * math.sqrt(observed + explained)

    @cached_property
    def evidence(self) -> int:
        """The sample size behind the score: the groups, or else rows, of the rarest class that it needs."""
        predictions = self.predictions
        clusters = predictions.clusters.get(GROUPS, predictions.rows)[self.chosen]
        truth = predictions.truth[self.chosen]
        parts = [clusters[rows] for rows in self.metric.requires.scarce_rows(truth)]
        return max(min(map(count_distinct, parts)), 1)

    @cached_property
    def label_step(self) -> float | None:
        """How far the score moves if one group, or else one row, is labelled wrong instead of right.

        It is `None` unless the metric is one of labels, with a worst and a best value.
        """
        lowest, highest = self.metric.bounds
        if not self.metric.reads_labels or math.isinf(highest - lowest):
            return None
        predictions = self.predictions.subset(self.chosen)
        clusters = self.predictions.clusters.get(GROUPS, self.predictions.rows)[self.chosen]
        # With several labels, each set of them counts as a class.
        classes, sizes = np.unique(predictions.truth, axis=0, return_counts=True)
        # A rare class's rows count most, unless the metric ignores them, as specificity may.
        by_size = classes[np.argsort(sizes, kind="stable")]
        rarest = by_size[0]
        commonest = by_size[-1]
        step = np.maximum(
            _move_by_one_mistake(self.metric, predictions, rarest, commonest),
            _move_by_one_mistake(self.metric, predictions, commonest, rarest),
        )
        step *= len(predictions) / count_distinct(clusters)
        most = (highest - lowest) / self.evidence
        return min(float(step), most) if step > 0 else most


def _move_by_one_mistake(
    metric: Metric, predictions: Predictions, actual: np.ndarray, mistaken: np.ndarray
) -> float:
    """How far a metric of labels moves if one more row of the class `actual` is called `mistaken`.

    The row has its class's mean weight, and the score is compared with that of calling it right.
    """
    truth = np.concatenate([predictions.truth, [actual]])
    weights = predictions.weights
    if weights is not None:
        in_class = (predictions.truth == actual).reshape(len(weights), -1).all(axis=1)
        weights = np.append(weights, weights[in_class].mean())
    predicted = predictions.responses[PREDICT]
    right, wrong = (
        metric.score_or_nan(truth, {PREDICT: np.concatenate([predicted, [label]])}, weights)
        for label in (actual, mistaken)
    )
    return abs(right - wrong)


def count_distinct(codes: np.ndarray) -> int:
    """The number of different values among whole numbers from 0."""
    return int(np.count_nonzero(np.bincount(codes)))


def t_quantile(degrees: float, level: float = 0.95) -> float:
    """The standard errors on each side of a two-sided t interval."""
    return float(special.stdtrit(max(degrees, 1), (1 + level) / 2))


def corrected_error(scores: np.ndarray, overlap: float) -> float:
    """Nadeau and Bengio's (2003) error of the folds' mean. `overlap` is test rows over training rows."""
    size = float(np.abs(scores).max()) or 1.0  # A diverged model's squares would overflow.
    return size * float((scores / size).std(ddof=1)) * math.sqrt(1 / len(scores) + overlap)


def _moments(terms: np.ndarray, kind: str, count: int) -> Moments:
    """The standard error, skew and degrees of freedom of a score, from the terms of its `count` clusters.

    `kind` says what the clusters are. The degrees of freedom are Satterthwaite's.
    """
    size = float(np.abs(terms).max())
    if count < 2 or not size:
        return Moments(0, 0, max(count - 1, 1), kind, count)
    scaled = terms / size
    squares = scaled * scaled
    variance = squares.sum()
    error = size * math.sqrt(variance * count / (count - 1))
    skew = (squares * scaled).sum() / variance**1.5
    unsteadiness = (squares * squares).sum() / variance**2 - 1 / count
    degrees = min(2 / max(unsteadiness, 1e-300), count - 1)
    return Moments(error, float(skew), float(degrees), kind, count)


def six_digits(margin: float) -> float:
    """A margin to six digits. Its last bits depend on how the scores were computed, and a report must not."""
    return float(f"{margin:.6g}")
