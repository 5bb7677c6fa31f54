"""The 95% confidence interval of an estimated score.

It starts from the standard error of the test rows, groups or stretches of time. The constants that widen it
were chosen on the tuning tables of `tests/benchmarks/coverage.py`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from declcv.core.influence import closed_form
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions, with_gaps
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
"""The square of the normal quantile for 95%."""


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
        folds=[] if pooled else with_gaps(spread.scores, spread.estimable),
        pooled=pooled,
        interval=_interval(spread),
        interval_method=_method_words(spread),
        higher_is_better=metric.higher_is_better,
        ideal=metric.ideal,
        **more,
    )


def _interval(spread: Spread) -> tuple[float, float]:
    """The ends of a score's 95% confidence interval. They hold the score, and keep to the metric's range."""
    value = spread.value
    signed = spread.metric.signed
    margins = _margins(spread)
    # The margins are around the score without its bias, but always leave the estimate itself some room.
    worse = max(margins.worse + signed(spread.bias), spread.error)
    better = max(margins.better - signed(spread.bias), spread.error)
    low, high = sorted((value - signed(six_digits(worse)), value + signed(six_digits(better))))
    lowest, highest = spread.metric.bounds
    return min(max(low, lowest), value), max(min(high, highest), value)


def _method_words(spread: Spread) -> str:
    """How the interval was made, in words for the report."""
    words = f"standard error of the {spread.source}, allowing for skew"
    if spread.predictions.sizes is not None:
        words += " and the training sets"
    if _margin_between_periods(spread) > 0:
        words += ", and at least the folds' corrected t"
    return words


def _margins(spread: Spread) -> Sides:
    """How far a score's 95% confidence interval reaches to its worse side, and to its better one.

    Each is some standard errors, joined with the folds' own variance, and no less than the floors for small
    samples and for folds in time.
    """
    predictions = spread.predictions
    model_share = _model_share_of_variance(spread) if predictions.sizes else 1
    error = spread.error
    if predictions.stratified and spread.within is None:
        # The test rows' class shares are those of all the rows, so their luck is that of the whole table.
        error *= math.sqrt(model_share + (1 - model_share) * min(predictions.tests_per_row, 1))
    multiples = _errors_per_margin(spread, model_share)
    between_folds = t_quantile(len(spread.scores) - 1) * spread.excess
    worse = math.hypot(multiples.worse * error, between_folds)
    better = math.hypot(multiples.better * error, between_folds)
    least = _least_margins(spread)
    between_periods = _margin_between_periods(spread)
    return Sides(
        max(worse, least.worse, between_periods, _margin_below_auc(spread)),
        max(better, least.better, between_periods),
    )


def _errors_per_margin(spread: Spread, model_share: float) -> Sides:
    """How many standard errors a score's confidence interval reaches to its worse and its better side.

    It is a t quantile, with more for a long tail, and for the luck of the training sets. That luck only
    counts for `model_share`, the part of the score's variance that is due to the model.
    """
    metric = spread.metric
    moments = spread.moments
    quantile = t_quantile(moments.clusters - 1)
    worse = quantile * (1 + model_share * _training_allowance(spread.predictions, _ALLOWANCE_WORSE))
    better = quantile * (1 + model_share * _training_allowance(spread.predictions, _ALLOWANCE_BETTER))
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


def _training_allowance(predictions: Predictions, side: tuple[float, ...]) -> float:
    """The share by which one side of a confidence interval widens for the luck of the training sets.

    `side` lists that share for folds that train on each of `_TRAINING_SHARES` of the rows.
    """
    share = float(np.interp(predictions.training_share, _TRAINING_SHARES, side))
    return min(predictions.tests_per_row, _MOST_FOR_REPEATS) * share


def _margin_between_periods(spread: Spread) -> float:
    """The least margin of a confidence interval for folds in time, from how much their scores differ.

    The rows of a few months can't show a slower swing. It is Nadeau and Bengio's corrected t margin, and 0
    without time.
    """
    predictions = spread.predictions
    folds = len(spread.scores)
    if predictions.time is None or predictions.sizes is None or folds < 2:
        return 0
    overlap = len(predictions) / folds / predictions.sizes.fold
    return t_quantile(folds - 1) * corrected_error(spread.scores, overlap)


def _margin_below_auc(spread: Spread) -> float:
    """The least margin below an AUC: down to the true AUC that could just give it by luck.

    This uses Hanley and McNeil's variance, since a few positive rows that all happen to rank high show too
    small an error. Other metrics get 0.
    """
    value = spread.value
    if not spread.metric.is_two_class_auc or not 0 < value <= 1:
        return 0
    rare = spread.evidence
    common = max(count_distinct(spread.predictions.rows[spread.chosen]) - rare, 1)
    z_squared = _Z_SQUARED * (1 + _training_allowance(spread.predictions, _ALLOWANCE_WORSE)) ** 2

    def beyond_luck(auc: float) -> float:
        """Above 0 if a true `auc` is too far from the score to explain it."""
        shared = ((rare + common) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return (value - auc) ** 2 - z_squared * auc * (1 - auc) * (1 + shared) / (rare * common)

    return value - float(brentq(beyond_luck, 0, value * (1 - 1e-12)))


def _model_share_of_variance(spread: Spread) -> float:
    """The share of the score's variance that is due to the model. A constant prediction has the rest too."""
    metric = spread.metric
    predictions = spread.predictions
    # On a ranking or a skill score, such as AUC or R², a constant has no variance.
    if spread.within is not None or metric.ranks or metric.is_skill or metric.gradient is None:
        return 1
    kind = spread.moments.kind
    by_row = closed_form(
        metric, predictions.truth, _constant_response(metric, predictions), predictions.weights
    )
    constant = np.bincount(predictions.clusters[kind], by_row)
    model = spread.terms[kind]
    if not (model.any() and constant.any()):
        return 1
    model = model / np.abs(model).max()  # A diverged model's squares would overflow.
    constant = constant / np.abs(constant).max()
    squared_correlation = (model * constant).sum() ** 2 / (model * model).sum() / (constant * constant).sum()
    return float(max(1 - squared_correlation, 0))


def _constant_response(metric: Metric, predictions: Predictions) -> np.ndarray:
    """The metric's response if every row were given the truth's mean, commonest class or class shares."""
    assert metric.target is not None
    one_part = np.zeros(len(predictions), int)
    average = metric.target.averages(predictions.truth, predictions.weights, one_part, 1)
    responses = repeated(average, len(predictions))
    if metric.needs_training:
        roles = TrainingRoles(predictions.truth, predictions.weights, predictions.groups, predictions.time)
        responses = metric.target.with_derived(responses, metric.needs, roles, roles)
    return responses[metric.method_in(responses)]


def _least_margins(spread: Spread) -> Sides:
    """The least margins of a score's confidence interval, for a sample too small to show a rare outcome.

    They are Wilson's, as a share of the way to each end of the metric's range. Where a metric has no worst
    value, they serve only a score whose standard error is 0, and reach towards chance.
    """
    metric = spread.metric
    value = spread.value
    if len(spread.predictions) == 1:  # One row shows no error, so the score's size must stand for it.
        margin = t_quantile(1) * (abs(value) or 1)
        return Sides(margin, margin)
    ends = Sides(metric.worst, metric.best)
    if metric.chance is not None:
        ends = Sides(min(value, metric.chance), ends.better)
    elif math.isinf(ends.worse):
        ends = Sides(_chance_if_no_error(spread), value)
    share = _Z_SQUARED / (spread.evidence + _Z_SQUARED)
    return Sides(*(share * abs(end - value) if math.isfinite(end) else 0 for end in ends))


def _chance_if_no_error(spread: Spread) -> float:
    """The score that a confidence interval should lean towards if its standard error is 0 by luck.

    That is the score of shuffled predictions. If there is an error, or the model is exact beyond luck, it is
    the score itself.
    """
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
    if not predictions.predicts_truth:
        return False
    truth = predictions.truth
    predicted = predictions.responses[PREDICT]
    if predicted.dtype.kind != "f":
        return False
    if not np.allclose(predicted, truth, rtol=1e-6, atol=1e-6 * truth.std()):
        return False
    _, once_each = np.unique(predictions.rows, return_index=True)
    _, counts = np.unique(truth[once_each], axis=0, return_counts=True)
    pairs = len(once_each) * (len(once_each) - 1)
    return bool((counts * (counts - 1)).sum() < _LUCKY_HIT * pairs)
