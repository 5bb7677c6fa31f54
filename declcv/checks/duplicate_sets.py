"""Telling rows that were copied from rows that coincide because the features have few values."""

from functools import cached_property

import numpy as np
import pandas as pd

from declcv.checks.sample import Sample
from declcv.data.duplicates import duplicate_codes

_PROBED = 6
"""Near misses are looked for in this many of the most varied columns, and as many of the least."""
_UNLIKELY = 0.1
"""A coincidence is unlikely at values where fewer rows than this are expected."""


class Duplicates:
    """The sets of rows with identical features. A row without a duplicate is a set of one."""

    def __init__(self, features: dict[str, pd.Series], sample: Sample, y: np.ndarray) -> None:
        # The most varied columns come first, since they leave the fewest rows to compare further.
        self._columns = [features[sample.names[i]] for i in np.argsort(-sample.distinct, kind="stable")]
        self._y = y
        self.codes = _row_codes(self._columns, len(y))
        """Each row's set, numbered in order of first appearance."""
        self.sizes = np.bincount(self.codes)
        """The number of rows in each set."""
        self.count = len(self.sizes)

    @cached_property
    def firsts(self) -> np.ndarray:
        """The position of the first row of each set, which is where a higher code first appears."""
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    @cached_property
    def are_copies(self) -> bool:
        """Whether rows recur, far more often than by chance, where a coincidence is unlikely.

        Such sets must be half of all the repeated ones, and exceed three times their expectation by 3, or by
        0.5% of the distinct rows. That margin is 10% if most duplicates disagree on the target.
        """
        repeated = self.sizes > 1
        fewest = max(3, 0.005 * self.count)
        if repeated.sum() < fewest or self.count < 0.03 * len(self.codes):
            return False
        differs = self._y != self._y[self.firsts][self.codes]
        differing = np.unique(self.codes[differs.reshape(len(differs), -1).any(axis=1)])
        if 2 * len(differing) > repeated.sum():  # Copies would share their target, so ask for more.
            fewest = max(fewest, 0.1 * self.count)
        expected_rows = self._rows_by_chance()
        unlikely = expected_rows < _UNLIKELY
        found = repeated[unlikely].sum()
        return bool(found >= max(fewest + 3 * expected_rows[unlikely].sum(), 0.5 * repeated.sum()))

    def _rows_by_chance(self) -> np.ndarray:
        """For each set, how many rows would have its values by coincidence.

        That is the larger of two estimates. One takes the columns as independent. The other allows for
        their dependence: it counts the rows that differ in one column only, and asks how many of those
        would have hit the same value there too.
        """
        rows = len(self.codes)
        firsts = self.firsts
        sizes = self.sizes
        less_varied = self._columns[_PROBED:]
        probed = self._columns[:_PROBED] + less_varied[-_PROBED:]
        columns = [pd.factorize(column.array.take(firsts))[0] + 1 for column in probed]
        shares = [(np.bincount(codes, sizes) / rows)[codes] for codes in columns]
        unprobed_codes = _row_codes(less_varied[:-_PROBED], rows)[firsts]
        chance = np.bincount(unprobed_codes, sizes)[unprobed_codes] * np.prod(shares, axis=0)
        # A row's hash is a sum over its columns, so that one column can be taken out of it.
        factors = np.random.default_rng(0).integers(2**62, size=len(columns) + 1) * 2 + 1
        hashes = sum(
            codes * factor for codes, factor in zip([*columns, unprobed_codes], factors, strict=True)
        )
        for codes, share, factor in zip(columns, shares, factors, strict=False):
            codes_without_column = pd.factorize(hashes - codes * factor)[0]
            near_misses = np.bincount(codes_without_column, sizes)[codes_without_column] - sizes
            chance = np.maximum(chance, near_misses * share / np.maximum(1 - share, 1 / rows))
        return chance


def _row_codes(columns: list[pd.Series], rows: int) -> np.ndarray:
    """A code that equal rows share. Two columns are tried first, which nearly always tell all rows apart."""
    if not columns:
        return np.zeros(rows, np.int64)
    codes = duplicate_codes(pd.DataFrame(dict(enumerate(columns[:2])), copy=False))
    if len(columns) > 2 and codes.max() < rows - 1:
        codes = duplicate_codes(pd.DataFrame(dict(enumerate(columns)), copy=False))
    return codes
