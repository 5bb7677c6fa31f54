"""Wrappers that only recode the target, opened so that the steps and the model inside can share work.

Such a wrapper becomes a step, which gives the next ones the recoded target and decodes the model's answers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.dummy import DummyRegressor

from declcv.core.recipe import Recipe
from declcv.core.responses import PREDICT, PROBA, Fitted
from declcv.core.roles.per_target import PER_TARGET
from declcv.engine.fast.mirror import Declined, Mirror, sklearn_labels
from declcv.engine.fast.sweeps import boosting, rounds
from declcv.engine.fast.sweeps.base import Answer, Sweep, from_votes, of_each_target
from declcv.engine.stage import Stage

MIRROR = Mirror(
    "opened wrappers", sklearn_labels("TransformedTargetRegressor", "VotingClassifier", *PER_TARGET)
)

_SWEPT_PER_TARGET = {label for sweep in (*boosting.SWEEPS, *rounds.SWEEPS) for label in sweep.labels}
"""Only boosters are swept for each of several targets. An SVM's sweep would hold a kernel for each."""

Coding = tuple[Callable[[np.ndarray], np.ndarray], Callable[[Fitted], Fitted]]
"""Two functions: from the target to the inner model's, and from the fitted inner model to the wrapper."""


@dataclass(frozen=True, eq=False)
class Opened(Recipe):
    """A wrapper without its model, which runs as a step before that model."""

    def apply(self, stage: Stage) -> Stage:
        """The stage inside the wrapper: it has the recoded target, and decodes its model's responses."""
        if self.cls.__name__ in PER_TARGET:
            return replace(stage, per_target=Recipe(self.cls, self.args))
        is_vote = self.label == "sklearn.VotingClassifier"
        encode, decode = _vote_coding(stage) if is_vote else _transform_coding(self, stage)
        stopping = stage.stopping
        outer = stage.decode
        if stopping:
            rule, stop_roles = stopping
            if len(stop_roles.y):
                stopping = rule, replace(stop_roles, y=encode(stop_roles.y))
        inside = replace(
            stage,
            stopping=stopping,
            y=encode(stage.y),
            target_key=(stage.target_key, self.key),
            decode=lambda fitted: outer(decode(fitted)),
        )
        inside.origin = stage.origin
        return inside


def steps_of(recipe: Recipe) -> tuple[Recipe, ...]:
    """The steps that run, in order, with wrappers opened. The last is the model."""
    return _opened(recipe) if MIRROR.serves(recipe.chain[-1].label) else recipe.chain


@lru_cache(maxsize=2**14)
def _opened(recipe: Recipe) -> tuple[Recipe, ...]:
    """The steps of a recipe that ends in a wrapper, which is opened if it only recodes one model's target."""
    *before, wrapper = recipe.chain
    inner: Any = None
    if wrapper.label == "sklearn.TransformedTargetRegressor":
        inner = wrapper["regressor"]
        rest = {**wrapper.args, "regressor": None}
    elif wrapper.cls.__name__ in PER_TARGET:
        is_swept = getattr(wrapper["estimator"], "label", None) in _SWEPT_PER_TARGET
        inner = wrapper["estimator"] if is_swept and not wrapper.stopping else None
        rest = {**wrapper.args, "estimator": None}
    elif len(wrapper["estimators"]) == 1 and wrapper["voting"] == "soft" and wrapper["weights"] is None:
        inner = wrapper["estimators"][0][1]
        rest = {"estimators": None}
    if not isinstance(inner, Recipe) or not inner.chain:
        return recipe.chain
    return *before, Opened(wrapper.cls, rest), *steps_of(inner)


def sweep_each_target(sweep: Sweep, models: Sequence[Recipe], stage: Stage) -> Answer:
    """Do a sweep's shared work once for each of the stage's targets, and answer as their wrapper would."""
    if (stage.y == stage.y[0]).all(axis=0).any():
        raise Declined("a target has one value only")
    answers = []
    for position, column in enumerate(stage.y.T):
        alone = replace(stage, y=column.copy(), target_key=(stage.target_key, position), per_target=None)
        answers.append(sweep.prepare(models, alone))
    return lambda model: of_each_target([answer(model) for answer in answers])


def _transform_coding(wrapper: Recipe, stage: Stage) -> Coding:
    """How a `TransformedTargetRegressor` transforms the stage's target, and turns predictions back.

    The wrapper itself fits and checks its transformer, around a model that costs nothing.
    """
    shell = stage.build(wrapper).set_params(regressor=DummyRegressor())
    transformer = shell.fit(np.empty((len(stage.y), 0)), stage.y.copy()).transformer_

    def decode(model: Fitted) -> Fitted:
        def call(method: str, i: int) -> np.ndarray:
            return _transformed_target(transformer.inverse_transform, model.call(PREDICT, i))

        return replace(model, methods=[PREDICT], call=call)

    return lambda y: _transformed_target(transformer.transform, y), decode


def _transformed_target(function: Callable[[np.ndarray], Any], values: Any) -> np.ndarray:
    """The target's values through a transformer's method, in the shapes of `TransformedTargetRegressor`."""
    values = np.array(values)
    if values.ndim > 1 and values.shape[1] > 1:
        return np.asarray(function(values))
    return np.asarray(function(values.reshape(-1, 1))).squeeze(axis=1)


def _vote_coding(stage: Stage) -> Coding:
    """How a soft vote of one member codes the stage's labels as positions, and turns its answers back."""
    classes = np.unique(stage.y)

    def decode(model: Fitted) -> Fitted:
        return replace(from_votes(lambda i: model.call(PROBA, i), classes), facts=model.facts)

    return classes.searchsorted, decode
