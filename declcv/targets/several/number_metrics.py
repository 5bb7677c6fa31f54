"""The metrics of several numbers: each is the mean of one number's metric, as in scikit-learn."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from declcv.core.metric import Constant, Formula, Metric, Weights
from declcv.core.responses import PREDICT, Responses
from declcv.engine.fast.formulas import with_shortcut
from declcv.targets.functions import ConstantTrials
from declcv.targets.number import Number, constants

_FOR_ONE_TARGET = ("neg_max_error", "neg_mean_gamma_deviance", "neg_mean_poisson_deviance")
"""scikit-learn refuses these for several targets."""

IN_TARGET_UNITS = (
    "neg_mean_absolute_error",
    "neg_mean_squared_error",
    "neg_median_absolute_error",
    "neg_root_mean_squared_error",
)
"""The scorers whose errors are in their target's unit, or its square."""


def number_metric_pairs() -> Iterator[tuple[Metric, Metric]]:
    """Every metric that a spec can name for several numbers, each with the one that it averages."""
    column_target = Number()
    for metric in column_target.named_metrics():
        if metric.scorer is not None and metric.scorer not in _FOR_ONE_TARGET:
            column_metric = with_shortcut(replace(metric, target=column_target))
            yield _averaged(column_metric), column_metric


def _averaged(column_metric: Metric) -> Metric:
    """The mean of a metric over the columns. Its scorer takes several columns as it does one."""
    return replace(
        column_metric,
        constant=replace(column_metric.constant, fit=partial(_constants, column_metric.constant)),
        gradient=column_metric.gradient and partial(_mean_gradient, column_metric),
        shortcut=column_metric.shortcut and partial(_mean_score, column_metric.shortcut),
        scorer=None,  # The engine's formula for a scorer is that of one column.
        meaning=f"{column_metric.meaning} It is averaged over the targets.",
        target=None,
    )


def _mean_score(formula: Formula, truth: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    """The mean over the targets of `formula`, which scores one. NaN leaves a bad shape to scikit-learn."""
    if predicted.shape != truth.shape:
        return math.nan
    return float(np.mean([formula(*column, weights) for column in zip(truth.T, predicted.T, strict=True)]))


def _mean_gradient(
    column_metric: Metric, _: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The derivative of a mean over the targets by each row's weight: the mean of each target's own."""
    assert column_metric.gradient is not None
    columns = zip(truth.T, predicted.T, strict=True)
    return np.mean([column_metric.gradient(column_metric, *column, shares) for column in columns], axis=0)


def _constants(constant: Constant, metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """One row with a constant, such as the median, for each column."""
    return {PREDICT: np.column_stack([constant.fit(metric, column, weights)[PREDICT] for column in truth.T])}


def _searched(metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """A constant for each target, for a function's baseline: the means, or a quantile that scores better."""
    quantiles = np.quantile(truth.astype(float), np.linspace(0.05, 0.95, 19), axis=0)
    rows = [_constants(constants.MEAN, metric, truth, weights), *({PREDICT: row[None]} for row in quantiles)]
    return ConstantTrials(metric, truth, weights).best(rows)


SEARCHED = Constant(_searched)
