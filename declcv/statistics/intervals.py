"""The 95% interval of an estimate.

It starts from the standard error of the test rows, groups or stretches of time. The constants that
widen it were chosen on the tuning tables of `tests/benchmarks/coverage.py`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from declcv.core.influence import closed_form
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT, repeated
from declcv.core.roles import TrainingRoles
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread, corrected_error, count_distinct, six_digits, t_quantile

# The share by which each side widens for the training sets, by the share of the rows that they have.
# The final model learns from more rows, so it is more often better than the folds' models than worse.
# Training sets that are nearly the same hide how unstable a learner is.
_TRAINING_SHARES = (0.5, 0.8, 1.0)
_ALLOWANCE_WORSE = (0.2, 0.2, 0.45)
_ALLOWANCE_BETTER = (0.8, 0.35, 0.45)
_MOST_FOR_REPEATS = 1.5
"""The most that repeats multiply the allowance by. They average out a luck that the final model still has."""
_SKEW = 1
"""The standard errors that are added towards the long tail, at a skew of 1."""
_HEAVY_SKEW = 5
"""`_SKEW` for a squared or logarithmic loss, since a sample tends to lack its population's worst rows."""
_UNSEEN = 30
"""Divided by the clusters: the standard errors that an unbounded loss gets for a tail too rare to show."""
_HEAVY_UNSEEN = 200
"""`_UNSEEN` for a squared or logarithmic loss."""
_LUCKY_HIT = 0.05
"""If two rows have the same target at least this often, an exact prediction may be luck."""
_Z_SQUARED = 3.84


class Sides(NamedTuple):
    """One number for the side of a score on which it is worse, and one for the side on which it is better."""

    worse: float
    better: float


def estimated(spread: Spread, **more: Any) -> Estimated:
    """A score with its 95% interval, as the report holds it. `more` are further fields of that record."""
    metric = spread.metric
    pooled = spread.within is not None or metric in spread.predictions.pooled
    return Estimated(
        mean=spread.value,
        std=None if pooled else spread.scores.std(),
        folds=[] if pooled else spread.scores.tolist(),
        pooled=pooled,
        interval=_interval(spread),
        interval_method=_method(spread),
        higher_is_better=metric.higher_is_better,
        ideal=metric.ideal,
        **more,
    )


def _interval(spread: Spread) -> tuple[float, float]:
    """The low and the high end. They hold the score, and keep to the metric's range."""
    value = spread.value
    signed = spread.metric.signed
    margins = _margins(spread)
    # The margins are around the score without its bias, but always leave the estimate itself some room.
    worse = max(margins.worse + signed(spread.bias), spread.error)
    better = max(margins.better - signed(spread.bias), spread.error)
    low, high = sorted((value - signed(six_digits(worse)), value + signed(six_digits(better))))
    lowest, highest = spread.metric.bounds
    return min(max(low, lowest), value), max(min(high, highest), value)


def _method(spread: Spread) -> str:
    """How the interval was made, in words for the report."""
    words = f"standard error of the {spread.source}, allowing for skew"
    if spread.predictions.sizes is not None:
        words += " and the training sets"
    if _margin_between_periods(spread) > 0:
        words += ", and at least the folds' corrected t"
    return words


def _margins(spread: Spread) -> Sides:
    """How far from the score the truth may be."""
    predictions = spread.predictions
    model_share = _model_share(spread) if predictions.sizes else 1
    error = spread.error
    if predictions.stratified and spread.within is None:
        # The test rows' class shares are those of all the rows, so their luck is that of the whole table.
        error *= math.sqrt(model_share + (1 - model_share) * min(predictions.tests_per_row, 1))
    multiples = _multiples(spread, model_share)
    between_folds = t_quantile(len(spread.scores) - 1) * spread.excess
    worse = math.hypot(multiples.worse * error, between_folds)
    better = math.hypot(multiples.better * error, between_folds)
    least = _least_margins(spread)
    between_periods = _margin_between_periods(spread)
    return Sides(
        max(worse, least.worse, between_periods, _margin_below_auc(spread)),
        max(better, least.better, between_periods),
    )


def _multiples(spread: Spread, model_share: float) -> Sides:
    """The standard errors in each margin: a t quantile, and more for the training sets and a long tail."""
    metric = spread.metric
    moments = spread.moments
    quantile = t_quantile(moments.clusters - 1)
    worse = quantile * (1 + model_share * _allowance(spread.predictions, _ALLOWANCE_WORSE))
    better = quantile * (1 + model_share * _allowance(spread.predictions, _ALLOWANCE_BETTER))
    is_unbounded = metric.ideal is None and math.isinf(metric.worst)
    is_heavy = is_unbounded and not metric.has_light_tail
    skew_to_worse = -metric.signed(moments.skew)
    if skew_to_worse > 0:
        worse += skew_to_worse * (_HEAVY_SKEW if is_heavy else _SKEW)
        better -= skew_to_worse * _SKEW / 2
    else:
        better -= skew_to_worse * _SKEW
    if is_unbounded:
        unseen = _HEAVY_UNSEEN if is_heavy and not metric.is_skill else _UNSEEN
        worse += min(unseen / moments.clusters, 1.5)
    return Sides(worse, better)


def _allowance(predictions: Predictions, side: tuple[float, ...]) -> float:
    """The share by which a margin widens for the training sets. `side` gives it at `_TRAINING_SHARES`."""
    share = float(np.interp(predictions.training_share, _TRAINING_SHARES, side))
    return min(predictions.tests_per_row, _MOST_FOR_REPEATS) * share


def _margin_between_periods(spread: Spread) -> float:
    """With time, the corrected t margin of the folds: the rows of a few months can't show a slower swing."""
    predictions = spread.predictions
    folds = len(spread.scores)
    if predictions.time is None or predictions.sizes is None or folds < 2:
        return 0
    overlap = len(predictions) / folds / predictions.sizes.fold
    return t_quantile(folds - 1) * corrected_error(spread.scores, overlap)


def _margin_below_auc(spread: Spread) -> float:
    """The margin down to the AUC that could just give this one by luck, by Hanley and McNeil's variance.

    A few positive rows that all happen to rank high show too little spread. Other metrics get 0.
    """
    value = spread.value
    if not spread.metric.is_two_class_auc or not 0 < value <= 1:
        return 0
    rare = spread.evidence
    common = max(count_distinct(spread.predictions.rows[spread.chosen]) - rare, 1)
    z_squared = _Z_SQUARED * (1 + _allowance(spread.predictions, _ALLOWANCE_WORSE)) ** 2

    def beyond_luck(auc: float) -> float:
        """Above 0 if a true `auc` is too far from the score to explain it."""
        shared = ((rare + common) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return (value - auc) ** 2 - z_squared * auc * (1 - auc) * (1 + shared) / (rare * common)

    return value - float(brentq(beyond_luck, 0, value * (1 - 1e-12)))


def _model_share(spread: Spread) -> float:
    """The share of the score's variance that is due to the model. A constant prediction has the rest too."""
    metric = spread.metric
    predictions = spread.predictions
    # On a ranking or a skill score, such as AUC or R², a constant has no variance.
    if spread.within is not None or metric.ranks or metric.is_skill or metric.gradient is None:
        return 1
    kind = spread.moments.kind
    by_row = closed_form(metric, predictions.truth, _constant(metric, predictions), predictions.weights)
    constant = np.bincount(predictions.clusters[kind], by_row)
    model = spread.terms[kind]
    if not (model.any() and constant.any()):
        return 1
    model = model / np.abs(model).max()  # A diverged model's squares would overflow.
    constant = constant / np.abs(constant).max()
    squared_correlation = (model * constant).sum() ** 2 / (model * model).sum() / (constant * constant).sum()
    return float(max(1 - squared_correlation, 0))


def _constant(metric: Metric, predictions: Predictions) -> np.ndarray:
    """For every row the same response: the truth's mean, its most frequent class or its class shares."""
    assert metric.target is not None
    one_part = np.zeros(len(predictions), int)
    average = metric.target.averages(predictions.truth, predictions.weights, one_part, 1)
    responses = repeated(average, len(predictions))
    if metric.needs_training:
        roles = TrainingRoles(predictions.truth, predictions.weights, predictions.groups, predictions.time)
        responses = metric.target.with_derived(responses, metric.needs, roles, roles)
    return responses[metric.method_in(responses)]


def _least_margins(spread: Spread) -> Sides:
    """Wilson's margins for an outcome that never came up, as a share of the way to each end of the metric.

    Where a metric has no worst value, they serve only a score without any spread, and reach towards chance.
    """
    metric = spread.metric
    value = spread.value
    if len(spread.predictions) == 1:  # One row shows no spread, so its size must stand for that.
        margin = t_quantile(1) * (abs(value) or 1)
        return Sides(margin, margin)
    ends = Sides(metric.worst, metric.best)
    if metric.chance is not None:
        ends = Sides(min(value, metric.chance), ends.better)
    elif math.isinf(ends.worse):
        ends = Sides(_chance_if_flat(spread), value)
    share = _Z_SQUARED / (spread.evidence + _Z_SQUARED)
    return Sides(*(share * abs(end - value) if math.isfinite(end) else 0 for end in ends))


def _chance_if_flat(spread: Spread) -> float:
    """The score of shuffled predictions, if luck may be why the score shows no spread. Else the score."""
    value = spread.value
    sizes = [float(np.abs(response).max()) for response in spread.predictions.responses.values()]
    if spread.error > 1e-9 * max(abs(value), *sizes, 1):
        return value
    predictions = spread.predictions.subset(spread.chosen)
    if _is_exact_beyond_luck(predictions):
        return value
    chance = predictions.shuffled().mean(spread.metric)
    return chance if spread.error <= 1e-9 * abs(chance - value) else value


def _is_exact_beyond_luck(predictions: Predictions) -> bool:
    """Whether every number was predicted to rounding error, though the rows seldom share one.

    A model may get a few levels right and yet miss the next row, as with classes. One that hits many
    different numbers has found the formula behind them.
    """
    truth = predictions.truth
    predicted = predictions.responses.get(PREDICT)
    if (
        predicted is None
        or predicted.dtype.kind != "f"
        or predicted.shape != truth.shape
        or truth.dtype.names
    ):
        return False
    if not np.allclose(predicted, truth, rtol=1e-6, atol=1e-6 * truth.std()):
        return False
    _, once_each = np.unique(predictions.rows, return_index=True)
    _, counts = np.unique(truth[once_each], axis=0, return_counts=True)
    pairs = len(once_each) * (len(once_each) - 1)
    return bool((counts * (counts - 1)).sum() < _LUCKY_HIT * pairs)
