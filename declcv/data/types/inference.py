"""Gives a column of text its type and values. All of its cells decide."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data.types import dates, numbers, units
from declcv.data.types.cells import (
    MARKERS,
    MOST,
    Cells,
    Distinct,
    among,
    as_series,
    chunks_of,
    filled,
    matches,
    quoted,
    tidy,
    without,
)
from declcv.data.types.column import Column, Flaw, Style
from declcv.data.types.precision import long_integers, unmasked, without_codes
from declcv.spec.models.data import Kind


def from_text(raw: Cells, kind: Kind | None, style: Style) -> Column:
    if kind in (None, "numeric") and (column := _unmarked_numbers(raw, style)):
        return column
    distinct = Distinct(raw)
    cells = tidy(distinct.cells, style.missing or ())
    bare = without(cells, style.numeric_markers)
    sample = distinct.sample(bare)
    notes: list[str] = []
    column = None
    if kind == "numeric":
        column = _numbers(bare, style)
        if column.flaw and style.unit != "":
            column = _measurements(bare, distinct, style) or column
    elif kind == "datetime":
        column = _dates(bare, style)
    elif kind == "categorical":
        column = _booleans(bare, sample) or _numbered_labels(bare, style)
    elif kind is None and (sample or len(cells) - cells.null_count <= 1):  # "-" and "?" alone are labels
        column = _inferred(bare, distinct, sample, style, notes)
    if column and (flaw := column.flaw):
        rows = np.flatnonzero(np.isin(distinct.codes, flaw.rows))[: 1 if flaw.once else None]
        return Column(distinct.text(cells), "categorical", replace(flaw, rows=rows))
    if column:
        for_each_row = {
            name: distinct.rows(values)
            for name in ("values", "integers", "clock")
            if (values := getattr(column, name)) is not None
        }
        return replace(column, **for_each_row)
    if (
        style.missing is None
        and bare is not cells
        and (kept := sorted(set(cells.filter(among(cells, MARKERS)).to_pylist())))
    ):
        notes.append(f"keeps {', '.join(map(repr, kept))} as a value; data.missing can make it missing")
    kind = kind or ("text" if _is_prose(distinct, sample) else "categorical")
    return Column(distinct.text(cells), kind, notes=notes)


def number_column(values: pd.Series, style: Style) -> Column:
    """A numeric column without the missing codes. Whole numbers become floats if they have gaps."""
    values = without_codes(values, style.missing)
    return Column(unmasked(values), "numeric", integers=long_integers(values))


def _inferred(
    cells: Cells, distinct: Distinct, sample: list[str], style: Style, notes: list[str]
) -> Column | None:
    """Booleans, numbers or dates, if nearly all cells are. The sample only rules out hopeless trials."""
    counts = Counter(sample)

    def common(test: Callable[[str], Any]) -> bool:
        return 2 * sum(count for cell, count in counts.items() if test(cell)) >= len(sample)

    def nearly_all(passing: np.ndarray) -> bool:
        return not (failing := filled(cells) & ~passing).any() or (
            distinct.counts[failing].sum() <= (1 - MOST) * distinct.counts[filled(cells)].sum() + 1e-9
        )

    if column := _booleans(cells, sample):
        return column
    if not common(numbers.has_digit):
        return None
    if numeric := common(numbers.is_number):
        column = _numbers(cells, style)
        if not column.flaw or nearly_all(matches(cells, numbers.ANY)):
            return column
        word = cells[int(np.argmax(filled(cells) & ~matches(cells, numbers.ANY)))]
        notes.append(f"is read as labels: it has numbers, but also {quoted(word)}")
    if units.are_measurements(sample, cells.drop_null()):
        notes.clear()
        wrong = filled(cells) & ~matches(cells, numbers.ANY)
        message = "which is not a bare number"
        return _measurements(cells, distinct, style) or _flawed(
            cells, wrong, message, "write it as in -1234.5"
        )
    if style.date_format and nearly_all(dates.by_format(cells, style.date_format).notna().to_numpy()):
        return _dates(cells, style)
    if not numeric and common(dates.is_date) and nearly_all(matches(cells, dates.DATE)):
        return _dates(cells, style)
    return None


def starts_with_number(raw: Cells, style: Style) -> bool:
    first = raw[0].as_py() or "0"
    return bool(numbers.is_number(first)) or first in style.numeric_markers


def _unmarked_numbers(raw: Cells, style: Style) -> Column | None:
    """Bare numbers and missing-value markers, which need neither tidying nor a search for distinct cells."""
    if not starts_with_number(raw, style):
        return None
    if column := _bare_numbers(raw, style):
        return column
    cells = without(raw, style.numeric_markers)
    return _bare_numbers(cells, style) if raw.null_count < cells.null_count < len(cells) else None


def many_numbers(columns: list[Cells], style: Style) -> list[Column | None]:
    """Each column that holds only bare numbers and markers. Many short ones are parsed as one long one."""
    if len(columns) < 8:
        return [None] * len(columns)
    cells = pa.concat_arrays([chunk for column in columns for chunk in chunks_of(column)])
    cells = without(cells, style.numeric_markers)
    if (values := numbers.plain(cells, style.decimal or ".")) is None:
        half = len(columns) // 2
        return many_numbers(columns[:half], style) + many_numbers(columns[half:], style)
    values = values.reshape(len(columns), -1)
    whole = np.all(numbers.are_integers(cells).reshape(values.shape), axis=1)
    # These need the care that a column gets on its own.
    doubtful = np.isnan(values).all(axis=1) | (np.abs(values) >= numbers.EXACT_BELOW).any(axis=1)
    if style.decimal is None:
        doubtful |= matches(cells, numbers.TWO_WAYS).reshape(values.shape).any(axis=1)
    found: list[Column | None] = [None] * len(columns)
    for dtype, chosen in ((np.int64, whole), (np.float64, ~whole)):
        at = np.flatnonzero(chosen & ~doubtful)
        for i, each in pd.DataFrame(values[at].astype(dtype).T, columns=at, copy=False).items():
            found[i] = replace(number_column(each, style), decimal=style.decimal)
    return found


def _bare_numbers(cells: Cells, style: Style) -> Column | None:
    """The quick way through a column that holds nothing but numbers with one reading."""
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


def _numbers(cells: Cells, style: Style) -> Column:
    if column := _bare_numbers(cells, style):
        return column
    shown = style.decimal or numbers.decimal_mark(cells)
    mark = shown or style.usual_decimal
    values = numbers.parse(cells, mark or ".")
    if (wrong := filled(cells) & np.isnan(values)).any():
        if (words := wrong & ~matches(cells, numbers.ANY)).any():
            return _flawed(
                cells, words, "which is not a number", "correct the cell", "list it in data.missing"
            )
        message = f"but the table's decimal mark is {mark or '.'!r}"
        return _flawed(cells, wrong, message, "correct the cell", "set data.decimal")
    if mark is None:
        doubtful = matches(cells, numbers.TWO_WAYS) & (style.points_group or matches(cells, ".*,.*"))
        if doubtful.any():
            message = "whose mark may be for decimals or for thousands"
            return _flawed(cells, doubtful, message, 'set data.decimal to "." or ","')
    return _numeric(cells, values, shown, style)


def _measurements(cells: Cells, distinct: Distinct, style: Style) -> Column | None:
    """The numbers as written, if they all carry one unit. `None` if none of them has a unit."""
    figures, found = units.split(cells)
    rows: Counter[str] = Counter()
    for unit, count in zip(found, distinct.counts.tolist(), strict=True):
        if unit is not None:
            rows[unit] += count
    if not any(rows):
        return None
    unit = style.unit or rows.most_common(1)[0][0]
    # A model's new data may leave the unit out.
    allowed = {
        each for each in rows if units.singular(each) == units.singular(unit) or (style.unit and not each)
    }
    if (wrong := filled(cells) & np.array([each not in allowed for each in found])).any():
        message = f"but the column's unit is {unit!r}" if unit else "but the other numbers are bare"
        return _flawed(cells, wrong, message, "write every cell as a number like -1234.5 in one unit")
    if unit and unit in "$£¥₹" and not style.points_group:
        style = replace(style, usual_decimal=style.usual_decimal or ".")
    column = _numbers(figures, style)
    note = f"is read as the numbers that are written, without their unit {unit!r}"
    return column if column.flaw else replace(column, unit=unit, notes=[note])


def _numbered_labels(cells: Cells, style: Style) -> Column | None:
    """Labels that are all numbers stay numbers, unless that would lose how they are written."""
    values = numbers.plain(cells, style.decimal or ".")
    distinct = pc.unique(cells).drop_null()
    if values is None or _may_be_rounded(cells, values):
        return None
    if pd.Series(values).nunique() < len(distinct) or matches(distinct, r"0\d.*").any():
        return None
    return Column(pd.Series(values), "categorical")


def _booleans(cells: Cells, sample: list[str]) -> Column | None:
    if not sample or sample[0].lower() not in ("true", "false"):
        return None
    lower = pc.ascii_lower(cells)
    true, present = among(lower, ["true"]), filled(cells)
    if (present & ~true & ~among(lower, ["false"])).any():
        return None
    return Column(
        pd.Series(true) if present.all() else pd.Series(true, dtype=object).where(present), "categorical"
    )


def _dates(cells: Cells, style: Style) -> Column:
    values, day_first = dates.by_format(cells, style.date_format) if style.date_format else None, None
    if values is None or values.isna().all():
        try:
            values, day_first = dates.parse(cells, style.day_first)
        except dates.TwoOrders as doubt:
            remedy = "set data.date_format, such as '%d/%m/%Y' for day first or '%m/%d/%Y' for month first"
            message = "and no date that tells whether the day or the month comes first"
            return _flawed(cells, np.arange(len(cells)) == doubt.row, message, remedy, once=True)
    if (wrong := filled(cells) & values.isna().to_numpy()).any():
        message = "which is not a date" + (
            " like the others" if values.notna().any() else " in a known format"
        )
        return _flawed(cells, wrong, message, "correct the cell", "set data.date_format (such as '%d/%m/%Y')")
    values, clock = dates.localized(values, cells)
    return Column(values, "datetime", day_first=day_first, clock=clock)


def _is_prose(distinct: Distinct, sample: list[str]) -> bool:
    """Free text is long, has several words and seldom repeats. Scripts without spaces count by length."""
    text = " ".join(sample)
    wordy = len(text.split()) >= 4 * len(sample) or len(text.encode()) > 2.5 * len(text)
    return (
        wordy
        and len(text) > 25 * len(sample)
        and 2 * len(distinct.cells) > len(distinct.raw) - distinct.raw.null_count
    )


def _flawed(cells: Cells, wrong: np.ndarray, message: str, *remedies: str, once: bool = False) -> Column:
    return Column(as_series(cells), "categorical", Flaw(np.flatnonzero(wrong), message, remedies, once))
