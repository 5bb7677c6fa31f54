"""Settling a scheme and its options from what the spec says and from the roles."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from declcv.core.roles import Roles as Roles
from declcv.errors import Key, Problem
from declcv.spec.models.validation import Scheme, Validation
from declcv.splits.schemes import SCHEMES, definition_of

_S = TypeVar("_S", bound=Scheme)
_TIME_OPTIONS = ("gap", "max_train_size")
_WITH_GROUPS = {
    "kfold": "group_kfold",
    "stratified_kfold": "stratified_group_kfold",
    "shuffle_split": "group_shuffle_split",
    "stratified_shuffle_split": "group_shuffle_split",
    "leave_one_out": "leave_one_group_out",
}


def inherited(outer: Scheme, roles: Roles) -> Roles:
    """The roles with what inner folds inherit from the outer scheme."""
    return replace(roles, gap=outer.gap or 0, max_train_size=outer.max_train_size)


def _with_strata(scheme: Scheme, roles: Roles) -> Roles:
    """With `stratify_by`, any task is split as a classifier's is."""
    return replace(roles, classifier=True) if isinstance(scheme, Validation) and scheme.stratify_by else roles


def with_defaults(scheme: _S, roles: Roles) -> _S:
    """The scheme with every option that it takes written out."""
    roles = _with_strata(scheme, roles)
    kfold = f"{'stratified_' * roles.classifier}{'group_' * roles.groups}kfold"
    name = scheme.scheme or ("predefined" if scheme.column else "time_series" if roles.time else kfold)
    defaults = dict(SCHEMES[name].options)
    if roles.time:
        defaults |= {option: value for option in _TIME_OPTIONS if (value := getattr(roles, option))}
    if name == "holdout":
        defaults["stratify"] = roles.classifier and not (roles.groups or roles.time)
    if (scheme.repeats or 1) > 1:
        defaults["shuffle"] = True
    if scheme.train_size is not None:
        defaults["test_size"] = None
    unset = {option: defaults[option] for option in SCHEMES[name].options if getattr(scheme, option) is None}
    if isinstance(scheme, Validation) and isinstance(scheme.nested, Scheme):
        unset["nested"] = with_defaults(scheme.nested, inherited(scheme, roles))
    return scheme.model_copy(update={"scheme": name, **unset})


def scheme_problems(scheme: Scheme, roles: Roles, at: Key = ("validation",)) -> Iterator[Problem]:
    """What is wrong with a scheme that has its defaults, and with its inner scheme."""
    name, definition, here = scheme.scheme or "", definition_of(scheme), (*at, "scheme")
    roles = _with_strata(scheme, roles)
    for option in Scheme.model_fields:
        if option != "scheme" and getattr(scheme, option) is not None and option not in definition.options:
            takers = ", ".join(other for other in SCHEMES if option in SCHEMES[other].options)
            yield Problem(f"{name} has no option {option!r}", f"it belongs to {takers}", (*at, option), True)
    if not definition.any_roles:
        if roles.time and not definition.timed:
            yield Problem(
                f"{name} would ignore data.time and train on the future", "use time_series or holdout", here
            )
        elif roles.groups and not (definition.grouped or definition.timed):
            yield Problem(
                f"{name} would put rows of one group on both sides of a split",
                f"use {_WITH_GROUPS[name]}",
                here,
            )
    if definition.grouped and not roles.groups:
        yield Problem(f"{name} needs groups", "name their column in data.groups", here)
    if definition.timed and not roles.time:
        yield Problem(f"{name} needs a time order", "name its column in data.time", here)
    if definition.stratified and not roles.classifier:
        yield Problem(
            f"{name} needs classes, and the model is a regressor",
            f"use {name.removeprefix('stratified_')}, or name a column in validation.stratify_by",
            here,
        )
    if name == "holdout" and scheme.stratify and (roles.groups or roles.time or not roles.classifier):
        message = "only a classifier's hold-out, without groups or time, can be stratified"
        yield Problem(message, "remove this option", (*at, "stratify"))
    for option in _TIME_OPTIONS if name == "holdout" and not roles.time else ():
        if getattr(scheme, option) is not None:
            yield Problem(f"{option} needs a time order", "name its column in data.time", (*at, option), True)
    if name == "predefined" and scheme.column is None:
        yield Problem("predefined needs 'column'", "name the column that gives each row's fold", here)
    if scheme.n_splits == 1 and (definition.is_kfold or definition.timed):
        yield Problem(f"{name} needs at least 2 folds", "for one split, use holdout", (*at, "n_splits"))
    if definition.is_kfold and (scheme.repeats or 1) > 1 and not scheme.shuffle:
        yield Problem("without shuffling, all repeats are identical", "set shuffle: true", (*at, "shuffle"))
    if definition.timed and isinstance(scheme.test_size, float):
        yield Problem(
            "in time_series, test_size is a count of distinct times",
            "give a whole number",
            (*at, "test_size"),
        )
    if isinstance(scheme, Validation) and scheme.stratify_by:
        for level in (scheme, scheme.nested):
            if isinstance(level, Scheme) and not (definition_of(level).stratified or level.stratify):
                other = f"stratified_{level.scheme}"
                hint = (
                    f"use {other}" if other in SCHEMES else "remove stratify_by, or use a stratified scheme"
                )
                yield Problem(f"{level.scheme} can't be stratified here", hint, (*at, "stratify_by"), True)
    if isinstance(scheme, Validation) and isinstance(scheme.nested, Scheme):
        if scheme.nested.scheme == "predefined" and scheme.column not in (None, scheme.nested.column):
            yield Problem(
                "the inner and outer folds must come from one column", None, (*at, "nested", "column")
            )
        yield from scheme_problems(scheme.nested, roles, (*at, "nested"))
