"""Which columns each branch of a `columns` step gets."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from declcv.core.recipe import Recipe
from declcv.errors import Key, Problem, suggest
from declcv.phrases import listed
from declcv.spec.models.data import Kind
from declcv.spec.models.steps import ColumnSelector, Step

_DTYPES = {"numeric": ["number"], "categorical": ["object", "str", "string", "category", "bool"]}


@dataclass(frozen=True)
class Columns:
    """The features that reach a step, by type. `kinds` is `None` behind a step that makes new ones."""

    kinds: Mapping[str, Kind] | None
    matched: Callable[[str], str | None] = lambda name: None
    """From a name as the spec types it to the table's own spelling, if the table has that column."""
    documents: bool = False
    """Whether the features are one list, as a text vectorizer takes them, and not a table."""
    frame: Any = None
    """The features themselves, for their dtypes and their number of rows."""

    def only(self, names: list[str]) -> "Columns":
        """Just the named columns, as a branch gets them."""
        known = self.kinds is not None and self.kinds.keys() >= set(names)
        kinds = {name: self.kinds[name] for name in names} if self.kinds and known else None
        return Columns(kinds, self.matched)


def select_columns(
    step: Step, key: Key, columns: Columns | None, problems: list[Problem]
) -> list[list[str] | Recipe]:
    """Each branch's column names, or a selector by dtype where the columns are only known when fitting.

    `key` is the step's in the spec. Unknown and unselected columns are added to `problems`.
    """
    branches = step.columns or ()
    has_selectors = any(isinstance(branch.select, ColumnSelector) for branch in branches)
    if columns is not None and columns.kinds is not None and not has_selectors:
        return list(_known_columns(step, key, columns, columns.kinds, problems))
    if columns is not None and step.remainder is None:
        cause = "pick columns when fitted" if has_selectors else "follow a step that makes its own columns"
        message = f"these branches {cause}, so unselected ones can't be checked"
        hint = "add 'remainder: drop' or 'remainder: passthrough'"
        problems.append(Problem(message, hint, (*key, "columns"), on_key=True))
    named = [name for branch in branches if isinstance(branch.select, tuple) for name in branch.select]
    return [_selection_at_fit(branch.select, named) for branch in branches]


def _known_columns(
    step: Step, key: Key, columns: Columns, kinds: Mapping[str, Kind], problems: list[Problem]
) -> list[list[str]]:
    """Each branch's column names. A branch that selects by type gets those that no other one names."""
    branches = step.columns or ()
    earlier_problems = len(problems)
    named = {
        i: _matched_names(branch.select, (*key, "columns", i, "select"), columns, problems)
        for i, branch in enumerate(branches)
        if isinstance(branch.select, tuple)
    }
    taken = set().union(*named.values())
    selected = []
    for i, branch in enumerate(branches):
        of_type = [name for name, kind in kinds.items() if kind == branch.select and name not in taken]
        selected.append(named.get(i, of_type))
    taken.update(*selected)
    left = [f"{name!r} ({kind})" for name, kind in kinds.items() if name not in taken]
    if left and step.remainder is None and len(problems) == earlier_problems:
        hint = "select it, list it in data.drop, or add 'remainder: drop' or 'remainder: passthrough'"
        problems.append(Problem(f"no branch selects {listed(left, 8)}", hint, (*key, "columns"), on_key=True))
    return selected


def _matched_names(names: tuple[str, ...], key: Key, columns: Columns, problems: list[Problem]) -> list[str]:
    """The table's spelling of each name that a branch lists. One that is no feature is a problem."""
    features = columns.kinds or {}
    matched = []
    for i, typed in enumerate(names):
        name = columns.matched(typed)
        if name is not None and name in features:
            matched.append(name)
        else:
            hint = suggest(typed, features) or "a column that is dropped or has a role is not a feature"
            problems.append(Problem(f"{typed!r} is not a feature here", hint, (*key, i)))
    return matched


def _selection_at_fit(
    select: str | tuple[str, ...] | ColumnSelector, excluded: list[str]
) -> list[Any] | Recipe:
    """A branch's `select` for `ColumnTransformer` to resolve, where the columns are only known in the fit.

    A selection by type omits the `excluded` names, which other branches take.
    """
    from sklearn.compose import make_column_selector

    if isinstance(select, tuple):
        return list(select)
    if isinstance(select, ColumnSelector):
        given = select.model_dump(mode="json", exclude_none=True, exclude={"ref"})
        return given.get("positions", Recipe(make_column_selector, given))
    pattern = f"^(?!(?:{'|'.join(map(re.escape, excluded))})$)" if excluded else None
    return Recipe(make_column_selector, {"pattern": pattern, "dtype_include": _DTYPES[select]})
