"""A search tree's nearest neighbours, found by a matrix product where that is quicker.

With more than a few columns, a tree visits most rows, one at a time. A product ranks them all at once,
but rounds differently. So it only draws up a shortlist, whose distances are then summed as the tree
sums them.
"""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from declcv.engine.fast.mirror import Mirror
from declcv.engine.fast.sweeps.base import labels

MIRROR = Mirror("shortlist", labels("sklearn", "KNeighbors"))
_TRIAL_ROWS = 32
_BLOCK = 2**18

Neighbours = tuple[np.ndarray, np.ndarray]
"""The distance and the position of each row's neighbours, nearest first."""


def kneighbors(model: Any, train: Any, X: Any, k: int) -> Neighbours:
    """What `model.kneighbors(X, k)` gives but for the order of ties, by a matrix product where that pays.

    `train` has the rows that the model was fitted on.
    """
    # A tree is the quicker with few columns or many rows, where it can pass over most of them.
    pays = train.shape[1] >= 8 and k < train.shape[0] <= 20_000 and X.shape[0] >= 4 * _TRIAL_ROWS
    if pays and _searches_a_tree(model) and not MIRROR.untested:
        found = Shortlist(train).kneighbors(X, k)
        # A compiler that fuses multiplication and addition gives the tree other last bits.
        if np.array_equal(found[0][:_TRIAL_ROWS], model.kneighbors(X[:_TRIAL_ROWS], k)[0]):
            return found
    return model.kneighbors(X, k)


def _searches_a_tree(model: Any) -> bool:
    return bool(model._fit_method != "brute" and model.effective_metric_ == "euclidean")


class Shortlist:
    """Stands in for a fitted model that searches a tree by Euclidean distance."""

    def __init__(self, train: Any) -> None:
        self._train = check_array(train, dtype=np.float64, order="F")
        self._centre = self._train.mean(axis=0)
        self._scale = np.abs(self._train - self._centre).max() or 1.0
        points = self._rough(self._train)
        # A row with a 1 added, times this, gives its squared distances less its own squared length.
        self._factors = np.vstack([-2 * points.T, np.vecdot(points, points)])

    def kneighbors(self, X: Any, k: int) -> Neighbours:
        """The distance and the position of each row's k nearest training rows, found a block at a time."""
        rows = check_array(X, dtype=np.float64)
        step = max(8, _BLOCK // len(self._train))
        with np.errstate(all="ignore"):
            blocks = [self._nearest(rows[start : start + step], k) for start in range(0, len(rows), step)]
        distance, index = map(np.concatenate, zip(*blocks, strict=True))
        return distance, index

    def _rough(self, rows: np.ndarray) -> np.ndarray:
        """Rows centred, scaled and in single precision, in which the product is quick and can't overflow."""
        return ((rows - self._centre) / self._scale).astype(np.float32)

    def _nearest(self, rows: np.ndarray, k: int) -> Neighbours:
        """Each row's k nearest training rows, by exact distances to those on its shortlist."""
        row, other = self._pairs(self._rough(rows), k)
        squares = np.zeros(len(row))
        for ours, theirs in zip(rows.T, self._train.T, strict=True):
            squares += (ours[row] - theirs[other]) ** 2
        by_distance = np.lexsort((squares, row))
        starts = np.searchsorted(row, np.arange(len(rows)))
        nearest = by_distance[starts[:, None] + np.arange(k)]
        return np.sqrt(squares[nearest]), other[nearest]

    def _pairs(self, points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Each point with every training row that may be among its nearest k, whatever the rounding.

        The product errs by less than c (|p|² + |x|²), and |x|² is at most 2 |p|² + 2 |p - x|².
        """
        rough = np.column_stack([points, np.ones(len(points), np.float32)]) @ self._factors
        kth = np.partition(rough, k - 1)[:, k - 1]
        length = np.vecdot(points, points)
        c = (2 * points.shape[1] + 8) * np.finfo(np.float32).eps
        limit = kth + 10 * c * (length + np.abs(kth + length)) + 1e-30
        return np.divmod(np.flatnonzero(~(rough > limit[:, None])), len(self._train))
