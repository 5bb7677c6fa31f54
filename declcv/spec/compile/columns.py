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
    documents: bool = False
    """Whether the features are one list, as a text vectorizer takes them, and not a table."""
    frame: Any = None
    """The features themselves, for their dtypes and their number of rows."""

    def only(self, names: list[str]) -> "Columns":
        known = self.kinds is not None and self.kinds.keys() >= set(names)
        return Columns(
            {name: self.kinds[name] for name in names} if self.kinds and known else None, self.matched
        )


def select_columns(
    step: Step, key: Key, columns: Columns | None, problems: list[Problem]
) -> list[list[str] | Recipe]:
    """Each branch's column names, or a selector by dtype where the columns are only known when fitting."""
    branches = step.columns or ()
    selectors = any(isinstance(branch.select, ColumnSelector) for branch in branches)
    if columns is None or columns.kinds is None or selectors:
        if columns is not None and step.remainder is None:
            cause = "pick columns when fitted" if selectors else "follow a step that makes its own columns"
            message = f"these branches {cause}, so unselected ones can't be checked"
            problems.append(
                Problem(message, "add 'remainder: drop' or 'remainder: passthrough'", (*key, "columns"), True)
            )
        excluded = [name for branch in branches if isinstance(branch.select, tuple) for name in branch.select]
        return [_unchecked(branch.select, excluded) for branch in branches]

    kinds, noted = columns.kinds, len(problems)
    named: dict[int, list[str]] = {}
    for i, branch in enumerate(branches):
        if isinstance(branch.select, tuple):
            named[i] = []
            for j, typed in enumerate(branch.select):
                if (name := columns.matched(typed)) is not None and name in kinds:
                    named[i].append(name)
                else:
                    hint = suggest(typed, kinds) or "a column that is dropped or has a role is not a feature"
                    problems.append(
                        Problem(f"{typed!r} is not a feature here", hint, (*key, "columns", i, "select", j))
                    )
    taken = {name for names in named.values() for name in names}
    selected = [
        named[i]
        if i in named
        else [name for name, kind in kinds.items() if kind == branch.select and name not in taken]
        for i, branch in enumerate(branches)
    ]
    taken.update(*selected)
    left = [f"{name!r} ({kind})" for name, kind in kinds.items() if name not in taken]
    if left and step.remainder is None and len(problems) == noted:
        hint = "select it, list it in data.drop, or add 'remainder: drop' or 'remainder: passthrough'"
        problems.append(Problem(f"no branch selects {listed(left, 8)}", hint, (*key, "columns"), on_key=True))
    return list(selected)


def _unchecked(select: str | tuple[str, ...] | ColumnSelector, excluded: list[str]) -> list[Any] | Recipe:
    from sklearn.compose import make_column_selector

    if isinstance(select, tuple):
        return list(select)
    if isinstance(select, ColumnSelector):
        given = select.model_dump(mode="json", exclude_none=True, exclude={"ref"})
        return given.get("positions", Recipe(make_column_selector, given))
    pattern = f"^(?!(?:{'|'.join(map(re.escape, excluded))})$)" if excluded else None
    return Recipe(make_column_selector, {"pattern": pattern, "dtype_include": _DTYPES[select]})
