"""The rounds of a race on each level: the folds that each has run, and a first one on part of the rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from declcv.core.clusters import dense_codes, stretches_of_time
from declcv.core.metric import Metric
from declcv.core.rows import Rows, Split
from declcv.core.table import Table
from declcv.engine.job import Job
from declcv.search.levels import Level, shared_levels, tests_single_groups

_FEWEST_ROWS = 30
_FEWEST_CLUSTERS = 5
"""No candidate is dropped on fewer test rows, or on fewer groups or stretches of time, than these."""
_SCREENING_FEWEST_ROWS = 250
_SCREENING_ENOUGH_ROWS = 1000
_SCREENING_MOST_TEST_ROWS = 20_000
_MOST_ORDERED_FOLDS = 20
"""More folds than this are shuffled: leave-one-out follows the file, which may be sorted."""


@dataclass(frozen=True)
class Rounds:
    """The plan of a race on one level."""

    folds: list[list[int]]
    """For each round, the folds that have been run by its end. The last round has all of them."""
    screening: Level | None
    """Small fits that rank a batch before it starts on the folds, if the level has enough rows."""


def plan_rounds(levels: Sequence[Level], table: Table, metric: Metric, seed: int) -> list[Rounds]:
    """The rounds of each level, laid out so that the levels share as many fits as they can."""
    splits = [_screening_splits(level, table, seed) for level in levels]
    # The two test sets are scored together, which is fair even to AUC since one model predicts both.
    like = levels[0].jobs[0]
    screenings = shared_levels(
        splits, table, (), (metric,), like.threshold, calibration_inputs=like.calibration_inputs
    )
    orders = _fold_orders(levels, table, seed)
    return [
        Rounds(_folds_by_round(level, order, table, metric), screening if screening.splits else None)
        for level, order, screening in zip(levels, orders, screenings, strict=True)
    ]


def clusters_of(table: Table, rows: np.ndarray) -> np.ndarray:
    """A code from 0 for each row, the same for rows whose results aren't independent."""
    if table.time is not None:
        return stretches_of_time(table.time[rows])
    return dense_codes(rows if table.groups is None else table.groups[rows])


def _folds_by_round(level: Level, order: list[int], table: Table, metric: Metric) -> list[list[int]]:
    """For each round of a race, the folds that have been run by its end, taken in this `order`.

    Each round has half as many again, and the last has all. One with too few test rows to drop a candidate on
    is left out.
    """
    total = len(order)
    # The folds that aren't estimable can't tell candidates apart, so only the last round has them.
    order = level.estimable(metric, table, order)
    fewest = 1 if table.time is None else 2  # One period says too little about the others.
    count = max(len(order) // 10, fewest)
    rounds = []
    while count < len(order):
        rows = np.concatenate([level.splits[fold].test.index for fold in order[:count]])
        if len(rows) >= _FEWEST_ROWS and clusters_of(table, rows).max() + 1 >= _FEWEST_CLUSTERS:
            rounds.append(sorted(order[:count]))
        count += max(1, count // 2)
    return [*rounds, list(range(total))]


def _screening_splits(level: Level, table: Table, seed: int) -> list[Split]:
    """Small splits on which a race first ranks its candidates, or none if the level's folds don't suit.

    They train on the rows of the level's first test fold and test on the next two. In a nested search nearly
    all levels have the same first fold, so two such fits serve them all.
    """
    tests = [split.test.index for split in level.splits[:3]]
    if len(tests) < 3 or len(tests[0]) < _SCREENING_FEWEST_ROWS or table.time is not None:
        return []
    clusters = tests if table.groups is None else [np.unique(table.groups[rows]) for rows in tests]
    overlap = np.isin(clusters[0], np.concatenate(clusters[1:])).any()
    if overlap or tests_single_groups(level.splits, table):
        return []

    def sample(rows: np.ndarray, most: int) -> Rows:
        return Rows(np.sort(np.random.default_rng(seed).permutation(rows)[:most]))

    train = sample(tests[0], max(_SCREENING_ENOUGH_ROWS, len(tests[0]) // 2))
    return [Split(train, sample(rows, _SCREENING_MOST_TEST_ROWS)) for rows in tests[1:]]


def _fold_orders(levels: Sequence[Level], table: Table, seed: int) -> list[list[int]]:
    """The order in which a race runs each level's folds."""
    counts = [len(level.splits) for level in levels]
    if table.time is not None:  # The earliest fold has the least to learn from, so it is a poor guide.
        return [[*range(1, count, 2), *range(0, count, 2)] for count in counts]
    orders = [list(range(count)) for count in counts]
    for order in orders:
        if len(order) > _MOST_ORDERED_FOLDS:
            order[:] = np.random.default_rng(seed).permutation(len(order)).tolist()
    return _aligned(levels, orders)


def _aligned(levels: Sequence[Level], orders: list[list[int]]) -> list[list[int]]:
    """The levels' folds reordered, so that levels that share a job reach it in the same round if they can."""
    levels_by_job: defaultdict[Job, set[int]] = defaultdict(set)
    for i, level in enumerate(levels):
        for job in level.jobs:
            levels_by_job[job].add(i)
    if all(len(sharing) == 1 for sharing in levels_by_job.values()):
        return orders

    remaining = [{fold: levels[i].slots[fold][0] for fold in order} for i, order in enumerate(orders)]
    aligned: list[list[int]] = [[] for _ in levels]
    fitted: set[Job] = set()
    while waiting := {i for i, jobs in enumerate(remaining) if jobs}:
        for i in sorted(waiting):
            # Best is a job that is fitted already, and then one that serves most levels which have none such.
            unserved = {j for j in waiting if fitted.isdisjoint(remaining[j].values())}
            priority = {
                fold: (job in fitted, len(levels_by_job[job] & unserved))
                for fold, job in remaining[i].items()
            }
            fold = max(priority, key=priority.__getitem__)
            aligned[i].append(fold)
            fitted.add(remaining[i].pop(fold))
            waiting.remove(i)
    return aligned
