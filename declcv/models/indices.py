"""Checks the indices in a loaded model's trees and sparse matrices, which native code follows unchecked."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

_BOOSTERS = (GradientBoostingClassifier, GradientBoostingRegressor)
_SURVIVAL_BOOSTER = "sksurv.ensemble.boosting.GradientBoostingSurvivalAnalysis"
_DECISION_TREE = "sklearn.tree._tree.Tree"
_BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
_NEIGHBOUR_TREES = ("sklearn.neighbors._kd_tree.KDTree", "sklearn.neighbors._ball_tree.BallTree")
TREE_TYPES = (_DECISION_TREE, _BOOSTED_TREE, *_NEIGHBOUR_TREES)
"""The dotted names of the trees that `has_stray_indices` checks, and that may therefore be trusted."""


def has_stray_indices(model: Any) -> bool:
    """Whether a tree or sparse matrix points outside itself, or at a feature that its owner doesn't take."""
    return not all(_is_sound(part, features) for part, features in _indexed_parts(model, 0, set()))


def _type_name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__name__}"


def _indexed_parts(value: Any, features: int, seen: set[tuple[int, int]]) -> Iterator[tuple[Any, int]]:
    """Each tree and sparse matrix anywhere in a loaded object, with the number of features it will get.

    `features` is that number for the nearest estimator around `value`. `seen` guards against cycles.
    """
    if (id(value), features) in seen:
        return
    seen.add((id(value), features))
    parts: Iterable[Any] = ()
    if _type_name(value) in TREE_TYPES or sparse.issparse(value):
        yield value, features
    elif isinstance(value, dict):
        parts = value.values()
    elif isinstance(value, list | tuple | set):
        parts = value
    elif isinstance(value, np.ndarray):
        parts = value.flat if value.dtype == object else ()
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        parts = vars(value).values()
        features = vars(value).get("n_features_in_", features)
        if isinstance(value, _BOOSTERS) or _type_name(value) == _SURVIVAL_BOOSTER:
            # Its rows go straight to the trees, past the estimators that hold them.
            parts = [*parts, *(member.tree_ for member in np.ravel(getattr(value, "estimators_", ())))]
    for part in parts:
        yield from _indexed_parts(part, features, seen)


def _is_sound(part: Any, features: int) -> bool:
    """Whether all indices of a loaded tree or sparse matrix are in range, if it is given so many features.

    Native code follows them unchecked, so a damaged file could otherwise crash the process.
    """
    if sparse.issparse(part):
        return _is_sound_matrix(part)
    if _type_name(part) in _NEIGHBOUR_TREES:
        return _is_sound_neighbour_tree(part)
    if _type_name(part) == _BOOSTED_TREE:
        return _is_sound_boosted_tree(part, features)
    if part.node_count != part.capacity:
        return False
    left = part.children_left
    return _are_sound_nodes(left != -1, left, part.children_right, part.feature, features)


def _is_sound_neighbour_tree(tree: Any) -> bool:
    """Whether a k-d or ball tree's indices point only at its rows and its nodes."""
    rows, order, nodes, _ = map(np.asarray, tree.get_arrays())
    right_children = 2 * np.flatnonzero(nodes["is_leaf"] == 0) + 2
    return (
        _within(order, 0, len(rows))
        and _within((nodes["idx_start"], nodes["idx_end"]), 0, len(order) + 1)
        and _within(right_children, 0, len(nodes))
    )


def _is_sound_boosted_tree(tree: Any, features: int) -> bool:
    """Whether a histogram booster's tree has sound nodes, and each categorical one a set of categories."""
    nodes = tree.nodes
    is_inner = nodes["is_leaf"] == 0
    category_sets = nodes["bitset_idx"][is_inner & (nodes["is_categorical"] != 0)]
    if not _within(category_sets, 0, len(tree.raw_left_cat_bitsets)):
        return False
    return _are_sound_nodes(is_inner, nodes["left"], nodes["right"], nodes["feature_idx"], features)


def _are_sound_nodes(
    is_inner: np.ndarray, left: np.ndarray, right: np.ndarray, feature: np.ndarray, features: int
) -> bool:
    """Whether each inner node of a tree tests an existing feature and has later nodes as its children.

    So no path can loop or leave the tree. The arrays have an entry for each node.
    """
    inner = np.flatnonzero(is_inner)
    return (
        len(is_inner) > 0
        and _within((left[inner], right[inner]), inner + 1, len(is_inner))
        and _within(feature[inner], 0, features)
    )


def _is_sound_matrix(matrix: Any) -> bool:
    """Whether a sparse matrix's indices lie within its shape."""
    try:
        if matrix.format in ("csr", "csc"):
            matrix.check_format(full_check=True)
            return bool((np.diff(matrix.indptr) >= 0).all())  # SciPy skips this for an empty matrix.
        # The constructors of these two formats check their indices.
        indices = matrix.coords if matrix.format == "coo" else matrix.offsets
        type(matrix)((matrix.data, indices), shape=matrix.shape)
    except (ValueError, AttributeError):
        return False
    return True


def _within(indices: Any, start: Any, stop: int) -> bool:
    """Whether each index is at least `start`, which may differ for each, and below `stop`."""
    indices = np.asarray(indices)
    return bool(((indices >= start) & (indices < stop)).all())
