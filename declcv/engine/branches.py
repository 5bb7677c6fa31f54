"""The branches of a `ColumnTransformer`, as fits that several steps can have in common."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from declcv.core.recipe import Recipe, digest


def branches_of(step: Recipe) -> list[tuple[str, Any, Any]]:
    """A `ColumnTransformer`'s branches as (name, recipe, columns), if they can be fitted outside it.

    Any other step has none.
    """
    if step.label != "sklearn.ColumnTransformer" or step.pandas_output:
        return []
    branches = step["transformers"]
    fixed = all(isinstance(inner, Recipe) and _are_listed(columns) for _, inner, columns in branches)
    return branches if fixed else []


def _are_listed(columns: Any) -> bool:
    """Whether a branch's columns are names or positions, as opposed to a mask, a slice or a function."""
    return isinstance(columns, str) or (isinstance(columns, list) and set(map(type, columns)) <= {str, int})


def branch_keys(inner: Recipe, columns: Any) -> list[str]:
    """For a column branch that runs the steps of `inner`, a key for its output after each of them.

    Candidates whose branches have an equal key share that fit.
    """
    return [digest((columns, inner.chain[: depth + 1])) for depth in range(len(inner.chain)) if columns]


def fits_of(step: Recipe) -> list[str]:
    """A key for each fit that a step makes: its own, or those of its branches."""
    if branches := branches_of(step):
        return [key for _, inner, columns in branches for key in branch_keys(inner, columns)]
    return [step.key]


def common_parts(siblings: Iterable[Recipe]) -> set[str]:
    """The keys of the branch outputs that more than one of these steps needs."""
    counts = Counter(key for step in siblings for key in fits_of(step))
    return {key for key, count in counts.items() if count > 1}
