"""Reads a column of text as numbers, with their decimal mark, their unit and their missing codes."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data.types import numbers, units
from declcv.data.types.cells import Cells, Distinct, chunks_of, filled, matches, without
from declcv.data.types.column import Column, Style, flawed
from declcv.data.types.precision import long_integers, unmasked, without_codes

_FEWEST_TOGETHER = 8
"""Fewer columns than this gain nothing from being parsed together."""
_POINT_CURRENCIES = "$£¥₹"
"""The currencies whose amounts are written with a decimal point."""


def number_column(values: pd.Series, style: Style) -> Column:
    """A numeric column without the missing codes. Whole numbers become floats if they have gaps."""
    values = without_codes(values, style.missing)
    return Column(unmasked(values), "numeric", integers=long_integers(values))


def starts_with_number(raw: Cells, style: Style) -> bool:
    """Whether a column's first cell is a number or missing, so that a quick parse is worth trying."""
    first = raw[0].as_py() or "0"
    return bool(numbers.is_number(first)) or first in style.numeric_markers


def quick_numbers(raw: Cells, style: Style) -> Column | None:
    """The column, if it has only bare numbers and missing-value markers, which need no tidying."""
    if not starts_with_number(raw, style):
        return None
    if column := _bare_numbers(raw, style):
        return column
    cells = without(raw, style.numeric_markers)
    has_markers_and_more = raw.null_count < cells.null_count < len(cells)
    return _bare_numbers(cells, style) if has_markers_and_more else None


def many_numbers(columns: list[Cells], style: Style) -> list[Column | None]:
    """Each column as numbers, or `None` where it needs reading on its own.

    Many short columns are parsed as one long one, which is far quicker.
    """
    found: list[Column | None] = [None] * len(columns)
    if len(columns) < _FEWEST_TOGETHER:
        return found
    cells = pa.concat_arrays([chunk for column in columns for chunk in chunks_of(column)])
    cells = without(cells, style.numeric_markers)
    values = numbers.plain(cells, style.decimal or ".")
    if values is None:  # Halving finds the columns that are to blame.
        half = len(columns) // 2
        return many_numbers(columns[:half], style) + many_numbers(columns[half:], style)
    values = values.reshape(len(columns), -1)
    is_whole = np.all(numbers.are_integers(cells).reshape(values.shape), axis=1)
    needs_care = np.isnan(values).all(axis=1) | (np.abs(values) >= numbers.EXACT_BELOW).any(axis=1)
    if style.decimal is None:
        needs_care |= matches(cells, numbers.TWO_WAYS).reshape(values.shape).any(axis=1)
    for dtype, has_dtype in ((np.int64, is_whole), (np.float64, ~is_whole)):
        positions = np.flatnonzero(has_dtype & ~needs_care)
        frame = pd.DataFrame(values[positions].astype(dtype).T, columns=positions, copy=False)
        for position, parsed in frame.items():
            found[position] = replace(number_column(parsed, style), decimal=style.decimal)
    return found


def _bare_numbers(cells: Cells, style: Style) -> Column | None:
    """The column, if every filled cell is a bare number whose value no doubt about the mark can change."""
    values = numbers.plain(cells, style.decimal or ".")
    if values is None:
        return None
    if style.decimal is None and values.dtype.kind == "f" and matches(cells, numbers.TWO_WAYS).any():
        return None
    return _numeric(cells, values, style.decimal, style)


def _numeric(cells: Cells, values: np.ndarray, mark: str | None, style: Style) -> Column:
    """The column of the values that were parsed from the cells with this decimal mark."""
    exact = numbers.integers(cells) if _may_be_rounded(cells, values) else None
    column = number_column(pd.Series(values, copy=False) if exact is None else exact, style)
    return replace(column, decimal=mark)


def _may_be_rounded(cells: Cells, values: np.ndarray) -> bool:
    """Whether a gap made floats of the cells, and some of them are too long to be exact as floats."""
    return bool(cells.null_count and (np.abs(values) >= numbers.EXACT_BELOW).any())


def read_numbers(cells: Cells, style: Style) -> Column:
    """Tidied cells as numbers. Words, the wrong decimal mark and a mark in doubt are flaws."""
    if column := _bare_numbers(cells, style):
        return column
    settled_mark = style.decimal or numbers.decimal_mark(cells)
    mark = settled_mark or style.usual_decimal
    values = numbers.parse(cells, mark or ".")
    wrong = filled(cells) & np.isnan(values)
    if wrong.any():
        words = wrong & ~matches(cells, numbers.ANY)
        if words.any():
            return flawed(
                cells, words, "which is not a number", "correct the cell", "list it in data.missing"
            )
        message = f"but the table's decimal mark is {mark or '.'!r}"
        return flawed(cells, wrong, message, "correct the cell", "set data.decimal")
    if mark is None:
        doubtful = matches(cells, numbers.TWO_WAYS)
        if not style.points_group:  # Then `1.234` has a decimal point, and only `1,234` is in doubt.
            doubtful = doubtful & matches(cells, ".*,.*")
        if doubtful.any():
            message = "whose mark may be for decimals or for thousands"
            return flawed(cells, doubtful, message, 'set data.decimal to "." or ","')
    return _numeric(cells, values, settled_mark, style)


def read_measurements(cells: Cells, distinct: Distinct, style: Style) -> Column | None:
    """A column's distinct cells as numbers without their unit, or `None` if no cell has a unit.

    A cell with another unit than the style's, or than the commonest one, is a flaw.
    """
    figures, cell_units = units.split(cells)
    rows_by_unit: Counter[str] = Counter()
    for cell_unit, rows in zip(cell_units, distinct.counts.tolist(), strict=True):
        if cell_unit is not None:
            rows_by_unit[cell_unit] += rows
    if not any(rows_by_unit):
        return None
    unit = style.unit or rows_by_unit.most_common(1)[0][0]
    allowed = {spelling for spelling in rows_by_unit if units.singular(spelling) == units.singular(unit)}
    if style.unit:  # A model's new data may leave the unit out.
        allowed.add("")
    wrong = filled(cells) & np.array([cell_unit not in allowed for cell_unit in cell_units])
    if wrong.any():
        message = f"but the column's unit is {unit!r}" if unit else "but the other numbers are bare"
        return flawed(cells, wrong, message, "write every cell as a number like -1234.5 in one unit")
    if unit and unit in _POINT_CURRENCIES and not style.points_group:
        style = replace(style, usual_decimal=style.usual_decimal or ".")
    column = read_numbers(figures, style)
    note = f"is read as the numbers that are written, without their unit {unit!r}"
    return column if column.flaw else replace(column, unit=unit, notes=[note])


def read_numbered_labels(cells: Cells, style: Style) -> Column | None:
    """Labels as numbers, if they all are, and that would merge none and drop no leading zero."""
    values = numbers.plain(cells, style.decimal or ".")
    if values is None or _may_be_rounded(cells, values):
        return None
    labels = pc.unique(cells).drop_null()
    if pd.Series(values).nunique() < len(labels) or matches(labels, r"0\d.*").any():
        return None
    return Column(pd.Series(values), "categorical")
