"""Metrics of classes that a spec gives as functions: the labels and the scores that such a function gets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from declcv.core.metric import Metric, MetricFunction, Weights
from declcv.core.responses import PREDICT, PROBA
from declcv.errors import Problem
from declcv.targets.classes import constants
from declcv.targets.classes.metrics import unknown_positive
from declcv.targets.functions import call, function_metric, is_from_library, parameters_of


@dataclass(frozen=True, eq=False)
class _LabelledCall:
    """Calls a function with `labels` in place of the classes' codes."""

    function: Any
    keywords: dict[str, Any]
    labels: np.ndarray
    reads_labels: bool
    positive: int | None = None
    """With two classes: the position of the one whose probability or score the function gets."""

    def __call__(self, truth: np.ndarray, response: np.ndarray, weights: Weights) -> float:
        """The function's score, given the classes' positions as the truth, and a model's response.

        For two classes it gets only the positive one's probability, or a decision score that rises with it.
        """
        if self.reads_labels:
            response = self.labels[response]
        elif self.positive is not None and response.ndim == 2:
            response = response[:, self.positive]
        elif self.positive == 0:
            response = -response
        return call(self.function, self.keywords, self.labels[truth], response, weights)


def class_function_metric(given: MetricFunction, classes: np.ndarray, positive: int | None) -> Metric:
    """The metric for one of the spec's functions on a target of these sorted `classes`.

    `positive` is the position of the positive class, if there is one. The metric's `problems` say why it
    can't apply, if so.
    """
    metric = function_metric(given, constants.best_probabilities(len(classes)))
    if metric.needs == (PREDICT,):
        # Nothing is known of the function, so its baseline tries random labels as well as constant ones.
        constant = constants.best_label(len(classes))
        metric = replace(metric, constant=constant, reads_labels=True, rewards_guessing=True)
    if len(classes) == 2:
        compute = _binary_call(given, metric, classes, positive)
        problems = list(_binary_problems(given, metric, classes, positive))
    else:
        compute = _LabelledCall(
            given.function.function, dict(given.function.keywords), classes, metric.reads_labels
        )
        problems = list(metric.problems)
        if not given.needs and PROBA in metric.needs:  # The AUC of many classes takes only probabilities.
            metric = replace(metric, needs=tuple(dict.fromkeys([PROBA, *metric.needs])))
    label = given.function.keywords.get("pos_label")
    if len(classes) and label is not None and label not in classes.tolist():
        # The spec gives a function's keywords under `with`.
        hint = "remove pos_label, and set data.positive"
        problems.append(Problem(f"the target has no class {label!r}", hint, key=("with",)))
    return replace(metric, compute=compute, positive=positive, problems=problems)


def _binary_call(
    given: MetricFunction, metric: Metric, classes: np.ndarray, positive: int | None
) -> _LabelledCall:
    """How a spec's metric function is called on two classes.

    A library's function gets 1 for the positive class and 0 for the other, and a user's gets the labels,
    unless the spec's `truth` says otherwise. One with a `pos_label` is told the positive class.
    """
    keywords = dict(given.function.keywords)
    codes = {label: code for code, label in enumerate(classes.tolist())}
    positive = codes.get(keywords.get("pos_label"), 1 if positive is None else positive)
    from_library = is_from_library(given.function)
    labels = classes
    if given.truth == "binary" or (given.truth is None and from_library):
        labels = (np.arange(2) == positive).astype(int)
        if from_library and keywords.get("labels"):
            keywords["labels"] = [
                labels[codes[label]] if label in codes else label for label in keywords["labels"]
            ]
    if _takes_positive(given, metric):
        keywords["pos_label"] = labels[positive]
    return _LabelledCall(given.function.function, keywords, labels, metric.reads_labels, positive)


def _takes_positive(given: MetricFunction, metric: Metric) -> bool:
    """Whether the function has a `pos_label`, and doesn't ignore it by averaging over the classes."""
    averaged = metric.reads_labels and given.function.keywords.get("average", "binary") != "binary"
    return "pos_label" in parameters_of(given.function) and not averaged


def _binary_problems(
    given: MetricFunction, metric: Metric, classes: np.ndarray, positive: int | None
) -> Iterator[Problem]:
    """The problems of a metric function on two classes, where it isn't certain which it takes as positive."""
    can_be_told = (
        given.truth or is_from_library(given.function) or "pos_label" in parameters_of(given.function)
    )
    goes_by_name = metric.reads_labels and classes.dtype.kind in "OU"
    if positive == 0 and not can_be_told and not goes_by_name:
        message = (
            f"the positive class {classes.tolist()[0]!r} sorts first, and {metric.name} may expect it last"
        )
        hint = "add truth: binary to give it 1 for positive rows and 0 for others, or truth: labels"
        yield Problem(message, hint)
    is_directed = not metric.reads_labels or _takes_positive(given, metric) or given.truth == "binary"
    if is_directed and positive is None and given.function.keywords.get("pos_label") is None:
        yield unknown_positive(metric.name, classes.tolist())
