"""One call of a search's `fit`, and whether the engine can serve it."""

from dataclasses import dataclass
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags, indexable

from declcv.engine.fast.mirror import Mirror
from declcv.spec.objects.scorers import ScorerDefinition

_MIRROR = Mirror("search class", frozenset())


class Unshared(Exception):
    """The engine can't vouch for scikit-learn's result here. The message says why."""


@dataclass(frozen=True, eq=False)
class Call:
    """The arguments of one call of `fit`, checked and routed as scikit-learn does."""

    search: Any
    estimator: Any
    """A clone from before the candidates and the splits were drawn, which may use its `RandomState`."""
    X: Any
    y: Any
    fit_params: dict[str, Any]
    """At most one entry: the weights, under the name by which they reach the model."""
    score_params: dict[str, Any]
    """At most one entry: the weights, if they reach the scorers."""
    scorer: Any
    """As scikit-learn calls it: one object, even for several metrics."""
    scorers: dict[str, Any]
    """Each metric's scorer, by its name in `cv_results_`."""

    @classmethod
    def of(cls, search: Any, X: Any, y: Any, params: dict[str, Any]) -> Self:
        """The call `search.fit(X, y, **params)`. Raises `Unshared` if the engine can serve no part of it."""
        if untested := _MIRROR.untested:
            raise Unshared(f"declcv hasn't been tested with {untested[0]}")
        search._validate_params()
        _check_search(search)
        scorer, _ = search._get_scorers()
        scorers = getattr(scorer, "_scorers", {"score": scorer})
        if search.scoring is not None and not all(map(ScorerDefinition.of, scorers.values())):
            raise Unshared("a scorer is a function of the fitted model; make_scorer's can be shared")
        X, y = indexable(X, y)
        _check_data(search, X, y, params)
        routed = search._get_routed_params_for_fit(params)
        fit_params = dict(routed.estimator.fit)
        score_params = dict(routed.scorer.score)
        return cls(search, clone(search.estimator), X, y, fit_params, score_params, scorer, scorers)

    @property
    def workers(self) -> int:
        """The number of processes that the search's `n_jobs` stands for."""
        return int(joblib.effective_n_jobs(self.search.n_jobs))

    @property
    def is_multimetric(self) -> bool:
        """Whether `scoring` names several metrics, which scikit-learn bundles into one scorer."""
        return hasattr(self.scorer, "_scorers")


def _check_search(search: Any) -> None:
    """Raises `Unshared` for an option of the search, of scikit-learn or of joblib that the engine lacks."""
    config = sklearn.get_config()
    if config["enable_metadata_routing"] or config["array_api_dispatch"]:
        raise Unshared("metadata routing or the array API is on")
    if search.verbose > 1 or getattr(search, "_skl_callbacks", None):
        raise Unshared("the search reports on each fit, through verbose or a callback")
    if not type(search)._run_search.__module__.startswith("sklearn."):
        raise Unshared("a subclass chooses the candidates")
    backend = type(joblib.parallel.get_active_backend()[0]).__name__
    uses_processes = backend in ("LokyBackend", "MultiprocessingBackend")
    if not uses_processes and joblib.effective_n_jobs(search.n_jobs) > 1:
        raise Unshared(f"the jobs are for joblib's {backend}")


def _check_data(search: Any, X: Any, y: Any, params: dict[str, Any]) -> None:
    """Raises `Unshared` unless `fit` has a usual X, one column as y, and at most groups and weights."""
    if type(X) not in (np.ndarray, np.memmap, pd.DataFrame, pd.Series, list) and not sparse.issparse(X):
        raise Unshared(f"X is a {type(X).__name__}")
    if type(y) not in (np.ndarray, np.memmap, pd.Series, list) or not _is_column(y, "biufOU"):
        raise Unshared("y is not one column of labels or numbers")
    if get_tags(search).input_tags.pairwise and len(set(getattr(X, "shape", ()))) != 1:
        raise Unshared("a precomputed X is not a square array")
    given = {name: value for name, value in params.items() if name != "groups"}
    for name, value in given.items():
        is_weights = name.rpartition("__")[2] == "sample_weight" and _is_column(value, "iuf")
        if len(given) > 1 or not is_weights or len(value) != len(y):
            raise Unshared(f"fit was given {name}")


def _is_column(values: Any, kinds: str) -> bool:
    """Whether the values make a vector with nothing missing, and with one of these NumPy dtype kinds."""
    try:
        array = np.asarray(values)
    except ValueError:  # Its rows differ in length.
        return False
    return array.ndim == 1 and array.dtype.kind in kinds and not pd.isna(array).any()
