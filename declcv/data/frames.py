"""Puts columns side by side in a frame from which rows are quick to take."""

from typing import Any

import numpy as np
import pandas as pd

_SMALL = 2_000_000
"""Up to this many cells, columns are copied into shared blocks."""


def side_by_side(columns: list[pd.Series], labels: list[str], rows: int) -> pd.DataFrame:
    """The columns as one frame under these labels, in the memory layout that suits its shape."""
    if len(columns) > max(1, rows / 20):
        return _in_blocks(columns, labels)
    by_label = dict(zip(labels, columns, strict=True))
    return pd.DataFrame(by_label, index=pd.RangeIndex(rows), copy=rows * len(columns) <= _SMALL)


def _in_blocks(columns: list[pd.Series], labels: list[str]) -> pd.DataFrame:
    """A wide table, with one block for each of NumPy's number types. pandas would go column by column."""
    by_dtype: dict[Any, list[int]] = {}
    for i, column in enumerate(columns):
        block_dtype = column.dtype if column.dtype in (np.float64, np.int64) else None
        by_dtype.setdefault(block_dtype, []).append(i)
    blocks = []
    for dtype, positions in by_dtype.items():
        if dtype is None:
            blocks.append(pd.DataFrame({i: columns[i] for i in positions}))
        else:
            block = np.array([columns[i].values for i in positions]).T
            blocks.append(pd.DataFrame(block, columns=positions, copy=False))
    return pd.concat(blocks, axis=1).reindex(columns=range(len(columns))).set_axis(labels, axis=1)
