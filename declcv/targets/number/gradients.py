"""The derivative of each metric of numbers by a row's weight, from which its standard error follows."""

import math

import numpy as np

from declcv.core.metric import Metric

_EPS = np.finfo(float).eps


def absolute_error(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mean absolute error's derivative by each row's weight, which is that row's own error."""
    return np.abs(truth - predicted)


def percentage_error(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mean percentage error's derivative by each row's weight, which is that row's own error."""
    return np.abs(truth - predicted) / np.maximum(np.abs(truth), _EPS)


def squared_error(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mean squared error's derivative by each row's weight, which is that row's own squared error."""
    return (truth - predicted) ** 2


def root_squared_error(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The RMSE's derivative by each row's weight. `shares` are the weights, which sum to 1."""
    errors = (truth - predicted) ** 2
    return errors / (2 * math.sqrt((shares * errors).sum()) or 1)


def r2(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The derivative of R² by each row's weight, which moves both the error and the target's variance."""
    errors = (truth - predicted) ** 2
    deviations = (truth - (shares * truth).sum()) ** 2
    error = (shares * errors).sum()
    variance = (shares * deviations).sum()
    return (deviations * error / variance - errors) / variance
