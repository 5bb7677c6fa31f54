"""Rows in time: their order, and the folds that only train on the past."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd


def oldest_first(
    time: np.ndarray, X: Any, groups: np.ndarray | None, *others: np.ndarray | None
) -> np.ndarray:
    """The rows' positions by time. Ties go by group, by the features and by `others`, never by position."""
    columns = (column for _, column in X.items()) if isinstance(X, pd.DataFrame) else ()
    other_columns = [
        column for other in others if other is not None for column in other.reshape(len(time), -1).T
    ]
    rank = np.zeros(len(time), np.int64)
    tied = np.arange(len(time))
    for column in chain([time, groups], columns, other_columns):
        if column is None:
            continue
        values = pd.Series(column).iloc[tied]
        codes, distinct = pd.factorize(values.map(str) if values.dtype == object else values, sort=True)
        # A rank is the number of rows that are known to come earlier, so a tie is split within its own range.
        keys = rank[tied] * (len(distinct) + 1) + codes + 1
        rank[tied] += _lowest_ranks(keys) - _lowest_ranks(rank[tied])
        tied = tied[np.bincount(rank)[rank[tied]] > 1]
        if not len(tied):
            break
    return np.argsort(rank, kind="stable")


def _lowest_ranks(values: np.ndarray) -> np.ndarray:
    """For each value, how many of the values are smaller."""
    return np.searchsorted(np.sort(values), values)


def forward_splits(time: np.ndarray, splitter: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A splitter's folds of the sorted distinct times, so that rows of one time stay together."""
    times, rank = np.unique(time, return_inverse=True)
    for train, test in splitter.split(times):
        yield np.flatnonzero(np.isin(rank, train)), np.flatnonzero(np.isin(rank, test))


def feasible_sizes(time: np.ndarray, n_splits: int, gap: int) -> dict[str, Any]:
    """`TimeSeriesSplit`'s sizes, made smaller where its first fold would have nothing to train on."""
    times = len(np.unique(time))
    n_splits = max(2, min(n_splits, times - gap - 1))
    if times - gap > n_splits * (times // (n_splits + 1)):
        return {"n_splits": n_splits}
    return {"n_splits": n_splits, "test_size": max(1, (times - gap) // (n_splits + 1))}


@dataclass(frozen=True)
class LatestTimes:
    """One split of the distinct times, with a share of them as its test side."""

    share: float
    gap: int = 0

    def split(self, times: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The positions of the earlier and of the latest of these sorted times, less the gap between."""
        start = len(times) - math.ceil(self.share * len(times))
        if start <= self.gap:
            raise ValueError(f"{len(times)} distinct times are too few to set the latest ones aside")
        yield np.arange(start - self.gap), np.arange(start, len(times))
