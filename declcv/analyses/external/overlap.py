"""What the test table has in common with the training table."""

import math

import numpy as np
import pandas as pd

from declcv.analyses.external.record import Shared
from declcv.data import Dataset, duplicate_codes, shared_codes


def shared_with(train: Dataset, test: Dataset) -> Shared:
    """How many test rows share their values, id or group with a training row, or are no later than one."""
    train_rows, test_rows = _joint_row_codes(
        *(pd.concat([d.X, pd.DataFrame(d.y)], axis=1, ignore_index=True) for d in (train, test))
    )
    # Where features have few values, rows repeat by chance, as often as they do within the training table.
    rate = float((np.bincount(train_rows)[train_rows] > 1).mean())
    ids = groups = times = None
    if len(train.ids.columns) and set(train.ids.columns) <= set(test.ids.columns):
        ids = _rows_with_shared_ids(train.ids, test.ids)
    if train.group_names is not None and test.group_names is not None:
        _, train_group = shared_codes(pd.Series(train.group_names), pd.Series(test.group_names))
        groups = int((train_group[test.groups] >= 0).sum())
    if train.times is not None and test.times is not None:
        first, second = (_without_zone(data.times) for data in (train, test))
        if (first.dtype.kind == "M") == (second.dtype.kind == "M"):
            times = int((second <= first[-1])[test.time].sum())
    return Shared(
        rows=int(np.isin(test_rows, train_rows).sum()),
        rows_expected=test.rows * rate,
        rows_by_chance=round(test.rows * rate + 3 * math.sqrt(test.rows * rate * (1 - rate))),
        ids=ids,
        groups=groups,
        times=times,
    )


def _rows_with_shared_ids(train: pd.DataFrame, test: pd.DataFrame) -> int:
    """The number of test rows that have a training row's value in every id column."""
    by_column = [shared_codes(train[name], test[name]) for name in train.columns]
    train_ids, test_ids = (pd.DataFrame(np.column_stack(codes)) for codes in zip(*by_column, strict=True))
    train_rows, test_rows = _joint_row_codes(train_ids, test_ids)
    return int((np.isin(test_rows, train_rows) & (test_ids >= 0).all(axis=1)).sum())


def _joint_row_codes(first: pd.DataFrame, second: pd.DataFrame) -> list[np.ndarray]:
    """For each table, a code per row that equal rows of both share."""
    return np.split(duplicate_codes(pd.concat([first, second], ignore_index=True)), [len(first)])


def _without_zone(times: pd.Index) -> pd.Index:
    """The times without their zone, in UTC if they have one."""
    return times.tz_convert(None) if getattr(times, "tz", None) else times
