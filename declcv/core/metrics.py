"""Metrics: what each needs from a model and from a fold, and how it is computed from responses."""

import inspect
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from declcv.core import measures
from declcv.core.recipe import LIBRARIES, Function, digest, package_of
from declcv.core.responses import DECISION, PREDICT, PROBA, SCALED, Responses

Formula = Callable[[np.ndarray, np.ndarray, np.ndarray | None], float]
"""A metric of the truth, a response and the weights, without the scorer's sign. NaN declines the case."""

LOSSES = {
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "log_loss": "neg_log_loss",
    "brier": "neg_brier_score",
}
"""declcv's names for losses, which are positive and better when lower, and the scorers behind them."""
_SYNONYMS = {"sensitivity": "recall", "ppv": "precision"}
_MEASURES = ("specificity", "npv", "calibration_slope", "calibration_intercept", "mase")
_IDEALS = {"calibration_slope": 1.0, "calibration_intercept": 0.0}


class Requires(Enum):
    """What the rows of a test fold must hold for a metric to mean anything on them."""

    A_ROW = "a row with weight"
    TWO_ROWS = "two rows"
    VARIATION = "two different target values"
    A_POSITIVE = "a row of the positive class"
    EVERY_CLASS = "a row of every class"


@dataclass(frozen=True)
class Traits:
    """What declcv knows of a scorer. `bounds` are on scikit-learn's sign."""

    task: str | None
    requires: Requires
    bounds: tuple[float, float] = (0, 1)
    needs: tuple[str, ...] = (PREDICT,)
    binary: bool = False
    ranks: bool = False
    weights: bool = True


def _known_traits() -> dict[str, Traits]:
    c, r, inf = "classification", "regression", math.inf
    loss, skill, scores = (-inf, 0), (-inf, 1), (DECISION, PROBA)
    ratios = ("f1", "precision", "recall", "jaccard")
    families = {
        Traits(c, Requires.A_ROW): ["accuracy", *(f"{name}_micro" for name in ratios)],
        Traits(c, Requires.A_ROW, needs=scores): ["top_k_accuracy"],
        Traits(c, Requires.A_ROW, loss, (PROBA,)): ["neg_log_loss", "neg_brier_score"],
        Traits(c, Requires.A_POSITIVE, binary=True): ratios,
        Traits(c, Requires.EVERY_CLASS): ["balanced_accuracy", *(f"{name}_macro" for name in ratios)],
        Traits(c, Requires.VARIATION): [f"{name}_weighted" for name in ratios],
        Traits(c, Requires.VARIATION, (-1, 1)): ["matthews_corrcoef"],
        Traits(c, Requires.VARIATION, skill, (PROBA,)): ["d2_brier_score", "d2_log_loss_score"],
        Traits(c, Requires.VARIATION, (0, inf), binary=True, weights=False): ["positive_likelihood_ratio"],
        Traits(c, Requires.VARIATION, loss, binary=True, weights=False): ["neg_negative_likelihood_ratio"],
        Traits(c, Requires.EVERY_CLASS, needs=scores, binary=True, ranks=True): ["roc_auc"],
        Traits(c, Requires.EVERY_CLASS, needs=scores, ranks=True): ["average_precision"],
        Traits(c, Requires.EVERY_CLASS, needs=(PROBA,), ranks=True): ["roc_auc_ovr", "roc_auc_ovr_weighted"],
        Traits(c, Requires.EVERY_CLASS, needs=(PROBA,), ranks=True, weights=False): [
            "roc_auc_ovo",
            "roc_auc_ovo_weighted",
        ],
        Traits(c, Requires.VARIATION, (-1, inf), weights=False): ["mutual_info_score"],
        Traits(c, Requires.VARIATION, (-1, 1), weights=False): [
            f"adjusted_{name}_score" for name in ("mutual_info", "rand")
        ],
        Traits(c, Requires.VARIATION, weights=False): [
            f"{name}_score"
            for name in (
                "completeness",
                "fowlkes_mallows",
                "homogeneity",
                "normalized_mutual_info",
                "rand",
                "v_measure",
            )
        ],
        Traits(c, Requires.EVERY_CLASS, binary=True): ["specificity", "npv"],
        Traits(c, Requires.EVERY_CLASS, (-inf, inf), (PROBA,), binary=True): _IDEALS,
        Traits(r, Requires.A_ROW, loss, (SCALED,)): ["mase"],
        Traits(r, Requires.VARIATION, skill): ["r2", "explained_variance", "d2_absolute_error_score"],
        Traits(r, Requires.A_ROW, loss): [
            f"neg_mean_{name}"
            for name in (
                "absolute_error",
                "absolute_percentage_error",
                "gamma_deviance",
                "poisson_deviance",
                "squared_error",
                "squared_log_error",
            )
        ],
        Traits(r, Requires.TWO_ROWS, loss): [
            f"neg_{name}_error" for name in ("median_absolute", "root_mean_squared", "root_mean_squared_log")
        ],
        Traits(r, Requires.TWO_ROWS, loss, weights=False): ["neg_max_error"],
    }
    return {name: traits for traits, names in families.items() for name in names}


_TRAITS = _known_traits()
_UNKNOWN = Traits(None, Requires.TWO_ROWS, (-math.inf, math.inf))
# Scorers that must be told the positive class, or all the classes, and the functions behind them.
POSITIVE_SCORERS = {
    name: f"{name}_score" for name in ("f1", "precision", "recall", "jaccard", "average_precision")
}
LIKELIHOOD_RATIOS = ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")
_ALL_LABELS = {
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier_score_loss",
    "d2_log_loss_score": "d2_log_loss_score",
    "d2_brier_score": "d2_brier_score",
    "top_k_accuracy": "top_k_accuracy_score",
}


# What a library's function takes, by the name of its second parameter.
_NEEDS = {"y_score": (DECISION, PROBA), "y_proba": (PROBA,), "pred_decision": (DECISION,)}


def metric_names() -> list[str]:
    """Every metric that can be given by name. The `_samples` scorers are for multi-label targets."""
    scorers = (name for name in metrics.get_scorer_names() if not name.endswith("_samples"))
    return [*LOSSES, *_SYNONYMS, *_MEASURES, *scorers]


def scorer_for(name: str, **keywords: Any) -> Any:
    """scikit-learn's scorer of this name, told the positive class or all the classes."""
    function, needs = getattr(metrics, (POSITIVE_SCORERS | _ALL_LABELS)[name]), _TRAITS[name].needs
    rises = not name.startswith("neg_")
    return metrics.make_scorer(function, response_method=needs, greater_is_better=rises, **keywords)


@dataclass(frozen=True, eq=False)
class Metric:
    """A scorer by name, or the user's `function`, on data with the given classes."""

    name: str
    classes: np.ndarray | None = None
    positive: int | None = None
    """The position of the positive class in `classes`."""
    function: Function | None = None
    function_needs: Sequence[str] | None = None
    """The method whose response the function gets, or a list: the first that a model has."""
    function_rises: bool = True
    function_truth: str | None = None
    """`labels` for the data's own, or `binary` for 1 where a row is positive and 0 elsewhere."""
    formula: Formula | None = None
    """A quicker way to the same number."""

    @property
    def scorer(self) -> str:
        return (LOSSES | _SYNONYMS).get(self.name, self.name)

    @cached_property
    def traits(self) -> Traits:
        if not self.function:
            return _TRAITS.get(self.scorer, _UNKNOWN)
        methods = self.function_needs or PREDICT
        needs: tuple[str, ...] = (methods,) if isinstance(methods, str) else tuple(methods)
        traits = _UNKNOWN
        if self._from_library:
            inferred = next((_NEEDS[name] for name in self._parameters if name in _NEEDS), needs)
            needs = needs if self.function_needs else inferred if self._binary else inferred[::-1]
            if self.function.function.__name__.startswith(("r2_", "d2_", "explained_variance")):
                traits = _TRAITS["r2" if self.classes is None else "d2_log_loss_score"]
        return replace(traits, needs=needs, weights=bool({"sample_weight", "**"} & self._parameters))

    @property
    def higher_is_better(self) -> bool:
        return self.function_rises if self.function else self.name not in (*LOSSES, "mase")

    @property
    def ideal(self) -> float | None:
        """The best value of a metric that has no better direction. Such a metric can't select."""
        return None if self.function else _IDEALS.get(self.name)

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.traits.bounds
        if self.scorer == "neg_brier_score" and not self.function:
            low = -1 if self._binary else -2
        return (low, high) if self.function or self.higher_is_better else (0, -low)

    @property
    def needs_positive(self) -> bool:
        if not self.function:
            directed = (*POSITIVE_SCORERS, *LIKELIHOOD_RATIOS, "specificity", "npv", "calibration_intercept")
            return self._binary and self.scorer in directed
        depends = self.traits.needs != (PREDICT,) or self._takes_positive or self.function_truth == "binary"
        return self._binary and depends and self.function.keywords.get("pos_label") is None

    @property
    def truth_is_unclear(self) -> bool:
        """Whether the user's function might take the last label for the positive one, when it isn't."""
        if not self.function or self.function_truth or self._from_library or "pos_label" in self._parameters:
            return False
        named = self.traits.needs == (PREDICT,) and np.asarray(self.classes).dtype.kind in "OU"
        return self._binary and self.positive == 0 and not named

    @cached_property
    def key(self) -> str:
        positive = self.positive if self.needs_positive or self.function else None
        function = self.function, self.function_needs, self.function_truth
        return digest((self.name, positive, *function))

    def score(self, y: np.ndarray, responses: Responses, weights: np.ndarray | None) -> float:
        """The metric on rows whose target is `y`, coded for classifiers. It is never NaN."""
        method = next(method for method in self.traits.needs if method in responses)
        response = responses[method]
        # scikit-learn computes in single precision when given that, and so must its stand-in.
        exact = (
            self.traits.ranks
            or response.dtype == np.float64
            or (self.classes is not None and method == PREDICT)
        )
        if self.function:
            value = self._call_function(self.function, y, method, response, weights)
        else:
            value = self.formula(y, response, weights) if exact and self.formula else math.nan
            if math.isfinite(value):
                return -value if self.name.startswith("neg_") else value
            said = response[:, 0] if method == SCALED else response
            if said.dtype.kind == "f" and not np.isfinite(said).all():
                raise ValueError(
                    f"the model's {method.replace(SCALED, PREDICT)} gave values that are missing or infinite"
                )
            if self.name in _MEASURES:
                return self._measure(y, response, weights)
            value = self._call_scorer(y, method, response, weights)
            value = value if self.higher_is_better else -value
        if not math.isfinite(value):
            raise ValueError(f"{self.name} is {value} on these predictions")
        return value

    @property
    def _binary(self) -> bool:
        return self.classes is not None and len(self.classes) == 2

    @property
    def _from_library(self) -> bool:
        return self.function is not None and package_of(self.function.function) in LIBRARIES

    @cached_property
    def _parameters(self) -> set[str]:
        """The function's parameters, with `**` for its further keywords."""
        with suppress(TypeError, ValueError):  # A ufunc has no signature.
            listed = inspect.signature(self.function and self.function.function).parameters  # type: ignore[arg-type]
            return {"**" if p.kind is p.VAR_KEYWORD else name for name, p in listed.items()}
        return set()

    @property
    def _takes_positive(self) -> bool:
        given = self.function.keywords if self.function else {}
        averaged = self.traits.needs == (PREDICT,) and given.get("average", "binary") != "binary"
        return self._binary and "pos_label" in self._parameters and not averaged

    @cached_property
    def _scorer(self) -> Any:
        if self.needs_positive and self.scorer in POSITIVE_SCORERS:
            return scorer_for(self.scorer, pos_label=self.positive)
        if self.scorer in _ALL_LABELS and self.classes is not None:
            return scorer_for(self.scorer, labels=np.arange(len(self.classes)))
        return metrics.get_scorer(self.scorer)

    def _measure(self, y: np.ndarray, response: np.ndarray, weights: np.ndarray | None) -> float:
        if self.classes is not None:
            positive = 1 if self.positive is None else self.positive
            y = (y == positive).astype(int)
            response = response[:, positive] if response.ndim == 2 else (response == positive).astype(int)
        return float(getattr(measures, self.name)(y, response, weights))

    def _call_scorer(
        self, y: np.ndarray, method: str, response: np.ndarray, weights: np.ndarray | None
    ) -> float:
        if self.name in LIKELIHOOD_RATIOS and self.positive == 0:
            y, response = 1 - y, 1 - response
        model = replaying(method, response, None if self.classes is None else np.arange(len(self.classes)))
        return float(self._scorer(model, None, y, sample_weight=weights))

    def _call_function(
        self, function: Function, y: np.ndarray, method: str, response: np.ndarray, weights: np.ndarray | None
    ) -> float:
        keywords = {**function.keywords, **({} if weights is None else {"sample_weight": weights.copy()})}
        labels = self.classes
        if labels is not None and self._binary:
            codes = {label: code for code, label in enumerate(labels.tolist())}
            positive = 1 if self.positive is None else self.positive
            positive = codes.get(keywords.get("pos_label"), positive)
            if (self.function_truth or ("binary" if self._from_library else "labels")) == "binary":
                labels = (np.arange(2) == positive).astype(int)
                if self._from_library and keywords.get("labels"):
                    keywords["labels"] = [labels[codes[label]] for label in keywords["labels"]]
            if self._takes_positive:
                keywords["pos_label"] = labels[positive]
            if method != PREDICT:
                response = response[:, positive] if response.ndim == 2 else response * (1 if positive else -1)
        if labels is not None:
            y, response = labels[y], labels[response] if method == PREDICT else response
        return float(function.function(y.copy(), response.copy(), **keywords))


def replaying(method: str, response: np.ndarray, classes: np.ndarray | None) -> Any:
    """A model for a scorer to ask, whose `method` gives a response that was already made."""
    model = _Regressor() if classes is None else _Classifier(classes)

    def answer(_: Any) -> np.ndarray:
        return response

    answer.__name__ = method  # Scorers choose a column by the method's name.
    setattr(model, method, answer)
    return model


class _Regressor(RegressorMixin, BaseEstimator):
    """Shows a scorer predictions that were already made."""


class _Classifier(ClassifierMixin, BaseEstimator):
    """Shows a scorer predictions that were already made."""

    def __init__(self, classes: np.ndarray) -> None:
        self.classes_ = classes
