"""A forecast's out-of-fold predictions beside its baseline's, in parts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from declcv.analyses.forecast.record import PartScore
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.data import Dataset
from declcv.statistics.baseline import Guesses
from declcv.study.fold_names import period
from declcv.study.search import Search

_MOST_PERIODS = 60
_ROWS_PER_PERIOD = 20
"""A metric that is no mean over rows, such as R², needs about so many."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """The procedure's and the baseline's predictions for the same rows of `data`, each as one fold."""

    data: Dataset
    metric: Metric
    model: Predictions
    baseline: Predictions

    def by_series(self) -> dict[int, PartScore]:
        """The scores of each series, by its code. There are none without groups."""
        series = self.data.series
        names = self.data.series_names
        if series is None or names is None:
            return {}
        return self._scores(series[self.model.rows], lambda rows: str(names[series[rows[0]]]))

    def by_period(self) -> dict[int, PartScore]:
        """The scores of each tested time, or of stretches of equal length, by the code of the first time."""
        assert self.model.time is not None
        times, places = np.unique(self.model.time, return_inverse=True)
        most = _MOST_PERIODS
        if not self.metric.is_average:
            most = min(most, max(1, len(self.model) // _ROWS_PER_PERIOD))
        length = math.ceil(len(times) / most)
        starts = times[places // length * length]
        return self._scores(starts, lambda rows: " to ".join(dict.fromkeys(period(self.data, rows) or ())))

    def _scores(self, codes: np.ndarray, name_of: Callable[[np.ndarray], str]) -> dict[int, PartScore]:
        """Both scores of the predictions that share each code, where the metric is defined.

        `name_of` names a part from the positions of its rows in the data.
        """
        scores = {}
        for code, part in pd.Series(codes).groupby(codes).indices.items():
            if not self.metric.requires.is_met(self.model.truth[part]):
                continue
            score, baseline = (each.subset(part).mean(self.metric) for each in (self.model, self.baseline))
            if math.isfinite(score) and math.isfinite(baseline):
                name = name_of(self.model.rows[part])
                scores[int(code)] = PartScore(name=name, rows=len(part), score=score, baseline=baseline)
        return scores


def compare_with_baseline(search: Search) -> Comparison | None:
    """A forecast's out-of-fold predictions beside its baseline's, or `None` if there is no baseline.

    The metric is the first that is a mean over rows, since small parts can be scored by it, or else the first
    of all.
    """
    results = search.results
    metrics = [metric for metric in search.experiment.metrics if results.defines(metric)]
    metric = next((metric for metric in metrics if metric.is_average), search.metric)
    guess = Guesses(results.table, results.level.splits, results.predictions).best(metric)
    if guess is None:
        return None
    model = results.predictions.with_weight()
    return Comparison(search.experiment.data, metric, model, guess.predictions.with_weight())
