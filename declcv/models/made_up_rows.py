"""Makes up rows that look like a table's, and that tell nothing about any one of its rows.

Each column is drawn by itself, from a coarse summary: the labels or words that several rows share, or the
rounded deciles of its numbers or dates.
"""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from declcv.data import Schema
from declcv.data.frames import side_by_side
from declcv.data.schema.casting import cast
from declcv.data.schema.model import ColumnSchema
from declcv.data.types.column import Style

Cells = dict[str, list[Any]]
"""Each column's cells, as JSON values."""

_SHARED_BY = 5
"""A value or a word that so many rows have is no one row's."""
_FEW_VALUES = 30
"""Up to this many distinct numbers or dates may be codes, between which an encoder knows no value."""
_SUMMARIZED_ROWS = 5_000
_SHARE_OF_GAPS = 0.15


def made_up_cells(X: pd.DataFrame, schema: Schema, rows: int) -> Cells:
    """So many made-up rows that look like the training features `X`, for a saved model's probes.

    Each column is drawn by itself, so no training row leaves in the file. One with missing values gets some
    too.
    """
    random = np.random.default_rng(0)
    sample = X.sample(min(len(X), _SUMMARIZED_ROWS), random_state=0)
    cells = {}
    for column, (_, values) in zip(schema.columns, sample.items(), strict=True):
        present = values.dropna()
        drawn = _draw_column(present, column, rows, random) if len(present) else [None] * rows
        if len(present) < len(values):
            drawn = [None if random.random() < _SHARE_OF_GAPS else cell for cell in drawn]
        cells[column.name] = drawn
    return cells


def as_features(cells: Cells, schema: Schema) -> pd.DataFrame:
    """Made-up cells as a frame with the training types. Raises `ValueError` if one doesn't fit its column."""
    columns = []
    for column in schema.columns:
        typed = cast(pd.Series(cells[column.name]), column, Style(missing=()))
        if typed.flaw:
            raise ValueError(f"column {column.name!r} has a cell {typed.flaw.message}")
        columns.append(typed.values)
    return side_by_side(columns, [column.name for column in schema.columns], len(columns[0]))


def _draw_column(
    values: pd.Series, column: ColumnSchema, rows: int, random: np.random.Generator
) -> list[Any]:
    """Made-up cells for one column, given its training values that aren't missing.

    Amounts are drawn from their range, and labels and codes from those that several rows share.
    """
    counts = values.value_counts()
    shared = counts.index[counts >= _SHARED_BY]
    is_amount = values.dtype.kind in "iufMm"
    are_codes = len(counts) <= _FEW_VALUES and len(shared) > len(counts) / 2
    if is_amount and not are_codes:
        return _draw_amounts(values, rows, random)
    if column.kind == "text" or not (len(shared) or column.known_labels):
        return _draw_texts(values, column, rows, random)
    # The schema holds every label of a column that has `known_labels` anyway.
    choices = shared.tolist() if len(shared) > 1 else column.labels or column.categories or shared.tolist()
    return [_as_json(choices[i]) for i in random.integers(len(choices), size=rows)]


def _as_json(value: Any) -> Any:
    return value if isinstance(value, bool | int | float | str) else str(value)


def _draw_amounts(values: pd.Series, rows: int, random: np.random.Generator) -> list[Any]:
    """Made-up numbers, dates or durations in the range of a column's values. The last two are text."""
    if values.dtype.kind in "Mm":
        origin = values.min().floor("D")
        days = _draw_numbers(((values - origin) / pd.Timedelta(days=1)).to_numpy(float), rows, random)
        moments = origin + pd.to_timedelta(np.round(days * 24), unit="h")
        return [str(moment) for moment in moments]
    numbers = _draw_numbers(values.to_numpy(float), rows, random)
    return [round(number) for number in numbers] if values.dtype.kind in "iu" else numbers.tolist()


def _draw_numbers(values: np.ndarray, rows: int, random: np.random.Generator) -> np.ndarray:
    """Made-up numbers between a column's rounded deciles, so that no real or extreme value is given away."""
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < 2:
        return np.zeros(rows)
    deciles = np.quantile(distinct, np.linspace(0.1, 0.9, 9))
    step = 10.0 ** np.floor(np.log10(np.diff(deciles).min()))
    rounded = np.round(deciles / step) * step
    # A step such as a logarithm needs numbers of the same sign, which rounding may have lost.
    rounded = np.where((rounded == 0) & (deciles > 0), step / 2, rounded)
    return np.interp(random.uniform(0, 8, rows), np.arange(9), rounded)


def _draw_texts(values: pd.Series, column: ColumnSchema, rows: int, random: np.random.Generator) -> list[Any]:
    """Made-up texts of words that several rows share. Date and decimal objects are drawn as such."""
    if column.kind == "numeric":
        return _draw_amounts(values.astype(float), rows, random)
    if column.kind == "datetime":
        return _draw_amounts(pd.to_datetime(values.astype(str)), rows, random)
    counts = Counter(word for text in values.astype(str) for word in sorted(set(text.split())))
    words = [word for word, count in counts.most_common(500) if count >= _SHARED_BY] or ["unknown"]
    return [" ".join(random.choice(words, 8)) for _ in range(rows)]
