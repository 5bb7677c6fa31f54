"""A sweep: a fast path that gives the models of a whole bundle from one piece of work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from declcv.core.recipe import Recipe
from declcv.core.responses import PREDICT, PROBA, Fitted
from declcv.engine.fast.mirror import Mirror
from declcv.engine.stage import Stage

Answer = Callable[[Recipe], Fitted]
"""Gives the model of one candidate from the shared work."""

Classes = np.ndarray | list[np.ndarray]
"""A classifier's sorted labels or, with several targets, those of each."""


@dataclass(frozen=True)
class Sweep(Mirror):
    """Answers many values of some arguments from one piece of work.

    A candidate's numbers must not depend on which siblings it is swept with. So a sweep either gives
    the very bits of a plain fit, or must set `alone`.
    """

    arguments: tuple[str, ...]
    prepare: Callable[[Sequence[Recipe], Stage], Answer]
    """Does the shared work for candidates that differ only in `arguments`."""
    unsupported: Callable[[Recipe], str | None] = lambda recipe: None
    """Why a candidate can't be swept, whatever the data."""
    alone: bool = False
    """Whether it serves a lone candidate too, which then gets the numbers that it would among siblings."""
    related: tuple[str, ...] = ()
    """Further arguments, across which fits that follow each other share some work through the stage."""
    related_work: str = ""
    """The work that is shared across the `related` arguments, in words."""
    fits_each: bool = False
    """Whether each answer is still a fit, though a cheaper one."""
    limits: str = ""
    """The data that it serves, in words, if it declines other data."""

    def objection(self, recipe: Recipe) -> str | None:
        """Why this candidate gets a plain fit, in words that follow "where"."""
        if untested := self.untested:
            return f"the installed {' and '.join(untested)} wasn't tested with it"
        return "each candidate stops early" if recipe.stopping else self.unsupported(recipe)


def labels(package: str, *families: str) -> frozenset[str]:
    """The labels, as `Recipe.label` gives them, of each family's classifier and regressor."""
    return frozenset(f"{package}.{name}{kind}" for name in families for kind in ("Classifier", "Regressor"))


def classes_in(y: np.ndarray) -> Classes:
    """A classifier's `classes_` after a fit on `y`."""
    return np.unique(y) if y.ndim == 1 else [np.unique(column) for column in y.T]


def from_votes(votes: Callable[[int], np.ndarray], classes: Classes | None) -> Fitted:
    """A stand-in for a fitted model, given a function from a set's position to its `votes` on that set.

    The votes are a regressor's prediction or, with `classes`, a classifier's probabilities. With several
    targets, the probabilities of each one's classes stand side by side.
    """
    votes = lru_cache(maxsize=1)(votes)
    if classes is None:
        return Fitted([PREDICT], lambda method, i: votes(i))
    if isinstance(classes, list):
        starts = np.cumsum([len(labels) for labels in classes[:-1]])
        return of_each_target(
            [from_votes(partial(_votes_of, votes, starts, at), labels) for at, labels in enumerate(classes)]
        )
    return Fitted(
        [PREDICT, PROBA],
        lambda method, i: votes(i) if method == PROBA else classes[votes(i).argmax(axis=1)],
        classes,
    )


def _votes_of(votes: Callable[[int], np.ndarray], starts: np.ndarray, target: int, i: int) -> np.ndarray:
    """One target's columns of the votes on the `i`-th set. `starts` has where each later target's begin."""
    return np.split(votes(i), starts, axis=1)[target]


def of_each_target(models: Sequence[Fitted]) -> Fitted:
    """One model of several targets from a model of each, which responds as `MultiOutputClassifier` does."""

    def call(method: str, i: int) -> Any:
        outputs = [model.call(method, i) for model in models]
        return outputs if method == PROBA else np.asarray(outputs).T

    methods = [method for method in (PREDICT, PROBA) if all(method in model.methods for model in models)]
    classes: Any = None if models[0].classes is None else [model.classes for model in models]
    return Fitted(methods, call, classes)
