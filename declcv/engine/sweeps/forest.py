"""Forests: the first n trees of a larger forest are the forest of n trees."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from sklearn.utils import check_array

from declcv.engine.recipe import Recipe
from declcv.engine.responses import PREDICT, PROBA
from declcv.engine.stage import Stage
from declcv.engine.sweeps.base import Answer, Sweep, from_votes, labels


def _prepare(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    sizes = {recipe["n_estimators"] for recipe in recipes}
    forest = stage.fit(stage.build(recipes[0].with_args(n_estimators=max(sizes))))
    classes = getattr(forest, "classes_", None)

    @cache
    def means(i: int) -> dict[int, np.ndarray]:
        X = check_array(stage.sets[i], dtype=np.float32, accept_sparse="csr", ensure_all_finite=False)
        total: Any = 0.0
        found = {}
        for count, tree in enumerate(forest.estimators_, 1):  # In order, as the forest sums them.
            total = total + getattr(tree, PREDICT if classes is None else PROBA)(X, check_input=count == 1)
            if count in sizes:
                found[count] = total / count
        return found

    return lambda recipe: from_votes(lambda i: means(i)[recipe["n_estimators"]], classes)


SWEEP = Sweep(
    "forest",
    labels("sklearn", "RandomForest", "ExtraTrees"),
    ("n_estimators",),
    _prepare,
    lambda recipe: "oob_score is on" if recipe["oob_score"] else None,
)
