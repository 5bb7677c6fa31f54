"""Reads CSV and its kin."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import pyarrow as pa

from declcv.data.names import fold
from declcv.data.read import layout
from declcv.data.read.dialect import Head, TextRow, read_head
from declcv.data.read.regular import read_regular
from declcv.data.read.source import Cells, RawTable, Wanted, first_few, refusal
from declcv.data.read.textfile import TextFile
from declcv.data.types import numbers
from declcv.errors import DataError, Place, Problem
from declcv.spec.models.data import DataSpec


def read_delimited(path: Path, shown: str, spec: DataSpec, wanted: Wanted) -> RawTable:
    file = TextFile(path, shown, spec.encoding)
    head = read_head(file, spec, wanted.names)
    names = layout.header_names(head.header.cells)
    folded = [fold(name) for name in names]
    labels = {i for i, name in enumerate(folded) if name in wanted.labels}
    sample = [cell for row in head.sample() for i, cell in enumerate(row) if i not in labels]
    mark = spec.decimal or numbers.decimal_mark(pa.array(sample, pa.string()))
    rows = _Rows(file, head)
    columns = read_regular(
        file,
        head,
        verbatim=labels | {i for i, name in enumerate(folded) if name in wanted.verbatim},
        gappy=[i for i, name in enumerate(folded) if spec.missing is None and name not in wanted.names],
        mark=mark,
    )
    reading = {
        "format": "csv",
        "encoding": spec.encoding,
        "separator": head.dialect.separator,
        "skip_rows": head.header.start,
    }
    notes = layout.skipped_note([record.cells for record in head.above])
    return RawTable(shown, names, columns or rows.read_carefully(), rows.place, reading, notes, mark)


@dataclass
class _Rows:
    """The rows of a file, each with its true line."""

    file: TextFile
    head: Head

    @cached_property
    def _starts(self) -> list[int]:
        return [record.start for record in self._records()]

    def _records(self) -> Iterator[TextRow]:
        records = self.head.dialect.records(self.file.lines, self.head.header.end)
        return (record for record in records if any(map(str.strip, record.cells)))

    def place(self, row: int, column: int) -> Place:
        start = self.head.header.start if row < 0 else self._starts[row]
        return self._place(next(self.head.dialect.records(self.file.lines, start)), column)

    def _place(self, record: TextRow, column: int) -> Place:
        text = "".join(self.file.lines[record.start : record.end])
        start, end = self.head.dialect.span(text, column)
        line = record.start + text.count("\n", 0, start)
        offset = start - text.rfind("\n", 0, start)
        return Place(
            self.file.shown, line + 1, offset, self.file.lines[line].rstrip("\n"), max(1, end - start)
        )

    def read_carefully(self) -> list[Cells]:
        """The columns of a file with uneven rows, or the problems that it has."""
        header = self.head.header.cells
        named = max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
        rows, ragged = [], []
        for record in self._records():
            cells = record.cells
            if record.end - record.start > 1 or record.end == len(self.file.lines):
                self._check_quotes(record)
            if len(cells) < named or any(map(str.strip, islice(cells, len(header), None))):
                ragged.append(record)
            rows.append(cells + [""] * (len(header) - len(cells)))
        if ragged:
            raise DataError(*first_few(ragged, self._ragged))
        del self.file.lines
        return layout.transpose(rows, len(header))

    def _check_quotes(self, record: TextRow) -> None:
        """Refuse a stray quote, which would swallow the rows after it."""
        dialect = self.head.dialect
        text = "".join(self.file.lines[record.start : record.end])
        spaceless = text.replace(f"{dialect.quote} ", dialect.quote) if dialect.separator != " " else text
        try:
            list(dialect.records(spaceless.splitlines(keepends=True), strict=True))
        except csv.Error:
            if (column := next((i for i, c in enumerate(record.cells) if "\n" in c), None)) is not None:
                hint = "close the quote; a quote inside a quoted cell is written twice"
                raise refusal("this quote is not closed", hint, self._place(record, column)) from None

    def _ragged(self, record: TextRow) -> Problem:
        count, width = len(record.cells), len(self.head.header.cells)
        separator = self.head.dialect.separator
        hint = (
            f"put quotes around a value that contains {separator!r}, or name every column in the header"
            if count > width
            else f"add a {separator!r} for each empty cell, or delete the line if it is not data"
        )
        message = f"this row has {count} cell{'s' * (count != 1)}, but the header has {width}"
        return Problem(message, hint, place=self._place(record, min(count, width)))
