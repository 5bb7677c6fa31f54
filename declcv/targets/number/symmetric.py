"""The symmetric mean absolute percentage error, as a fraction from 0 to 2."""

import numpy as np

from declcv.core.metric import Metric, Weights


def smape(truth: np.ndarray, predicted: np.ndarray, weights: Weights) -> float:
    return float(np.average(_errors(truth, predicted), weights=weights))


def gradient(_: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The derivative of `smape` by each row's weight, which is that row's own error."""
    return _errors(truth, predicted)


def _errors(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Each row's error over the mean size of its two values. Predicting 0 for 0 is no error."""
    truth = truth.astype(np.float64)
    sizes = (np.abs(truth) + np.abs(predicted)) / 2
    return np.abs(truth - predicted) / np.where(sizes > 0, sizes, 1)
