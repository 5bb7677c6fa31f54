"""Work that a process keeps for later tasks, as when a race comes back to the same training set."""

import math
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from scipy import sparse

BUDGET = 2**28
"""Bytes per process."""
LARGEST = BUDGET // 4
"""The bytes of the largest value that is kept."""
_OVERHEAD = 10_000
"""The bytes that are counted for an entry's Python objects."""


class Recent:
    """The most recently used values that fit in the budget."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable) -> Any:
        """The value under this key, which now counts as the latest used, or `None`."""
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: Any, size: int) -> None:
        """Keep a value of `size` bytes, unless it is too large, and drop the oldest that no longer fit."""
        if size > LARGEST or key in self._entries:
            return
        self._entries[key] = value, size + _OVERHEAD
        self._bytes += size + _OVERHEAD
        while self._bytes > BUDGET:
            _, (_, freed) = self._entries.popitem(last=False)
            self._bytes -= freed


def size_of(X: Any) -> int:
    """About how many bytes some features take."""
    if sparse.issparse(X):
        return 12 * X.nnz  # A value and its column's number.
    cells = math.prod(X.shape) if hasattr(X, "shape") else len(X)
    return 8 * cells
