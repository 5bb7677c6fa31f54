"""Gives a column of text its type and values. All of its cells decide."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from declcv.data.types import dates, numbers
from declcv.data.types.cells import (
    MARKERS,
    MOST,
    NUMERIC_MARKERS,
    Cells,
    Distinct,
    among,
    as_series,
    filled,
    matches,
    quoted,
    tidy,
    without,
)
from declcv.data.types.column import Column, Flaw, Style
from declcv.spec.models.data import Kind


def from_text(raw: Cells, kind: Kind | None, style: Style) -> Column:
    if kind in (None, "numeric") and (column := _unmarked_numbers(raw, style)):
        return column
    distinct = Distinct(raw)
    cells = tidy(distinct.cells, style.missing or ())
    bare = cells if style.missing is not None else without(cells, NUMERIC_MARKERS)
    sample = distinct.sample(bare)
    notes: list[str] = []
    column = None
    if kind == "numeric":
        column = _numbers(bare, style)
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
        return replace(column, values=distinct.rows(column.values))
    if bare is not cells and (kept := sorted(set(cells.filter(among(cells, MARKERS)).to_pylist()))):
        notes.append(f"keeps {', '.join(map(repr, kept))} as a value; data.missing can make it missing")
    kind = kind or ("text" if _is_prose(distinct, sample) else "categorical")
    return Column(distinct.text(cells), kind, notes=notes)


def less_missing(values: pd.Series, style: Style) -> pd.Series:
    """Numbers, with NaN for a code such as -999 in `data.missing`, however it is spelled."""
    if not style.missing:
        return values
    gone = values.isin([float(code) for code in style.missing if numbers.is_bare(code)])
    return values.mask(gone) if gone.any() else values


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
    if numbers.have_units(sample):
        wrong = filled(cells) & ~matches(cells, numbers.ANY)
        return _flawed(cells, wrong, "which is not a bare number", "write numbers as in -1234.5")
    if style.date_format and nearly_all(dates.by_format(cells, style.date_format).notna().to_numpy()):
        return _dates(cells, style)
    if not numeric and common(dates.is_date) and nearly_all(matches(cells, dates.DATE)):
        return _dates(cells, style)
    return None


def _unmarked_numbers(raw: Cells, style: Style) -> Column | None:
    """Bare numbers and missing-value markers, which need neither tidying nor a search for distinct cells."""
    markers = NUMERIC_MARKERS if style.missing is None else style.missing
    first = raw[0].as_py() or "0"
    if not numbers.is_number(first) and first not in markers:
        return None
    if column := _bare_numbers(raw, style):
        return column
    cells = without(raw, markers)
    return _bare_numbers(cells, style) if raw.null_count < cells.null_count < len(cells) else None


def _bare_numbers(cells: Cells, style: Style) -> Column | None:
    """The quick way through a column that holds nothing but numbers with one reading."""
    values = numbers.plain(cells, style.decimal or ".")
    if values is None:
        return None
    if style.decimal is None and values.dtype.kind == "f" and matches(cells, numbers.TWO_WAYS).any():
        return None
    return _numeric(values, style.decimal, style)


def _numeric(values: np.ndarray, mark: str | None, style: Style) -> Column:
    return Column(less_missing(pd.Series(values, copy=False), style), "numeric", decimal=mark)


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
    return _numeric(values, shown, style)


def _numbered_labels(cells: Cells, style: Style) -> Column | None:
    """Labels that are all numbers stay numbers, unless that would lose how they are written."""
    values = numbers.plain(cells, style.decimal or ".")
    distinct = pc.unique(cells).drop_null()
    if values is None or pd.Series(values).nunique() < len(distinct) or matches(distinct, r"0\d.*").any():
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
    return Column(values, "datetime", day_first=day_first)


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
