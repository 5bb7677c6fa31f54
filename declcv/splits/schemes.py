"""The validation schemes. Each names its options, the roles that it honours, and how it splits."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import model_selection as sk

from declcv.core.roles.time_order import feasible_sizes, forward_splits
from declcv.core.rows import rows_of
from declcv.spec.models.validation import Scheme

Pairs = Iterable[tuple[np.ndarray, np.ndarray]]
"""Splits as scikit-learn gives them: the positions of the training rows, and those of the test rows."""


@dataclass(frozen=True)
class Layout:
    """What splitting needs to know of the rows. All are integer codes; `labels` are the strata, if any."""

    rows: int
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    fold: np.ndarray | None = None
    order: np.ndarray | None = None
    """With `time`, the rows' positions, oldest first. A subset is taken in that order, so it needs none."""
    given: list[tuple[np.ndarray, np.ndarray]] | None = None
    """The outer splits of the custom scheme."""
    step: np.ndarray | None = None
    """In a forecast, each row's time step. Unlike `time`, it counts the times that `where` leaves out."""
    horizon: int = 1

    def subset(self, index: np.ndarray) -> "Layout":
        """The layout of the rows at these positions, in this order."""
        roles = (self.labels, self.groups, self.time, self.fold, self.step)
        labels, groups, time, fold, step = (rows_of(role, index) for role in roles)
        return Layout(len(index), labels, groups, time, fold, step=step, horizon=self.horizon)


@dataclass(frozen=True)
class Definition:
    """All that declcv knows of one scheme."""

    options: Mapping[str, Any]
    """The options that the scheme takes, with their defaults."""
    split: Callable[[Scheme, Layout, int], Pairs]
    """Makes the splits from the options, the rows and a seed."""
    description: str
    """How a report names the scheme, as a format string over its options."""
    stratified: bool = False
    """Whether it needs strata, and gives each side of a split the same share of them."""
    grouped: bool = False
    """Whether it needs groups, and keeps each on one side of a split."""
    timed: bool = False
    """Whether it needs a time order, and trains only on earlier rows."""
    any_roles: bool = False
    """Whether it is allowed with groups and time, and without them."""

    @property
    def is_kfold(self) -> bool:
        """Whether each repeat tests every row once."""
        return "repeats" in self.options


def _splits_of(splitter: Any, layout: Layout, groups: np.ndarray | None = None) -> Pairs:
    """The splits that one of scikit-learn's splitters makes of the rows."""
    return splitter.split(np.empty((layout.rows, 0)), layout.labels, groups)


def _kfold(once: type, repeated: type, scheme: Scheme, layout: Layout, seed: int) -> Pairs:
    """K folds from the splitter class `once`, or from `repeated` if the scheme has repeats."""
    if scheme.repeats != 1:
        splitter = repeated(n_splits=scheme.n_splits, n_repeats=scheme.repeats, random_state=seed)
    else:
        random_state = seed if scheme.shuffle else None
        splitter = once(scheme.n_splits, shuffle=scheme.shuffle, random_state=random_state)
    return _splits_of(splitter, layout)


def _group_kfold(cls: type, scheme: Scheme, layout: Layout, seed: int) -> Pairs:
    """K folds of groups. scikit-learn has no repeated form of them, so each repeat takes the next seed."""
    for repeat in range(scheme.repeats or 1):
        random_state = seed + repeat if scheme.shuffle else None
        splitter = cls(scheme.n_splits, shuffle=scheme.shuffle, random_state=random_state)
        yield from _splits_of(splitter, layout, layout.groups)


def _shuffle_split(cls: type, scheme: Scheme, layout: Layout, seed: int) -> Pairs:
    """Independent random splits, from `ShuffleSplit` or one of its relatives."""
    sizes = {"test_size": scheme.test_size, "train_size": scheme.train_size}
    return _splits_of(cls(scheme.n_splits, **sizes, random_state=seed), layout, layout.groups)


def _holdout(scheme: Scheme, layout: Layout, seed: int) -> Pairs:
    """One split, which tests the latest rows if there is a time, and random rows or groups if not."""
    if layout.time is not None:
        return [_latest_rows_held_out(scheme, layout.time)]
    if layout.groups is not None:
        cls = sk.GroupShuffleSplit
    else:
        cls = sk.StratifiedShuffleSplit if scheme.stratify else sk.ShuffleSplit
    return _splits_of(cls(1, test_size=scheme.test_size, random_state=seed), layout, layout.groups)


def _latest_rows_held_out(scheme: Scheme, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The split that tests the last `test_size` rows, and any others that share a time with them."""
    size = scheme.test_size or 0
    test_rows = size if isinstance(size, int) else math.ceil(size * len(time))
    is_test = time >= np.sort(time)[-min(len(time), test_rows)]
    training_times = np.unique(time[~is_test])
    if scheme.gap:
        training_times = training_times[: -scheme.gap]
    if scheme.max_train_size:
        training_times = training_times[-scheme.max_train_size :]
    return np.flatnonzero(np.isin(time, training_times)), np.flatnonzero(is_test)


def _time_series(scheme: Scheme, layout: Layout, seed: int) -> Pairs:
    """`TimeSeriesSplit` over the distinct times, so that rows of one time stay together."""
    assert layout.time is not None
    test_size = scheme.test_size
    if test_size is None and layout.horizon > 1:  # The horizon's gap may leave the first fold no past.
        test_size = feasible_sizes(layout.time, scheme.n_splits or 2, scheme.gap or 0).get("test_size")
    splitter = sk.TimeSeriesSplit(
        scheme.n_splits, max_train_size=scheme.max_train_size, test_size=test_size, gap=scheme.gap
    )
    return forward_splits(layout.time, splitter)


_KFOLD_OPTIONS = {"n_splits": 5, "shuffle": True, "repeats": 1}
_GROUP_KFOLD_OPTIONS = {**_KFOLD_OPTIONS, "shuffle": False}
_SHUFFLE_OPTIONS = {"n_splits": 10, "test_size": 0.25, "train_size": None}

SCHEMES: dict[str, Definition] = {
    "holdout": Definition(
        {"test_size": 0.25, "stratify": True, "gap": None, "max_train_size": None},
        _holdout,
        "a hold-out split",
        any_roles=True,
    ),
    "kfold": Definition(
        _KFOLD_OPTIONS, partial(_kfold, sk.KFold, sk.RepeatedKFold), "{n_splits}-fold cross-validation"
    ),
    "stratified_kfold": Definition(
        _KFOLD_OPTIONS,
        partial(_kfold, sk.StratifiedKFold, sk.RepeatedStratifiedKFold),
        "stratified {n_splits}-fold cross-validation",
        stratified=True,
    ),
    "group_kfold": Definition(
        _GROUP_KFOLD_OPTIONS,
        partial(_group_kfold, sk.GroupKFold),
        "grouped {n_splits}-fold cross-validation",
        grouped=True,
    ),
    "stratified_group_kfold": Definition(
        _GROUP_KFOLD_OPTIONS,
        partial(_group_kfold, sk.StratifiedGroupKFold),
        "stratified, grouped {n_splits}-fold cross-validation",
        stratified=True,
        grouped=True,
    ),
    "shuffle_split": Definition(
        _SHUFFLE_OPTIONS, partial(_shuffle_split, sk.ShuffleSplit), "{n_splits} random splits"
    ),
    "stratified_shuffle_split": Definition(
        _SHUFFLE_OPTIONS,
        partial(_shuffle_split, sk.StratifiedShuffleSplit),
        "{n_splits} stratified random splits",
        stratified=True,
    ),
    "group_shuffle_split": Definition(
        _SHUFFLE_OPTIONS,
        partial(_shuffle_split, sk.GroupShuffleSplit),
        "{n_splits} random splits of groups",
        grouped=True,
    ),
    "leave_one_out": Definition(
        {},
        lambda scheme, layout, seed: _splits_of(sk.LeaveOneOut(), layout),
        "leave-one-out cross-validation",
    ),
    "leave_one_group_out": Definition(
        {},
        lambda scheme, layout, seed: _splits_of(sk.LeaveOneGroupOut(), layout, layout.groups),
        "leave-one-group-out cross-validation",
        grouped=True,
    ),
    "time_series": Definition(
        {"n_splits": 5, "gap": 0, "test_size": None, "max_train_size": None},
        _time_series,
        "{n_splits} time-ordered folds",
        timed=True,
    ),
    "predefined": Definition(
        {"column": None},
        lambda scheme, layout, seed: sk.PredefinedSplit(layout.fold).split(),
        "the folds given by the column {column}",
        any_roles=True,
    ),
    "custom": Definition(
        {"splitter": None},
        lambda scheme, layout, seed: layout.given or (),
        "the folds of {splitter}",
        any_roles=True,
    ),
}


def definition_of(scheme: Scheme) -> Definition:
    """The definition of a scheme that has its defaults, and so a name."""
    return SCHEMES[scheme.scheme or ""]


def count_splits(scheme: Scheme, layout: Layout) -> int:
    """How many splits a scheme that has its defaults gives, without making them."""
    if scheme.scheme == "custom":
        return len(layout.given or ())
    if scheme.scheme == "leave_one_out":
        return layout.rows
    if scheme.scheme == "leave_one_group_out" and layout.groups is not None:
        return len(np.unique(layout.groups))
    if scheme.scheme == "predefined" and layout.fold is not None:
        return len(np.unique(layout.fold[layout.fold != -1]))
    return (scheme.n_splits or 1) * (scheme.repeats or 1)


def describe(scheme: Scheme) -> str:
    """The scheme as a report names it, such as "5-fold cross-validation, repeated 3 times"."""
    description = definition_of(scheme).description.format(**vars(scheme))
    if (scheme.repeats or 1) > 1:
        return f"{description}, repeated {scheme.repeats} times"
    return description
