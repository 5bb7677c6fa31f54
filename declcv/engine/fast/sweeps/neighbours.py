"""Nearest neighbours: one long query, cut at each k.

Where distances tie across the cut, which neighbours a query for k returns depends on k. So the rows
for which that could change the answer are queried again.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import weighted_mode

from declcv.core.recipe import Recipe
from declcv.core.responses import PREDICT, PROBA, Fitted
from declcv.engine.fast.mirror import Declined
from declcv.engine.fast.sweeps.base import Answer, Sweep, labels
from declcv.engine.fast.sweeps.shortlist import kneighbors
from declcv.engine.stage import Stage, copied

_BEYOND = 6
"""How far the query looks past the largest k, to see the end of most ties."""
_CLOSE = 1e-12
# Other metrics can give NaN, as 0/0 or for missing cells, and then the neighbours depend on the query.
_METRICS = ("minkowski", "euclidean", "l2", "manhattan", "cityblock", "l1", "chebyshev", "cosine", "hamming")

Found = tuple[np.ndarray, np.ndarray]
"""The distance and the target of each row's neighbours."""


class _Query:
    """The neighbours of one set of rows, for any k up to `most`."""

    def __init__(self, model: Any, train: Any, X: Any, target: np.ndarray, most: int, threads: int) -> None:
        self._model = model
        self._target = target
        # Threads divide a brute-force search by its number of rows, and so break its ties differently.
        self._separable = threads == 1 or model._fit_method != "brute"
        self._X = X.tocsr() if sparse.issparse(X) else X
        self._width = min(most + _BEYOND, len(target))
        distance, index = kneighbors(model, train, self._X, self._width)
        self._distance, self._values = _ordered((distance, target[index]))
        if self._distance.dtype != np.float64:
            raise Declined("sums in single precision depend on the neighbours' order")
        if not np.isfinite(self._distance).all():
            raise Declined("the distances overflow")
        # A run of tied distances is mixed if it holds several targets, or may go on past the query's end.
        tied = np.diff(self._distance) <= _CLOSE * self._distance[:, 1:]
        starts_run = np.column_stack([np.ones(len(tied), dtype=bool), ~tied])
        run = np.cumsum(starts_run).reshape(self._distance.shape)
        mixed = np.zeros(run[-1, -1] + 1, dtype=bool)
        mixed[run[:, 1:][tied & (self._values[:, 1:] != self._values[:, :-1])]] = True
        mixed[run[:, -1]] |= self._width < len(target)
        self._unsure = tied & mixed[run[:, 1:]]
        self._last: tuple[int, Found] | None = None

    def nearest(self, k: int) -> Found:
        """Each row's k nearest neighbours, with ties ordered by target. The last k's are kept."""
        if self._last is None or self._last[0] != k:
            self._last = k, self._first(k)
        return self._last[1]

    def plainly(self, k: int) -> Found:
        """The k neighbours from the model's own query, in the very order in which a plain fit sees them."""
        return self._ask(self._X, k)

    def _first(self, k: int) -> Found:
        """The long query's first k neighbours. Rows where a tie at k could matter are queried again."""
        distance = self._distance[:, :k]
        values = self._values[:, :k]
        if k == self._width:
            return distance, values
        rows = np.flatnonzero(self._unsure[:, k - 1])
        if not len(rows):
            return distance, values
        some = self._X.iloc[rows] if hasattr(self._X, "iloc") else self._X[rows]
        # Brute force multiplies matrices, and that can round a row differently among other rows.
        few = self._separable and 3 * len(rows) <= len(distance)
        if not few or (self._ask(some, self._width)[0] != self._distance[rows]).any():
            return _ordered(self.plainly(k))
        distance = distance.copy()
        values = values.copy()
        distance[rows], values[rows] = _ordered(self._ask(some, k))
        return distance, values

    def _ask(self, X: Any, k: int) -> Found:
        """The fitted model's own query for the k neighbours of these rows."""
        distance, index = self._model.kneighbors(X, k)
        return distance, self._target[index]


def _ordered(found: Found) -> Found:
    """The neighbours with ties sorted by target, so that their sums don't depend on the query's length."""
    order = np.lexsort(found[::-1], axis=1)
    return np.take_along_axis(found[0], order, axis=1), np.take_along_axis(found[1], order, axis=1)


def _weights(distance: np.ndarray) -> np.ndarray:
    """Each neighbour's inverse distance. In a row with any at distance 0, only those count."""
    with np.errstate(divide="ignore"):
        weights = 1.0 / distance
    touching = np.isinf(weights)
    return np.where(touching.any(axis=1, keepdims=True), touching, weights)


def _mean(query: _Query, k: int, by_distance: bool) -> np.ndarray:
    """A regressor's prediction: the mean target of each row's k neighbours."""
    distance, values = query.nearest(k)
    if not by_distance:
        return np.ascontiguousarray(values).mean(axis=1)
    weights = _weights(distance)
    return (values * weights).sum(axis=1) / weights.sum(axis=1)


def _shares(query: _Query, k: int, by_distance: bool, classes: int) -> np.ndarray:
    """A classifier's probabilities: each class's share of the votes of each row's k neighbours."""
    distance, codes = query.nearest(k)
    cells = (np.arange(len(codes))[:, None] * classes + codes).ravel()
    weights = _weights(distance).ravel() if by_distance else None
    votes = np.bincount(cells, weights, len(codes) * classes).reshape(-1, classes)
    return votes / votes.sum(axis=1, keepdims=True)


def _labels(query: _Query, k: int, by_distance: bool, shares: np.ndarray) -> np.ndarray:
    """A classifier's prediction, as each row's class code, given the classes' `shares` of the votes."""
    if by_distance:
        is_tied = (shares >= shares.max(axis=1, keepdims=True) - _CLOSE).sum(axis=1) > 1
        if (is_tied & (query.nearest(k)[0][:, 0] > 0)).any():  # The rounding of a sum decides these votes.
            distance, codes = query.plainly(k)
            return weighted_mode(codes, _weights(distance), axis=1)[0].ravel().astype(int)
    return shares.argmax(axis=1)


def _longest_queries(recipes: Sequence[Recipe], rows: int) -> dict[bool, int]:
    """The largest k below half the training rows, under `False`, and the largest from there, under `True`.

    At half the rows, `algorithm="auto"` turns to brute force. A k above all the rows fails, and is left out.
    """
    ascending = sorted(recipe["n_neighbors"] for recipe in recipes)
    return {k >= rows // 2: k for k in ascending if k <= rows}


def _prepare(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Fit one model for the largest k. Each answer reads the first neighbours of that model's query."""
    if stage.y.ndim > 1:
        raise Declined("there are several targets")
    if stage.y.dtype == np.float32:
        raise Declined("sums in single precision depend on the neighbours' order")
    classes = None
    target = stage.y
    if recipes[0].label.endswith("Classifier"):
        classes, target = np.unique(stage.y, return_inverse=True)
    most = _longest_queries(recipes, len(target))
    models = {large: stage.fit(stage.build(recipes[0].with_args(n_neighbors=k))) for large, k in most.items()}

    @cache
    def queries(large: bool, i: int) -> _Query:
        return _Query(models[large], stage.X, copied(stage.sets[i]), target, most[large], stage.threads)

    def answer(recipe: Recipe) -> Fitted:
        """The candidate with its own k and weights, as a model that reads the shared query."""
        k = recipe["n_neighbors"]
        by_distance = recipe["weights"] == "distance"
        if k > len(target):
            raise Declined("there are too few rows")
        query = partial(queries, k >= len(target) // 2)
        if classes is None:
            return Fitted([PREDICT], lambda method, i: _mean(query(i), k, by_distance))
        shares = cache(lambda i: _shares(query(i), k, by_distance, len(classes)))

        def call(method: str, i: int) -> np.ndarray:
            return shares(i) if method == PROBA else classes[_labels(query(i), k, by_distance, shares(i))]

        return Fitted([PREDICT, PROBA], call, classes)

    return answer


def _objection(recipe: Recipe) -> str | None:
    """Why a shared query can't serve this nearest-neighbours model, if it can't."""
    if recipe["weights"] not in ("uniform", "distance", None) or recipe["n_neighbors"] is None:
        return "the weights are a function, or n_neighbors is null"
    return None if recipe["metric"] in _METRICS else "the metric isn't Minkowski's, cosine or hamming"


SWEEP = Sweep(
    "neighbours",
    labels("sklearn", "KNeighbors"),
    ("n_neighbors", "weights"),
    _prepare,
    _objection,
    alone=True,
)
