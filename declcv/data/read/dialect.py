"""How a text file is cut into rows and cells."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, tee
from typing import NamedTuple

from declcv.data.read.header import locate
from declcv.data.read.layout import SAMPLE, names_any
from declcv.data.read.source import Wanted, refusal
from declcv.data.read.textfile import TextFile
from declcv.data.types.numbers import is_number
from declcv.errors import DataError, Place, Problem
from declcv.spec.models.data import DataSpec

_SEPARATORS = ",;\t|"
_SPELLED = {"\\t": "\t", "tab": "\t"}
_declared = re.compile(r'(?i)"?sep=(.)"?\W*').fullmatch
_is_whole = re.compile(r"[0-9]{1,9}").fullmatch
_is_id = re.compile(r"(?i)(.*[\W_])?id|no|nr|number|index|row|name").fullmatch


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
            map(self._with_spaces_for_tabs, source),
            delimiter=self.separator,
            quotechar=self.quote,
            skipinitialspace=True,
            strict=strict,
        )
        start = skip
        while (cells := _next_row(reader)) is not None:
            end = skip + reader.line_num
            yield TextRow(start, end, cells, "".join(islice(copy, end - start)))
            start = end

    def _with_spaces_for_tabs(self, text: str) -> str:
        """The text with a space for each tab that only pads a cell, as the csv module skips only spaces.

        Where spaces separate the cells, that is any tab outside quotes. Elsewhere, it is one before a quote.
        """
        if self.separator == "\t" or "\t" not in text:
            return text
        separator = re.escape(self.separator)
        quote = re.escape(self.quote)
        padding = r"\t" if self.separator == " " else rf"(?<![^{separator}])[ \t]+(?={quote})"
        pattern = (
            rf"(?P<quoted>(?<![^{separator} \t]){quote}(?:[^{quote}]|{quote}{quote})*+{quote})|{padding}"
        )
        return re.sub(pattern, lambda found: found["quoted"] or " " * len(found[0]), text)

    def span(self, text: str, position: int) -> tuple[int, int]:
        """Where a cell starts and ends in the text of its row."""
        s, q = re.escape(self.separator), re.escape(self.quote)
        text = self._with_spaces_for_tabs(text).removesuffix("\n")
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
    """If the file has none, a row that takes no lines and is as wide as the first."""
    below: list[TextRow]

    @property
    def has_header(self) -> bool:
        return self.header.end > self.header.start

    def sample(self) -> list[list[str]]:
        """The first rows that are as wide as the header: fewer, the wider they are."""
        width = len(self.header.cells)
        rows = [record.cells for record in self.below if len(record.cells) >= width]
        return rows[: 3 + 1000 // max(1, width)]

    def regularity(self) -> float:
        """The share of rows that are as wide as the header."""
        widths = [len(record.cells) for record in self.below if any(record.cells)]
        return widths.count(len(self.header.cells)) / max(1, len(widths))

    def share_of_numbers(self) -> float:
        cells = [cell.strip() for row in self.sample() for cell in row]
        return sum(bool(is_number(cell)) for cell in cells) / max(1, len(cells))

    def has_unsplit_numbers(self) -> bool:
        """Whether every row has a cell of several numbers with spaces between them, as in `18.0   8`."""

        def is_several(cell: str) -> bool:
            numbers = [word for word in cell.split() if is_number(word)]
            return len(numbers) > 1 and not is_number(cell.strip()) and self.dialect.quote not in cell

        rows = self.sample()
        return bool(rows) and all(any(map(is_several, row)) for row in rows)

    def with_row_names(self) -> "Head | None":
        """The head with an unnamed first column, if it is like that of R's `write.table`: one cell short.

        A stray cell at the end of each row looks the same, so the first cells must be fit for row names.
        """
        records = [record for record in self.below if any(record.cells)]
        if not records or {len(record.cells) for record in records} != {len(self.header.cells) + 1}:
            return None
        names = [record.cells[0] for record in records]
        if len(set(names)) < len(names) or not any(record.cells[-1].strip() for record in records):
            return None
        is_quoted = all(record.text.startswith(self.dialect.quote) for record in (self.header, *records))
        counts_up = all(map(_is_whole, names)) and sorted(names, key=int) == names
        could_be = (counts_up or not any(map(is_number, names))) and not _is_id(self.header.cells[0])
        if not (is_quoted or could_be):
            return None
        return replace(self, header=self.header._replace(cells=["", *self.header.cells]))


def read_head(file: TextFile, spec: DataSpec, wanted: Wanted) -> Head:
    """The dialect and header of a file.

    A separator that cuts a wanted name out of the header is the right one. Only if none does, CleverCSV
    is asked: it takes longer to import than most files take to read.
    """
    lines = list(islice(file.lines(), min(sys.maxsize, (spec.skip_rows or 0) + SAMPLE)))
    if not any(map(str.strip, lines)):
        raise refusal(
            "the file is empty", "it needs a header and a row for each example", Place(file.file.shown)
        )
    declared = _declared(lines[0].rstrip("\n"))
    skip = max(spec.skip_rows or 0, bool(declared))
    text = "".join(lines[skip:])
    if not text.strip():
        message = f"{file.file.shown} has nothing after line {skip}"
        raise DataError(Problem(message, key=("data", "skip_rows" if spec.skip_rows else "path")))

    def head_in(dialect: Dialect) -> Head:
        records = list(dialect.records(lines, skip))
        at, has_header = locate([record.cells for record in records], spec, wanted)
        first = records[at]
        header = first if has_header else first._replace(end=first.start)
        return Head(dialect, records[:at], header, records[at + has_header :])

    def is_named(head: Head) -> bool:
        return head.has_header and names_any(head.header.cells, wanted.names)

    if given := _given(spec) or (declared and declared[1]):
        return head_in(Dialect(given))
    separators = dict.fromkeys(wanted.like.get("separator", "") + _SEPARATORS)
    heads = [head_in(Dialect(separator)) for separator in separators if separator in text]
    heads.append(head_in(Dialect(next((s for s in _SEPARATORS if s not in text), ","))))  # for one column
    tabbed = next((head for head in heads if head.dialect.separator == "\t"), None)
    tabs_only_pad = tabbed is not None and tabbed.has_unsplit_numbers()
    if tabs_only_pad or not any(map(is_named, heads)):
        spaced = head_in(Dialect(" "))
        if (spaced.with_row_names() or spaced).regularity() > 0.9:
            heads.append(spaced)
    if not any(map(is_named, heads)) and (sniffed := _sniff(text)):
        heads.append(head_in(sniffed))

    def is_split(head: Head) -> bool:
        """In a file with both tabs and spaces, whether the head takes the right one for its separator."""
        if tabbed is None or head.dialect.separator not in " \t":
            return True
        return head.dialect.separator == (" " if tabs_only_pad else "\t")

    if named := list(filter(is_named, heads)):
        return max(named, key=lambda head: (len(head.header.cells) > 1, head.regularity(), is_split(head)))

    def fitness(head: Head) -> tuple[bool, bool, float, bool, float]:
        width = len(head.header.cells)
        has_every_name = width == len(spec.names or ())
        return has_every_name, width > 1, round(head.regularity(), 1), is_split(head), head.share_of_numbers()

    return max(heads, key=fitness)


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
