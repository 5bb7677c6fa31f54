"""Nested subsets of the outer training sets, which follow the time, the groups and the strata."""

from collections.abc import Sequence

import numpy as np

from declcv.core.rows import Rows
from declcv.core.table import Table
from declcv.study.experiment import Experiment
from declcv.study.strata import strata_of


def smaller_training_sets(experiment: Experiment, shares: Sequence[float]) -> dict[int, list[Rows]]:
    """For each share below 1, a subset of each outer training set. The keys are the subsets' mean sizes."""
    training_sets = [split.train for split in experiment.folds.outer]
    random = np.random.default_rng(experiment.spec.seed)
    strata = _strata(experiment)
    orders = [_joining_order(experiment.table, strata, train.index, random) for train in training_sets]
    by_size = {}
    for share in sorted(shares):
        subsets = [
            _first_rows(train, order, share) for train, order in zip(training_sets, orders, strict=True)
        ]
        if mean_size(subsets) < mean_size(training_sets):
            by_size[mean_size(subsets)] = subsets
    return by_size


def mean_size(sets: Sequence[Rows]) -> int:
    return round(sum(map(len, sets)) / len(sets))


def _first_rows(train: Rows, order: np.ndarray, share: float) -> Rows:
    """The share of a training set that comes first in `order`, with any rows that tie with the last."""
    count = max(1, round(share * len(order)))
    return Rows(train.index[order <= np.sort(order)[count - 1]])


def _strata(experiment: Experiment) -> np.ndarray:
    """A code for each row's class and value of `validation.stratify_by`. Subsets keep the codes' shares."""
    table = experiment.table
    strata = np.zeros(len(table.y), int) if table.strata is None else table.strata
    if name := experiment.spec.validation.stratify_by:
        by_column = strata_of(experiment.data, name)
        strata = strata * (by_column.max() + 1) + by_column
    return strata


def _joining_order(
    table: Table, strata: np.ndarray, rows: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """A sort key for each training row. A smaller training set takes the rows with the lowest keys.

    With time, the latest rows come first. Otherwise whole groups come in a random order that keeps the
    strata's shares at every size.
    """
    if table.time is not None:
        return -table.time[rows]
    # Without groups, each row is a group.
    group_of = np.unique(rows if table.groups is None else table.groups[rows], return_inverse=True)[1]
    count = group_of.max() + 1
    # A group counts for the rarest stratum that it has.
    commonness = np.bincount(strata[rows]).argsort(kind="stable").argsort()
    group_strata = np.full(count, commonness.max())
    np.minimum.at(group_strata, group_of, commonness[strata[rows]])
    by_stratum = np.lexsort((random.permutation(count), group_strata))
    sorted_strata = group_strata[by_stratum]
    sizes = np.bincount(group_strata)
    place_in_stratum = np.arange(count) - (np.cumsum(sizes) - sizes)[sorted_strata]
    share_of_stratum = place_in_stratum / sizes[sorted_strata]
    order = np.empty(count, int)
    order[by_stratum[np.argsort(share_of_stratum, kind="stable")]] = np.arange(count)
    return order[group_of]
