"""Ridge: every alpha solves the same Gram matrix, in the steps of scikit-learn's Cholesky solver."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import check_array, compute_sample_weight

from declcv.core.recipe import Recipe
from declcv.core.responses import DECISION, PREDICT, Fitted, labels_from
from declcv.engine.fast.mirror import Declined, Mirror, sklearn_labels
from declcv.engine.fast.sweeps import conjugate
from declcv.engine.fast.sweeps.base import Answer, Sweep
from declcv.engine.stage import Stage

_RIDGES = sklearn_labels("Ridge", "RidgeClassifier")
SOLVER = Mirror("Cholesky solver", _RIDGES, libraries=("scipy",))


def _prepare(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Centre and weight the training rows once. Each answer then solves for its own alpha."""
    first = recipes[0]
    y = stage.y
    weights = stage.weights
    classes = None
    X = check_array(stage.X, accept_sparse=["csr", "csc"], dtype=[np.float64, np.float32], copy=True)
    if weights is not None:
        weights = weights.astype(X.dtype)
    if first.label == "sklearn.RidgeClassifier":
        weights = np.ones(len(y), X.dtype) if weights is None else weights
        if first["class_weight"]:
            weights = (weights * compute_sample_weight(first["class_weight"], y)).astype(X.dtype)
        classes, y, labels_of = _signs(y)
    y = y.astype(X.dtype)
    y_mean = np.average(y, axis=0, weights=weights) if first["fit_intercept"] else np.zeros((), X.dtype)
    solver = conjugate.solver if sparse.issparse(X) else _cholesky
    x_mean, solve = solver(recipes, X, (y - y_mean).reshape(len(y), -1), weights)
    rows = cache(lambda i: check_array(stage.sets[i], accept_sparse=["csr", "csc", "coo"]))

    def answer(recipe: Recipe) -> Fitted:
        """The candidate's linear model, from the coefficients for its alpha."""
        coef = solve(recipe["alpha"])
        coef = coef.ravel() if len(coef) == 1 else coef
        intercept = y_mean - x_mean @ coef.T

        def call(method: str, i: int) -> np.ndarray:
            linear = rows(i) @ coef.T + intercept
            if classes is None or method == DECISION:
                return linear
            return labels_of(linear)

        return Fitted([PREDICT] if classes is None else [PREDICT, DECISION], call, classes)

    return answer


def _signs(y: np.ndarray) -> tuple[np.ndarray, np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """A classifier's classes, the columns of 1 and -1 that it regresses on, and how its scores give labels.

    There is a column for each class, or for each of several labels.
    """
    if y.ndim > 1:
        return np.arange(y.shape[1]), 2 * y - 1, lambda scores: (scores > 0).astype(int)
    classes = np.unique(y)
    if len(classes) < 2:
        raise Declined("there is one class")
    signs = np.where(y[:, None] == (classes[1:] if len(classes) == 2 else classes), 1, -1)
    return classes, signs, lambda scores: labels_from(scores, classes)


def _cholesky(
    recipes: Sequence[Recipe], X: np.ndarray, y: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, conjugate.Solver]:
    """The columns' means, and a function that gives ridge's coefficients for any alpha.

    `X` is dense and `y` centred. Both are overwritten.
    """
    means = np.zeros(X.shape[1], X.dtype)
    if recipes[0]["fit_intercept"]:
        means = np.average(X, axis=0, weights=weights)
        X -= means
    if weights is not None:
        X *= np.sqrt(weights)[:, None]
        y *= np.sqrt(weights)[:, None]
    wide = X.shape[1] > X.shape[0]
    gram, right = (X @ X.T, y) if wide else (X.T @ X, X.T @ y)
    # With an alpha above this, the system is well conditioned, so that needn't be estimated each time.
    safe = 10 * len(gram) * np.finfo(X.dtype).eps * np.trace(gram)
    direct = len(gram) > 1 and not SOLVER.untested  # scipy solves a single equation by division.
    posv = linalg.get_lapack_funcs("posv", (gram,))

    def solve(alpha: float) -> np.ndarray:
        """The coefficients for this alpha, with a row for each target."""
        system = gram.copy()
        system.ravel()[:: len(system) + 1] += X.dtype.type(alpha)
        if direct and alpha > safe:
            _, solution, failed = posv(system.T, right, overwrite_a=True)
            if failed:
                raise Declined("the system is singular")
        else:
            try:
                solution = linalg.solve(system, right, assume_a="pos", overwrite_a=True)
            except linalg.LinAlgError as error:
                raise Declined("the system is singular") from error
        return (X.T @ solution if wide else solution).T

    return means, solve


def _objection(recipe: Recipe) -> str | None:
    """Why a shared Gram matrix can't serve this ridge model, if it can't."""
    if recipe["solver"] not in ("auto", "cholesky") or recipe["positive"]:
        return "the solver isn't Cholesky's"
    return None if isinstance(recipe["alpha"], int | float) else "alpha is a list"


SWEEP = Sweep(
    "ridge",
    _RIDGES,
    ("alpha",),
    _prepare,
    _objection,
    alone=True,
)
