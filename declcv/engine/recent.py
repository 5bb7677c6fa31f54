"""Work that a process keeps for later tasks, as when a race comes back to the same training set."""

import math
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from scipy import sparse

BUDGET = 2**28
"""Bytes per process."""
LARGEST = BUDGET // 4
_OVERHEAD = 10_000


class Recent:
    """The most recently used values that fit in the budget."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable) -> Any:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: Any, size: int) -> None:
        if size > LARGEST or key in self._entries:
            return
        self._entries[key] = value, size + _OVERHEAD
        self._bytes += size + _OVERHEAD
        while self._bytes > BUDGET:
            self._bytes -= self._entries.popitem(last=False)[1][1]


def size_of(X: Any) -> int:
    """About how many bytes some features take."""
    return 12 * X.nnz if sparse.issparse(X) else 8 * math.prod(X.shape if hasattr(X, "shape") else [len(X)])
