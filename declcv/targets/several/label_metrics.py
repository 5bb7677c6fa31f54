"""The metrics of several labels, on columns of 0 and 1."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import sklearn.metrics

from declcv.core.metric import A_ROW, VARIATION, Formula, Metric, MetricFunction, Requirement, Weights
from declcv.core.responses import PREDICT, PROBA
from declcv.core.target import Target
from declcv.engine.fast.formulas import with_shortcut
from declcv.errors import Problem
from declcv.targets.functions import function_metric
from declcv.targets.several import label_constants as constants
from declcv.targets.several.ratios import AVERAGES, RATIOS, Ratio

_AVERAGE_MEANINGS = {
    "micro": "The counts of all labels are added up.",
    "macro": "It is averaged over the labels.",
    "weighted": "It is averaged over the labels, by how many rows have each.",
    "samples": "It is taken across each row's labels instead, and averaged over the rows.",
}


@dataclass(frozen=True)
class _SomeLabel(Requirement):
    """Asks for a row that has any label."""

    words: str = "a row with a label"

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        return super().is_met(truth) and bool(truth.any())

    def scarce_rows(self, truth: np.ndarray) -> list[np.ndarray]:
        return [truth.sum(axis=1) > 0]


@dataclass(frozen=True)
class _EveryLabel(_SomeLabel):
    """Asks for a row of each label that any test fold has."""

    words: str = "a row of every label"

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        """Whether these rows have each label that the rows `among` have or, without those, every label."""
        wanted = True if among is None else among.any(axis=0)
        return super().is_met(truth) and bool((truth.any(axis=0) >= wanted).all())


@dataclass(frozen=True)
class _BothValues(_SomeLabel):
    """Asks for a row with each label, and for one without it."""

    words: str = "rows with and without every label"

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        """Whether each label is present in some of these rows and absent from others."""
        return super().is_met(truth) and VARIATION.is_met(truth)


def label_metric_pairs(column_target: Target) -> Iterator[tuple[Metric, Metric | None]]:
    """Every metric that a spec can name for several labels, each with the one that scores one label."""
    of_one_label = {
        metric.name: with_shortcut(replace(metric, target=column_target))
        for metric in column_target.named_metrics()
    }
    yield _subset_accuracy(), of_one_label["accuracy"]
    yield _hamming_loss(), of_one_label["accuracy"]
    for ratio in RATIOS:
        for average in AVERAGES:
            meaning = f"{of_one_label[ratio].meaning} {_AVERAGE_MEANINGS[average]}"
            yield replace(_ratio_metric(ratio, average), meaning=meaning), of_one_label[ratio]
        problem = Problem(f"{ratio} is for one label", f"use {ratio}_macro, {ratio}_micro or {ratio}_samples")
        refused = replace(_ratio_metric(ratio, "macro"), name=ratio, problems=[problem])
        yield replace(refused, meaning=of_one_label[ratio].meaning), None
    for name in ("roc_auc", "average_precision"):
        yield replace(_mean_over_labels(of_one_label[name]), requires=_BothValues()), of_one_label[name]
    for name, scorer in (("log_loss", "neg_log_loss"), ("brier", "neg_brier_score")):
        loss = _mean_over_labels(of_one_label[name])
        yield loss, of_one_label[name]
        message = f"scikit-learn's {scorer} takes the labels for classes, of which a row has just one"
        problem = Problem(message, f"use {name}, which is the mean of the labels' losses")
        yield replace(loss.as_negative(scorer), problems=[problem]), None


def label_function_metric(given: MetricFunction) -> Metric:
    """The metric of a function, which gets the truth as 0 and 1, and a response with a column per label."""
    metric = replace(function_metric(given, constants.SHARES), problems=())
    if given.truth == "labels":
        problem = Problem("a function gets several labels as 0 and 1", "remove 'truth'", ("truth",))
        metric = replace(metric, problems=[problem])
    if metric.needs != (PREDICT,):
        return metric
    return replace(metric, constant=constants.BEST_SET, reads_labels=True, rewards_guessing=True)


def of_both_classes(positive: np.ndarray) -> np.ndarray:
    """One label's probabilities as two classes have them: a column for 0, and one for 1."""
    return np.column_stack([1 - positive, positive])


def _library_score(
    function: Callable[..., float],
    truth: np.ndarray,
    predicted: np.ndarray,
    weights: Weights,
    **keywords: str,
) -> float:
    return float(function(truth, predicted, sample_weight=weights, **keywords))


def _row_mean(name: str, function: Callable[..., float], by_row: Callable[..., np.ndarray]) -> Metric:
    """A metric of predicted labels that is the mean of what `by_row` gives for the truth and a prediction."""
    return Metric(
        name,
        partial(_library_score, function),
        constants.MAJORITIES,
        requires=A_ROW,
        bounds=(0, 1),
        reads_labels=True,
        is_average=True,
        gradient=partial(_row_gradient, by_row),
        shortcut=partial(_mean_of_rows, by_row),
    )


def _row_gradient(
    by_row: Callable[..., np.ndarray], _: Metric, truth: np.ndarray, predicted: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The derivative of a mean over rows by each row's weight: the row's own value, from `by_row`."""
    return by_row(truth, predicted)


def _mean_of_rows(
    by_row: Callable[..., np.ndarray], truth: np.ndarray, predicted: np.ndarray, weights: Weights
) -> float:
    """The weighted mean of each row's value from `by_row`: a quick formula for such a metric of labels."""
    return float(np.average(by_row(truth, predicted), weights=weights))


def _all_right(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return 1.0 * (truth == predicted).all(axis=1)


def _share_wrong(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return (truth != predicted).mean(axis=1)


def _subset_accuracy() -> Metric:
    """The metric `accuracy` for several labels: the share of the rows whose labels are all right."""
    metric = _row_mean("accuracy", sklearn.metrics.accuracy_score, _all_right)
    return replace(
        metric, constant=constants.COMMONEST_SET, meaning="The share of rows with every label right."
    )


def _hamming_loss() -> Metric:
    """The metric `hamming`: the share of all rows' labels that are wrong."""
    metric = _row_mean("hamming", sklearn.metrics.hamming_loss, _share_wrong)
    return replace(metric, higher_is_better=False, meaning="The share of all labels that are wrong.")


def _ratio_metric(ratio: str, average: str) -> Metric:
    """The metric of one of scikit-learn's scorers, such as `f1_samples`."""
    formulas = Ratio(ratio, average)
    requirements = {"macro": _EveryLabel(), "samples": A_ROW}
    return Metric(
        f"{ratio}_{average}",
        partial(_library_score, getattr(sklearn.metrics, f"{ratio}_score"), average=average),
        constants.BEST_SET,
        requires=requirements.get(average, _SomeLabel()),
        bounds=(0, 1),
        reads_labels=True,
        rewards_guessing=True,
        is_average=average == "samples",
        gradient=formulas.gradient,
        shortcut=formulas.score,
    )


def _mean_over_labels(label_metric: Metric) -> Metric:
    """The mean over the labels of a metric of probabilities or decision scores: its macro average."""
    return replace(
        label_metric,
        compute=partial(_mean_score, label_metric, label_metric.compute),
        shortcut=label_metric.shortcut and partial(_mean_score, label_metric, label_metric.shortcut),
        gradient=partial(_mean_gradient, label_metric),
        constant=constants.SHARES,
        is_two_class_auc=False,
        positive=None,
        scorer=None,  # The engine's formula for a scorer is that of one column.
        meaning=f"{label_metric.meaning} {_AVERAGE_MEANINGS['macro']}",
        target=None,
    )


def _each_label(
    label_metric: Metric, truth: np.ndarray, scores: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each label's column of the truth and of the scores, in the form that the metric of one label takes.

    A metric of probabilities gets a column for each of its two classes.
    """
    for actual, response in zip(truth.T, scores.T, strict=True):
        yield actual, of_both_classes(response) if label_metric.needs == (PROBA,) else response


def _mean_score(
    label_metric: Metric, formula: Formula, truth: np.ndarray, scores: np.ndarray, weights: Weights
) -> float:
    """The mean over the labels of `formula`, which computes the metric of one label."""
    return float(np.mean([formula(*label, weights) for label in _each_label(label_metric, truth, scores)]))


def _mean_gradient(
    label_metric: Metric, _: Metric, truth: np.ndarray, scores: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The derivative of a mean over the labels by each row's weight: the mean of each label's own."""
    assert label_metric.gradient is not None
    return np.mean(
        [
            label_metric.gradient(label_metric, *label, shares)
            for label in _each_label(label_metric, truth, scores)
        ],
        axis=0,
    )
