"""scikit-learn's boosting: a model of n boosting rounds is the start of a longer one.

A fit that stops early answers every longer candidate with its last round, as their own fits would.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from declcv.core.recipe import Recipe
from declcv.core.responses import DECISION, Fitted
from declcv.engine.fast.bins import sharing_bins
from declcv.engine.fast.sweeps.base import Answer, Sweep, labels
from declcv.engine.stage import Stage


def _staged(length: str, recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Fit the longest model, and answer from its `staged_` methods. `length` names the rounds' argument."""
    lengths = {recipe[length] for recipe in recipes}
    longest = recipes[0].with_args(**{length: max(lengths)})
    whole = stage.responses(stage.fit(sharing_bins(longest, stage)))

    @cache
    def by_length(method: str, i: int) -> dict[int, np.ndarray]:
        """The method's output on the `i`-th set, after each number of rounds that a candidate has."""
        found = {}
        for count, output in enumerate(whole.call(f"staged_{method}", i), 1):
            last = output[:, 0] if method == DECISION and output.shape[1:] == (1,) else output
            if count in lengths:
                found[count] = last.copy()
        return {count: found.get(count, last) for count in lengths}

    return lambda recipe: replace(whole, call=lambda method, i: by_length(method, i)[recipe[length]])


def _truncated(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Fit the longest AdaBoost model, and answer with copies that are cut short.

    Its `staged_` methods round differently from its plain ones, so they can't serve.
    """
    model = stage.fit(stage.build(max(recipes, key=lambda recipe: recipe["n_estimators"])))

    def answer(recipe: Recipe) -> Fitted:
        short = copy.copy(model)
        count = recipe["n_estimators"]
        short.estimators_ = model.estimators_[:count]
        short.estimator_weights_ = model.estimator_weights_[:count]
        return stage.responses(short)

    return answer


SWEEPS = (
    Sweep(
        "boosting",
        labels("sklearn", "GradientBoosting"),
        ("n_estimators",),
        partial(_staged, "n_estimators"),
    ),
    Sweep("boosting", labels("sklearn", "HistGradientBoosting"), ("max_iter",), partial(_staged, "max_iter")),
    Sweep("boosting", labels("sklearn", "AdaBoost"), ("n_estimators",), _truncated),
)
