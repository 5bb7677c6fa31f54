"""Ridge on sparse rows: the conjugate gradients of every alpha and target, in step with each other.

Where the solver stops depends on its last bits, so each system takes the very steps that scikit-learn and
scipy take. What is shared is the pass over the matrix, which serves all systems at once.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from declcv.core.recipe import Recipe
from declcv.engine.fast.mirror import Declined, Mirror, sklearn_labels

MIRROR = Mirror(
    "sparse ridge", sklearn_labels("Ridge", "RidgeClassifier"), libraries=("sklearn", "numpy", "scipy")
)
_BLOCK = 2**18
"""The most numbers in one block of vectors, which should stay in the processor's cache."""

Solver = Callable[[float], np.ndarray]
"""Gives an alpha's coefficients, with a row for each target."""


class _Centred:
    """A sparse matrix less its columns' means, with weighted rows. It multiplies vectors given as rows."""

    def __init__(self, X: Any, means: np.ndarray, root_weights: np.ndarray) -> None:
        self._X = X
        self._transposed = X.T
        self._means = means
        self._roots = root_weights

    def times(self, vectors: np.ndarray) -> np.ndarray:
        return _product(self._X, vectors) - np.vecdot(vectors, self._means)[:, None] * self._roots

    def transposed_times(self, vectors: np.ndarray) -> np.ndarray:
        return _product(self._transposed, vectors) - np.vecdot(vectors, self._roots)[:, None] * self._means

    def gram_times(self, vectors: np.ndarray, wide: bool) -> np.ndarray:
        """The product with the Gram matrix: that of the rows if `wide`, and otherwise that of the columns."""
        if wide:
            return self.times(self.transposed_times(vectors))
        return self.transposed_times(self.times(vectors))


def _product(X: Any, vectors: np.ndarray) -> np.ndarray:
    """The sparse matrix times each vector, with vectors and results as rows."""
    return np.ascontiguousarray((X @ vectors.T).T)


def solver(
    recipes: Sequence[Recipe], X: Any, y: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, Solver]:
    """The columns' means, and a function from each recipe's alpha to ridge's coefficients for it.

    `X` is sparse and `y` centred. All alphas and targets are solved together, by conjugate gradients.
    """
    first = recipes[0]
    rows, columns = X.shape
    if MIRROR.untested or X.dtype != np.float64 or first["solver"] != "auto":
        raise Declined("only the default solver is mirrored for sparse rows, in double precision")
    means = mean_variance_axis(X, 0, weights)[0] if first["fit_intercept"] else np.zeros(columns)
    roots = np.ones(rows) if weights is None else np.sqrt(weights)
    if weights is not None:
        X = sparse.dia_array((roots, 0), shape=(rows, rows)) @ X
        y = y * roots[:, None]
    trial = np.random.default_rng(0).normal(size=(2, columns))
    if (_product(X, trial)[0] != X @ trial[0]).any() or np.vecdot(trial, trial)[0] != trial[0].dot(trial[0]):
        raise Declined("a block of vectors rounds differently from one here")
    matrix = _Centred(X, means, roots)
    wide = columns > rows
    targets = y.T if wide else np.vstack([matrix.transposed_times(target[None]) for target in y.T])
    alphas = list(dict.fromkeys(recipe["alpha"] for recipe in recipes))
    systems = [(alpha, target) for alpha in alphas for target in targets]
    most = 10 * min(X.shape) if wide or first["max_iter"] is None else first["max_iter"]
    size = max(1, _BLOCK // max(X.shape))
    blocks = []
    for start in range(0, len(systems), size):
        penalties, sides = map(np.array, zip(*systems[start : start + size], strict=True))
        found = _solutions(matrix, wide, penalties.astype(float)[:, None], sides, first["tol"], most)
        blocks.append(matrix.transposed_times(found) if wide else found)
    coefficients = np.vstack(blocks).reshape(len(alphas), -1, columns)
    return means, dict(zip(alphas, coefficients, strict=True)).__getitem__


def _solutions(
    matrix: _Centred, wide: bool, alphas: np.ndarray, residual: np.ndarray, tolerance: float, most: int
) -> np.ndarray:
    """Solve ridge's system (Gram matrix + alpha I) x = b for each row b of `residual`, with its alpha.

    This is conjugate gradients for at most `most` steps. A system is left alone once it has converged.
    """
    found = np.zeros_like(residual)
    live = np.arange(len(residual))
    squares = np.vecdot(residual, residual)
    goals = tolerance * np.sqrt(squares)
    direction = residual.copy()
    for iteration in range(most):
        going = ~(np.sqrt(squares) < goals)
        if iteration == 0:  # A right-hand side of zeros is solved already.
            going &= squares != 0
        if not going.all():
            state = live, alphas, residual, direction, squares, goals
            live, alphas, residual, direction, squares, goals = (part[going] for part in state)
        if not len(live):
            break
        image = matrix.gram_times(direction, wide) + alphas * direction
        step = (squares / np.vecdot(direction, image))[:, None]
        found[live] += step * direction
        residual -= step * image
        earlier = squares
        squares = np.vecdot(residual, residual)
        direction = direction * (squares / earlier)[:, None] + residual
    return found
