"""The label or the probabilities that are the best prediction for every row, which depends on the metric."""

from functools import partial

import numpy as np

from declcv.core.metric import Constant, Metric, Weights
from declcv.core.responses import PREDICT, PROBA, Responses
from declcv.targets.functions import ConstantTrials

_MOST_LABELS = 30
"""Of more classes than this, only the most frequent are tried as the constant."""

_PROBABILITIES = np.linspace(0, 1, 21)
"""The constant probabilities that are tried for a function of two classes' probabilities."""


def class_shares(size: int, truth: np.ndarray, weights: Weights, parts: np.ndarray, count: int) -> Responses:
    """For each of `count` parts of the rows, the shares of the `size` classes and the most frequent one."""
    weights = np.ones(len(truth)) if weights is None else weights
    sums = np.bincount(parts * size + truth, weights, count * size).reshape(count, size)
    with np.errstate(invalid="ignore"):
        shares = sums / np.bincount(parts, weights, count)[:, None]
    return {PREDICT: shares.argmax(axis=1), PROBA: shares}


def _prior(size: int, _: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """What `DummyClassifier` predicts."""
    return class_shares(size, truth, weights, np.zeros(len(truth), int), 1)


def _searched_label(size: int, metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The label that scores best. One that scores as the truth does, as "yes" does on recall, is no rival."""
    shares = _prior(size, metric, truth, weights)[PROBA][0]
    trials = ConstantTrials(metric, truth, weights)
    labels = [{PREDICT: np.array([label])} for label in np.argsort(-shares, kind="stable")[:_MOST_LABELS]]
    perfect = trials.loss({PREDICT: trials.truth})
    return trials.best([label for label in labels if trials.loss(label) > perfect] or labels)


def _searched_probabilities(size: int, metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The class shares, unless other probabilities score better, as they may if the rule isn't proper."""
    if size == 2:
        rows = np.column_stack([1 - _PROBABILITIES, _PROBABILITIES])
    else:
        rows = np.eye(min(size, _MOST_LABELS), size)
    constants = [_prior(size, metric, truth, weights), *({PROBA: row[None]} for row in rows)]
    return ConstantTrials(metric, truth, weights).best(constants)


def most_frequent(size: int) -> Constant:
    return Constant(partial(_prior, size), "the most frequent class", "the most frequent class of all rows")


def prior(size: int) -> Constant:
    return Constant(partial(_prior, size), "the training class shares", "the class shares of all rows")


def best_label(size: int) -> Constant:
    words = "the best constant class"
    return Constant(partial(_searched_label, size), words, f"{words} for all rows")


def best_probabilities(size: int) -> Constant:
    return Constant(partial(_searched_probabilities, size))
