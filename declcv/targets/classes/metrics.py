"""The metrics of classes. Only here does a named metric learn the classes and the positive one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from declcv.core.metric import A_ROW, VARIATION, Formula, Metric, Weights
from declcv.core.responses import DECISION, PREDICT, PROBA
from declcv.core.scorers import ALL_LABELS_SCORERS, POSITIVE_SCORERS
from declcv.errors import Problem
from declcv.targets.classes import constants, gradients, measures
from declcv.targets.classes.requirements import EveryClass, PositiveRow
from declcv.targets.scorers import ScorerFormula, named_losses

_RATIOS = ("f1", "precision", "recall", "jaccard")
SYNONYMS = {"recall": "sensitivity", "precision": "ppv"}
"""The clinical names of two of scikit-learn's metrics."""
_SCORES = (DECISION, PROBA)
_MOST_CLASSES = 12
"""A larger confusion matrix costs more calls of the metric than the jackknife does."""

_CLUSTERING_BOUNDS = {
    "mutual_info_score": (-1, math.inf),
    "adjusted_mutual_info_score": (-1, 1),
    "adjusted_rand_score": (-1, 1),
    "completeness_score": (0, 1),
    "fowlkes_mallows_score": (0, 1),
    "homogeneity_score": (0, 1),
    "normalized_mutual_info_score": (0, 1),
    "rand_score": (0, 1),
    "v_measure_score": (0, 1),
}

_AGREEMENT = "How well the predicted classes group the rows as the actual ones do, whatever their names"
_MEANINGS = {
    "accuracy": "The share of rows whose class was predicted rightly.",
    "balanced_accuracy": "The share of each class's rows that was predicted rightly, averaged over classes.",
    "matthews_corrcoef": "The correlation of the predicted and actual classes: 1 is perfect and 0 is chance.",
    "recall": "The share of the positive rows that were called positive.",
    "specificity": "The share of the negative rows that were called negative.",
    "precision": "Of the rows that were called positive, the share that are.",
    "npv": "Of the rows that were called negative, the share that are.",
    "f1": "A score from 0 to 1 that is high only if few positive rows are missed and few are called wrongly.",
    "jaccard": "Of the rows that are positive or were called so, the share that are both.",
    "positive_likelihood_ratio": "How often positive rows are called positive, relative to how often "
    "negative ones are.",
    "neg_negative_likelihood_ratio": "How often positive rows are called negative, relative to how often "
    "negative ones are.",
    "neg_log_loss": "The error of the probabilities, in which a confident mistake costs most: 0 is perfect.",
    "neg_brier_score": "The mean squared distance of the probabilities from what happened: 0 is perfect.",
    "d2_brier_score": "The share of the Brier score of predicting the class shares that the model removes.",
    "d2_log_loss_score": "The share of the log loss of predicting the class shares that the model removes.",
    "top_k_accuracy": "The share of rows whose class is one of the two that the model finds likeliest.",
    "calibration_slope": "Is 1 if the probabilities spread rightly. Below 1 they are too extreme, and above "
    "1 too cautious.",
    "calibration_intercept": "Is 0 if the probabilities are right on average. Below 0 they are too high, and "
    "above 0 too low.",
    "observed_to_expected": "The number of positive rows over the number that the probabilities expect. "
    "Below 1 they are too high.",
    "roc_auc": "The chance that a positive row ranks above a negative one: 1 is perfect and 0.5 is chance.",
    "roc_auc_ovr": "The chance that a class's row ranks above another row, averaged over the classes.",
    "roc_auc_ovr_weighted": "The chance that a class's row ranks above another row, averaged by class size.",
    "roc_auc_ovo": "The chance that rows of two classes are ranked rightly, averaged over pairs of classes.",
    "roc_auc_ovo_weighted": "The chance that rows of two classes are ranked rightly, averaged over pairs of "
    "classes by their size.",
    "average_precision": "The share of positive rows among those that rank at least as high as a positive "
    "row, on average. Chance gives their share of all rows.",
    "mutual_info_score": "How much the predicted class tells of the actual one, in nats: 0 is nothing.",
    "adjusted_mutual_info_score": f"{_AGREEMENT}, by their shared information: 0 is chance.",
    "normalized_mutual_info_score": f"{_AGREEMENT}, by their shared information: 1 is perfect.",
    "v_measure_score": f"{_AGREEMENT}, by homogeneity and completeness together: 1 is perfect.",
    "rand_score": f"{_AGREEMENT}: the share of pairs of rows on which they agree.",
    "adjusted_rand_score": f"{_AGREEMENT}, by the pairs of rows on which they agree: 0 is chance.",
    "fowlkes_mallows_score": f"{_AGREEMENT}, by the pairs of rows that both put together: 1 is perfect.",
    "homogeneity_score": "How far each predicted class holds rows of only one actual class: 1 is perfect.",
    "completeness_score": "How far the rows of each actual class get the same prediction: 1 is perfect.",
}
_AVERAGES = {
    "micro": "Each class is the positive one in turn, and their counts are added up.",
    "macro": "Each class is the positive one in turn, and their scores count alike.",
    "weighted": "Each class is the positive one in turn, and their scores count by their sizes.",
}
_MEANINGS |= {
    f"{ratio}_{average}": f"{_MEANINGS[ratio]} {how}"
    for ratio in _RATIOS
    for average, how in _AVERAGES.items()
}


@dataclass(frozen=True)
class ClassMetrics:
    """Every metric that a spec can name for these labels, of which the one at `positive` is positive."""

    labels: list[Any]
    positive: int | None

    def __iter__(self) -> Iterator[Metric]:
        yield from self._of_all_labels()
        yield from self._of_positive_label()
        yield from self._of_probabilities()
        yield from self._of_ranks()

    def _of_all_labels(self) -> Iterator[Metric]:
        """The metrics of predicted labels that treat all classes alike."""
        yield self._label_metric("accuracy", requires=A_ROW, is_average=True, gradient=gradients.accuracy)
        yield self._label_metric("balanced_accuracy", requires=EveryClass())
        yield self._label_metric("matthews_corrcoef", requires=VARIATION, bounds=(-1, 1))
        for ratio in _RATIOS:
            guessing = ratio != "recall"
            yield self._label_metric(f"{ratio}_micro", requires=A_ROW, is_average=True)
            yield self._label_metric(f"{ratio}_macro", requires=EveryClass(), rewards_guessing=guessing)
            yield self._label_metric(f"{ratio}_weighted", requires=VARIATION, rewards_guessing=guessing)
        for name, bounds in _CLUSTERING_BOUNDS.items():
            yield self._label_metric(
                name, requires=VARIATION, bounds=bounds, takes_weights=False, rewards_guessing=True
            )

    def _of_positive_label(self) -> Iterator[Metric]:
        """The metrics of predicted labels that tell the positive class from the other one."""
        common: dict[str, Any] = {
            "constant": constants.best_label(len(self.labels)),
            "rewards_guessing": True,
        }
        for name in _RATIOS:
            ratio = self._label_metric(name, requires=PositiveRow(positive=self.positive), **common)
            yield self._needing_positive(ratio, f"{name}_macro")
            if name in SYNONYMS:
                yield self._needing_positive(replace(ratio, name=SYNONYMS[name]), f"{name}_macro")
        for name, measure in (("specificity", measures.specificity), ("npv", measures.npv)):
            rate = self._label_metric(
                name,
                compute=self._with_positive_as_one(measure),
                scorer=None,
                requires=EveryClass(),
                **common,
            )
            yield self._needing_positive(rate, "f1_macro")
        common |= {"requires": VARIATION, "bounds": (0, math.inf), "takes_weights": False}
        for name in ("positive_likelihood_ratio", "neg_negative_likelihood_ratio"):
            ratio = self._label_metric(
                name, compute=self._with_positive_as_one(ScorerFormula(name, classes=np.arange(2))), **common
            )
            yield self._needing_positive(
                ratio.as_negative(name) if name.startswith("neg_") else ratio, "f1_macro"
            )

    def _of_probabilities(self) -> Iterator[Metric]:
        """The proper scoring rules, and the measures of calibration."""
        loss: dict[str, Any] = {"requires": A_ROW, "is_average": True, "higher_is_better": False}
        log_loss = self._scorer_metric(
            "neg_log_loss", (PROBA,), bounds=(0, math.inf), gradient=gradients.log_loss, **loss
        )
        yield from named_losses(replace(log_loss, name="log_loss"))
        worst = 1 if len(self.labels) == 2 else 2
        brier = self._scorer_metric(
            "neg_brier_score", (PROBA,), bounds=(0, worst), gradient=gradients.brier, **loss
        )
        yield from named_losses(replace(brier, name="brier"))
        for name in ("d2_brier_score", "d2_log_loss_score"):
            yield self._scorer_metric(name, (PROBA,), requires=VARIATION, bounds=(-math.inf, 1))
        yield self._scorer_metric("top_k_accuracy", _SCORES, requires=A_ROW, is_average=True)
        slope = self._calibration_metric("calibration_slope", measures.calibration_slope, ideal=1.0)
        yield self._only_for_two(slope, "log_loss")
        intercept = self._calibration_metric(
            "calibration_intercept", measures.calibration_intercept, ideal=0.0
        )
        yield self._needing_positive(intercept, "log_loss")
        quotient = self._calibration_metric("observed_to_expected", measures.observed_to_expected, ideal=1.0)
        yield self._needing_positive(replace(quotient, bounds=(0, math.inf)), "log_loss")

    def _of_ranks(self) -> Iterator[Metric]:
        """The areas under the ROC curve and the precision-recall curve."""
        ranking: dict[str, Any] = {"requires": EveryClass(count=len(self.labels)), "ranks": True}
        auc = ranking | {"chance": 0.5, "is_average": True}
        of_two = self._scorer_metric(
            "roc_auc", _SCORES, gradient=gradients.roc_auc, is_two_class_auc=True, **auc
        )
        yield self._only_for_two(of_two, "roc_auc_ovr")
        yield self._scorer_metric("roc_auc_ovr", (PROBA,), gradient=gradients.roc_auc, **auc)
        yield self._scorer_metric("roc_auc_ovr_weighted", (PROBA,), **auc)
        for name in ("roc_auc_ovo", "roc_auc_ovo_weighted"):
            yield self._scorer_metric(name, (PROBA,), takes_weights=False, **auc)
        precision = self._scorer_metric("average_precision", _SCORES, **ranking)
        if len(self.labels) == 2:
            precision = self._needing_positive(
                replace(precision, gradient=gradients.average_precision), "roc_auc_ovr"
            )
        yield precision

    def _scorer_metric(self, name: str, needs: tuple[str, ...], **traits: Any) -> Metric:
        """The metric of one of scikit-learn's scorers, on classes that are coded by their position."""
        codes = np.arange(len(self.labels))
        keywords: dict[str, Any] = {}
        if name in POSITIVE_SCORERS and len(codes) == 2:
            keywords["pos_label"] = self.positive
        elif name in ALL_LABELS_SCORERS:
            keywords["labels"] = codes
        usual: dict[str, Any] = {
            "compute": ScorerFormula(name, needs, codes, keywords),
            "constant": constants.prior(len(codes)),
            "bounds": (0, 1),
            "scorer": name,
            "meaning": _MEANINGS[name],
        }
        return Metric(name, needs=needs, **usual | traits)

    def _label_metric(self, name: str, **traits: Any) -> Metric:
        """The metric of the scorer with this name, which reads predicted labels.

        `traits` override its fields.
        """
        usual: dict[str, Any] = {"constant": constants.most_frequent(len(self.labels))}
        if traits.get("takes_weights", True) and len(self.labels) <= _MOST_CLASSES:
            usual["gradient"] = gradients.by_confusion
        return self._scorer_metric(name, (PREDICT,), reads_labels=True, **usual | traits)

    def _calibration_metric(self, name: str, measure: Formula, ideal: float) -> Metric:
        """A metric of two classes' calibration, whose best score is `ideal` and not the highest or lowest."""
        constant = constants.prior(len(self.labels))
        return Metric(
            name,
            self._with_positive_as_one(measure),
            constant,
            (PROBA,),
            EveryClass(),
            ideal=ideal,
            meaning=_MEANINGS[name],
        )

    def _with_positive_as_one(self, measure: Formula) -> Formula:
        """A formula on the classes' positions, made of a measure that takes 1 for positive and 0 for not."""
        return partial(_on_positive, measure, 1 if self.positive is None else self.positive)

    def _only_for_two(self, metric: Metric, alternative: str) -> Metric:
        """The metric, with a problem that advises the `alternative` metric if there are over two classes."""
        if len(self.labels) <= 2:
            return metric
        message = f"{metric.name} is for two classes, and there are {len(self.labels)}"
        return replace(metric, problems=[Problem(message, f"use {alternative}")])

    def _needing_positive(self, metric: Metric, alternative: str) -> Metric:
        """A metric whose score depends on which of two classes is positive, bound to that class.

        It has a problem if none is, or if there are more classes, for which the `alternative` metric is
        advised.
        """
        if len(self.labels) != 2:
            return self._only_for_two(metric, alternative)
        problems = [] if self.positive is not None else [unknown_positive(metric.name, self.labels)]
        return replace(metric, positive=self.positive, problems=problems)


def unknown_positive(subject: str, labels: list[Any]) -> Problem:
    """The problem of something that needs the positive one of two labels, when nothing settles it."""
    first, second = labels
    hint = f"set data.positive to {first!r} or {second!r}"
    return Problem(f"{subject} depends on which class is positive", hint)


def _on_positive(
    measure: Formula, positive: int, truth: np.ndarray, response: np.ndarray, weights: Weights
) -> float:
    """Call a `measure` of two classes with 1 for the class at position `positive`, and 0 for the other.

    Of probabilities, it gets only that class's.
    """
    response = response[:, positive] if response.ndim == 2 else (response == positive).astype(int)
    return measure((truth == positive).astype(int), response, weights)
