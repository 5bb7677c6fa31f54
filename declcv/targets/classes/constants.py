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


def class_shares(
    class_count: int, truth: np.ndarray, weights: Weights, parts: np.ndarray, count: int
) -> Responses:
    """For each of `count` parts of the rows, the share of each class and the most frequent one.

    `parts` has each row's part, from 0. The result has the form of a classifier's responses.
    """
    weights = np.ones(len(truth)) if weights is None else weights
    sums = np.bincount(parts * class_count + truth, weights, count * class_count).reshape(count, class_count)
    with np.errstate(invalid="ignore"):
        shares = sums / np.bincount(parts, weights, count)[:, None]
    return {PREDICT: shares.argmax(axis=1), PROBA: shares}


def _prior(class_count: int, _: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The class shares and the most frequent class as one row of responses, as `DummyClassifier` has them."""
    return class_shares(class_count, truth, weights, np.zeros(len(truth), int), 1)


def _searched_label(class_count: int, metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The label that scores best on a metric if it is predicted for every row, for the baseline.

    One that gets a perfect score, as "yes" does on recall, is passed over, since no model could beat it.
    """
    shares = _prior(class_count, metric, truth, weights)[PROBA][0]
    trials = ConstantTrials(metric, truth, weights)
    labels = [{PREDICT: np.array([label])} for label in np.argsort(-shares, kind="stable")[:_MOST_LABELS]]
    perfect = trials.loss({PREDICT: trials.truth})
    return trials.best([label for label in labels if trials.loss(label) > perfect] or labels)


def _searched_probabilities(
    class_count: int, metric: Metric, truth: np.ndarray, weights: Weights
) -> Responses:
    """The probabilities that score best on a user's metric if every row gets them, for the baseline.

    They are the class shares unless others do better, as they may if the scoring rule isn't proper.
    """
    if class_count == 2:
        rows = np.column_stack([1 - _PROBABILITIES, _PROBABILITIES])
    else:
        rows = np.eye(min(class_count, _MOST_LABELS), class_count)
    constants = [_prior(class_count, metric, truth, weights), *({PROBA: row[None]} for row in rows)]
    return ConstantTrials(metric, truth, weights).best(constants)


def most_frequent(class_count: int) -> Constant:
    """The baseline that predicts the most frequent class for every row."""
    return Constant(
        partial(_prior, class_count), "the most frequent class", "the most frequent class of all rows"
    )


def prior(class_count: int) -> Constant:
    """The baseline that predicts the class shares as every row's probabilities."""
    return Constant(partial(_prior, class_count), "the training class shares", "the class shares of all rows")


def best_label(class_count: int) -> Constant:
    """The baseline that predicts, for every row, whichever class scores best on the metric."""
    words = "the best constant class"
    return Constant(partial(_searched_label, class_count), words, f"{words} for all rows")


def best_probabilities(class_count: int) -> Constant:
    """The baseline that gives every row whichever probabilities score best on the metric."""
    return Constant(partial(_searched_probabilities, class_count))
