"""What a sweep is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from declcv.core.recipe import Recipe
from declcv.core.responses import PREDICT, PROBA, Fitted
from declcv.engine.fast.mirror import Mirror
from declcv.engine.stage import Stage

Answer = Callable[[Recipe], Fitted]
"""Gives the model of one candidate from the shared work."""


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
    """It serves a lone candidate too."""
    related: tuple[str, ...] = ()
    """Further arguments, across which fits that follow each other share some work through the stage."""
    related_work: str = ""
    """That work, in words."""
    fits_each: bool = False
    """Each answer is still a fit, though a cheaper one."""
    limits: str = ""
    """The data that it serves, in words, if it declines other data."""

    def objection(self, recipe: Recipe) -> str | None:
        """Why this candidate gets a plain fit, in words that follow "where"."""
        if untested := self.untested:
            return f"the installed {' and '.join(untested)} wasn't tested with it"
        return "each candidate stops early" if recipe.stopping else self.unsupported(recipe)


def labels(package: str, *families: str) -> frozenset[str]:
    """The classifier and the regressor of each family."""
    return frozenset(f"{package}.{name}{kind}" for name in families for kind in ("Classifier", "Regressor"))


def from_votes(votes: Callable[[int], np.ndarray], classes: np.ndarray | None) -> Fitted:
    """A model whose `votes` on each set are its prediction or, with classes, its probabilities."""
    votes = lru_cache(maxsize=1)(votes)
    if classes is None:
        return Fitted([PREDICT], lambda method, i: votes(i))
    return Fitted(
        [PREDICT, PROBA],
        lambda method, i: votes(i) if method == PROBA else classes[votes(i).argmax(axis=1)],
        classes,
    )
