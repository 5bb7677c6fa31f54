"""Picking a winner from the scores on one level."""

import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from declcv.core.candidate import Candidate
from declcv.core.metrics import Metric
from declcv.search.ledger import Ledger
from declcv.search.levels import Level
from declcv.search.scores import OutOfFold


class Selector:
    """Selects among the finalists of a level by the first metric.

    With `prefer`, which gives the simpler end of some grid keys, it takes the simplest candidate within
    one standard error of the best.
    """

    def __init__(
        self, ledger: Ledger, level: Level, finalists: Sequence[int], prefer: Mapping[str, str]
    ) -> None:
        self._ledger, self.level, self._prefer = ledger, level, prefer
        self.merit = ledger.merits(level, finalists)
        """Each finalist's mean, signed so that greater is better."""

    def pick(self, model: str | None = None) -> int:
        """The winner among all candidates, or among one model's. A tie goes to the earliest."""
        ledger, candidates = self._ledger, self._ledger.candidates
        best = max(
            (c for c in self.merit if model in (None, candidates[c].model)), key=self.merit.__getitem__
        )
        if not self._prefer:
            return best
        floor = self.merit[best] - _standard_error(ledger.results(self.level, best), ledger.metric)
        # Simplicity has no common scale across models, so the best candidate settles the model.
        complexity = complexities(candidates, candidates[best].model, self._prefer)
        close = [c for c, merit in self.merit.items() if c in complexity and merit >= floor]
        return min(close, key=lambda c: (complexity[c], -self.merit[c]))


def complexities(
    candidates: Sequence[Candidate], model: str, prefer: Mapping[str, str]
) -> dict[int, tuple[float, ...]]:
    """For each of a model's candidates, a key that sorts the simpler ones first. Empty without `prefer`."""
    rivals = {c: one.params for c, one in enumerate(candidates if prefer else ()) if one.model == model}
    scales = [_complexity(list(rivals.values()), key, end) for key, end in prefer.items()]
    return dict(zip(rivals, zip(*scales, strict=True), strict=True))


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
