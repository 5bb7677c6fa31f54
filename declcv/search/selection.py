"""Selecting one candidate by the scores on a level."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from declcv.core.candidate import Candidate
from declcv.core.fit_warnings import quietly
from declcv.core.metric import Metric
from declcv.search.scores import LevelScores
from declcv.search.trials import Trials


def select(trials: Trials, scores: Mapping[int, float], prefer: Mapping[str, str]) -> int:
    """The best of some finalists, given their signed scores. A tie goes to the earliest.

    With `prefer`, which gives the simpler end of some grid keys, it is the simplest candidate within one
    standard error of the best.
    """
    best = max(scores, key=scores.__getitem__)
    if not prefer:
        return best
    scoreboard = trials.scoreboard
    floor = scores[best] - _standard_error(scoreboard.results(trials.level, best), scoreboard.metric)
    # Simplicity has no common scale across models, so the best candidate settles the model.
    complexity = complexities(scoreboard.candidates, scoreboard.candidates[best].model, prefer)
    close = [candidate for candidate, score in scores.items() if candidate in complexity and score >= floor]
    return min(close, key=lambda candidate: (complexity[candidate], -scores[candidate]))


def complexities(
    candidates: Sequence[Candidate], model: str, prefer: Mapping[str, str]
) -> dict[int, tuple[float, ...]]:
    """For each of a model's candidates, a key that sorts the simpler ones first.

    `prefer` says for some grid keys whether `low` or `high` values are simpler. Without any, it is empty.
    """
    if not prefer:
        return {}
    points = {i: candidate.params for i, candidate in enumerate(candidates) if candidate.model == model}
    by_key = [_complexity(list(points.values()), key, end) for key, end in prefer.items()]
    return dict(zip(points, zip(*by_key, strict=True), strict=True))


def _standard_error(results: LevelScores, metric: Metric) -> float:
    """The standard error of a metric's mean over folds or, for a pooled metric, its jackknife over folds."""
    if results.level.averages(metric):
        folds = results.folds(metric)
        return float(folds.std(ddof=1) / math.sqrt(len(folds))) if len(folds) > 1 else 0.0
    predictions = results.predictions
    values = []
    for fold in range(len(results.outcomes)):
        others = predictions.subset(predictions.fold_of != fold)
        with suppress(ValueError), quietly():  # The other folds may not define the metric.
            values.append(metric.score(others.truth, others.responses, others.weights))
    return float(np.std(values) * math.sqrt(len(values) - 1)) if values else 0.0


def _complexity(points: list[dict[str, object]], key: str, simple_end: str) -> list[float]:
    """How far each point of a grid is from the simple end of one key.

    Numbers count by size, with null above them all, as in `max_depth: null`. Other values count by
    their order in the grid. A point without the key is the least simple.
    """
    values = [point[key] for point in points if key in point]
    is_numeric = all(value is None or isinstance(value, int | float) for value in values)
    order = {text: i for i, text in enumerate(dict.fromkeys(map(repr, values)))}
    direction = 1 if simple_end == "low" else -1

    def size(value: object) -> float:
        if not is_numeric:
            return order[repr(value)]
        return float(value) if isinstance(value, int | float) else math.inf

    return [direction * size(point[key]) if key in point else math.inf for point in points]
