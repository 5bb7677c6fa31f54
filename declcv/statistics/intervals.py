"""The 95% interval of an estimate.

It starts from the standard error of the test rows, groups or stretches of time. The constants that
widen it were chosen on the tuning tables of `tests/benchmarks/coverage.py`.
"""

import math
from typing import Any

import numpy as np
from scipy.optimize import brentq

from declcv.core.influence import closed_form, has_closed_form
from declcv.core.metrics import Metric
from declcv.core.responses import PREDICT
from declcv.search.levels import is_skill
from declcv.statistics.held_out import HeldOut
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread, corrected_error, t_quantile, tidy

_TRAINED_ON = (0.5, 0.8, 1.0)
_ALLOWANCE_WORSE = (0.2, 0.2, 0.45)
_ALLOWANCE_BETTER = (0.8, 0.35, 0.45)
"""The share by which each side widens for the training sets, by the share of the rows that they have.

The final model learns from more rows, so it is more often better than the folds' models than worse.
Training sets that are nearly the same hide how unstable a learner is.
"""
_REPEATED = 1.5
"""The most that repeats multiply the allowance by. They average out a luck that the final model still has."""
_SKEW, _HEAVY_SKEW = 1, 5
"""Standard errors added towards the long tail, for each unit of skew.

A squared or logarithmic loss gets more, since a sample tends to lack the worst rows of its population.
"""
_UNSEEN, _HEAVY_UNSEEN = 30, 200
"""Over the number of units: the standard errors that an unbounded loss gets for a tail too rare to show."""
_Z_SQUARED = 3.84


def estimated(spread: Spread, **more: Any) -> Estimated:
    metric, scores, value = spread.metric, spread.scores, spread.value
    sign = 1 if metric.higher_is_better else -1
    worse, better = _margins(spread)
    # The margins are around the score without its bias, but always leave the estimate itself some room.
    worse, better = (max(m, spread.error) for m in (worse + sign * spread.bias, better - sign * spread.bias))
    low, high = sorted((value - sign * tidy(worse), value + sign * tidy(better)))
    pooled = spread.within is not None or metric in spread.held.pooled
    return Estimated(
        mean=value,
        std=None if pooled else scores.std(),
        folds=[] if pooled else scores.tolist(),
        pooled=pooled,
        interval=(min(max(low, metric.bounds[0]), value), max(min(high, metric.bounds[1]), value)),
        interval_method=_method(spread),
        higher_is_better=metric.higher_is_better,
        ideal=metric.ideal,
        **more,
    )


def _method(spread: Spread) -> str:
    training = " and the training sets" * (spread.held.sizes is not None)
    floor = ", and at least the folds' corrected t" * (_between_periods(spread) > 0)
    return f"standard error of the {spread.source}, allowing for skew{training}{floor}"


def _margins(spread: Spread) -> tuple[float, float]:
    """How far the truth may be on the worse side, and on the better."""
    metric, held, moments = spread.metric, spread.held, spread.moments
    own = _own_share(spread) if held.sizes else 1
    error, t = moments.error, t_quantile(moments.units - 1)
    if held.stratified and spread.within is None:  # The test rows' class shares are those of all the rows.
        error *= math.sqrt(own + (1 - own) * min(held.tested, 1))
    worse, better = (t * (1 + own * _allowance(held, side)) for side in (_ALLOWANCE_WORSE, _ALLOWANCE_BETTER))
    towards_worse = -moments.skew if metric.higher_is_better else moments.skew
    unbounded = metric.ideal is None and math.isinf(_ends(metric)[0])
    heavy = unbounded and metric.scorer != "neg_mean_absolute_error"
    worse += max(towards_worse, 0) * (_HEAVY_SKEW if heavy else _SKEW)
    unseen = _HEAVY_UNSEEN if heavy and not is_skill(metric) else _UNSEEN
    worse += min(unseen / moments.units, 1.5) if unbounded else 0
    better -= towards_worse * (_SKEW / 2 if towards_worse > 0 else _SKEW)
    folds = t_quantile(len(spread.scores) - 1) * spread.excess
    floors, periods = _floors(spread), _between_periods(spread)
    return (
        max(math.hypot(worse * error, folds), floors[0], periods, _below_auc(spread)),
        max(math.hypot(better * error, folds), floors[1], periods),
    )


def _allowance(held: HeldOut, side: tuple[float, ...]) -> float:
    return min(held.tested, _REPEATED) * float(np.interp(held.trained_on, _TRAINED_ON, side))


def _between_periods(spread: Spread) -> float:
    """With time, the corrected t margin of the folds: the rows of a few months can't show a slower swing."""
    held, count = spread.held, len(spread.scores)
    if held.time is None or held.sizes is None or count < 2:
        return 0
    return t_quantile(count - 1) * corrected_error(spread.scores, len(held.y) / count / held.sizes[0])


def _below_auc(spread: Spread) -> float:
    """The margin down to the AUC that could just give this one by luck, by Hanley and McNeil's variance.

    A few positive rows that all happen to rank high show too little spread of their own.
    """
    metric, held, value = spread.metric, spread.held, spread.value
    if metric.function or metric.name != "roc_auc" or not 0 < value <= 1:
        return 0
    positions = held.positions if spread.within is None else held.positions[spread.within]
    rows = int(np.count_nonzero(np.bincount(positions)))
    few, many = spread.evidence, max(rows - spread.evidence, 1)
    z_squared = _Z_SQUARED * (1 + _allowance(held, _ALLOWANCE_WORSE)) ** 2

    def beyond_luck(auc: float) -> float:
        shared = ((few + many) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return (value - auc) ** 2 - z_squared * auc * (1 - auc) * (1 + shared) / (few * many)

    return value - float(brentq(beyond_luck, 0, value * (1 - 1e-12)))


def _own_share(spread: Spread) -> float:
    """The share of the variance that is the model's own. A constant prediction has the rest too."""
    metric, held = spread.metric, spread.held
    # On a ranking or a skill score, such as AUC or R², a constant has no variance.
    if spread.within is not None or metric.traits.ranks or is_skill(metric) or not has_closed_form(metric):
        return 1
    if metric.classes is None:
        constant = np.full(len(held.y), np.average(held.y, weights=held.weights))
    else:
        shares = np.bincount(held.y, held.weights, len(metric.classes))
        said = shares.argmax() if metric.traits.needs == (PREDICT,) else shares / shares.sum()
        constant = np.broadcast_to(said, (len(held.y), *said.shape))
    kind = spread.moments.kind
    terms = spread.terms[kind]
    plain = np.bincount(held.units[kind], closed_form(metric, held.y, constant, held.weights))
    if not (terms.any() and plain.any()):
        return 1
    terms, plain = (
        each / np.abs(each).max() for each in (terms, plain)
    )  # A diverged model's would overflow.
    return float(max(1 - (terms * plain).sum() ** 2 / (terms * terms).sum() / (plain * plain).sum(), 0))


def _floors(spread: Spread) -> tuple[float, float]:
    """The least margins: Wilson's for an outcome that never came up, as a share of the way to each end.

    Where a metric has no worst value, they serve only a score without any spread, and reach towards chance.
    """
    metric, value = spread.metric, spread.value
    worst, best = _ends(metric)
    if len(spread.held.y) == 1:  # One row shows no spread, so its own size must stand for that.
        return (t_quantile(1) * (abs(value) or 1),) * 2
    if metric.name.startswith("roc_auc") and not metric.function:
        worst = min(value, 0.5)
    elif math.isinf(worst):
        worst, best = _chance_if_flat(spread), value
    share = _Z_SQUARED / (spread.evidence + _Z_SQUARED)
    worse, better = (share * abs(end - value) if math.isfinite(end) else 0 for end in (worst, best))
    return worse, better


def _chance_if_flat(spread: Spread) -> float:
    """The score of shuffled predictions, if the score shows no spread. Else the score itself."""
    held, value = spread.held, spread.value
    if spread.error > 1e-9 * max(abs(value), float(np.abs(held.y).max()), 1):
        return value
    chance = held.part(slice(None) if spread.within is None else spread.within).shuffled().mean(spread.metric)
    return chance if spread.error <= 1e-9 * abs(chance - value) else value


def _ends(metric: Metric) -> tuple[float, float]:
    """The worst and the best value."""
    return metric.bounds if metric.higher_is_better else metric.bounds[::-1]
