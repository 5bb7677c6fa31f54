"""Reads CSV and its kin."""

import codecs
import csv
import gzip
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import pyarrow as pa

from declcv.data import layout
from declcv.data.dialect import Head, Record, lines_of, read_head
from declcv.data.source import Cells, Source, first_few, refusal
from declcv.errors import DataError, Place, Problem
from declcv.spec.data import DataSpec

_ENCODING_HINT = "save the file as UTF-8, or set data.encoding to its encoding, such as cp1252 or utf-16"


def read_delimited(path: Path, file: str, spec: DataSpec, wanted: Collection[str]) -> Source:
    data = _as_utf8(path, file, spec.encoding)
    head = read_head(data, spec, wanted)
    if head is None:
        if data.strip() and spec.skip_rows:
            raise DataError(Problem(f"{file} has no rows after these lines", key=("data", "skip_rows")))
        raise refusal("the file is empty", "it needs a header and a row for each example", Place(file))
    text = _Text(path, file, spec.encoding, head)
    columns = _read_regular(data, head) or text.read_carefully()
    reading = {
        "format": "csv",
        "encoding": spec.encoding,
        "separator": head.dialect.separator,
        "skip_rows": head.header.start,
    }
    notes = layout.skipped_note([record.cells for record in head.above])
    return Source(file, layout.header_names(head.header.cells), columns, text.place, reading, notes)


def _as_utf8(path: Path, file: str, encoding: str) -> bytes:
    data = path.read_bytes()
    if path.suffix.lower() == ".gz":
        data = gzip.decompress(data)
    try:
        if codecs.lookup(encoding).name != "utf-8" or not data.isascii():
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeDecodeError as error:
        lines = (data[: error.start].decode(encoding, "replace") + "?").encode().splitlines()
        message = f"the file is not {encoding} text: it has the byte 0x{data[error.start]:02x} here"
        raise refusal(message, _ENCODING_HINT, Place(file, len(lines), len(lines[-1].decode()))) from None
    except (LookupError, ValueError):
        hint = "give a name such as utf-8, cp1252 or utf-16"
        raise DataError(Problem(f"{encoding!r} is not a text encoding", hint, ("data", "encoding"))) from None
    if (at := data.find(b"\0")) >= 0:
        place = Place(file, len(data[: at + 1].splitlines()))
        raise refusal(f"the file is not {encoding} text: it has a NUL character here", _ENCODING_HINT, place)
    return data


def _read_regular(data: bytes, head: Head) -> list[Cells] | None:
    """The columns, by Arrow's fast parser, if each row is one line with the header's number of cells."""
    from pyarrow import csv as arrow

    separator, quote = head.dialect.separator, head.dialect.quote
    has_quotes = quote.encode() in data
    if separator == " " or (has_quotes and f" {quote}".encode() in data and _pads_quotes(data, head)):
        return None
    names = [str(i) for i in range(len(head.header.cells))]
    try:
        table = arrow.read_csv(
            pa.BufferReader(data),
            arrow.ReadOptions(
                column_names=names,
                skip_rows=head.header.end,
                block_size=max(2**22, 2**14 * len(names)) % 2**31,
                use_threads=len(data) > 2**22,
            ),
            arrow.ParseOptions(delimiter=separator, quote_char=quote, newlines_in_values=has_quotes),
            arrow.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if has_quotes and any(map(_has_line_break, table.columns)):
        return None
    return layout.without_empty_rows(table.columns)


def _pads_quotes(data: bytes, head: Head) -> bool:
    return any(f"{before} {head.dialect.quote}".encode() in data for before in f"{head.dialect.separator} \n")


def _has_line_break(cells: pa.ChunkedArray) -> bool:
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks)
    return any(b"\n" in text or b"\r" in text for text in texts)


@dataclass
class _Text:
    """The file line by line. It is read again when needed, so that no run holds it in memory."""

    path: Path
    file: str
    encoding: str
    head: Head

    @cached_property
    def _lines(self) -> list[str]:
        return list(lines_of(_as_utf8(self.path, self.file, self.encoding)))

    @cached_property
    def _starts(self) -> list[int]:
        return [record.start for record in self._records()]

    def _records(self) -> Iterator[Record]:
        records = self.head.dialect.records(self._lines, self.head.header.end)
        return (record for record in records if any(map(str.strip, record.cells)))

    def place(self, row: int, column: int) -> Place:
        start = self.head.header.start if row < 0 else self._starts[row]
        return self._place(next(self.head.dialect.records(self._lines, start)), column)

    def _place(self, record: Record, column: int) -> Place:
        text = "".join(self._lines[record.start : record.end])
        start, end = self.head.dialect.span(text, column)
        line = record.start + text.count("\n", 0, start)
        offset = start - text.rfind("\n", 0, start)
        return Place(self.file, line + 1, offset, self._lines[line].rstrip("\n"), max(1, end - start))

    def read_carefully(self) -> list[Cells]:
        """The columns of a file with uneven rows, or the problems that it has."""
        header = self.head.header.cells
        named = max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
        rows, ragged = [], []
        for record in self._records():
            cells = record.cells
            if record.end - record.start > 1 or record.end == len(self._lines):
                self._check_quotes(record)
            if len(cells) < named or any(map(str.strip, islice(cells, len(header), None))):
                ragged.append(record)
            rows.append(cells + [""] * (len(header) - len(cells)))
        if ragged:
            raise DataError(*first_few(ragged, self._ragged))
        del self._lines
        return layout.transpose(rows, len(header))

    def _check_quotes(self, record: Record) -> None:
        """Refuse a stray quote, which would swallow the rows after it."""
        dialect = self.head.dialect
        text = "".join(self._lines[record.start : record.end])
        spaceless = text.replace(f"{dialect.quote} ", dialect.quote) if dialect.separator != " " else text
        try:
            list(dialect.records(spaceless.splitlines(keepends=True), strict=True))
        except csv.Error:
            if (column := next((i for i, c in enumerate(record.cells) if "\n" in c), None)) is not None:
                hint = "close the quote; a quote inside a quoted cell is written twice"
                raise refusal("this quote is not closed", hint, self._place(record, column)) from None

    def _ragged(self, record: Record) -> Problem:
        count, width = len(record.cells), len(self.head.header.cells)
        separator = self.head.dialect.separator
        hint = (
            f"put quotes around a value that contains {separator!r}, or name every column in the header"
            if count > width
            else f"add a {separator!r} for each empty cell, or delete the line if it is not data"
        )
        message = f"this row has {count} cell{'s' * (count != 1)}, but the header has {width}"
        return Problem(message, hint, place=self._place(record, min(count, width)))
