"""Summarising one column in several sets of rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from declcv.analyses.describe.record import ColumnSummary, LevelCount
from declcv.analyses.labels import as_label

_MOST_LEVELS = 12


def summaries(name: str, column: pd.Series, kind: str, masks: Sequence[np.ndarray]) -> list[ColumnSummary]:
    """A column's summary in the rows of each mask. A number with two values is counted, as labels are."""
    is_date = column.dtype.kind == "M"
    is_number = kind == "numeric" and column.dtype.kind in "iuf" and column.nunique() > 2
    if is_date or is_number:
        summary = _of_dates if is_date else _of_numbers
        return [summary(name, column[mask]) for mask in masks]
    codes, levels = _coded(column)
    # Free text, or a value for nearly every row, would put people's names and notes into the report.
    if kind == "text" or len(levels) > max(_MOST_LEVELS, column.count() / 2):
        return [ColumnSummary(column=name, missing=int((codes[mask] < 0).sum())) for mask in masks]
    totals = np.bincount(codes[codes >= 0], minlength=len(levels))
    shown = np.sort(np.argsort(-totals, kind="stable")[:_MOST_LEVELS])
    found = []
    for mask in masks:
        missing, *counts = np.bincount(codes[mask] + 1, minlength=len(levels) + 1).tolist()
        listed = [LevelCount(level=as_label(levels[code]), count=counts[code]) for code in shown]
        others = sum(counts) - sum(level.count for level in listed)
        found.append(ColumnSummary(column=name, missing=missing, levels=listed, others=others))
    return found


def _coded(column: pd.Series) -> tuple[np.ndarray, list[object]]:
    """Each row's position among the column's sorted values, or -1 if it has none, and those values."""
    codes, levels = pd.factorize(column, sort=True)
    return codes, levels.tolist()


def _of_numbers(name: str, column: pd.Series) -> ColumnSummary:
    """The quartiles, mean and standard deviation of a column. Infinite values count as missing."""
    values = column.to_numpy(float, na_value=np.nan)
    known = values[np.isfinite(values)]
    missing = len(values) - len(known)
    if not len(known):
        return ColumnSummary(column=name, missing=missing)
    return ColumnSummary(
        column=name,
        missing=missing,
        quartiles=tuple(np.quantile(known, [0.25, 0.5, 0.75]).tolist()),
        mean=known.mean(),
        std=known.std(ddof=1) if len(known) > 1 else None,
    )


def _of_dates(name: str, column: pd.Series) -> ColumnSummary:
    """The quartiles of a column of dates, as text, and its number of missing values."""
    known = column.dropna()
    missing = len(column) - len(known)
    if known.empty:
        return ColumnSummary(column=name, missing=missing)
    first, median, third = (str(date.date()) for date in known.quantile([0.25, 0.5, 0.75]))
    return ColumnSummary(column=name, missing=missing, quartiles=(first, median, third))
