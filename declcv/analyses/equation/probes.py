"""Made-up rows that differ from one typical row in one column, which shows what that column does."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

_COLUMNS_AT_ONCE = 50


def typical_row(features: pd.DataFrame) -> pd.DataFrame:
    """One row with each number's median and the first known value of any other column, in their dtypes."""
    cells = {}
    for name, column in features.items():
        known = column.dropna() if column.count() else column
        if column.dtype.kind in "iuf":
            known = known.sort_values().iloc[(len(known) - 1) // 2 :]
        cells[name] = known.iloc[:1].reset_index(drop=True)
    return pd.DataFrame(cells)


def varied(row: pd.DataFrame, values: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Probe rows: one typical `row`, and then a copy of it for each of the `values` of each named column.

    Each copy differs from the first row in that one column alone.
    """
    count = 1 + sum(map(len, values.values()))
    rows = row.take(np.zeros(count, int)).reset_index(drop=True)
    start = 1
    for name, column in values.items():
        positions = np.zeros(count, int)
        positions[start : start + len(column)] = np.arange(1, len(column) + 1)
        rows[name] = pd.concat([row[name], column]).take(positions).reset_index(drop=True)
        start += len(column)
    return rows


def effects(
    respond: Callable[[pd.DataFrame], np.ndarray], row: pd.DataFrame, values: Mapping[str, pd.Series]
) -> dict[str, np.ndarray]:
    """For each column, how far the response moves from the row's own when the column takes each value."""
    found: dict[str, np.ndarray] = {}
    every = list(values)
    for start in range(0, len(every), _COLUMNS_AT_ONCE):
        names = every[start : start + _COLUMNS_AT_ONCE]
        responses = respond(varied(row, {name: values[name] for name in names}))
        ends = np.cumsum([len(values[name]) for name in names])
        found.update(zip(names, np.split(responses[1:] - responses[0], ends[:-1]), strict=True))
    return found
