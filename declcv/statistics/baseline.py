"""The baseline: a constant predictor on the same folds, as `DummyClassifier` and `DummyRegressor` give."""

import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np

from declcv.core.metrics import Metric
from declcv.core.responses import PREDICT, PROBA, Responses
from declcv.core.table import Table
from declcv.engine.work import Outcome
from declcv.search.levels import Level
from declcv.search.scores import OutOfFold


def baseline_of(level: Level, table: Table) -> OutOfFold:
    """The baseline's results, on a level that lists only the metrics that are defined for it."""
    said = [_constant(table, split.train.index, len(split.test)) for split in level.splits]
    scores: dict[Metric, list[float]] = {}
    with warnings.catch_warnings(action="ignore"):
        for metric in level.metrics:
            with suppress(Exception):  # The user's function may raise anything.
                targets = (table.target(split.test.index) for split in level.splits)
                scores[metric] = [
                    metric.score(y, r, weights) for (y, weights), r in zip(targets, said, strict=True)
                ]
    outcomes = [
        Outcome((tuple(folds[i] for folds in scores.values()),), responses=(responses,))
        for i, responses in enumerate(said)
    ]
    results, pooled = OutOfFold(level, table, outcomes), []
    for metric in level.pooled:
        with suppress(Exception):
            results.mean(metric)
            pooled.append(metric)
    return OutOfFold(replace(level, metrics=tuple(scores), pooled=tuple(pooled)), table, outcomes)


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
