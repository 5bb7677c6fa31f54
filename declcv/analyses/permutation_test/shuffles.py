"""Shuffles of the target that keep what groups and time say about it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from declcv.core.table import Table
from declcv.splits.folds import Folds

_FEWEST_IN_A_BLOCK = 10


class Shuffles:
    """Shuffles of a table's target. Each is an array of *donors*: the row that each row takes it from.

    Targets are mixed within *blocks* of rows, which are the groups or else the folds. Groups also swap
    theirs. With `time`, targets are rotated instead of mixed, so that neighbours in time stay neighbours.
    """

    def __init__(self, table: Table, folds: Folds, seed: int) -> None:
        self._timed = table.time is not None
        self._grouped = table.groups is not None
        self._seed = seed
        blocks = table.groups
        if not (self._timed or self._grouped):
            blocks = _fold_blocks(folds, len(table.y))
        self.keeps_folds = blocks is not None and not self._grouped
        """Whether every fold keeps its own targets, so that even stratified folds stay as they are."""
        if blocks is None:
            blocks = np.zeros(len(table.y), int)
        blocks = pd.factorize(blocks[table.order])[0]
        by_block = np.argsort(blocks, kind="stable")
        self._rows = table.order[by_block]
        self._blocks = blocks[by_block]
        self._sizes = np.bincount(blocks)
        self._starts = np.cumsum(self._sizes) - self._sizes
        truth = table.truth[self._rows]
        self._one_label_each = self._grouped and bool((truth == truth[self._starts][self._blocks]).all())

    @property
    def words(self) -> str:
        """How the target is shuffled, as the report says it."""
        moved = "rotated in time" if self._timed else "shuffled"
        if self._one_label_each:
            return f"{moved} among whole groups"
        if self._grouped:
            return f"{moved} within each group and among groups of equal size"
        return f"{moved} within each fold" if self.keeps_folds else moved

    def __iter__(self) -> Iterator[np.ndarray]:
        """The donors of shuffle after shuffle. Only the rotations that `time` asks for come to an end."""
        random = np.random.default_rng(self._seed)
        while not self._timed:
            yield self._donors(random, None)
        if self._one_label_each:
            steps = len(self._sizes)
        else:
            steps = max(self._sizes.max(), np.bincount(self._sizes).max())
        for step in random.permutation(steps - 1) + 1:
            yield self._donors(random, step / steps)

    def _donors(self, random: np.random.Generator, turn: float | None) -> np.ndarray:
        """One shuffle: for each row, the row from which it takes its target.

        Targets move within each block of rows, and whole groups swap theirs. They move at random or, given
        `turn`, rotate by that share of a full circle.
        """
        sizes = self._sizes
        starts = self._starts
        blocks = self._blocks
        donor_block = np.arange(len(sizes))
        if self._grouped:
            # Groups with one label each can swap it whatever their sizes. Others swap row for row.
            swap_sets = np.zeros_like(sizes) if self._one_label_each else sizes
            order = np.argsort(swap_sets, kind="stable")
            donor_block[order] = order[_moved_within_runs(swap_sets[order], random, turn)]
        place_in_block = _moved_within_runs(blocks, random, turn) - starts[blocks]
        source = donor_block[blocks]
        donors = np.empty_like(self._rows)
        donors[self._rows] = self._rows[starts[source] + place_in_block % sizes[source]]
        return donors


def _moved_within_runs(codes: np.ndarray, random: np.random.Generator, turn: float | None) -> np.ndarray:
    """A permutation of the positions of sorted codes that keeps each within its run of equal codes.

    It is random or, given `turn`, rotates each run by that share of its length.
    """
    if turn is None:
        return np.lexsort((random.random(len(codes)), codes))
    start = np.searchsorted(codes, codes)
    size = np.bincount(codes)[codes]
    return start + (np.arange(len(codes)) - start + np.rint(turn * size).astype(int)) % size


def _fold_blocks(folds: Folds, rows: int) -> np.ndarray | None:
    """A code that rows share if every split treats them alike, unless that leaves too little to shuffle."""
    blocks = np.zeros(rows, int)
    for splits in (folds.outer, *folds.inner):
        for split in splits:
            side = np.zeros(rows, int)
            side[split.train.index] = 1
            side[split.test.index] = 2
            blocks = pd.factorize(3 * blocks + side)[0]
            if (blocks.max() + 1) * _FEWEST_IN_A_BLOCK > rows:
                return None
    return blocks
