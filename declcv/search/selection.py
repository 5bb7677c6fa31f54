"""Picking a winner from the scores on one level."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from declcv.core.metrics import Metric
from declcv.search.levels import Level
from declcv.search.scores import Lookup, OutOfFold, means, out_of_fold
from declcv.study.experiment import Experiment


class Selector:
    """Selects among the `alive` candidates, which failed nowhere, by the first metric on a level."""

    def __init__(self, experiment: Experiment, level: Level, outcome: Lookup, alive: Sequence[int]) -> None:
        self._experiment, self._level, self._outcome = experiment, level, outcome
        self._metric = experiment.metrics[0]
        scores = means(level, experiment.table, outcome, alive, self._metric)
        self.merit = dict(
            zip(alive, (scores if self._metric.higher_is_better else -scores).tolist(), strict=True)
        )
        """Each candidate's mean, signed so that greater is better."""

    def pick(self, model: str | None = None) -> int:
        """The winner among all candidates, or among one model's. A tie goes to the earliest."""
        candidates, prefer = self._experiment.candidates, self._experiment.spec.search.prefer
        best = max(
            (c for c in self.merit if model in (None, candidates[c].model)), key=self.merit.__getitem__
        )
        if not prefer:
            return best
        results = out_of_fold(
            self._level, self._experiment.table, self._outcome, [best] * len(self._level.slots)
        )
        floor = self.merit[best] - _standard_error(results, self._metric)
        # Simplicity has no common scale across models, so the best candidate settles the model.
        rivals = [c for c, candidate in enumerate(candidates) if candidate.model == candidates[best].model]
        scales = [
            dict(zip(rivals, _complexity([candidates[c].params for c in rivals], key, end), strict=True))
            for key, end in prefer.items()
        ]
        close = [c for c in rivals if self.merit.get(c, -math.inf) >= floor]
        return min(close, key=lambda c: ([scale[c] for scale in scales], -self.merit[c]))


def _standard_error(results: OutOfFold, metric: Metric) -> float:
    """That of the mean over folds or, for a pooled metric, its jackknife over folds."""
    if metric not in results.level.pooled:
        folds = results.folds(metric)
        return float(folds.std(ddof=1) / math.sqrt(len(folds)))
    values = []
    for fold in range(len(results.outcomes)):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            values.append(results.score_on(metric, results.fold_of != fold))
    return float(np.std(values) * math.sqrt(len(values) - 1)) if values else 0.0


def _complexity(points: list[dict[str, object]], key: str, end: str) -> list[float]:
    """How far each point is from the simple end of a key.

    Numbers count by size, with null above them all, as in `max_depth: null`. Other values count by
    their order in the grid. A point without the key is the least simple.
    """
    values = [point[key] for point in points if key in point]
    numeric = all(value is None or isinstance(value, int | float) for value in values)
    order = {} if numeric else {text: i for i, text in enumerate(dict.fromkeys(map(repr, values)))}

    def size(value: object) -> float:
        return (
            order[repr(value)]
            if not numeric
            else float(value)
            if isinstance(value, int | float)
            else math.inf
        )

    return [size(point[key]) * (1 if end == "low" else -1) if key in point else math.inf for point in points]
