"""Rows of text cells, and turning them into columns."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from declcv.data.types.cells import Cells, filled, tidy

Row = Sequence[str]


def count_filled(row: Row) -> int:
    """How many cells have more than spaces in them."""
    return len(row) - list(map(str.strip, row)).count("")


def filled_width(row: Row) -> int:
    """The number of cells up to the last one that has more than spaces in it."""
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def transpose(rows: Iterable[Row], width: int) -> list[Cells]:
    """Rows with at least `width` cells, as columns. Only some are held as Python objects at a time."""
    rest = iter(rows)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while some_rows := list(islice(rest, 50_000)):
        for i, column in enumerate(chunks):
            column.append(pa.array([row[i] or None for row in some_rows], pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks]


def empty_rows(columns: Sequence[Cells]) -> np.ndarray:
    """Which rows have nothing but spaces in every column."""
    empty = ~filled(tidy(columns[0], ()))
    for cells in columns[1:]:
        if not empty.any():
            break
        empty[empty] = ~filled(tidy(cells.filter(empty), ()))
    return empty
