"""What every split must satisfy before anything is fitted on it."""

import numpy as np

from declcv.splits.schemes import Layout


def flaw_in(train: np.ndarray, test: np.ndarray, layout: Layout, groups_apart: bool) -> str | None:
    """What is wrong with a split, as words that follow "fold 3", or `None` if nothing is.

    `groups_apart` says whether a group must lie on one side only.
    """
    if not len(train):
        return "has no training rows"
    if not len(test):
        return "has no test rows"
    if shared := _count_shared(train, test, layout.rows):
        return f"has {shared} rows on both sides"
    if groups_apart and layout.groups is not None:
        groups = layout.groups
        if shared := _count_shared(groups[train], groups[test], int(groups.max()) + 1):
            return f"has {shared} test rows whose group is also in training"
    if layout.time is not None:
        test_start = layout.time[test].min()
        if late := int((layout.time[train] >= test_start).sum()):
            return f"trains on {late} rows that are not earlier than its test rows"
    if layout.step is not None:
        last_known = layout.step[test].min() - layout.horizon
        if late := int((layout.step[train] > last_known).sum()):
            return f"trains on {late} rows that aren't known yet, {layout.horizon} steps before its test rows"
    return None


def _count_shared(first: np.ndarray, second: np.ndarray, size: int) -> int:
    """How many items of `second` are also in `first`. Both hold integers below `size`."""
    seen = np.zeros(size, dtype=bool)
    seen[first] = True
    return int(seen[second].sum())
