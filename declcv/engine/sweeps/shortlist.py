"""A search tree's nearest neighbours, found by a matrix product where that is quicker.

With more than a few columns, a tree visits most rows, one at a time. A product ranks them all at once,
but rounds differently. So it only draws up a shortlist, whose distances are then summed as the tree
sums them.
"""

from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

_TRIAL_ROWS = 48
_SPARE = 2

Neighbours = tuple[np.ndarray, np.ndarray]
"""The distance and the position of each row's neighbours, nearest first."""


def kneighbors(model: Any, train: Any, X: Any, k: int) -> Neighbours:
    """`model.kneighbors(X, k)`, but for the order of ties. The clock decides the route, never a number."""
    if X.shape[0] < 4 * _TRIAL_ROWS or k + _SPARE > train.shape[0] or not _searches_a_tree(model, train, X):
        return model.kneighbors(X, k)
    shortlist, trial = Shortlist(model, train), X[:_TRIAL_ROWS]
    started = perf_counter()
    expected = model.kneighbors(trial, k)[0]
    between = perf_counter()
    found = shortlist.kneighbors(trial, k)[0]
    quicker = perf_counter() - between < between - started
    # A compiler that fuses multiplication and addition gives the tree other last bits.
    return (shortlist if quicker and np.array_equal(found, expected) else model).kneighbors(X, k)


def _searches_a_tree(model: Any, train: Any, X: Any) -> bool:
    if sparse.issparse(train) or sparse.issparse(X) or model.effective_metric_ != "euclidean":
        return False
    if model.algorithm == "auto":
        return bool(train.shape[1] <= 15 and model.n_neighbors < len(train) // 2)
    return bool(model.algorithm != "brute")


class Shortlist:
    """Stands in for a fitted model that searches a tree by Euclidean distance."""

    def __init__(self, model: Any, train: Any) -> None:
        from sklearn.neighbors import NearestNeighbors

        self._model, self._train = model, check_array(train, dtype=np.float64)
        self._centre = self._train.mean(axis=0)
        centred = self._train - self._centre
        self._reach = np.vecdot(centred, centred).max()
        self._products = NearestNeighbors(algorithm="brute").fit(centred)

    def kneighbors(self, X: Any, k: int) -> Neighbours:
        rows = check_array(X, dtype=np.float64)
        centred = rows - self._centre
        rough, index = self._products.kneighbors(centred, k + _SPARE)
        squares = np.zeros(index.shape)
        for ours, theirs in zip(rows.T, self._train.T, strict=True):
            squares += (ours[:, None] - theirs[index]) ** 2
        order = np.argsort(squares, axis=1)[:, :k]
        squares, index = (np.take_along_axis(part, order, axis=1) for part in (squares, index))
        distance = np.sqrt(squares)
        # Where rounding could have kept a neighbour off the list, the tree is asked.
        error = 16 * (rows.shape[1] + 4) * np.finfo(float).eps * (np.vecdot(centred, centred) + self._reach)
        if (unsure := ~(squares[:, -1] < rough[:, -1] ** 2 - error)).any():
            distance[unsure], index[unsure] = self._model.kneighbors(X[unsure], k)
        return distance, index
