"""Paired differences between models on the first metric."""

import math
from itertools import combinations

import numpy as np

from declcv.search.scores import OutOfFold
from declcv.statistics.bootstrap import Bootstrap
from declcv.statistics.intervals import CORRECTED_T, corrected_error, needs_rows, overlap_of, t_test
from declcv.statistics.records import Comparison, rounded
from declcv.study.experiment import Experiment


def compare(a: tuple[str, OutOfFold], b: tuple[str, OutOfFold], experiment: Experiment) -> Comparison:
    """Two named results on the outer folds. The p-value is not adjusted."""
    metric, level, first, second = experiment.metrics[0], experiment.levels.outer, a[1], b[1]
    difference = first.mean(metric) - second.mean(metric)
    if needs_rows(level, metric):
        bootstrap = Bootstrap(first.rows, experiment.data, experiment.spec.seed)
        deviations = bootstrap.deviations(
            lambda rows: first.score_on(metric, rows) - second.score_on(metric, rows), difference
        )
        degrees, method = max(bootstrap.count - 1, 1), f"paired bootstrap of {bootstrap.unit}"
        error = float(deviations.std() * math.sqrt(bootstrap.count / degrees)) if len(deviations) else 0.0
    else:
        error = corrected_error(first.folds(metric) - second.folds(metric), overlap_of(level))
        degrees, method = len(level.splits) - 1, f"paired {CORRECTED_T}"
    low, high = metric.bounds
    if error < 1e-9 * abs(difference) and math.isfinite(high - low):
        # The same gap in every fold is luck, not certainty: count it as the rows that differ.
        error = math.sqrt(abs(difference) * (high - low) / len(np.unique(first.rows)))
    lower, upper, p_value = t_test(difference, error, degrees)
    interval = max(lower, low - high), min(upper, high - low)
    return Comparison(
        a=a[0], b=b[0], difference=difference, interval=interval, p_value=p_value, method=method
    )


def compare_models(models: dict[str, OutOfFold], experiment: Experiment) -> list[Comparison]:
    """Every pair, in the spec's order, with Holm-adjusted p-values."""
    pairs = [compare(a, b, experiment) for a, b in combinations(models.items(), 2)]
    adjusted = 0.0
    for position, i in enumerate(sorted(range(len(pairs)), key=lambda i: pairs[i].p_value)):
        adjusted = max(adjusted, min(1.0, (len(pairs) - position) * pairs[i].p_value))
        pairs[i] = pairs[i].model_copy(update={"p_value": rounded(adjusted)})
    return pairs
