"""The number that is the best prediction for every row, which depends on the metric."""

import numpy as np

from declcv.core.metric import Constant, Metric, Weights
from declcv.core.responses import PREDICT, Responses
from declcv.targets.functions import ConstantTrials

_QUANTILES = np.array([0, 0.01, 0.05, *np.linspace(0.1, 0.9, 9), 0.95, 0.99, 1])
"""Where the search for a function's best constant starts."""


def means(truth: np.ndarray, weights: Weights, parts: np.ndarray, count: int) -> np.ndarray:
    """The weighted mean of the truth in each of `count` parts of the rows, or NaN for one without weight.

    `parts` has each row's part, from 0.
    """
    weights = np.ones(len(truth)) if weights is None else weights
    with np.errstate(invalid="ignore"):
        return np.bincount(parts, weights * truth, count) / np.bincount(parts, weights, count)


def _predicting(value: float) -> Responses:
    """The responses of a model that predicts this value, as one row."""
    return {PREDICT: np.array([value], float)}


def _mean(_: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    return {PREDICT: means(truth, weights, np.zeros(len(truth), int), 1)}


def _median(_: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """What `DummyRegressor(strategy="median")` predicts."""
    if weights is None:
        return _predicting(np.median(truth.astype(float)))
    return _predicting(np.quantile(truth.astype(float), 0.5, weights=weights, method="inverted_cdf"))


def _relative_median(metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The median in which a row counts by the inverse of its size, as it does in a percentage error."""
    inverse = 1 / np.maximum(np.abs(truth.astype(float)), np.finfo(float).eps)
    return _median(metric, truth, inverse if weights is None else inverse * weights)


def _log_mean(_: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The constant with the least squared log error: the mean on the scale of log(1 + y)."""
    with np.errstate(invalid="ignore", divide="ignore"):  # The metric is undefined from -1 down.
        return _predicting(np.expm1(np.average(np.log1p(truth.astype(float)), weights=weights)))


def _midrange(_: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The constant with the least maximum error: halfway between the least and the greatest value."""
    return _predicting((float(truth.min()) + float(truth.max())) / 2)


def _centre_of_densest_half(_: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The middle of the shortest range that holds over half of the weight: it has the least median error."""
    order = np.argsort(truth, kind="stable")
    values = truth[order].astype(float)
    weights = np.ones(len(truth)) if weights is None else weights[order]
    reached = np.cumsum(weights)
    ends = np.searchsorted(reached, reached - weights + reached[-1] / 2, "right")
    starts = np.flatnonzero(ends < len(values))
    start = starts[np.argmin(values[ends[starts]] - values[starts])]
    return _predicting((values[start] + values[ends[start]]) / 2)


def _searched(metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The constant prediction that scores best on a metric for which no formula gives it.

    It is one of some quantiles, refined between its neighbours, or else the mean.
    """
    from scipy.optimize import minimize_scalar

    trials = ConstantTrials(metric, truth, weights)

    def loss(value: float) -> float:
        return trials.loss(_predicting(value))

    grid = np.unique(np.quantile(truth.astype(float), _QUANTILES))
    at = int(np.argmin([loss(value) for value in grid]))
    low = grid[max(at - 1, 0)]
    high = grid[min(at + 1, len(grid) - 1)]
    with np.errstate(invalid="ignore"):  # An undefined score counts as an infinite loss.
        refined = minimize_scalar(loss, bounds=(low, high), options={"xatol": 1e-4 * (high - low)}).x
    return trials.best([_mean(metric, truth, weights), _predicting(grid[at]), _predicting(refined)])


MEAN = Constant(_mean, "the training mean", "the mean of all rows")
MEDIAN = Constant(_median, "the training median", "the median of all rows")
RELATIVE_MEDIAN = Constant(_relative_median)
LOG_MEAN = Constant(_log_mean)
MIDRANGE = Constant(_midrange)
DENSEST_HALF = Constant(_centre_of_densest_half)
SEARCHED = Constant(_searched)
