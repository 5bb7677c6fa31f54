"""What every split must satisfy before anything is fitted on it."""

import numpy as np

from declcv.splits.schemes import Layout


def flaw_in(train: np.ndarray, test: np.ndarray, layout: Layout, groups_apart: bool) -> str | None:
    """What is wrong with a split, in words, or `None`."""
    if not len(train) or not len(test):
        return f"has no {'test' if len(train) else 'training'} rows"
    if shared := _shared(train, test, layout.rows):
        return f"has {shared} rows on both sides"
    groups = layout.groups if groups_apart else None
    if groups is not None and (shared := _shared(groups[train], groups[test], int(groups.max()) + 1)):
        return f"has {shared} test rows whose group is also in training"
    if layout.time is not None and (late := int((layout.time[train] >= layout.time[test].min()).sum())):
        return f"trains on {late} rows that are not earlier than its test rows"
    return None


def _shared(first: np.ndarray, second: np.ndarray, size: int) -> int:
    seen = np.zeros(size, dtype=bool)
    seen[first] = True
    return int(seen[second].sum())
