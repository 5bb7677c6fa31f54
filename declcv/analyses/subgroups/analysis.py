"""Scoring the out-of-fold predictions in each subgroup, and testing the clearest gap."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Annotated

import numpy as np
from pydantic import Field

from declcv.analyses.base import Analysis, Cost
from declcv.analyses.labels import Label
from declcv.analyses.subgroups.partition import partition
from declcv.analyses.subgroups.record import Gap, Subgroup, SubgroupRecord
from declcv.analyses.subgroups.report import SubgroupPart
from declcv.core.fit_warnings import quietly
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT
from declcv.core.threshold import Threshold
from declcv.engine.fast.formulas import with_shortcut
from declcv.errors import Problem, suggest
from declcv.phrases import counted
from declcv.search.levels import lacking
from declcv.search.scores import LevelScores
from declcv.spec.models.base import Texts
from declcv.statistics.comparisons import gap
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment
from declcv.study.search import Search
from declcv.study.setup import Setup
from declcv.targets.classes.metrics import SYNONYMS

FEWEST_ROWS = 5
_MOST_SUBGROUPS = 200
_RATES = ("sensitivity", "specificity", "ppv", "npv")
_CALLS = {"ppv": "positive", "npv": "negative"}
"""What the rows were called, of which each predictive value is a share."""


class SubgroupAnalysis(Analysis[Sequence[str], SubgroupRecord]):
    name = "subgroups"
    option = Annotated[
        Texts,
        Field(
            default=(),
            description="Columns, features or not, in whose parts the out-of-fold predictions are scored. "
            "A number with over 10 values is cut at its quartiles.",
        ),
    ]
    part = SubgroupPart

    def refusals(self, setup: Setup) -> Iterator[Problem]:
        """Each column must exist, be listed once and have few enough values."""
        for i, name in enumerate(self.options):
            key = ("analyses", self.name, i)
            column = setup.data.column(name)
            if column is None:
                yield Problem(f"the data has no column {name!r}", suggest(name, setup.data.column_names), key)
                continue
            values, _ = partition(column)
            if name in self.options[:i]:
                yield Problem(f"{name!r} is listed twice", "remove one of them", key)
            elif len(values) > _MOST_SUBGROUPS:
                limit = f"there can be {_MOST_SUBGROUPS} subgroups at most"
                hint = "make a coarser column under data.derive"
                yield Problem(f"{name!r} has {len(values):,} values, and {limit}", hint, key)

    def cost(self, experiment: Experiment) -> Cost:
        """No fits, and the number of columns, for the table that `declcv check` shows."""
        return Cost(0, counted(len(self.options), "column"))

    @quietly()
    def run(self, search: Search) -> SubgroupRecord:
        """Every metric and rate in every subgroup, and each column's clearest gaps. No fit is made."""
        results = search.results
        metrics = [metric for metric in search.experiment.metrics if results.defines(metric)]
        metrics += _threshold_rates(search, metrics)
        all_subgroups = []
        gaps = []
        for column in self.options:
            values, row_codes = partition(search.experiment.data.column(column))
            codes = row_codes[results.predictions.rows]
            subgroups = [
                _subgroup(column, value, results, metrics, codes == code) for code, value in enumerate(values)
            ]
            all_subgroups += subgroups
            for metric in metrics:
                if clearest := _clearest_gap(metric, results.predictions, subgroups, codes, len(metrics)):
                    gaps.append(clearest)
        return SubgroupRecord(subgroups=all_subgroups, subgroup_gaps=gaps)


def _threshold_rates(search: Search, metrics: Sequence[Metric]) -> list[Metric]:
    """If the winner has a threshold: its sensitivity and the like as metrics, unless `metrics` has them."""
    if search.winner.find(Threshold) is None:
        return []
    named = {SYNONYMS.get(metric.name, metric.name) for metric in metrics}
    target = search.experiment.table.target
    return [with_shortcut(target.metric(rate)) for rate in _RATES if rate not in named]


def _subgroup(
    column: str, value: Label | None, results: LevelScores, metrics: Sequence[Metric], chosen: np.ndarray
) -> Subgroup:
    """The scores of the predictions that the mask `chosen` marks."""
    rows = np.unique(results.predictions.rows[chosen])
    scores = {}
    causes = {}
    for metric in metrics:
        score = _score_or_cause(metric, results, chosen, rows)
        if isinstance(score, Estimated):
            scores[metric.name] = score
        else:
            causes[metric.name] = score
    return Subgroup(column=column, value=value, rows=len(rows), metrics=scores, too_small=causes)


def _score_or_cause(
    metric: Metric, results: LevelScores, chosen: np.ndarray, rows: np.ndarray
) -> Estimated | str:
    """The score of the `chosen` predictions, which are of these `rows`, or why they give none."""
    if not len(rows):
        return "none of its rows is in a test fold"
    if len(rows) < FEWEST_ROWS:
        return f"it has fewer than {FEWEST_ROWS} tested rows"
    if missing := lacking(metric, results.table, rows):
        return f"it lacks {missing}"
    if cause := _why_no_predictive_value(metric, results.predictions, chosen):
        return cause
    try:
        return estimated(Spread.of(metric, results.predictions, within=chosen))
    except ValueError:
        return "its predictions don't define the metric"


def _why_no_predictive_value(metric: Metric, predictions: Predictions, chosen: np.ndarray) -> str | None:
    """Why the `chosen` predictions have no ppv or npv: none was called positive, or negative.

    The formula would then give 0. It is `None` if some were, and for any other metric.
    """
    side = _CALLS.get(SYNONYMS.get(metric.name, metric.name))
    if side is None or metric.function:
        return None
    called_positive = predictions.responses[PREDICT][chosen] == metric.positive
    called = called_positive if side == "positive" else ~called_positive
    return None if called.any() else f"none of its rows was called {side}"


def _clearest_gap(
    metric: Metric, predictions: Predictions, subgroups: list[Subgroup], codes: np.ndarray, metric_count: int
) -> Gap | None:
    """The gap that is largest against its margin of error. `codes` gives each prediction's subgroup.

    The widest gap would often be a small subgroup's luck, and hide a real one between two large ones.
    Its test allows for all the pairs, on each of `metric_count` metrics.
    """
    scores = {
        code: subgroup.metrics[metric.name]
        for code, subgroup in enumerate(subgroups)
        if metric.name in subgroup.metrics
    }
    rising = sorted(scores, key=lambda code: scores[code].mean)
    pairs = list(combinations(rising, 2))
    if not pairs:
        return None

    def clarity(pair: tuple[int, int]) -> float:
        """The gap between two subgroups' scores, in units of its margin of error."""
        low, high = (scores[code] for code in pair)
        margin = math.hypot(low.interval[1] - low.mean, high.mean - high.interval[0])
        return (high.mean - low.mean) / (margin or 1e-300)

    lower, higher = max(pairs, key=clarity)
    difference = gap(metric, predictions, codes == higher, codes == lower).among(len(pairs) * metric_count)
    return Gap(
        column=subgroups[0].column,
        metric=metric.name,
        higher=subgroups[higher].value,
        lower=subgroups[lower].value,
        difference=difference.value,
        interval=difference.interval,
        p_value=difference.p_value,
    )
