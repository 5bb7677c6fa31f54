"""Forests: the first n trees of a larger forest are the forest of n trees.

Where rows are drawn without weights, the trees are grown one by one. Then those that the limits don't
change are shared, and none pays for being cloned and configured.
"""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from declcv.core.recipe import Recipe
from declcv.engine.fast.sweeps.base import Answer, Sweep, classes_in, from_votes, labels
from declcv.engine.fast.sweeps.trees import LIMITS, SAME_TREES, TreeStore, categories_objection, votes
from declcv.engine.stage import Stage


def _prepare(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Grow the largest forest's trees, and keep their mean vote on each set at each candidate's size."""
    sizes = {recipe["n_estimators"] for recipe in recipes}
    largest = recipes[0].with_args(n_estimators=max(sizes))
    store = TreeStore.of(largest, stage)
    totals: list[Any] = [0.0] * len(stage.sets)
    means = {}
    for count, tree in enumerate(_trees(largest, stage, store), 1):  # In order, as the forest sums them.
        totals = [total + votes(tree, X, count == 1) for total, X in zip(totals, store.sets, strict=True)]
        if count in sizes:
            means[count] = [total / count for total in totals]
    classes = classes_in(stage.y) if largest.label.endswith("Classifier") else None
    return lambda recipe: from_votes(means[recipe["n_estimators"]].__getitem__, classes)


def _trees(recipe: Recipe, stage: Stage, store: TreeStore) -> Iterable[Any]:
    """The forest's trees in order: grown one by one where that is exact, and otherwise by its own fit."""
    if Grower.may_serve(recipe, stage):
        # A forest of one checks the data, and shows that this scikit-learn draws as `Grower` does.
        pilot = stage.fit(stage.build(recipe.with_args(n_estimators=1)), store.X)
        y = _coded(stage.y) if hasattr(pilot, "classes_") else stage.y.copy()
        check = sparse.issparse(store.X) or bool(np.isnan(store.X).any())  # It finds the missing values.
        grower = Grower(pilot, len(y), lambda tree, counts: tree.fit(store.X, y, counts, check_input=check))
        seeds = Grower.seeds(recipe)
        if grower.agrees(seeds[0]):
            rest = (store.tree(recipe, i, partial(grower.grow, seeds[i])) for i in range(1, len(seeds)))
            return chain([grower.first], rest)
    return stage.fit(stage.build(recipe), store.X).estimators_


def _coded(y: np.ndarray) -> np.ndarray:
    """Each label's position among its target's classes, which is what a forest gives its trees."""
    return np.apply_along_axis(lambda labels: np.searchsorted(np.unique(labels), labels), 0, y)


class Grower:
    """Grows further trees of a forest, as copies of the one tree of a fitted `pilot` with other seeds.

    `fit` fits a tree, given how often each of the `rows` training rows was drawn for it.
    """

    def __init__(self, pilot: Any, rows: int, fit: Callable[[Any, np.ndarray | None], Any]) -> None:
        self._pilot = pilot
        self.first = pilot.estimators_[0]
        self._rows = rows
        self._fit = fit
        self._random = np.random.RandomState(0)  # Seeding it again is far quicker than making another.

    @staticmethod
    def may_serve(recipe: Recipe, stage: Stage) -> bool:
        """Whether the forest has a seed, runs on one thread, and draws all rows without weights."""
        unweighted = stage.weights is None and recipe.args.get("class_weight") is None
        parallel = not stage.threads and recipe["n_jobs"] not in (None, 1)
        has_seed = type(recipe["random_state"]) is int
        return unweighted and not parallel and recipe["max_samples"] is None and has_seed

    @staticmethod
    def seeds(recipe: Recipe) -> np.ndarray:
        """The seed that the forest gives each of its trees."""
        return np.random.RandomState(recipe["random_state"]).randint(2**31 - 1, size=recipe["n_estimators"])

    def agrees(self, seed: int) -> bool:
        """Whether scikit-learn gave the forest's first tree this seed, and the rows that `grow` would draw.

        If so, further trees can be grown here.
        """
        drawn = self._pilot.estimators_samples_[0]
        return self.first.random_state == seed and np.array_equal(drawn, self._sample(seed))

    def grow(self, seed: int) -> Any:
        """The tree that the forest would fit with this seed."""
        counts = np.bincount(self._sample(seed), minlength=self._rows) if self._pilot.bootstrap else None
        tree = copy.copy(self.first)
        tree.random_state = self._random
        self._random.seed(seed)
        return self._fit(tree, counts)

    def _sample(self, seed: int) -> np.ndarray:
        """The positions of the training rows that the tree with this seed gets."""
        rows = self._rows
        self._random.seed(seed)
        return self._random.randint(0, rows, rows) if self._pilot.bootstrap else np.arange(rows)


SWEEP = Sweep(
    "forest",
    labels("sklearn", "RandomForest", "ExtraTrees"),
    ("n_estimators",),
    _prepare,
    lambda recipe: "oob_score is on" if recipe["oob_score"] else categories_objection(recipe),
    alone=True,
    related=LIMITS,
    related_work=SAME_TREES,
)
