"""95% intervals for an estimate, by the method that suits the scheme."""

import math
from functools import partial

import numpy as np
from scipy import special

from declcv.core.metrics import Metric, Requires
from declcv.core.responses import PREDICT
from declcv.search.levels import Level
from declcv.search.scores import OutOfFold
from declcv.statistics.bootstrap import Bootstrap
from declcv.statistics.records import Estimated
from declcv.study.experiment import Experiment

CORRECTED_T = "corrected t over the folds"


def needs_rows(level: Level, metric: Metric) -> bool:
    """Whether the uncertainty must come from the rows' results, because the folds can't give it."""
    return (
        metric in level.pooled
        or len(level.splits) == 1
        or all(len(split.test) == 1 for split in level.splits)
    )


def overlap_of(level: Level) -> float:
    return sum(len(split.test) for split in level.splits) / sum(len(split.train) for split in level.splits)


def corrected_error(folds: np.ndarray, overlap: float) -> float:
    """The standard error of Nadeau and Bengio (2003). `overlap` is the test rows over the training rows."""
    return float(folds.std(ddof=1) * math.sqrt(1 / len(folds) + overlap))


def t_test(value: float, error: float, degrees: int) -> tuple[float, float, float]:
    """The ends of a value's 95% interval, and the two-sided p-value of its distance from 0."""
    margin = float(special.stdtrit(max(degrees, 1), 0.975) * error)
    p_value = float(2 * special.stdtr(degrees, -abs(value) / error) if error else value == 0)
    return value - margin, value + margin, p_value


def estimated(results: OutOfFold, metric: Metric, experiment: Experiment, baseline: OutOfFold) -> Estimated:
    value, level = results.mean(metric), results.level
    if needs_rows(level, metric):
        bootstrap = Bootstrap(results.rows, experiment.data, experiment.spec.seed)
        low, high = bootstrap.interval(partial(results.score_on, metric), value)
        method = f"bootstrap of the {'test' if len(level.splits) == 1 else 'out-of-fold'} {bootstrap.unit}"
        # A share near 0 or 1 varies more than its few exceptions can show in a resample.
        is_share = metric.bounds == (0, 1) and metric.traits.needs == (PREDICT,)
        if is_share and high > low:
            floor = _wilson(value, len(np.unique(results.rows)))
            low, high = min(low, floor[0]), max(high, floor[1])
    else:
        error, method = corrected_error(results.folds(metric), overlap_of(level)), CORRECTED_T
        low, high, _ = t_test(value, error, len(level.splits) - 1)
    if (scale := _scale(metric, baseline)) and high - low <= 1e-9 * abs(scale[1] - scale[0]):
        worst, best = scale
        if 0 <= (share := (value - worst) / (best - worst)) <= 1:
            low, high = sorted(
                worst + end * (best - worst) for end in _wilson(share, _evidence(results, metric, experiment))
            )
            method = "Wilson, since the results show no spread"
    return Estimated(
        **vars(results.score(metric)),
        interval=(max(min(low, value), metric.bounds[0]), min(max(high, value), metric.bounds[1])),
        interval_method=method,
        higher_is_better=metric.higher_is_better,
        train_folds=results.train_folds(metric),
    )


def _scale(metric: Metric, baseline: OutOfFold) -> tuple[float, float] | None:
    """The worst and the best value. A metric with no worst takes the baseline's."""
    worst, best = metric.bounds if metric.higher_is_better else metric.bounds[::-1]
    if math.isinf(worst) and metric in baseline.level.metrics + baseline.level.pooled:
        worst = baseline.mean(metric)
    return (worst, best) if math.isfinite(worst - best) and worst != best else None


def _evidence(results: OutOfFold, metric: Metric, experiment: Experiment) -> int:
    """The number of independent test results behind a metric: those of the rarest class that it rests on."""
    rows, groups = np.unique(results.rows), experiment.data.groups
    parts = [rows]
    if metric.traits.requires in (Requires.A_POSITIVE, Requires.EVERY_CLASS):
        truth = results.table.truth[rows]
        labels = [metric.positive] if metric.traits.requires is Requires.A_POSITIVE else np.unique(truth)
        parts = [rows[truth == label] for label in labels]
    return min(len(part if groups is None else np.unique(groups[part])) for part in parts)


def _wilson(share: float, n: int) -> tuple[float, float]:
    z2 = special.ndtri(0.975) ** 2
    centre, margin = share + z2 / (2 * n), math.sqrt(z2 * (share * (1 - share) / n + z2 / (4 * n * n)))
    return (centre - margin) / (1 + z2 / n), (centre + margin) / (1 + z2 / n)
