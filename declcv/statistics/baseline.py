"""The baseline: a constant predictor on the same folds, as `DummyClassifier` and `DummyRegressor` give."""

from dataclasses import replace

import numpy as np

from declcv.core.metrics import Metric
from declcv.core.responses import PREDICT, PROBA, Responses
from declcv.core.table import Table
from declcv.engine.work import Outcome
from declcv.search.levels import Level
from declcv.search.scores import OutOfFold
from declcv.statistics.bootstrap import or_nan


def baseline_of(level: Level, table: Table) -> OutOfFold:
    """The baseline's results, on a level that lists only the metrics that are defined for it."""
    return scored(
        level, table, [_constant(table, split.train.index, len(split.test)) for split in level.splits]
    )


def scored(level: Level, table: Table, said: list[Responses]) -> OutOfFold:
    """The results of some responses for each split, with the metrics that they define."""
    parts = [(*table.target(split.test.index), own) for split, own in zip(level.splits, said, strict=True)]
    scores = {m: [or_nan(m.score, y, own, weights) for y, weights, own in parts] for m in level.metrics}
    scores = {metric: folds for metric, folds in scores.items() if not np.isnan(folds).any()}
    outcomes = [
        Outcome((tuple(folds[i] for folds in scores.values()),), responses=(responses,))
        for i, responses in enumerate(said)
    ]
    pooled = [m for m in level.pooled if not np.isnan(or_nan(OutOfFold(level, table, outcomes).mean, m))]
    return OutOfFold(replace(level, metrics=tuple(scores), pooled=tuple(pooled)), table, outcomes)


def strategy_of(metric: Metric) -> str:
    if metric.classes is None:
        return "the training mean"
    return "the most frequent class" if metric.traits.needs == (PREDICT,) else "the training class shares"


def _constant(table: Table, train: np.ndarray, rows: int) -> Responses:
    y, weights = table.target(train)
    weights = weights if weights is not None and weights.any() else None
    if table.classes is None:
        return {PREDICT: np.full(rows, np.average(y, weights=weights))}
    counts = np.bincount(y, weights, len(table.classes))
    return {
        PREDICT: np.full(rows, counts.argmax()),
        PROBA: np.broadcast_to(counts / counts.sum(), (rows, len(counts))),
    }
