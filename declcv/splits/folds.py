"""The outer folds, and the inner folds on which each picks its winner."""

from dataclasses import dataclass, replace

import numpy as np

from declcv.core.fit_warnings import quietly
from declcv.core.roles import Roles
from declcv.core.roles.order import feasible_sizes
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
    outer: list[Split]
    inner: list[list[Split]]
    """The inner splits of each outer one. Empty unless a search is nested."""
    words: str
    inner_words: str | None = None


def make_folds(validation: Validation, layout: Layout, seed: int, candidates: int = 1) -> Folds:
    """Audited folds for a scheme that has its defaults."""
    nested = candidates > 1 and validation.nested is not False
    k = validation.n_splits or 0
    paired = nested and validation.nested is True and definition_of(validation).is_kfold and 4 <= k <= 10
    each = count_splits(_inner_scheme(validation, layout), layout) if nested else 0
    _check_size(
        int(count_splits(validation, layout) * (1 + ((k - 1) / 2 if paired else each))),
        layout.rows,
        candidates,
    )

    order = None if layout.time is None else layout.order
    in_order = layout if order is None else layout.subset(order)
    if order is not None and layout.given:
        rank = np.argsort(order)
        in_order = replace(in_order, given=[(np.sort(rank[a]), np.sort(rank[b])) for a, b in layout.given])
    outer = _split(validation, in_order, seed, _OUTER, "", order)
    repeats = [outer[start : start + k] for start in range(0, len(outer), k)] if validation.repeats else []
    if definition_of(validation).grouped and len(
        {frozenset(s.test.key for s in run) for run in repeats}
    ) < len(repeats):
        hint = "there are too few ways to divide these groups: use fewer repeats"
        raise SpecError(Problem("two repeats have identical folds", hint, (*_OUTER, "repeats")))
    if not nested:
        return Folds(outer, [], describe(validation))
    if paired:
        inner = [splits for run in repeats for splits in _paired(run, layout)]
        return Folds(outer, inner, describe(validation), f"the other {k - 1} folds")
    inner, words = [], set()
    for i, split in enumerate(outer, 1):
        train = split.train.index
        scheme = _inner_scheme(validation, within := layout.subset(train))
        inner.append(_split(scheme, within, seed, _INNER, f" inside fold {i}", train))
        words.add(describe(scheme))
    return Folds(outer, inner, describe(validation), " or ".join(sorted(words)))


def _inner_scheme(validation: Validation, layout: Layout) -> Scheme:
    if isinstance(validation.nested, Scheme):
        return validation.nested
    most = layout.rows if layout.groups is None else len(np.unique(layout.groups))
    sizes = {"n_splits": max(2, min(5, most))}
    if layout.time is not None:
        sizes = feasible_sizes(layout.time, 5, validation.gap or 0)
    roles = Roles(layout.labels is not None, layout.groups is not None, layout.time is not None)
    return with_defaults(Scheme.model_validate(sizes), inherited(validation, roles))


def _paired(folds: list[Split], layout: Layout) -> list[list[Split]]:
    """Inner folds that are the other outer folds, so that folds i and j share the fit without both."""
    inner: list[list[Split]] = [[] for _ in folds]
    for i, first in enumerate(folds):
        for j, second in enumerate(folds[i + 1 :], i + 1):
            train = np.setdiff1d(first.train.index, second.test.index, assume_unique=True)
            rows = Rows(train)
            for own, other in ((i, second), (j, first)):
                if fault := flaw_in(train, other.test.index, layout, True):
                    raise _refusal(f"an inner fold of fold {own + 1} {fault}", _INNER)
                inner[own].append(Split(rows, other.test))
    return inner


def _split(
    scheme: Scheme, layout: Layout, seed: int, at: Key, where: str, rows: np.ndarray | None = None
) -> list[Split]:
    """The scheme's splits. If `layout` is that of some `rows`, they are positions in all the data."""
    groups_apart = layout.time is None or scheme.scheme == "predefined"
    splits = []
    try:
        with quietly():  # Splitters warn of small classes, which a check reports.
            for i, (train, test) in enumerate(definition_of(scheme).split(scheme, layout, seed), 1):
                if fault := flaw_in(train, test, layout, groups_apart):
                    raise _refusal(f"fold {i} of {scheme.scheme}{where} {fault}", at, scheme)
                splits.append(Split(*(Rows(side if rows is None else rows[side]) for side in (train, test))))
    except ValueError as error:
        cause = str(error).replace("samples", "distinct times" if scheme.scheme == "time_series" else "rows")
        raise _refusal(f"{scheme.scheme} can't split the rows{where}: {cause}", at) from error
    if not splits:
        raise _refusal(f"{scheme.scheme} gives no test rows{where}", at)
    return splits


def _refusal(message: str, at: Key, scheme: Scheme | None = None) -> SpecError:
    hint = "use fewer folds, other sizes or another scheme"
    if scheme and scheme.scheme == "predefined":
        hint = "correct the column of folds, or remove the role"
    elif scheme and scheme.scheme == "custom":
        hint = "give cv the number of folds, and they will follow the roles"
    elif at == _INNER:
        hint = "give a smaller inner scheme, as in nested: {n_splits: 3}, or search flat with nested: false"
    return SpecError(Problem(message, hint, at, True))


def _check_size(training_sets: int, rows: int, candidates: int) -> None:
    most = min(limits.SPLITS, limits.SPLIT_ROWS // rows)
    if training_sets > most:
        message = f"the scheme makes {training_sets:,} training sets; the limit for {rows:,} rows is {most:,}"
        raise SpecError(Problem(message, "use a k-fold scheme with fewer folds or repeats", _OUTER, True))
    if training_sets * candidates > limits.FITS:
        message = (
            f"{candidates:,} candidates on {training_sets:,} training sets are more than {limits.FITS:,} fits"
        )
        raise SpecError(Problem(message, "use fewer candidates, folds or repeats", _OUTER, True))
