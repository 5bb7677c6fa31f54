"""Following a table's named columns through a pipeline's steps, without fitting them."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeVar

from declcv.core.recipe import Recipe

DROP = "drop"
"""What stands in place of the steps of a branch whose columns are left out."""

Fact = TypeVar("Fact")


class ColumnBranch(NamedTuple):
    """A branch of a `ColumnTransformer`, or its remainder."""

    steps: tuple[Recipe, ...]
    """Empty if it passes its columns through, or drops them."""
    columns: list[str]
    is_dropped: bool


def column_branches(step: Recipe, columns: Collection[str]) -> list[ColumnBranch] | None:
    """A step's branches and then its remainder, given the names of the columns that reach it.

    `None` unless the step is a `ColumnTransformer` whose branches all select some of those by name.
    """
    if step.label != "sklearn.ColumnTransformer":
        return None
    available = set(columns)
    branches = []
    for _, inner, selected in step["transformers"]:
        names = [selected] if isinstance(selected, str) else selected
        if not isinstance(names, list) or not available.issuperset(names):
            return None
        branches.append(_branch(inner, names))
    taken = {name for branch in branches for name in branch.columns}
    return [*branches, _branch(step["remainder"], [name for name in columns if name not in taken])]


def _branch(steps: Recipe | str, columns: list[str]) -> ColumnBranch:
    """The branch for an entry of a `ColumnTransformer`, whose `chain` may be `drop` or `passthrough`."""
    chain = steps.chain if isinstance(steps, Recipe) else ()
    return ColumnBranch(chain, columns, is_dropped=steps == DROP)


def follow_columns(
    steps: Sequence[Recipe],
    facts: dict[str, Fact] | None,
    after_step: Callable[[Recipe, dict[str, Fact]], dict[str, Fact] | None],
    join: Callable[[list[dict[str, Fact] | None]], dict[str, Fact] | None],
) -> dict[str, Fact] | None:
    """What is known of each column after the steps, given `facts` about each before. `None` is nothing.

    `after_step` says what one step does to the facts. Branches are followed with their own columns, and
    `join` puts together what comes out of those that aren't dropped.
    """
    for step in steps:
        if facts is None:
            break
        branches = column_branches(step, facts)
        if branches is None:
            facts = after_step(step, facts)
            continue
        outputs = []
        for branch in branches:
            if not branch.is_dropped:
                selected = {name: facts[name] for name in branch.columns}
                outputs.append(follow_columns(branch.steps, selected, after_step, join))
        facts = join(outputs)
    return facts
