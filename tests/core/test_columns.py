from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from declcv.core.columns import column_branches, follow_columns
from declcv.core.recipe import Recipe

SCALE = Recipe(StandardScaler, {})


def branched(*branches, remainder="drop"):
    transformers = [(str(i), *branch) for i, branch in enumerate(branches)]
    return Recipe(ColumnTransformer, {"transformers": transformers, "remainder": remainder})


def history(steps, columns):
    """The names of the steps that each column passes through."""
    return follow_columns(
        steps,
        {name: [] for name in columns},
        lambda step, facts: {name: [*before, step.cls.__name__] for name, before in facts.items()},
        lambda outputs: {name: fact for output in outputs for name, fact in output.items()},
    )


def test_columns_go_through_their_own_branch_or_the_remainder():
    step = branched((SCALE, "a"), ("drop", ["b"]), remainder="passthrough")
    after = history([step, Recipe(MinMaxScaler, {})], "abc")
    assert after == {"a": ["StandardScaler", "MinMaxScaler"], "c": ["MinMaxScaler"]}


def test_branches_that_do_not_name_known_columns_are_not_followed():
    assert column_branches(branched((SCALE, [0])), ["a"]) is None
    assert column_branches(branched((SCALE, ["z"])), ["a"]) is None
