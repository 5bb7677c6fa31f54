"""The scorers that must be told of the classes, and a model that replays responses to a scorer."""

from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from declcv.core.responses import DECISION, PREDICT, PROBA

_SCORES = (DECISION, PROBA)

POSITIVE_SCORERS = {
    "f1": (metrics.f1_score, (PREDICT,)),
    "precision": (metrics.precision_score, (PREDICT,)),
    "recall": (metrics.recall_score, (PREDICT,)),
    "jaccard": (metrics.jaccard_score, (PREDICT,)),
    "average_precision": (metrics.average_precision_score, _SCORES),
}
"""The scorers whose function takes `pos_label`, with that function and the responses that it reads."""

ALL_LABELS_SCORERS = {
    "neg_log_loss": (metrics.log_loss, (PROBA,)),
    "neg_brier_score": (metrics.brier_score_loss, (PROBA,)),
    "d2_log_loss_score": (metrics.d2_log_loss_score, (PROBA,)),
    "d2_brier_score": (metrics.d2_brier_score, (PROBA,)),
    "top_k_accuracy": (metrics.top_k_accuracy_score, _SCORES),
}
"""The scorers whose function needs `labels` when the test rows lack a class, in the same form."""

LIKELIHOOD_RATIOS = ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")
"""The scorers that always take the last class for the positive one."""


def scorer_for(name: str, **keywords: Any) -> Any:
    """scikit-learn's scorer of this name, told the positive class or all the classes."""
    function, needs = (POSITIVE_SCORERS | ALL_LABELS_SCORERS)[name]
    higher_is_better = not name.startswith("neg_")
    return metrics.make_scorer(
        function, response_method=needs, greater_is_better=higher_is_better, **keywords
    )


def replaying(method: str, response: np.ndarray, classes: np.ndarray | None) -> Any:
    """A stand-in model whose `method` returns this ready-made response, whatever rows it is given.

    scikit-learn's scorers take a model, not predictions. `classes` is `None` for a regressor.
    """
    model = _Regressor() if classes is None else _Classifier(classes)

    def answer(_: Any) -> np.ndarray:
        return response

    answer.__name__ = method  # Scorers choose a column by the method's name.
    setattr(model, method, answer)
    return model


class _Regressor(RegressorMixin, BaseEstimator):
    """Shows a scorer a regressor's predictions that were already made."""


class _Classifier(ClassifierMixin, BaseEstimator):
    """Shows a scorer a classifier's responses that were already made."""

    def __init__(self, classes: np.ndarray) -> None:
        self.classes_ = classes
