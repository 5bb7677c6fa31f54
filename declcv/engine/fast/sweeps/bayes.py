"""Multinomial naive Bayes: every alpha smooths the same counts."""

import copy
from collections.abc import Sequence

import numpy as np

from declcv.core.recipe import Recipe
from declcv.core.responses import Fitted
from declcv.engine.fast.sweeps.base import Answer, Sweep
from declcv.engine.stage import Stage


def _prepare(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Count the features once. Each answer is a copy of that model, smoothed with its own alpha."""
    counted = stage.fit(stage.build(recipes[0]))

    def answer(recipe: Recipe) -> Fitted:
        model = copy.copy(counted)
        smoothed = counted.feature_count_ + recipe["alpha"]
        model.feature_log_prob_ = np.log(smoothed) - np.log(smoothed.sum(axis=1).reshape(-1, 1))
        return stage.responses(model)

    return answer


def _objection(recipe: Recipe) -> str | None:
    """Why the counts can't serve this candidate, if they can't."""
    ordinary = isinstance(recipe["alpha"], int | float) and recipe["alpha"] >= 1e-10
    return None if ordinary else "alpha is a list, or about 0"


SWEEP = Sweep("counts", frozenset({"sklearn.MultinomialNB"}), ("alpha",), _prepare, _objection)
