"""scikit-learn's `cv` as the `validation` of a spec."""

import copy
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection as sk

from declcv.core.conversion import value_of
from declcv.errors import Problem, SpecError
from declcv.spec.objects.names import ObjectNames

# Each splitter's scheme, and the options in which their defaults differ.
_SCHEMES: dict[type, tuple[str, dict[str, Any]]] = {
    sk.KFold: ("kfold", {"shuffle": False}),
    sk.StratifiedKFold: ("stratified_kfold", {"shuffle": False}),
    sk.RepeatedKFold: ("kfold", {"repeats": 10}),
    sk.RepeatedStratifiedKFold: ("stratified_kfold", {"repeats": 10}),
    sk.GroupKFold: ("group_kfold", {}),
    sk.StratifiedGroupKFold: ("stratified_group_kfold", {}),
    sk.ShuffleSplit: ("shuffle_split", {"test_size": 0.1}),
    sk.StratifiedShuffleSplit: ("stratified_shuffle_split", {"test_size": 0.1}),
    sk.GroupShuffleSplit: ("group_shuffle_split", {"n_splits": 5, "test_size": 0.2}),
    sk.LeaveOneOut: ("leave_one_out", {}),
    sk.LeaveOneGroupOut: ("leave_one_group_out", {}),
    sk.TimeSeriesSplit: ("time_series", {}),
}


def is_seed(value: Any) -> bool:
    """Whether a `random_state` is a number that a spec can have as its `seed`."""
    return isinstance(value, Integral) and 0 <= int(value) < 2**31


def validation_document(cv: Any, names: ObjectNames) -> dict[str, Any]:
    """The `validation` that gives the same folds as a search's `cv`, with the `seed` that it needs."""
    if cv is None or (isinstance(cv, Integral) and cv == 5):
        return {"validation": {"shuffle": False}}
    if isinstance(cv, Integral):
        return {"validation": {"n_splits": int(cv), "shuffle": False}}
    seed = getattr(cv, "random_state", None)
    if type(cv) not in _SCHEMES or not (seed is None or is_seed(seed)):
        splitter = list(cv) if isinstance(cv, Iterable) else cv
        return {"validation": {"scheme": "custom", "splitter": names.of(splitter)}}
    validation = _scheme_document(cv)
    return {"seed": int(seed), "validation": validation} if seed else {"validation": validation}


def _scheme_document(cv: Any) -> dict[str, Any]:
    """The scheme of one of scikit-learn's splitters, with the options that differ from a spec's defaults."""
    given = value_of(cv).args
    scheme, defaults = _SCHEMES[type(cv)]
    options = defaults | {"repeats" if name == "n_repeats" else name: value for name, value in given.items()}
    options.pop("random_state", None)
    if "train_size" in given and "test_size" not in given:
        del options["test_size"]
    if options.get("shuffle") and "shuffle" in defaults:
        del options["shuffle"]
    return {"scheme": scheme, **options}


def custom_splits(cv: Any, X: Any, y: np.ndarray, groups: np.ndarray | None) -> list[tuple[Any, Any]]:
    """The positions of the training and test rows that a splitter, or a list of splits, gives."""
    key = ("validation", "splitter")
    rows = np.arange(len(y))
    if cv is None:
        hint = "in Python, pass it as a search's cv; in a file, use scheme: predefined with a column of folds"
        raise SpecError(Problem("the custom scheme takes a splitter object", hint, key))
    try:
        # A copy leaves the caller's random state alone, so that another run gets the same folds.
        splits = sk.check_cv(copy.deepcopy(cv)).split(X, y, groups)
        return [(rows[train], rows[test]) for train, test in splits]
    except (ValueError, TypeError, IndexError) as error:
        raise SpecError(Problem(f"cv can't split these {len(y):,} rows: {error}", None, key)) from error
