"""Gives a column of text its type and values. All of its cells decide."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from declcv.data.types import dates, numbers, units
from declcv.data.types.cells import (
    MARKERS,
    MOST,
    Cells,
    Distinct,
    among,
    filled,
    matches,
    quoted,
    tidy,
    without,
)
from declcv.data.types.column import Column, Style, flawed
from declcv.data.types.number_columns import (
    quick_numbers,
    read_measurements,
    read_numbered_labels,
    read_numbers,
)
from declcv.spec.models.data import Kind


def from_text(raw: Cells, kind: Kind | None, style: Style) -> Column:
    """A column of text as `kind`, or as the kind that its cells suggest. Cells that don't fit are a flaw."""
    if kind in (None, "numeric") and (column := quick_numbers(raw, style)):
        return column
    text = _TextColumn(raw, style)
    typed = text.inferred() if kind is None else text.as_kind(kind)
    return text.as_labels(kind) if typed is None else text.for_each_row(typed)


class _TextColumn:
    """A column of text that is tried as several types. Each attempt parses only the distinct cells."""

    def __init__(self, raw: Cells, style: Style) -> None:
        self._style = style
        self._distinct = Distinct(raw)
        self._labels = tidy(self._distinct.cells, style.missing or ())
        """The distinct cells as labels, among which a marker such as `NA` is a value."""
        self._cells = without(self._labels, style.numeric_markers)
        """The distinct cells for numbers, dates or booleans, among which a marker is missing."""
        self._sample = self._distinct.sample(self._cells)
        self._notes: list[str] = []

    def as_kind(self, kind: Kind) -> Column | None:
        """The distinct cells as values of this kind, or `None` if they are to stay text."""
        if kind == "numeric":
            column = read_numbers(self._cells, self._style)
            if column.flaw and self._style.unit != "":
                return read_measurements(self._cells, self._distinct, self._style) or column
            return column
        if kind == "datetime":
            return _read_dates(self._cells, self._style)
        if kind == "categorical":
            return self._booleans() or read_numbered_labels(self._cells, self._style)
        return None

    def inferred(self) -> Column | None:
        """The distinct cells as booleans, numbers or dates if nearly all rows are such, or else `None`."""
        if not self._sample and len(self._labels) - self._labels.null_count > 1:
            return None  # Several markers and nothing else, such as "-" and "?", are labels.
        if column := self._booleans():
            return column
        if not self._is_common(numbers.has_digit):
            return None
        return self._numbers_if_nearly_all() or self._measurements() or self._dates_if_nearly_all()

    def _booleans(self) -> Column | None:
        """The distinct cells as booleans, if every filled one is true or false in any case."""
        if not self._sample or self._sample[0].lower() not in ("true", "false"):
            return None
        lower = pc.ascii_lower(self._cells)
        is_filled = filled(self._cells)
        if (is_filled & ~among(lower, ["true", "false"])).any():
            return None
        values = pd.Series(among(lower, ["true"]))
        return Column(values if is_filled.all() else values.astype(object).where(is_filled), "categorical")

    def _numbers_if_nearly_all(self) -> Column | None:
        """The distinct cells as numbers. If many are numbers but too few, the column gets a note instead."""
        if not self._is_common(numbers.is_number):
            return None
        column = read_numbers(self._cells, self._style)
        if not column.flaw:
            return column
        is_number = matches(self._cells, numbers.ANY)
        if self._nearly_all(is_number):
            return column
        word = self._cells[int(np.argmax(filled(self._cells) & ~is_number))]
        self._notes.append(f"is read as labels: it has numbers, but also {quoted(word)}")
        return None

    def _measurements(self) -> Column | None:
        """The distinct cells as numbers without their unit, if they look like amounts."""
        if not units.are_measurements(self._sample, self._cells.drop_null()):
            return None
        if column := read_measurements(self._cells, self._distinct, self._style):
            return column
        # No cell has a unit, so some have an accountant's minus, as in `(12)`.
        wrong = filled(self._cells) & ~matches(self._cells, numbers.ANY)
        return flawed(self._cells, wrong, "which is not a bare number", "write it as in -1234.5")

    def _dates_if_nearly_all(self) -> Column | None:
        """The distinct cells as dates, if nearly all rows fit the given format, or else a usual one."""
        date_format = self._style.date_format
        if date_format and self._nearly_all(dates.by_format(self._cells, date_format).notna().to_numpy()):
            return _read_dates(self._cells, self._style)
        if self._is_common(numbers.is_number) or not self._is_common(dates.is_date):
            return None
        if self._nearly_all(matches(self._cells, dates.DATE)):
            return _read_dates(self._cells, self._style)
        return None

    def _is_common(self, test: Callable[[str], Any]) -> bool:
        """Whether half of the sampled rows pass a test. This only rules out types that are hopeless."""
        passing = set(filter(test, set(self._sample)))
        return 2 * sum(map(passing.__contains__, self._sample)) >= len(self._sample)

    def _nearly_all(self, passing: np.ndarray) -> bool:
        """Whether nearly all filled rows pass a test, given which of the distinct cells do."""
        is_filled = filled(self._cells)
        failing = is_filled & ~passing
        if not failing.any():
            return True
        rows = self._distinct.counts
        return bool(rows[failing].sum() <= (1 - MOST) * rows[is_filled].sum() + 1e-9)

    def for_each_row(self, column: Column) -> Column:
        """A column of the distinct cells, expanded to all the rows."""
        if flaw := column.flaw:
            rows = np.flatnonzero(np.isin(self._distinct.codes, flaw.rows))
            flaw = replace(flaw, rows=rows)
            return Column(self._distinct.text(self._labels), "categorical", flaw)
        expand = self._distinct.rows
        return replace(
            column,
            values=expand(column.values),
            integers=None if column.integers is None else expand(column.integers),
            clock=None if column.clock is None else expand(column.clock),
        )

    def as_labels(self, kind: Kind | None) -> Column:
        """The column as text, once no other type fits. Without a `kind`, it is free text or else labels."""
        notes = list(self._notes)
        if self._style.missing is None and self._cells is not self._labels:
            markers = sorted(set(self._labels.filter(among(self._labels, MARKERS)).to_pylist()))
            if markers:
                kept = ", ".join(map(repr, markers))
                notes.append(f"keeps {kept} as a value; data.missing can make it missing")
        if kind is None:
            kind = "text" if self._is_prose() else "categorical"
        return Column(self._distinct.text(self._labels), kind, notes=notes)

    def _is_prose(self) -> bool:
        """Whether the cells are free text: long, of several words, and seldom repeated."""
        text = " ".join(self._sample)
        has_words = len(text.split()) >= 4 * len(self._sample)
        is_script_without_spaces = len(text.encode()) > 2.5 * len(text)
        is_long = len(text) > 25 * len(self._sample)
        filled_rows = len(self._distinct.raw) - self._distinct.raw.null_count
        seldom_repeats = 2 * len(self._distinct.cells) > filled_rows
        return (has_words or is_script_without_spaces) and is_long and seldom_repeats


def _read_dates(cells: Cells, style: Style) -> Column:
    """Tidied cells as dates: by the style's format, or by the usual ones if that fits none of them."""
    values = dates.by_format(cells, style.date_format) if style.date_format else None
    day_first = None
    if values is None or values.isna().all():
        try:
            values, day_first = dates.parse(cells, style.day_first)
        except dates.TwoOrders as doubt:
            remedy = "set data.date_format, such as '%d/%m/%Y' for day first or '%m/%d/%Y' for month first"
            message = "and no date that tells whether the day or the month comes first"
            return flawed(cells, np.arange(len(cells)) == doubt.row, message, remedy, once=True)
    wrong = filled(cells) & values.isna().to_numpy()
    if wrong.any():
        expected = "like the others" if values.notna().any() else "in a known format"
        remedies = ("correct the cell", "set data.date_format (such as '%d/%m/%Y')")
        return flawed(cells, wrong, f"which is not a date {expected}", *remedies)
    values, clock = dates.localized(values, cells)
    return Column(values, "datetime", day_first=day_first, clock=clock)
