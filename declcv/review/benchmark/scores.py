"""The scores of several models on several data sets, and their ranks."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from declcv.core.metric import signed
from declcv.errors import Problem, SpecError
from declcv.phrases import joined
from declcv.review.benchmark.data_sets import DataSets, Entry, data_set_names, named_entries
from declcv.review.changes import fold_changes
from declcv.review.stored_report import StoredReport
from declcv.statistics.ranks import Ranks

_MOST_NAMED = 6


class Scores:
    """`table` has each model's estimate of `metric`: a row for each data set, and NaN where it has none.

    Raises `SpecError` if the reports share no metric, or if a cell would have two scores.
    """

    def __init__(self, data_sets: DataSets) -> None:
        reports = [stored for reports in data_sets for stored in reports]
        self._data_sets = data_sets
        self._entries = named_entries(data_sets)
        self.metric = _shared_metric(reports)
        self.higher_is_better = reports[0].scores[self.metric].higher_is_better
        self.table = self._table(data_set_names(data_sets))

    def _table(self, data_set_names: list[str]) -> pd.DataFrame:
        """Each model's score on each data set. Raises `SpecError` if two reports would fill one cell."""
        models = list(dict.fromkeys(name for name, _ in self._entries))
        table = pd.DataFrame(np.nan, data_set_names, models)
        filled: dict[tuple[str, str], Entry] = {}
        for model, entry in self._entries:
            data_set = data_set_names[entry.data_set]
            if earlier := filled.get((data_set, model)):
                message = f"{earlier.stored.path} and {entry.stored.path} both score {model} on {data_set}"
                raise SpecError(Problem(message, "leave one out, or give their specs different names"))
            filled[data_set, model] = entry
            if score := entry.model.metrics.get(self.metric):
                table.loc[data_set, model] = score.mean
        return table

    @cached_property
    def complete(self) -> pd.DataFrame:
        """The part of the table that is ranked: the data sets on which every model has a score."""
        return self.table.dropna()

    @cached_property
    def ranks(self) -> Ranks | None:
        """`None` unless there are at least two models, and two data sets with scores for them all."""
        if min(self.complete.shape) < 2:
            return None
        return Ranks(signed(self.complete.to_numpy(), self.higher_is_better))

    def caveats(self) -> Iterator[str]:
        """Sentences on the missing scores, and on those that are not on an equal footing."""
        gaps = [
            f"{data_set} (no {joined(map(str, row.index[row.isna()]), 3)})"
            for data_set, row in self.table.iterrows()
            if row.isna().any()
        ]
        if gaps:
            yield f"Left out of the ranks for a missing score: {joined(gaps, _MOST_NAMED)}."
        unpaired = [
            name
            for name, (first, *others) in zip(self.table.index, self._data_sets, strict=True)
            if any(fold_changes(first.report, other.report) for other in others)
        ]
        if unpaired:
            yield f"The models were scored on different folds of {joined(unpaired, _MOST_NAMED)}."
        if flat := dict.fromkeys(name for name, entry in self._entries if _was_searched_flat(entry)):
            yield f"A flat search makes the scores of {joined(flat, _MOST_NAMED)} optimistic."


def _was_searched_flat(entry: Entry) -> bool:
    """Whether a model's score is the best of several candidates' on the same folds."""
    report = entry.stored.report
    candidates = sum(candidate.model == entry.model.name for candidate in report.candidates)
    return report.estimate.kind == "selection" and candidates > 1


def _shared_metric(reports: Sequence[StoredReport]) -> str:
    """The first of the first report's metrics that every report has, and that has a better direction."""
    first = reports[0]

    def lacking(metric: str) -> list[str]:
        """The paths of the reports that don't have this metric as the first report defines it."""
        return [
            str(stored.path)
            for stored in reports
            if metric not in stored.scores or stored.definition(metric) != first.definition(metric)
        ]

    for metric, score in first.scores.items():
        if score.ideal is None and not lacking(metric):
            return metric
    metric = first.report.metric
    message = f"these reports on different tables share no metric: {metric} is not in "
    hint = "list one metric in all their specs, or compare those that share one"
    raise SpecError(Problem(message + joined(lacking(metric), _MOST_NAMED), hint))
