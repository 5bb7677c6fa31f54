"""How a text file is divided into rows and cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, tee
from typing import NamedTuple


class TextRow(NamedTuple):
    """A row, and the lines that it takes: from `start` up to `end`, counted from 0."""

    start: int
    end: int
    cells: list[str]
    text: str


@dataclass(frozen=True)
class Dialect:
    """The characters that separate and quote a file's cells. A space stands for any run of blanks."""

    separator: str
    quote: str = '"'

    @property
    def _quoted_cell(self) -> str:
        """The pattern of a cell in quotes, within which a quote is doubled."""
        quote = re.escape(self.quote)
        return rf"{quote}(?:[^{quote}]|{quote}{quote})*+{quote}"

    def records(self, lines: Iterable[str], skip: int = 0, *, strict: bool = False) -> Iterator[TextRow]:
        """The rows in the lines after the first `skip`. With `strict`, a stray quote raises `csv.Error`."""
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
        pattern = rf"(?P<quoted>(?<![^{separator} \t]){self._quoted_cell})|{padding}"
        return re.sub(pattern, lambda found: found["quoted"] or " " * len(found[0]), text)

    def span(self, text: str, position: int) -> tuple[int, int]:
        """Where the cell at this position starts and ends in the text of its row."""
        separator = re.escape(self.separator)
        text = self._with_spaces_for_tabs(text).removesuffix("\n")
        cells = re.finditer(rf" *((?:{self._quoted_cell})?[^{separator}\n]*)(?:{separator}|\n|$)", text)
        found = next(islice(cells, position, None), None)
        return found.span(1) if found else (len(text), len(text))


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """The next row, however long its cells. The csv module's limit is global, so it is put back at once."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(limit)
