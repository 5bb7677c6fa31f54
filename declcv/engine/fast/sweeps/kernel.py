"""Support vector machines: one kernel matrix serves every C.

A difference in a kernel's last bit can send the solver down another path, which ends anywhere within
its tolerance. So the kernel is computed exactly as libsvm computes it: one BLAS dot product per pair,
where a matrix product would be quicker, and the C library's `exp`.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import sklearn
from scipy import sparse, special
from scipy.linalg.blas import ddot
from sklearn.utils import check_array

from declcv.core.recipe import Recipe
from declcv.core.responses import DECISION, PREDICT, Fitted
from declcv.engine.fast.mirror import Declined, sklearn_labels
from declcv.engine.fast.sweeps.base import Answer, Sweep
from declcv.engine.stage import Stage

BUDGET = 2**30
"""Bytes per process, for the kernel and for the products or distances that it is made from."""
_PILOT_ROWS = 200
_BLOCK = 2**15


def _prepare(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Compute the kernel that these models share. Each answer then fits a model on it."""
    first = recipes[0]
    X, *sets = _dense_features(recipes, stage)
    radial = first["kernel"] == "rbf"
    pairs, *others = stage.once(("pairs", radial), lambda: _pairs(X, sets, radial), _kernel_bytes(stage))
    gamma = _gamma(first["gamma"], X)
    train = pairs
    if first["kernel"] != "linear":
        train = _symmetric(len(X), lambda rows, columns: _kernel(pairs[rows, columns], first, gamma))
    kernels = [_kernel(other, first, gamma) for other in others]
    if not all(np.isfinite(kernel.sum()) for kernel in (train, *kernels)):
        raise Declined("the kernel overflows")

    def answer(recipe: Recipe) -> Fitted:
        """The candidate, fitted on the shared kernel."""
        with sklearn.config_context(assume_finite=True):
            model = stage.fit(stage.build(recipe.with_args(kernel="precomputed")), train)

        @cache
        def call(method: str, i: int) -> np.ndarray:
            if method == PREDICT and len(getattr(model, "classes_", ())) == 2:
                # libsvm would sum over the support vectors again, only to take the sum's sign.
                return model.classes_[(call(DECISION, i) >= 0).astype(int)]
            with sklearn.config_context(assume_finite=True):
                return getattr(model, method)(kernels[i])

        return replace(Fitted.of(model, kernels), call=call)

    return answer


def _dense_features(recipes: Sequence[Recipe], stage: Stage) -> list[np.ndarray]:
    """The training rows and each set, as libsvm gets them. Declines unless a kernel is exact and pays."""
    if len(recipes) == 1 and stage.readers < 3:
        raise Declined("the distances wouldn't serve enough fits")
    if sparse.issparse(stage.X) or (stage.weights is not None and not stage.weights.all()):
        raise Declined("libsvm takes another path for sparse input and for weights of 0")
    if 2 * _kernel_bytes(stage) > BUDGET:
        raise Declined("the kernel is too large")
    X, *sets = (check_array(part, dtype=np.float64, order="C") for part in (stage.X, *stage.sets))
    if any(ddot(row, X[0]) != np.vecdot(row, X[0]) for row in X[:50]):
        raise Declined("numpy and scipy round differently here")
    least_share = min(1 / len(recipes), 0.5)
    middle = recipes[len(recipes) // 2]
    if len(X) > 5 * _PILOT_ROWS and _support_share(middle, X, stage.y) < least_share:
        raise Declined("libsvm needs only the kernel's rows for a few support vectors")
    return [X, *sets]


def _kernel_bytes(stage: Stage) -> int:
    """The size of the kernels of the training rows with themselves and with each set."""
    rows = len(stage.y)
    return 8 * rows * (rows + sum(X.shape[0] for X in stage.sets))


def _gamma(gamma: float | str, X: np.ndarray) -> float:
    """The number that scikit-learn takes for this value of `gamma`, on these training rows."""
    if not isinstance(gamma, str):
        return gamma
    if gamma == "auto":
        return 1.0 / X.shape[1]
    variance = X.var()
    return 1.0 / (X.shape[1] * variance) if variance else 1.0


def _support_share(recipe: Recipe, X: np.ndarray, y: np.ndarray) -> float:
    """The share of the rows that are support vectors, in a short fit on a sample.

    With few, computing the whole kernel doesn't pay. It decides the speed, never a score.
    """
    step = len(y) // _PILOT_ROWS
    with warnings.catch_warnings(action="ignore"):
        pilot = recipe.with_args(max_iter=2000, verbose=False).build().fit(X[::step].copy(), y[::step].copy())
    return len(pilot.support_) / len(y[::step])


def _pairs(X: np.ndarray, sets: list[np.ndarray], radial: bool) -> list[np.ndarray]:
    """Dot products, or squared distances if `radial`, of the training rows and then of each set, with X."""
    squares = np.vecdot(X, X)

    def block(rows: slice, columns: slice) -> np.ndarray:
        products = np.vecdot(X[rows, None], X[columns])
        return squares[rows, None] + squares[columns] - 2 * products if radial else products

    train = _symmetric(len(X), block)
    if not radial:
        return [train, *(np.vecdot(rows[:, None], X) for rows in sets)]
    # libsvm expands the square when it trains, but subtracts first when it predicts.
    others = [np.empty((len(rows), len(X))) for rows in sets]
    step = max(1, _BLOCK // X.shape[1])
    for rows, distances in zip(sets, others, strict=True):
        for start in range(0, len(X), step):
            for row, out in zip(rows, distances[:, start : start + step], strict=True):
                difference = X[start : start + step] - row
                np.vecdot(difference, difference, out=out)
    return [train, *others]


def _symmetric(size: int, block: Callable[[slice, slice], np.ndarray]) -> np.ndarray:
    """A symmetric matrix, from the blocks on one side of its diagonal."""
    matrix = np.empty((size, size))
    for start in range(0, size, 64):
        rows = slice(start, start + 64)
        columns = slice(start, size)
        matrix[rows, columns] = values = block(rows, columns)
        matrix[columns, rows] = values.T
    return matrix


def _kernel(pairs: np.ndarray, recipe: Recipe, gamma: float) -> np.ndarray:
    """The values of the recipe's kernel, from squared distances for rbf and from dot products otherwise."""
    if recipe["kernel"] == "rbf":
        # The inverse Box-Cox transform at 0 is the C library's exp. numpy's own may round differently.
        exponents = -gamma * pairs
        return special.inv_boxcox(exponents, 0.0, out=exponents)
    if recipe["kernel"] == "poly":
        return _power(gamma * pairs + recipe["coef0"], recipe["degree"])
    return pairs


def _power(base: np.ndarray, times: int) -> np.ndarray:
    """`base` to the power `times`, by repeated squaring, so that it rounds as in libsvm."""
    result = np.ones_like(base)
    while times:
        if times % 2:
            result = result * base
        base = base * base
        times //= 2
    return result


def _objection(recipe: Recipe) -> str | None:
    """Why a shared kernel can't serve this support vector machine, if it can't."""
    if recipe["kernel"] not in ("rbf", "linear", "poly"):
        return "the kernel isn't rbf, linear or poly"
    return "probability is set" if "probability" in recipe.args else None


SWEEP = Sweep(
    "kernel",
    sklearn_labels("SVC", "SVR"),
    ("C", "epsilon", "class_weight"),
    _prepare,
    _objection,
    alone=True,
    related=("gamma", "degree", "coef0"),
    related_work="the distances",
    fits_each=True,
    libraries=("sklearn", "numpy", "scipy"),
    limits="on dense input of up to about 7,000 training rows",
)
