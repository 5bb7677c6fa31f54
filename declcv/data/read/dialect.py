"""How a text file is cut into rows and cells."""

import csv
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, tee
from typing import NamedTuple

from declcv.data.read.layout import SAMPLE, count_filled, find_header, names_any
from declcv.data.read.source import refusal
from declcv.data.read.textfile import TextFile
from declcv.errors import DataError, Place, Problem
from declcv.spec.models.data import DataSpec

_SEPARATORS = ",;\t|"
_SPELLED = {"\\t": "\t", "tab": "\t"}
_declared = re.compile(r'(?i)"?sep=(.)"?\W*').fullmatch


class TextRow(NamedTuple):
    """A row, and the lines that it takes: from `start` up to `end`, counted from 0."""

    start: int
    end: int
    cells: list[str]
    text: str


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'

    def records(self, lines: Iterable[str], skip: int = 0, *, strict: bool = False) -> Iterator[TextRow]:
        source, copy = tee(islice(lines, skip, None))
        reader = csv.reader(
            source, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True, strict=strict
        )
        start = skip
        while (cells := _next_row(reader)) is not None:
            end = skip + reader.line_num
            yield TextRow(start, end, cells, "".join(islice(copy, end - start)))
            start = end

    def span(self, text: str, position: int) -> tuple[int, int]:
        """Where a cell starts and ends in the text of its row."""
        s, q = re.escape(self.separator), re.escape(self.quote)
        text = text.removesuffix("\n")
        cells = re.finditer(rf" *((?:{q}(?:[^{q}]|{q}{q})*+{q})?[^{s}\n]*)(?:{s}|\n|$)", text)
        found = next(islice(cells, position, None), None)
        return found.span(1) if found else (len(text), len(text))


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """The limit on a cell's length is global to the csv module, so it is lifted for one row at a time."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(limit)


@dataclass(frozen=True)
class Head:
    """The first rows of a file in one dialect."""

    dialect: Dialect
    above: list[TextRow]
    header: TextRow
    below: list[TextRow]

    def sample(self) -> list[list[str]]:
        """The first rows that are as wide as the header: fewer, the wider they are."""
        width = len(self.header.cells)
        rows = [record.cells for record in self.below if len(record.cells) >= width]
        return rows[: 3 + 1000 // max(1, width)]

    def regularity(self) -> float:
        """The share of rows that are as wide as the header."""
        widths = [len(record.cells) for record in self.below if any(record.cells)]
        return widths.count(len(self.header.cells)) / max(1, len(widths))


def read_head(file: TextFile, spec: DataSpec, wanted: Collection[str]) -> Head:
    """The dialect and header of a file.

    A separator that cuts a wanted name out of the header is the right one. Only if none does, CleverCSV
    is asked: it takes longer to import than most files take to read.
    """
    lines = list(islice(file.lines(), min(sys.maxsize, (spec.skip_rows or 0) + SAMPLE)))
    if not any(map(str.strip, lines)):
        raise refusal("the file is empty", "it needs a header and a row for each example", Place(file.shown))
    declared = _declared(lines[0].rstrip("\n"))
    skip = max(spec.skip_rows or 0, bool(declared))
    text = "".join(lines[skip:])
    if not text.strip():
        message = f"{file.shown} has nothing after line {skip}"
        raise DataError(Problem(message, key=("data", "skip_rows" if spec.skip_rows else "path")))

    def head_in(dialect: Dialect) -> Head:
        records = list(dialect.records(lines, skip))
        rows = [record.cells for record in records]
        if spec.skip_rows is None:
            at = find_header(rows, wanted)
        else:
            at = next((i for i, row in enumerate(rows) if count_filled(row)), 0)
        return Head(dialect, records[:at], records[at], records[at + 1 :])

    if given := _given(spec) or (declared and declared[1]):
        return head_in(Dialect(given))
    heads = [head_in(Dialect(separator)) for separator in _SEPARATORS if separator in text]
    heads.append(head_in(Dialect(next((s for s in _SEPARATORS if s not in text), ","))))  # for one column
    named = [head for head in heads if names_any(head.header.cells, wanted)]
    if not named and (sniffed := _sniff(text)):
        heads.append(head_in(sniffed))
        named = [head for head in heads if names_any(head.header.cells, wanted)]
    return max(named or heads, key=lambda head: (len(head.header.cells) > 1, head.regularity()))


def _given(spec: DataSpec) -> str | None:
    separator = _SPELLED.get(spec.separator or "", spec.separator)
    if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
        hint = 'give one character, such as ";" or "\\t"'
        raise DataError(Problem(f"{separator!r} can't be a separator", hint, ("data", "separator")))
    return separator


def _sniff(text: str) -> Dialect | None:
    import clevercsv

    found = clevercsv.Detector().detect(text[:5000], delimiters=[*_SEPARATORS, " ", ":"])
    return Dialect(found.delimiter, found.quotechar or '"') if found and found.delimiter else None
