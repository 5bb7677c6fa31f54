"""Decision trees: a limit that stops no node gives the same tree as a looser one.

A tree is never cut back. Each search for a split draws from the random stream, so a tree is reused
only for limits under which the very same nodes would be searched.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import check_array

from declcv.core.recipe import Recipe
from declcv.engine.fast.sweeps.base import Answer, Sweep, from_votes, labels
from declcv.engine.stage import Stage

LIMITS = ("max_depth", "min_samples_split")
SAME_TREES = "any identical trees"
BUDGET = 2**27
"""Bytes per process, for trees that are kept in case they serve other limits."""


@dataclass
class _Grown:
    """A fitted tree, and its limits: the greatest depth, and the fewest rows that a node is split with."""

    model: Any
    limits: tuple[float, int]

    @cached_property
    def _open_nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """The depth and the row count of each node that would be split if the two limits allowed it."""
        tree = self.model.tree_
        leaf = self.model.min_samples_leaf
        fewest = 2 * leaf if isinstance(leaf, int) else 2
        nodes = ~(tree.impurity <= 0) & (tree.n_node_samples >= fewest)
        return tree.compute_node_depths()[nodes] - 1, tree.n_node_samples[nodes]

    def serves(self, limits: tuple[float, int]) -> bool:
        """Whether a fit under these other limits would search the same nodes, and so grow this tree."""
        depth, rows = self._open_nodes
        ours, theirs = ((depth < deepest) & (rows >= fewest) for deepest, fewest in (self.limits, limits))
        return bool((ours == theirs).all())


class TreeStore:
    """The trees grown on one stage by candidates that differ only in their limits and their number."""

    def __init__(self, key: str, stage: Stage) -> None:
        self.key = key
        self._rows = len(stage.y)
        self._bytes = 0
        self._trees: defaultdict[int, list[_Grown]] = defaultdict(list)
        convert = {"dtype": np.float32, "ensure_all_finite": False, "copy": True}
        # A split is searched for column by column.
        self.X = check_array(stage.X, accept_sparse="csc", order="F", **convert)
        self.sets = [check_array(rows, accept_sparse="csr", **convert) for rows in stage.sets]

    @classmethod
    def of(cls, recipe: Recipe, stage: Stage) -> "TreeStore":
        """The stage's store for this recipe. It replaces one for recipes with other arguments."""
        key = recipe.key_without("n_estimators", *LIMITS)
        if "trees" not in stage.shared or stage.shared["trees"].key != key:
            stage.shared["trees"] = cls(key, stage)
        return stage.shared["trees"]

    def tree(self, recipe: Recipe, number: int, grow: Callable[[], Any]) -> Any:
        """The recipe's tree of this number: an earlier one that is the same, or else what `grow` gives."""
        fewest = recipe["min_samples_split"]
        limits = (
            recipe["max_depth"] or math.inf,
            fewest if isinstance(fewest, int) else math.ceil(fewest * self._rows),
        )
        for grown in self._trees[number]:
            if grown.serves(limits):
                return grown.model
        model = grow()
        self._bytes += 2000 + 80 * model.tree_.node_count + model.tree_.value.nbytes
        if self._bytes < BUDGET and not recipe["ccp_alpha"]:  # Pruning hides the nodes that were searched.
            self._trees[number].append(_Grown(model, limits))
        return model


def votes(model: Any, X: Any, check: bool) -> np.ndarray:
    """A tree's probabilities or its prediction, for rows of a `TreeStore`."""
    if not hasattr(model, "classes_"):
        return model.predict(X, check_input=check)
    shares = model.predict_proba(X, check_input=check)
    return shares if model.n_outputs_ == 1 else np.hstack(shares)


def _prepare(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Fit one tree, unless a sibling's limits gave the same one on this stage."""
    (recipe,) = recipes
    store = TreeStore.of(recipe, stage)
    model = store.tree(recipe, 0, lambda: stage.fit(stage.build(recipe), store.X))
    fitted = from_votes(lambda i: votes(model, store.sets[i], True), getattr(model, "classes_", None))
    return lambda recipe: fitted


def categories_objection(recipe: Recipe) -> str | None:
    """Why a tree or forest can't be swept, if it splits on categories itself."""
    return None if recipe.args.get("categorical_features") is None else "categorical_features is set"


SWEEP = Sweep(
    "tree",
    labels("sklearn", "DecisionTree", "ExtraTree"),
    (),
    _prepare,
    categories_objection,
    alone=True,
    related=LIMITS,
    related_work=SAME_TREES,
)
