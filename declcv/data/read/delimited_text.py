"""Reads CSV and other delimited text. Every cell is read as text, and gets its type later."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow

from declcv.data.names import normal_form
from declcv.data.read import header
from declcv.data.read.datafile import DataFile
from declcv.data.read.dialect import TextRow
from declcv.data.read.head import Head, read_head
from declcv.data.read.raw_table import RawTable, Wanted, first_few, refusal
from declcv.data.read.rows import empty_rows, filled_width, transpose
from declcv.data.read.textfile import TextFile
from declcv.data.types import numbers
from declcv.data.types.cells import Cells
from declcv.errors import DataError, Place, Problem
from declcv.phrases import counted
from declcv.spec.models.data import DataSpec


def read_delimited(data: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """A text file's cells, with its dialect and header found from its first rows."""
    file = TextFile(data, spec.encoding, wanted.training_file.get("encoding"))
    as_found = read_head(file, spec, wanted)
    with_row_names = as_found.with_row_names() if as_found.has_header and not spec.names else None
    has_row_names = with_row_names is not None
    head = _with_column_names(with_row_names or as_found, data.shown, spec, wanted)
    names = header.tidy_names(head.header.cells)
    rows = _Rows(file, head, wanted.empty_rows)
    columns = rows.read_with_arrow() or rows.read_one_by_one()
    if has_row_names and len(pc.unique(columns[0])) < len(columns[0]):
        # Row names don't repeat. So the rows are one cell too long after all, which this raises.
        _Rows(file, as_found, wanted.empty_rows).read_one_by_one()
    is_numbered = not (head.has_header or spec.names or wanted.training_file.get("names"))
    if is_numbered and empty_rows(columns[-1:]).all():  # The rows end in a separator.
        del names[-1], columns[-1]
    del file.content  # It is read again if a cell's place is asked for.
    reading = {
        "format": "csv",
        "encoding": file.encoding,
        "separator": head.dialect.separator,
        "skip_rows": head.header.start,
    }
    if not head.has_header:
        reading["header"] = False
    return RawTable(
        data.shown,
        names,
        columns,
        rows.place,
        reading,
        notes=header.skipped_note([record.cells for record in head.above]),
        decimal=spec.decimal or _decimal_mark(head, wanted.labels, has_row_names),
        has_row_names=has_row_names,
    )


def _with_column_names(head: Head, file: str, spec: DataSpec, wanted: Wanted) -> Head:
    """A file's first rows, with the columns' names as their header if the file doesn't give them.

    They then come from the spec or the training file, or are numbered.
    """
    first_rows = [row.cells for row in head.below if any(row.cells)]
    if head.has_header:
        first_rows.insert(0, head.header.cells)
    start = Place(file, head.header.start + 1, 1, head.header.text.partition("\n")[0])
    names = header.column_names(first_rows, head.has_header, spec, wanted, start)
    if head.has_header and not spec.names and names == header.tidy_names(head.header.cells):
        return head
    return replace(head, header=head.header._replace(cells=_padded(names, len(head.header.cells))))


def _padded(cells: list[str], width: int) -> list[str]:
    """The cells, and after them as many empty ones as make up the width."""
    return [*cells, *repeat("", width - len(cells))]


def _decimal_mark(head: Head, labels: Collection[str], has_row_names: bool) -> str | None:
    """The decimal mark that the first rows show, apart from row names and the columns named in `labels`."""
    ignored = {
        i for i, name in enumerate(header.tidy_names(head.header.cells)) if normal_form(name) in labels
    }
    if has_row_names:
        ignored.add(0)
    sample = [cell for row in head.sample() for i, cell in enumerate(row) if i not in ignored]
    return numbers.decimal_mark(pa.array(sample, pa.string()))


@dataclass
class _Rows:
    """The rows of a file, each with its true line."""

    file: TextFile
    head: Head
    keeps_empty: bool
    """Whether a row of empty cells counts as a row."""

    def _records(self) -> Iterator[TextRow]:
        """The rows below the header, without blank lines."""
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
        """The line on which each row starts."""
        return np.fromiter((record.start for record in self._records()), int)

    def place(self, row: int, column: int) -> Place:
        """Where the cell at a row and column position is. Row -1 is the header."""
        start = self.head.header.start if row < 0 else int(self._starts[row])
        return self._place(next(self.head.dialect.records(self.file.lines(), start)), column)

    def _place(self, record: TextRow, column: int) -> Place:
        """Where a cell of this row is, which may be on a later line than the row's first."""
        start, end = self.head.dialect.span(record.text, column)
        line = record.text.count("\n", 0, start)
        offset = start - record.text.rfind("\n", 0, start)
        text = record.text.split("\n")[line]
        return Place(self.file.file.shown, record.start + line + 1, offset, text, max(1, end - start))

    def read_with_arrow(self) -> list[Cells] | None:
        """The columns by the quick reader, or `None` unless each row is one line as wide as the header."""
        content = self.file.content
        start = len("".join(islice(self.file.lines(), self.head.header.end)).encode())
        has_quotes = content.find(self.head.dialect.quote.encode(), start) >= 0
        # Arrow takes each of several spaces for a separator.
        if self.head.dialect.separator == " " or (has_quotes and self._has_padded_quote(start)):
            return None
        try:
            table = self._arrow_table(start, has_quotes)
        except pa.ArrowInvalid:
            return None
        if has_quotes:
            # A line break in a cell may come from a stray quote, which only the slower reader can tell.
            lines = content.count(b"\n", start, -1) + 1
            ends_in_open_quote = any("\n" in (column[-1].as_py() or "") for column in table.columns)
            if len(table) != lines or ends_in_open_quote:
                return None
        empty = empty_rows(table.columns)
        if not empty.any():
            return table.columns
        # Arrow doesn't tell a row of empty cells from a blank line.
        return None if self.keeps_empty else table.filter(~empty).columns

    def _has_padded_quote(self, start: int) -> bool:
        """Whether spaces or tabs precede a quote after byte `start`. Arrow would take it for plain text."""
        separator = self.head.dialect.separator
        quote = self.head.dialect.quote
        paddings = [rf" (?<![^\n{re.escape(separator)}] ) *"]
        if separator != "\t":
            paddings.append(r"\t *")
        return any(
            re.compile(f"{each}{quote}".encode()).search(self.file.content, start) for each in paddings
        )

    def _arrow_table(self, start: int, has_quotes: bool) -> pa.Table:
        """The file from byte `start` on, with every column as text and an empty cell as null."""
        width = len(self.head.header.cells)
        names = list(map(str, range(width)))
        return arrow.read_csv(
            pa.py_buffer(self.file.content)[start:],
            arrow.ReadOptions(column_names=names, block_size=min(2**28, max(2**20, 4096 * width))),
            arrow.ParseOptions(
                delimiter=self.head.dialect.separator,
                quote_char=self.head.dialect.quote,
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

    def read_one_by_one(self) -> list[Cells]:
        """The columns by the slow reader. It raises for rows with too many or too few cells."""
        names = self.head.header.cells
        named = filled_width(names)
        ragged: list[int] = []

        def rows() -> Iterator[list[str]]:
            """Each row's cells, padded to the header's width. Notes the rows with too many or too few."""
            for record in self._records():
                cells = record.cells
                if self.head.dialect.quote in record.text and any("\n" in cell for cell in cells):
                    self._check_quotes(record)
                if len(cells) < named or any(map(str.strip, islice(cells, len(names), None))):
                    ragged.append(record.start)
                yield _padded(cells, len(names))

        columns = transpose(rows(), len(names))
        if ragged:
            raise DataError(*first_few(ragged, self._ragged_row_problem))
        return columns

    def _check_quotes(self, record: TextRow) -> None:
        """Refuse a stray quote, which would swallow the rows after it."""
        dialect = self.head.dialect
        text = record.text
        spaceless = text.replace(f"{dialect.quote} ", dialect.quote) if dialect.separator != " " else text
        try:
            list(dialect.records(spaceless.splitlines(keepends=True), strict=True))
        except csv.Error:
            column = next(i for i, cell in enumerate(record.cells) if "\n" in cell)
            hint = "close the quote; a quote inside a quoted cell is written twice"
            raise refusal("this quote is not closed", hint, self._place(record, column)) from None

    def _ragged_row_problem(self, start: int) -> Problem:
        """The problem of the row that starts on this line, and has too many or too few cells."""
        record = next(self.head.dialect.records(self.file.lines(), start))
        count = len(record.cells)
        width = len(self.head.header.cells)
        separator = self.head.dialect.separator
        if count > width:
            hint = (
                f"put quotes around a value that contains {separator!r}, or name every column in the header"
            )
        else:
            hint = f"add a {separator!r} for each empty cell, or delete the line if it is not data"
        first = "the header" if self.head.has_header else "the first row"
        message = f"this row has {counted(count, 'cell')}, but {first} has {width}"
        return Problem(message, hint, place=self._place(record, min(count, width)))
