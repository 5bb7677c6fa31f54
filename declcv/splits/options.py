"""A scheme's options: their defaults, which follow the roles, and the problems that they can have."""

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
"""For each scheme that ignores groups, the nearest one that keeps them together."""


def inherited(outer: Scheme, roles: Roles) -> Roles:
    """The roles with the time options that inner folds inherit from the outer scheme."""
    return replace(roles, gap=outer.gap or roles.gap, max_train_size=outer.max_train_size)


def _roles_for_splitting(scheme: Scheme, roles: Roles) -> Roles:
    """The roles for splitting. With `stratify_by`, any kind of target is split as classes are."""
    return replace(roles, stratified=True) if isinstance(scheme, Validation) and scheme.stratify_by else roles


def with_defaults(scheme: _S, roles: Roles) -> _S:
    """The scheme with its name and every option that it takes filled in, and its inner scheme likewise."""
    roles = _roles_for_splitting(scheme, roles)
    name = scheme.scheme or _default_name(scheme, roles)
    defaults = dict(SCHEMES[name].options)
    if roles.time:
        defaults |= {option: getattr(roles, option) for option in _TIME_OPTIONS if getattr(roles, option)}
    if name == "holdout":
        defaults["stratify"] = _can_stratify_holdout(roles)
    if (scheme.repeats or 1) > 1:
        defaults["shuffle"] = True
    if scheme.train_size is not None:
        defaults["test_size"] = None
    unset = {option: defaults[option] for option in SCHEMES[name].options if getattr(scheme, option) is None}
    if isinstance(scheme, Validation) and isinstance(scheme.nested, Scheme):
        unset["nested"] = with_defaults(scheme.nested, inherited(scheme, roles))
    return scheme.model_copy(update={"scheme": name, **unset})


def _default_name(scheme: Scheme, roles: Roles) -> str:
    """The scheme for a spec that names none: the one that honours all the roles."""
    if scheme.column:
        return "predefined"
    if roles.time:
        return "time_series"
    kfold = "group_kfold" if roles.groups else "kfold"
    if roles.several_targets and scheme.shuffle is False:
        return kfold  # This is what scikit-learn's `cv=5` means for several labels.
    return f"stratified_{kfold}" if roles.stratified else kfold


def _can_stratify_holdout(roles: Roles) -> bool:
    """Whether a hold-out can keep the strata's shares. One by groups or by time can't choose its rows."""
    return roles.stratified and not (roles.groups or roles.time)


def scheme_problems(scheme: Scheme, roles: Roles, at: Key = ("validation",)) -> Iterator[Problem]:
    """What is wrong with a scheme that has its defaults, and with its inner scheme. `at` is its key."""
    roles = _roles_for_splitting(scheme, roles)
    yield from _foreign_options(scheme, at)
    yield from _role_problems(scheme, roles, (*at, "scheme"))
    if scheme.scheme == "holdout":
        yield from _holdout_problems(scheme, roles, at)
    yield from _value_problems(scheme, at)
    if scheme.gap is not None and scheme.gap < roles.horizon - 1:
        message = f"a forecast {roles.horizon} steps ahead needs a gap of at least {roles.horizon - 1}"
        yield Problem(message, "remove 'gap', and it will be that", (*at, "gap"))
    if not isinstance(scheme, Validation):
        return
    if scheme.stratify_by:
        yield from _unstratified_levels(scheme, at)
    if isinstance(scheme.nested, Scheme):
        if scheme.nested.scheme == "predefined" and scheme.column not in (None, scheme.nested.column):
            message = "the inner and outer folds must come from one column"
            yield Problem(message, None, (*at, "nested", "column"))
        yield from scheme_problems(scheme.nested, roles, (*at, "nested"))


def _foreign_options(scheme: Scheme, at: Key) -> Iterator[Problem]:
    """A problem for each option that is set and belongs to other schemes only."""
    allowed = {"scheme", *definition_of(scheme).options}
    for option in Scheme.model_fields:
        if option not in allowed and getattr(scheme, option) is not None:
            takers = ", ".join(other for other in SCHEMES if option in SCHEMES[other].options)
            message = f"{scheme.scheme} has no option {option!r}"
            yield Problem(message, f"it belongs to {takers}", (*at, option), on_key=True)


def _role_problems(scheme: Scheme, roles: Roles, key: Key) -> Iterator[Problem]:
    """A problem for each role that the scheme would ignore, and for each that it needs and lacks."""
    name = scheme.scheme or ""
    definition = definition_of(scheme)
    if not definition.any_roles and not definition.timed:
        if roles.time:
            message = f"{name} would ignore data.time and train on the future"
            yield Problem(message, "use time_series or holdout", key)
        elif roles.groups and not definition.grouped:
            message = f"{name} would put rows of one group on both sides of a split"
            yield Problem(message, f"use {_WITH_GROUPS[name]}", key)
    if definition.grouped and not roles.groups:
        yield Problem(f"{name} needs groups", "name their column in data.groups", key)
    if definition.timed and not roles.time:
        yield Problem(f"{name} needs a time order", "name its column in data.time", key)
    if definition.stratified and not roles.stratified:
        hint = f"use {name.removeprefix('stratified_')}, or name a column in validation.stratify_by"
        yield Problem(f"{name} needs classes, and the model is a regressor", hint, key)


def _holdout_problems(scheme: Scheme, roles: Roles, at: Key) -> Iterator[Problem]:
    """A problem for each option of a hold-out that the roles rule out."""
    if scheme.stratify and not _can_stratify_holdout(roles):
        message = "only a hold-out of classes or events, without groups or time, can be stratified"
        yield Problem(message, "remove this option", (*at, "stratify"))
    for option in _TIME_OPTIONS:
        if getattr(scheme, option) is not None and not roles.time:
            hint = "name its column in data.time"
            yield Problem(f"{option} needs a time order", hint, (*at, option), on_key=True)


def _value_problems(scheme: Scheme, at: Key) -> Iterator[Problem]:
    """A problem for each option whose value the scheme can't work with, whatever the roles."""
    definition = definition_of(scheme)
    if scheme.scheme == "predefined" and scheme.column is None:
        hint = "name the column that gives each row's fold"
        yield Problem("predefined needs 'column'", hint, (*at, "scheme"))
    if scheme.n_splits == 1 and (definition.is_kfold or definition.timed):
        message = f"{scheme.scheme} needs at least 2 folds"
        yield Problem(message, "for one split, use holdout", (*at, "n_splits"))
    if definition.is_kfold and (scheme.repeats or 1) > 1 and not scheme.shuffle:
        yield Problem("without shuffling, all repeats are identical", "set shuffle: true", (*at, "shuffle"))
    if definition.timed and isinstance(scheme.test_size, float):
        message = "in time_series, test_size is a count of distinct times"
        yield Problem(message, "give a whole number", (*at, "test_size"))


def _unstratified_levels(validation: Validation, at: Key) -> Iterator[Problem]:
    """A problem for the outer scheme and for the inner one, if it would ignore `stratify_by`."""
    for level in (validation, validation.nested):
        if isinstance(level, Scheme) and not (definition_of(level).stratified or level.stratify):
            other = f"stratified_{level.scheme}"
            hint = f"use {other}" if other in SCHEMES else "remove stratify_by, or use a stratified scheme"
            yield Problem(f"{level.scheme} can't be stratified here", hint, (*at, "stratify_by"), on_key=True)
