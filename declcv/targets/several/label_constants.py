"""The labels or the probabilities that are the best prediction for every row."""

import numpy as np

from declcv.core.metric import Constant, Metric, Weights
from declcv.core.responses import PREDICT, PROBA, Responses
from declcv.targets.functions import ConstantTrials

_MOST_TRIED = 12
"""The most sets of labels that are tried as the constant."""


def _shares(_: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """A constant prediction for several labels: each one's share of the rows, and its commoner value."""
    shares = np.average(truth, axis=0, weights=weights)[None]
    return {PREDICT: (shares > 0.5).astype(int), PROBA: shares}


def _commonest_set(_: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """A constant prediction for several labels: the combination that the most rows have."""
    # Rows are compared as bytes, since sorting them column by column is slow.
    packed = np.ascontiguousarray(np.packbits(truth.astype(bool), axis=1))
    sets = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    commonest = np.bincount(sets, weights).argmax()
    return {PREDICT: truth[[np.argmax(sets == commonest)]]}


def _searched_set(metric: Metric, truth: np.ndarray, weights: Weights) -> Responses:
    """The set of labels that scores best if every row is given it: the commonest one, two or more.

    A set with a perfect score, as that of all labels has on recall, is passed over, since no model could beat
    it.
    """
    count = truth.shape[1]
    places = np.argsort(np.argsort(-np.average(truth, axis=0, weights=weights), kind="stable"))
    sizes = np.unique(np.geomspace(1, count + 1, _MOST_TRIED).round()) - 1
    sets = [{PREDICT: (places < size).astype(int)[None]} for size in sizes]
    trials = ConstantTrials(metric, truth, weights)
    perfect = trials.loss({PREDICT: trials.truth})
    return trials.best([labels for labels in sets if trials.loss(labels) > perfect] or sets)


SHARES = Constant(_shares, "each label's share of the training rows", "each label's share of all rows")
MAJORITIES = Constant(
    _shares, "each label's more frequent value", "each label's more frequent value in all rows"
)
COMMONEST_SET = Constant(
    _commonest_set, "the most frequent set of labels", "the most frequent set of labels of all rows"
)
BEST_SET = Constant(_searched_set, "the best constant set of labels", "the best set of labels for all rows")
