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
            of_one = with_shortcut(replace(metric, target=column_target))
            yield _averaged(of_one), of_one


def _averaged(of_one: Metric) -> Metric:
    """The mean of a metric over the columns. Its scorer takes several columns as it does one."""
    return replace(
        of_one,
        constant=replace(of_one.constant, fit=partial(_constants, of_one.constant)),
        gradient=of_one.gradient and partial(_mean_gradient, of_one),
        shortcut=of_one.shortcut and partial(_mean_score, of_one.shortcut),
        scorer=None,  # The engine's formula for a scorer is that of one column.
        meaning=f"{of_one.meaning} It is averaged over the targets.",
        target=None,
    )


def _mean_score(formula: Formula, truth: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    if predicted.shape != truth.shape:
        return math.nan
    return float(np.mean([formula(*column, weights) for column in zip(truth.T, predicted.T, strict=True)]))


def _mean_gradient(
    of_one: Metric, _: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    assert of_one.gradient is not None
    columns = zip(truth.T, predicted.T, strict=True)
    return np.mean([of_one.gradient(of_one, *column, shares) for column in columns], axis=0)


def _constants(constant: Constant, metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """One row with a constant, such as the median, for each column."""
    return {PREDICT: np.column_stack([constant.fit(metric, column, weights)[PREDICT] for column in truth.T])}


def _searched(metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The columns' means, or one of their quantiles if that scores better."""
    quantiles = np.quantile(truth.astype(float), np.linspace(0.05, 0.95, 19), axis=0)
    rows = [_constants(constants.MEAN, metric, truth, weights), *({PREDICT: row[None]} for row in quantiles)]
    return ConstantTrials(metric, truth, weights).best(rows)


SEARCHED = Constant(_searched)
