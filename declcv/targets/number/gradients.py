"""The derivative of each metric of numbers by a row's weight, from which its standard error follows."""

import math

import numpy as np

from declcv.core.metric import Metric

_EPS = np.finfo(float).eps


def absolute_error(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.abs(truth - predicted)


def percentage_error(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.abs(truth - predicted) / np.maximum(np.abs(truth), _EPS)


def squared_error(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return (truth - predicted) ** 2


def root_squared_error(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    errors = (truth - predicted) ** 2
    return errors / (2 * math.sqrt((shares * errors).sum()) or 1)


def r2(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    errors = (truth - predicted) ** 2
    deviations = (truth - (shares * truth).sum()) ** 2
    error = (shares * errors).sum()
    variance = (shares * deviations).sum()
    return (deviations * error / variance - errors) / variance
