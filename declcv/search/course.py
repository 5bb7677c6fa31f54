"""The course of a race on each level: the order of its folds, and its first round on part of the rows."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from declcv.core.metrics import Metric
from declcv.core.rows import Rows, Split
from declcv.core.table import Table
from declcv.engine.work import Job
from declcv.search.levels import Level, shared_levels, tests_single_groups

_FEWEST_ROWS, _FEWEST_UNITS = 30, 5
"""Nobody is dropped on fewer test rows than this, or on fewer groups or stretches of time."""
_SCREEN_FEWEST, _SCREEN_ENOUGH, _SCREEN_MOST_TESTED = 250, 1000, 20_000


@dataclass(frozen=True)
class Course:
    level: Level
    table: Table
    order: Sequence[int]
    screen: Level | None
    """Small fits that rank a wave before it starts on the folds."""

    def units(self, rows: np.ndarray) -> np.ndarray:
        """A code from 0 for each row, the same for rows whose results aren't independent."""
        if self.table.time is not None:
            times, rank = np.unique(self.table.time[rows], return_inverse=True)
            return rank // round(math.sqrt(len(times)))
        return np.unique(rows if self.table.groups is None else self.table.groups[rows], return_inverse=True)[
            1
        ]

    @cached_property
    def stages(self) -> list[list[int]]:
        """The folds that have been run each time that candidates are compared, and at last all of them."""
        total = len(self.order)
        # One period says too little about the others.
        count, found = max(total // 10, 1 if self.table.time is None else 2), []
        while count < total:
            rows = np.concatenate([self.level.splits[fold].test.index for fold in self.order[:count]])
            if len(rows) >= _FEWEST_ROWS and self.units(rows).max() + 1 >= _FEWEST_UNITS:
                found.append(sorted(self.order[:count]))
            count += max(1, count // 2)
        return [*found, list(range(total))]


def courses(levels: Sequence[Level], table: Table, metric: Metric, seed: int) -> list[Course]:
    screens = {i: splits for i, level in enumerate(levels) if (splits := _screen(level, table, seed))}
    # The two test sets are scored together, which is fair even to AUC since one model predicts both.
    screening = shared_levels(list(screens.values()), table, (), (metric,), levels[0].jobs[0].threshold)
    made = dict(zip(screens, screening, strict=True))
    orders = _orders(levels, table, seed)
    return [Course(level, table, orders[i], made.get(i)) for i, level in enumerate(levels)]


def _screen(level: Level, table: Table, seed: int) -> list[Split]:
    """Train on the rows of the level's first test fold, and test on the next two.

    In a nested search nearly all levels have the same first fold, so two such fits serve them all.
    """
    tests = [split.test.index for split in level.splits[:3]]
    if len(tests) < 3 or len(tests[0]) < _SCREEN_FEWEST or table.time is not None:
        return []
    units = tests if table.groups is None else [np.unique(table.groups[rows]) for rows in tests]
    if np.isin(units[0], np.concatenate(units[1:])).any() or tests_single_groups(level.splits, table):
        return []

    def sample(rows: np.ndarray, most: int) -> Rows:
        return Rows(np.sort(np.random.default_rng(seed).permutation(rows)[:most]))

    train = sample(tests[0], max(_SCREEN_ENOUGH, len(tests[0]) // 2))
    return [Split(train, sample(rows, _SCREEN_MOST_TESTED)) for rows in tests[1:]]


def _orders(levels: Sequence[Level], table: Table, seed: int) -> list[list[int]]:
    """Each level's folds, such that two levels that share a job reach it in the same round if they can."""
    counts = [len(level.splits) for level in levels]
    if table.time is not None:  # The earliest fold has the least to learn from, so it is a poor guide.
        return [[*range(1, count, 2), *range(0, count, 2)] for count in counts]
    orders = [list(range(count)) for count in counts]
    users: defaultdict[Job, set[int]] = defaultdict(set)
    for i, level in enumerate(levels):
        for job in level.jobs:
            users[job].add(i)
        if counts[i] > 20:  # Leave-one-out follows the file, which may be sorted.
            orders[i] = np.random.default_rng(seed).permutation(counts[i]).tolist()
    fitted: set[Job] = set()
    for position in range(max(counts) if any(len(sharers) > 1 for sharers in users.values()) else 0):
        waiting = {i for i, count in enumerate(counts) if position < count}
        for i in sorted(waiting):
            jobs = {fold: levels[i].slots[fold][0] for fold in orders[i][position:]}
            idle = {
                j for j in waiting if fitted.isdisjoint(levels[j].slots[f][0] for f in orders[j][position:])
            }
            fold = max(jobs, key=lambda fold: (jobs[fold] in fitted, len(users[jobs[fold]] & idle)))
            orders[i].insert(position, orders[i].pop(orders[i].index(fold)))
            fitted.add(jobs[fold])
            waiting.remove(i)
    return orders
