"""scikit-learn's boosting: a model of n stages is the start of a longer one.

A fit that stops early answers every longer candidate with its last stage, as their own fits would.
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
    lengths = {recipe[length] for recipe in recipes}
    whole = stage.responses(stage.fit(sharing_bins(recipes[0].with_args(**{length: max(lengths)}), stage)))

    @cache
    def stages(method: str, i: int) -> dict[int, np.ndarray]:
        found = {}
        for count, output in enumerate(whole.call(f"staged_{method}", i), 1):
            last = output[:, 0] if method == DECISION and output.shape[1:] == (1,) else output
            if count in lengths:
                found[count] = last.copy()
        return {count: found.get(count, last) for count in lengths}

    return lambda recipe: replace(whole, call=lambda method, i: stages(method, i)[recipe[length]])


def _truncated(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """AdaBoost's staged methods round differently from its plain ones, so the model itself is cut short."""
    model = stage.fit(stage.build(max(recipes, key=lambda recipe: recipe["n_estimators"])))

    def answer(recipe: Recipe) -> Fitted:
        short, count = copy.copy(model), recipe["n_estimators"]
        short.estimators_, short.estimator_weights_ = (
            model.estimators_[:count],
            model.estimator_weights_[:count],
        )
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
