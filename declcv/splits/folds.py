"""The outer folds, and the inner folds on which each picks its winner."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from declcv.core.fit_warnings import quietly
from declcv.core.roles import Roles
from declcv.core.roles.time_order import feasible_sizes
from declcv.core.rows import Rows, Split
from declcv.errors import Key, Problem, SpecError
from declcv.spec import limits
from declcv.spec.models.validation import Scheme, Validation
from declcv.splits.audit import flaw_in
from declcv.splits.options import inherited, with_defaults
from declcv.splits.schemes import Layout, count_splits, definition_of, describe

_OUTER: Key = ("validation",)
_INNER: Key = ("validation", "nested")


@dataclass(frozen=True)
class Folds:
    """Every split of a validation, and how a report names the outer and the inner scheme."""

    outer: list[Split]
    inner: list[list[Split]]
    """The inner splits of each outer one. Empty unless a search is nested."""
    words: str
    inner_words: str | None = None
    are_centres: bool = False
    """Whether the data sets each outer fold apart, as one group or by its label, and no draw does."""


def make_folds(validation: Validation, layout: Layout, seed: int, candidates: int = 1) -> Folds:
    """Audited folds for a scheme that has its defaults. Inner ones are made if `candidates` need a choice."""
    is_nested = candidates > 1 and validation.nested is not False
    _check_size(_count_training_sets(validation, layout, is_nested), layout.rows, candidates)
    outer = _outer_splits(validation, layout, seed)
    repeats = _by_repeat(validation, outer)
    if definition_of(validation).grouped:
        _check_repeats_differ(repeats)
    is_labelled = validation.scheme == "predefined" and layout.fold is not None
    folds = Folds(
        outer, [], describe(validation), None, is_labelled or validation.scheme == "leave_one_group_out"
    )
    if not is_nested:
        return folds
    if _reuses_outer_folds(validation):
        inner = [splits for repeat in repeats for splits in _other_folds(repeat, layout)]
        return replace(folds, inner=inner, inner_words=f"the other {len(repeats[0]) - 1} folds")
    inner = []
    descriptions = set()
    for fold, split in enumerate(outer, 1):
        train = split.train.index
        within = layout.subset(train)
        scheme = _inner_scheme(validation, within)
        inner.append(_audited_splits(scheme, within, seed, _INNER, f" inside fold {fold}", train))
        descriptions.add(describe(scheme))
    return replace(folds, inner=inner, inner_words=" or ".join(sorted(descriptions)))


def _reuses_outer_folds(validation: Validation) -> bool:
    """Whether a nested search takes the other outer folds as each fold's inner ones, to halve its fits."""
    is_default_inner = validation.nested is True
    return is_default_inner and definition_of(validation).is_kfold and 4 <= (validation.n_splits or 0) <= 10


def _count_training_sets(validation: Validation, layout: Layout, is_nested: bool) -> int:
    """How many different training sets the outer and inner splits have, without making them."""
    outer = count_splits(validation, layout)
    if not is_nested:
        return outer
    if _reuses_outer_folds(validation):  # Two outer folds share each inner training set.
        return outer + outer * ((validation.n_splits or 0) - 1) // 2
    return outer + outer * count_splits(_inner_scheme(validation, layout), layout)


def _outer_splits(validation: Validation, layout: Layout, seed: int) -> list[Split]:
    """The outer splits. If the rows have a time, each side lists them oldest first."""
    if layout.time is None or layout.order is None:
        return _audited_splits(validation, layout, seed, _OUTER, "")
    oldest_first = layout.subset(layout.order)
    if layout.given:
        rank = np.argsort(layout.order)
        given = [(np.sort(rank[train]), np.sort(rank[test])) for train, test in layout.given]
        oldest_first = replace(oldest_first, given=given)
    return _audited_splits(validation, oldest_first, seed, _OUTER, "", layout.order)


def _by_repeat(validation: Validation, outer: list[Split]) -> list[list[Split]]:
    """The folds of each repeat of a k-fold scheme. Other schemes have no repeats."""
    if not (validation.repeats and validation.n_splits):
        return []
    k = validation.n_splits
    return [outer[start : start + k] for start in range(0, len(outer), k)]


def _check_repeats_differ(repeats: list[list[Split]]) -> None:
    """Refuse repeats of a grouped k-fold that have the same folds, as happens with very few groups."""
    partitions = {frozenset(split.test.key for split in repeat) for repeat in repeats}
    if len(partitions) < len(repeats):
        hint = "there are too few ways to divide these groups: use fewer repeats"
        raise SpecError(Problem("two repeats have identical folds", hint, (*_OUTER, "repeats")))


def _inner_scheme(validation: Validation, layout: Layout) -> Scheme:
    """The spec's inner scheme, or else up to 5 folds that honour the roles and that these rows can fill."""
    if isinstance(validation.nested, Scheme):
        return validation.nested
    gap = validation.gap or layout.horizon - 1
    if layout.time is not None:
        sizes = feasible_sizes(layout.time, 5, gap)
    else:
        most_folds = layout.rows if layout.groups is None else len(np.unique(layout.groups))
        sizes = {"n_splits": max(2, min(5, most_folds))}
    roles = Roles(
        classifier=False,
        groups=layout.groups is not None,
        time=layout.time is not None,
        stratified=layout.labels is not None,
        gap=gap,
    )
    return with_defaults(Scheme.model_validate(sizes), inherited(validation, roles))


def _other_folds(folds: list[Split], layout: Layout) -> list[list[Split]]:
    """For each outer fold, inner splits that test the others. Folds i and j share the fit without both."""
    inner: list[list[Split]] = [[] for _ in folds]
    for i, j in combinations(range(len(folds)), 2):
        train = np.setdiff1d(folds[i].train.index, folds[j].test.index, assume_unique=True)
        shared_rows = Rows(train)
        for fold, tested in ((i, j), (j, i)):
            test = folds[tested].test
            if flaw := flaw_in(train, test.index, layout, groups_apart=True):
                raise _refusal(f"an inner fold of fold {fold + 1} {flaw}", _INNER)
            inner[fold].append(Split(shared_rows, test))
    return inner


def _audited_splits(
    scheme: Scheme, layout: Layout, seed: int, at: Key, where: str, rows: np.ndarray | None = None
) -> list[Split]:
    """The scheme's splits, or an error at the key `at`, in which `where` says what was being split.

    If `layout` is that of some `rows` only, the splits still hold positions in all the data.
    """
    groups_apart = layout.time is None or scheme.scheme == "predefined"
    splits = []
    try:
        with quietly():  # Splitters warn of small classes, which a check reports.
            for fold, (train, test) in enumerate(definition_of(scheme).split(scheme, layout, seed), 1):
                if flaw := flaw_in(train, test, layout, groups_apart):
                    raise _refusal(
                        f"fold {fold} of {scheme.scheme}{where} {flaw}", at, scheme, layout.horizon
                    )
                sides = (train, test) if rows is None else (rows[train], rows[test])
                splits.append(Split(*map(Rows, sides)))
    except ValueError as error:
        cause = str(error).replace("samples", "distinct times" if scheme.scheme == "time_series" else "rows")
        raise _refusal(f"{scheme.scheme} can't split the rows{where}: {cause}", at) from error
    if not splits:
        raise _refusal(f"{scheme.scheme} gives no test rows{where}", at)
    return splits


def _refusal(message: str, at: Key, scheme: Scheme | None = None, horizon: int = 1) -> SpecError:
    """The error for a split that can't be used, with the remedy that suits its scheme and level."""
    hint = "use fewer folds, other sizes or another scheme"
    if scheme and scheme.scheme == "predefined":
        hint = "correct the column of folds, or remove the role"
        if horizon > 1:
            hint = f"test only later times, and leave out the {horizon - 1} before them with data.where"
    elif scheme and scheme.scheme == "custom":
        hint = "give cv the number of folds, and they will follow the roles"
    elif at == _INNER:
        hint = "give a smaller inner scheme, as in nested: {n_splits: 3}, or search flat with nested: false"
    return SpecError(Problem(message, hint, at, on_key=True))


def _check_size(training_sets: int, rows: int, candidates: int) -> None:
    """Refuse a validation whose splits or fits exceed the limits, before any split is made."""
    most = limits.most_training_sets(rows)
    if training_sets > most:
        message = f"the scheme makes {training_sets:,} training sets; the limit for {rows:,} rows is {most:,}"
        raise SpecError(
            Problem(message, "use a k-fold scheme with fewer folds or repeats", _OUTER, on_key=True)
        )
    if training_sets * candidates > limits.FITS:
        message = (
            f"{candidates:,} candidates on {training_sets:,} training sets are more than {limits.FITS:,} fits"
        )
        raise SpecError(Problem(message, "use fewer candidates, folds or repeats", _OUTER, on_key=True))
