"""The validation schemes. Each names its options, the roles that it honours, and how it splits."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import model_selection as sk

from declcv.core.roles.order import forward_splits
from declcv.spec.models.validation import Scheme

Pairs = Iterable[tuple[np.ndarray, np.ndarray]]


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

    def subset(self, index: np.ndarray) -> "Layout":
        roles = (self.labels, self.groups, self.time, self.fold)
        return Layout(len(index), *(None if role is None else role[index] for role in roles))


@dataclass(frozen=True)
class Definition:
    options: Mapping[str, Any]
    """The options that the scheme takes, with their defaults."""
    split: Callable[[Scheme, Layout, int], Pairs]
    words: str
    """How a report names the scheme, as a format string over its options."""
    stratified: bool = False
    grouped: bool = False
    timed: bool = False
    any_roles: bool = False

    @property
    def is_kfold(self) -> bool:
        return "repeats" in self.options


def _run(splitter: Any, layout: Layout, groups: np.ndarray | None = None) -> Pairs:
    return splitter.split(np.empty((layout.rows, 0)), layout.labels, groups)


def _kfold(once: type, repeated: type) -> Callable[[Scheme, Layout, int], Pairs]:
    def split(s: Scheme, layout: Layout, seed: int) -> Pairs:
        if s.repeats != 1:
            return _run(repeated(n_splits=s.n_splits, n_repeats=s.repeats, random_state=seed), layout)
        return _run(once(s.n_splits, shuffle=s.shuffle, random_state=seed if s.shuffle else None), layout)

    return split


def _group_kfold(splitter: type) -> Callable[[Scheme, Layout, int], Pairs]:
    def split(s: Scheme, layout: Layout, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for repeat in range(s.repeats or 1):
            state = seed + repeat if s.shuffle else None
            yield from _run(
                splitter(s.n_splits, shuffle=s.shuffle, random_state=state), layout, layout.groups
            )

    return split


def _shuffle_split(splitter: type) -> Callable[[Scheme, Layout, int], Pairs]:
    def split(s: Scheme, layout: Layout, seed: int) -> Pairs:
        made = splitter(s.n_splits, test_size=s.test_size, train_size=s.train_size, random_state=seed)
        return _run(made, layout, layout.groups)

    return split


def _holdout(s: Scheme, layout: Layout, seed: int) -> Pairs:
    if layout.time is not None:
        size = s.test_size or 0
        count = min(layout.rows, size if isinstance(size, int) else math.ceil(size * layout.rows))
        late = layout.time >= np.sort(layout.time)[-count]
        earlier = np.unique(layout.time[~late])
        earlier = earlier[: max(0, len(earlier) - (s.gap or 0))][-(s.max_train_size or layout.rows) :]
        return [(np.flatnonzero(np.isin(layout.time, earlier)), np.flatnonzero(late))]
    plain = sk.StratifiedShuffleSplit if s.stratify else sk.ShuffleSplit
    splitter = plain if layout.groups is None else sk.GroupShuffleSplit
    return _run(splitter(1, test_size=s.test_size, random_state=seed), layout, layout.groups)


def _time_series(s: Scheme, layout: Layout, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    assert layout.time is not None
    splitter = sk.TimeSeriesSplit(
        s.n_splits, max_train_size=s.max_train_size, test_size=s.test_size, gap=s.gap
    )
    return forward_splits(layout.time, splitter)


_K = {"n_splits": 5, "shuffle": True, "repeats": 1}
_GROUP_K = {**_K, "shuffle": False}
_SHUFFLE = {"n_splits": 10, "test_size": 0.25, "train_size": None}

SCHEMES: dict[str, Definition] = {
    "holdout": Definition(
        {"test_size": 0.25, "stratify": True, "gap": None, "max_train_size": None},
        _holdout,
        "a hold-out split",
        any_roles=True,
    ),
    "kfold": Definition(_K, _kfold(sk.KFold, sk.RepeatedKFold), "{n_splits}-fold cross-validation"),
    "stratified_kfold": Definition(
        _K,
        _kfold(sk.StratifiedKFold, sk.RepeatedStratifiedKFold),
        "stratified {n_splits}-fold cross-validation",
        True,
    ),
    "group_kfold": Definition(
        _GROUP_K, _group_kfold(sk.GroupKFold), "grouped {n_splits}-fold cross-validation", grouped=True
    ),
    "stratified_group_kfold": Definition(
        _GROUP_K,
        _group_kfold(sk.StratifiedGroupKFold),
        "stratified, grouped {n_splits}-fold cross-validation",
        True,
        True,
    ),
    "shuffle_split": Definition(_SHUFFLE, _shuffle_split(sk.ShuffleSplit), "{n_splits} random splits"),
    "stratified_shuffle_split": Definition(
        _SHUFFLE, _shuffle_split(sk.StratifiedShuffleSplit), "{n_splits} stratified random splits", True
    ),
    "group_shuffle_split": Definition(
        _SHUFFLE, _shuffle_split(sk.GroupShuffleSplit), "{n_splits} random splits of groups", grouped=True
    ),
    "leave_one_out": Definition(
        {}, lambda s, layout, seed: _run(sk.LeaveOneOut(), layout), "leave-one-out cross-validation"
    ),
    "leave_one_group_out": Definition(
        {},
        lambda s, layout, seed: _run(sk.LeaveOneGroupOut(), layout, layout.groups),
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
        lambda s, layout, seed: sk.PredefinedSplit(layout.fold).split(),
        "the folds given by the column {column}",
        any_roles=True,
    ),
    "custom": Definition(
        {"splitter": None},
        lambda s, layout, seed: layout.given or (),
        "the folds of {splitter}",
        any_roles=True,
    ),
}


def definition_of(scheme: Scheme) -> Definition:
    return SCHEMES[scheme.scheme or ""]


def count_splits(scheme: Scheme, layout: Layout) -> int:
    """How many splits a resolved scheme gives, without making them."""
    if scheme.scheme == "custom":
        return len(layout.given or ())
    if scheme.scheme == "leave_one_out":
        return layout.rows
    if (
        codes := {"leave_one_group_out": layout.groups, "predefined": layout.fold}.get(scheme.scheme or "")
    ) is not None:
        return len(np.unique(codes[codes != -1]))
    return (scheme.n_splits or 1) * (scheme.repeats or 1)


def describe(scheme: Scheme) -> str:
    words = definition_of(scheme).words.format(**vars(scheme))
    return words + (f", repeated {scheme.repeats} times" if (scheme.repeats or 1) > 1 else "")
