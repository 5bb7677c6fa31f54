"""The out-of-fold predictions' scores in the parts of a column, and the gaps between the parts."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from declcv.analyses.records import Gap, Subgroup
from declcv.core.metrics import Metric
from declcv.core.predictions import Predictions
from declcv.search.levels import lacking
from declcv.statistics.comparisons import gap
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread
from declcv.study.analyses import parts_of
from declcv.study.search import Search

FEWEST_ROWS = 5


def subgroups(search: Search, columns: Sequence[str]) -> tuple[list[Subgroup], list[Gap]]:
    if not columns:
        return [], []
    results, predictions = search.results, search.results.predictions
    metrics = [metric for metric in search.experiment.metrics if results.defines(metric)]
    found, gaps = list[Subgroup](), list[Gap]()
    for column in columns:
        values, codes = parts_of(search.experiment.data.column(column))
        tested, parts = codes[results.rows], []
        for code, value in enumerate(values):
            rows = np.unique(results.rows[tested == code])
            scores = {m.name: _score(search, m, predictions, tested == code, rows) for m in metrics}
            scored = {name: score for name, score in scores.items() if isinstance(score, Estimated)}
            causes = {name: cause for name, cause in scores.items() if isinstance(cause, str)}
            parts.append(
                Subgroup(column=column, value=value, rows=len(rows), metrics=scored, too_small=causes)
            )
        found += parts
        gaps += filter(None, (_clearest_gap(metric, predictions, parts, tested) for metric in metrics))
    return found, gaps


def _score(
    search: Search, metric: Metric, predictions: Predictions, chosen: np.ndarray, rows: np.ndarray
) -> Estimated | str:
    """The score on the chosen predictions, or why they give none."""
    if not len(rows):
        return "none of its rows is in a test fold"
    if len(rows) < FEWEST_ROWS:
        return f"it has fewer than {FEWEST_ROWS} tested rows"
    if missing := lacking(metric, search.results.table, rows):
        return f"it lacks {missing}"
    try:
        return estimated(Spread.of(metric, predictions, within=chosen))
    except ValueError:
        return "its predictions don't define the metric"


def _clearest_gap(
    metric: Metric, predictions: Predictions, parts: list[Subgroup], tested: np.ndarray
) -> Gap | None:
    """The widest gap would often be a small part's luck, and hide a real one between two large parts."""
    scores = {
        code: part.metrics[metric.name] for code, part in enumerate(parts) if metric.name in part.metrics
    }
    if not (pairs := list(combinations(sorted(scores, key=lambda code: scores[code].mean), 2))):
        return None

    def clarity(pair: tuple[int, int]) -> float:
        low, high = (scores[code] for code in pair)
        margin = math.hypot(low.interval[1] - low.mean, high.mean - high.interval[0])
        return (high.mean - low.mean) / (margin or 1e-300)

    lower, higher = max(pairs, key=clarity)
    found = gap(metric, predictions, tested == higher, tested == lower).among(len(pairs))
    return Gap(
        column=parts[0].column,
        metric=metric.name,
        higher=parts[higher].value,
        lower=parts[lower].value,
        difference=found.value,
        interval=found.interval,
        p_value=found.p_value,
    )
