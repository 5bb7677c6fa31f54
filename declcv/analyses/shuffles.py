"""Shuffles of the target that keep what groups and time say about it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from declcv.core.table import Table
from declcv.splits.folds import Folds

_FEWEST_IN_A_CELL = 10


class Shuffles:
    """Each shuffle is the row that every row takes its target from.

    With `time`, targets are rotated instead of mixed, so that neighbours in time stay neighbours.
    """

    def __init__(self, table: Table, folds: Folds, seed: int) -> None:
        self._timed, self._grouped, self._seed = table.time is not None, table.groups is not None, seed
        cells = None if self._timed or self._grouped else _cells(folds, len(table.y))
        self.keeps_folds = cells is not None
        """Whether every fold keeps its own targets, so that even stratified folds stay as they are."""
        blocks = next(own for own in (table.groups, cells, np.zeros(len(table.y), int)) if own is not None)
        blocks = pd.factorize(blocks[table.order])[0]
        order = np.argsort(blocks, kind="stable")
        self._rows, self._blocks = table.order[order], blocks[order]
        self._sizes = np.bincount(blocks)
        self._starts = np.cumsum(self._sizes) - self._sizes
        truth = table.truth[self._rows]
        self._one_label = self._grouped and bool((truth == truth[self._starts][self._blocks]).all())

    @property
    def words(self) -> str:
        moved = "rotated in time" if self._timed else "shuffled"
        if self._one_label:
            return f"{moved} among whole groups"
        if self._grouped:
            return f"{moved} within each group and among groups of equal size"
        return moved + " within each fold" * self.keeps_folds

    def __iter__(self) -> Iterator[np.ndarray]:
        """Without end, unless `time` leaves only so many rotations."""
        random = np.random.default_rng(self._seed)
        if self._timed:
            steps = (
                len(self._sizes)
                if self._one_label
                else max(self._sizes.max(), np.bincount(self._sizes).max())
            )
            yield from (self._donors(random, turn / steps) for turn in random.permutation(steps - 1) + 1)
        while not self._timed:
            yield self._donors(random, None)

    def _donors(self, random: np.random.Generator, turn: float | None) -> np.ndarray:
        sizes, starts, blocks = self._sizes, self._starts, self._blocks
        giver = np.arange(len(sizes))
        if self._grouped:
            # Groups with one label each can swap it whatever their sizes. Others swap row for row.
            alike = np.zeros_like(sizes) if self._one_label else sizes
            order = np.argsort(alike, kind="stable")
            giver[order] = order[_moved(alike[order], random, turn)]
        place = _moved(blocks, random, turn) - starts[blocks]
        donors = np.empty_like(self._rows)
        donors[self._rows] = self._rows[starts[giver][blocks] + place % sizes[giver][blocks]]
        return donors


def _moved(runs: np.ndarray, random: np.random.Generator, turn: float | None) -> np.ndarray:
    """The positions of sorted codes, mixed within each run of a code, or rotated by a share of its length."""
    if turn is None:
        return np.lexsort((random.random(len(runs)), runs))
    start, size = np.searchsorted(runs, runs), np.bincount(runs)[runs]
    return start + (np.arange(len(runs)) - start + np.rint(turn * size).astype(int)) % size


def _cells(folds: Folds, rows: int) -> np.ndarray | None:
    """A code that rows share if every split treats them alike, unless that leaves too little to shuffle."""
    cells = np.zeros(rows, int)
    for splits in (folds.outer, *folds.inner):
        for split in splits:
            side = np.zeros(rows, int)
            side[split.train.index], side[split.test.index] = 1, 2
            cells = pd.factorize(3 * cells + side)[0]
            if (cells.max() + 1) * _FEWEST_IN_A_CELL > rows:
                return None
    return cells
