from itertools import islice

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from declcv.analyses.permutation_test.shuffles import Shuffles
from declcv.core.rows import Rows, Split
from declcv.core.table import Table
from declcv.splits.folds import Folds
from tests.support import target_of


def shuffles(y, k=2, **roles):
    fold = np.arange(len(y)) % k
    splits = [Split(Rows(np.flatnonzero(fold != i)), Rows(np.flatnonzero(fold == i))) for i in range(k)]
    classes = roles.pop("classes", None)
    return Shuffles(Table(np.zeros((len(y), 1)), y, target_of(classes), **roles), Folds(splits, [], ""), 0)


def test_folds_keep_their_own_targets_unless_they_are_tiny():
    y = np.arange(40)
    assert all((donors % 2 == y % 2).all() and sorted(donors) == list(y) for donors in islice(shuffles(y), 5))
    assert not (alone := shuffles(y, k=40)).keeps_folds
    assert (next(iter(alone)) != y).sum() > 30


@settings(max_examples=20)
@given(st.lists(st.integers(1, 4), min_size=8, max_size=20), st.booleans())
def test_groups_give_their_targets_whole(sizes, one_label):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    y, moved = groups if one_label else np.arange(len(groups)), False
    for donors in islice(shuffles(y, groups=groups), 10):
        pairs = set(zip(groups, groups[donors], strict=True))
        assert len(pairs) == len(set(groups[donors])) == len(sizes)
        assert one_label or sorted(donors) == list(y)
        moved |= any(taker != giver for taker, giver in pairs)
    assert moved


def test_time_allows_each_rotation_once():
    time = np.random.default_rng(0).permutation(12)
    turns = [set((time[donors] - time) % 12) for donors in shuffles(time, time=time)]
    assert sorted(map(list, turns)) == [[turn] for turn in range(1, 12)]


def test_a_panel_is_rotated_by_the_same_step_in_every_group():
    groups, time = np.divmod(np.arange(30), 10)
    for donors in shuffles(np.arange(30), groups=groups, time=time):
        assert len(set((time[donors] - time) % 10)) == len(set((groups[donors] - groups) % 3)) == 1
