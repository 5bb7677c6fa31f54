"""Metrics that a spec gives as functions: what their signatures tell, whatever the kind of target."""

import inspect
import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from declcv.core.metric import TWO_ROWS, VARIATION, Constant, Metric, MetricFunction, Weights
from declcv.core.recipe import LIBRARIES, Function, package_of
from declcv.core.responses import DECISION, PREDICT, PROBA, Responses, repeated
from declcv.errors import Problem

_RESPONSES_BY_PARAMETER = {"y_score": (DECISION, PROBA), "y_proba": (PROBA,), "pred_decision": (DECISION,)}
"""What a library's function reads, by the name of its second parameter."""

_SKILL_FUNCTIONS = ("r2_", "d2_", "explained_variance")
"""How the names of the libraries' skill scores begin."""

_MOST_ROWS = 20_000
"""The best constant of a function is searched on at most this many rows."""


def function_metric(given: MetricFunction, constant: Constant) -> Metric:
    """The metric that calls one of the spec's functions with the truth and a response as they are.

    `constant` finds its baseline. Its traits come from the function's name and signature.
    """
    function = given.function
    is_skill = is_from_library(function) and function.function.__name__.startswith(_SKILL_FUNCTIONS)
    problems = []
    if given.truth == "binary":
        problems.append(Problem("truth: binary is for two classes", "remove it", ("truth",)))
    return Metric(
        given.name,
        partial(call, function.function, function.keywords),
        constant,
        needs=_needs(given),
        requires=VARIATION if is_skill else TWO_ROWS,
        bounds=(-math.inf, 1 if is_skill else math.inf),
        higher_is_better=given.higher_is_better,
        takes_weights=bool({"sample_weight", "**"} & parameters_of(function)),
        function=function,
        settings=(given.truth,),
        problems=problems,
    )


def call(function: Any, keywords: Any, truth: np.ndarray, response: np.ndarray, weights: Weights) -> float:
    """The score from a spec's metric function. It gets copies, since it may change its arguments."""
    if weights is not None:
        keywords = {**keywords, "sample_weight": weights.copy()}
    return float(function(truth.copy(), response.copy(), **keywords))


def is_from_library(function: Function) -> bool:
    return package_of(function.function) in LIBRARIES


def parameters_of(function: Function) -> set[str]:
    """The names of a function's parameters, with `**` for its further keywords."""
    with suppress(TypeError, ValueError):  # A ufunc has no signature.
        parameters = inspect.signature(function.function).parameters
        return {"**" if p.kind is p.VAR_KEYWORD else name for name, p in parameters.items()}
    return set()


def _needs(given: MetricFunction) -> tuple[str, ...]:
    """The responses that the spec asks for, or else those that a library's function is made for."""
    if given.needs:
        return given.needs
    parameters = parameters_of(given.function) if is_from_library(given.function) else ()
    for name, needs in _RESPONSES_BY_PARAMETER.items():
        if name in parameters:
            return needs
    return (PREDICT,)


class ConstantTrials:
    """Scores constant predictions on some rows, to find the best where no formula gives it."""

    def __init__(self, metric: Metric, truth: np.ndarray, weights: Weights) -> None:
        rows: Any = slice(None)
        if len(truth) > _MOST_ROWS:
            rows = np.random.default_rng(0).choice(len(truth), _MOST_ROWS, replace=False)
        self.metric = metric
        self.truth = truth[rows]
        self.weights = None if weights is None else weights[rows]

    def loss(self, responses: Responses) -> float:
        """The score if every row is given these responses, signed so that less is better. NaN is infinity."""
        score = self.metric.score_or_nan(self.truth, repeated(responses, len(self.truth)), self.weights)
        return math.inf if math.isnan(score) else -self.metric.signed(float(f"{score:.12g}"))

    def best(self, constants: Sequence[Responses]) -> Responses:
        """The constant with the least loss. A tie goes to the earliest."""
        return min(constants, key=self.loss)
