"""What a reader calls a fold: its dates, its label in the data, or its few groups."""

import numpy as np
import pandas as pd

from declcv.core.rows import Split
from declcv.data import Dataset
from declcv.phrases import clipped, joined

_MOST_GROUPS = 4


def fold_names(data: Dataset, splits: list[Split], predefined: bool) -> list[str | None]:
    """Each split's name, from its test rows' label, dates or groups. `None` where none of these helps."""
    tests = [split.test.index for split in splits]
    if predefined and data.fold is not None:
        codes = [int(data.fold[rows[0]]) for rows in tests]
        return [clipped(str((data.fold_names or {}).get(code, code)), 60) for code in codes]
    if data.time is not None:
        return [" to ".join(dict.fromkeys(period(data, rows) or ())) for rows in tests]
    if data.groups is not None and data.group_names is not None:
        groups = [np.unique(data.groups[rows]) for rows in tests]
        if max(map(len, groups)) <= _MOST_GROUPS:
            return [joined(clipped(str(name), 60) for name in data.group_names[codes]) for codes in groups]
    return [None] * len(splits)


def period(data: Dataset, rows: np.ndarray | slice = slice(None)) -> tuple[str, str] | None:
    """The first and the last time of some rows. A date shows its time of day if either has one."""
    if data.time is None or data.times is None:
        return None
    ends = data.times[[data.time[rows].min(), data.time[rows].max()]]
    if isinstance(ends, pd.DatetimeIndex) and (ends == ends.normalize()).all():
        ends = ends.strftime("%Y-%m-%d")
    first, last = (f"{end:.15g}" if isinstance(end, float) else str(end) for end in ends)
    return first, last
