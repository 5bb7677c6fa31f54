"""Reads CSV and other delimited text. Every cell is read as text, and gets its type later."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow

from declcv.data.names import fold
from declcv.data.read import header, layout
from declcv.data.read.datafile import DataFile
from declcv.data.read.dialect import Head, TextRow, read_head
from declcv.data.read.source import RawTable, Wanted, first_few, refusal
from declcv.data.read.textfile import TextFile
from declcv.data.types import numbers
from declcv.data.types.cells import Cells
from declcv.errors import DataError, Place, Problem
from declcv.spec.models.data import DataSpec


def read_delimited(data: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    file = TextFile(data, spec.encoding, wanted.like.get("encoding"))
    as_found = read_head(file, spec, wanted)
    short = as_found.with_row_names() if as_found.has_header and not spec.names else None
    head = short or as_found
    start = Place(data.shown, head.header.start + 1, 1, head.header.text.partition("\n")[0])
    first_rows = [head.header.cells] * head.has_header + [row.cells for row in head.below if any(row.cells)]
    names = header.column_names(first_rows, head.has_header, spec, wanted, start)
    is_numbered = not (head.has_header or spec.names or wanted.like.get("names"))
    if not head.has_header or spec.names:
        unnamed = [""] * (len(head.header.cells) - len(names))
        head = replace(head, header=head.header._replace(cells=[*names, *unnamed]))
        names = layout.header_names(head.header.cells)
    labels = {i for i, name in enumerate(names) if fold(name) in wanted.labels} | ({0} if short else set())
    sample = [cell for row in head.sample() for i, cell in enumerate(row) if i not in labels]
    mark = spec.decimal or numbers.decimal_mark(pa.array(sample, pa.string()))
    reading = {
        "format": "csv",
        "encoding": file.encoding,
        "separator": head.dialect.separator,
        "skip_rows": head.header.start,
        **({} if head.has_header else {"header": False}),
    }
    notes = layout.skipped_note([record.cells for record in head.above])
    rows = _Rows(file, head, wanted.empty_rows)
    columns = rows.read_with_arrow() or rows.read_one_by_one()
    if short and len(pc.unique(columns[0])) < len(columns[0]):
        _Rows(file, as_found, wanted.empty_rows).read_one_by_one()  # This raises: the rows are too long.
    if is_numbered and layout.empty_rows(columns[-1:]).all():  # after a trailing separator
        del names[-1], columns[-1]
    del file.content  # It is read again if a cell's place is asked for.
    return RawTable(data.shown, names, columns, rows.place, reading, notes, mark, has_row_names=bool(short))


@dataclass
class _Rows:
    """The rows of a file, each with its true line."""

    file: TextFile
    head: Head
    keeps_empty: bool

    def _records(self) -> Iterator[TextRow]:
        records = self.head.dialect.records(self.file.lines(), self.head.header.end)
        width = len(self.head.header.cells)
        blank_lines: list[TextRow] = []
        for record in records:
            if any(map(str.strip, record.cells)) or (self.keeps_empty and len(record.cells) >= width):
                yield from (*blank_lines, record)
                blank_lines.clear()
            elif self.keeps_empty and width == 1:  # A blank line between the rows is an empty cell.
                blank_lines.append(record._replace(cells=[""]))

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.fromiter((record.start for record in self._records()), int)

    def place(self, row: int, column: int) -> Place:
        start = self.head.header.start if row < 0 else int(self._starts[row])
        return self._place(next(self.head.dialect.records(self.file.lines(), start)), column)

    def _place(self, record: TextRow, column: int) -> Place:
        start, end = self.head.dialect.span(record.text, column)
        line = record.text.count("\n", 0, start)
        offset = start - record.text.rfind("\n", 0, start)
        text = record.text.split("\n")[line]
        return Place(self.file.file.shown, record.start + line + 1, offset, text, max(1, end - start))

    def read_with_arrow(self) -> list[Cells] | None:
        """The columns, if each row is one line with the header's number of cells."""
        separator, quote = self.head.dialect.separator, self.head.dialect.quote
        content, width = self.file.content, len(self.head.header.cells)
        start = len("".join(islice(self.file.lines(), self.head.header.end)).encode())
        has_quotes = content.find(quote.encode(), start) >= 0
        # Arrow takes a quote after a space for part of the cell, and each of several spaces for a separator.
        spaced_quote = re.compile(rf" (?<![^\n{re.escape(separator)}] ) *{quote}".encode())
        if separator == " " or (has_quotes and spaced_quote.search(content, start)):
            return None
        if has_quotes and separator != "\t" and re.search(rf"\t *{quote}".encode(), content):
            return None
        names = list(map(str, range(width)))
        try:
            table = arrow.read_csv(
                pa.py_buffer(content)[start:],
                arrow.ReadOptions(column_names=names, block_size=min(2**28, max(2**20, 4096 * width))),
                arrow.ParseOptions(
                    delimiter=separator,
                    quote_char=quote,
                    newlines_in_values=has_quotes,
                    ignore_empty_lines=False,
                ),
                arrow.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None
        # A line break in a cell may come from a stray quote, which only the slower reader can tell.
        if has_quotes and (
            len(table) != content.count(b"\n", start, -1) + 1
            or any("\n" in (column[-1].as_py() or "") for column in table.columns)
        ):
            return None
        empty = layout.empty_rows(table.columns)
        if not empty.any():
            return table.columns
        # Arrow doesn't tell a row of empty cells from a blank line.
        return None if self.keeps_empty else table.filter(~empty).columns

    def read_one_by_one(self) -> list[Cells]:
        """The columns of a file with uneven rows, or the problems that it has."""
        names = self.head.header.cells
        named = max((i + 1 for i, name in enumerate(names) if name.strip()), default=0)
        ragged: list[int] = []

        def rows() -> Iterator[list[str]]:
            for record in self._records():
                cells = record.cells
                if self.head.dialect.quote in record.text and any("\n" in cell for cell in cells):
                    self._check_quotes(record)
                if len(cells) < named or any(map(str.strip, islice(cells, len(names), None))):
                    ragged.append(record.start)
                yield cells + [""] * (len(names) - len(cells))

        columns = layout.transpose(rows(), len(names))
        if ragged:
            raise DataError(*first_few(ragged, self._ragged))
        return columns

    def _check_quotes(self, record: TextRow) -> None:
        """Refuse a stray quote, which would swallow the rows after it."""
        dialect, text = self.head.dialect, record.text
        spaceless = text.replace(f"{dialect.quote} ", dialect.quote) if dialect.separator != " " else text
        try:
            list(dialect.records(spaceless.splitlines(keepends=True), strict=True))
        except csv.Error:
            column = next(i for i, cell in enumerate(record.cells) if "\n" in cell)
            hint = "close the quote; a quote inside a quoted cell is written twice"
            raise refusal("this quote is not closed", hint, self._place(record, column)) from None

    def _ragged(self, start: int) -> Problem:
        record = next(self.head.dialect.records(self.file.lines(), start))
        count, width = len(record.cells), len(self.head.header.cells)
        separator = self.head.dialect.separator
        hint = (
            f"put quotes around a value that contains {separator!r}, or name every column in the header"
            if count > width
            else f"add a {separator!r} for each empty cell, or delete the line if it is not data"
        )
        first = "the header" if self.head.has_header else "the first row"
        message = f"this row has {count} cell{'s' * (count != 1)}, but {first} has {width}"
        return Problem(message, hint, place=self._place(record, min(count, width)))
