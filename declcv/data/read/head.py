"""The head of a delimited text file: its first rows, from which its dialect and header are found."""

import re
import sys
from dataclasses import dataclass, replace
from itertools import islice

from declcv.data.read.dialect import Dialect, TextRow
from declcv.data.read.header import SAMPLE, has_wanted_name, locate
from declcv.data.read.raw_table import Wanted, refusal
from declcv.data.read.textfile import TextFile
from declcv.data.types.numbers import is_number
from declcv.errors import DataError, Place, Problem
from declcv.spec.models.data import DataSpec

_SEPARATORS = ",;\t|"
_SPELLED_SEPARATORS = {"\\t": "\t", "tab": "\t"}
_match_sep_line = re.compile(r'(?i)"?sep=(.)"?\W*').fullmatch
_is_whole = re.compile(r"[0-9]{1,9}").fullmatch
_is_id = re.compile(r"(?i)(.*[\W_])?id|no|nr|number|index|row|name").fullmatch


@dataclass(frozen=True)
class Head:
    """The first rows of a file in one dialect."""

    dialect: Dialect
    above: list[TextRow]
    """The title rows."""
    header: TextRow
    """If the file has none, a row that takes no lines and is as wide as the first."""
    below: list[TextRow]

    @property
    def has_header(self) -> bool:
        """Whether the file has a header row, which then takes at least one line."""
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
        """The share of the sample's cells that are numbers."""
        cells = [cell.strip() for row in self.sample() for cell in row]
        return sum(bool(is_number(cell)) for cell in cells) / max(1, len(cells))

    def has_unsplit_numbers(self) -> bool:
        """Whether every row has a cell of several numbers with spaces between them, as in `18.0   8`."""

        def is_several(cell: str) -> bool:
            """Whether an unquoted cell holds several numbers, which hints that spaces are the separator."""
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
        has_trailing_separator = not any(record.cells[-1].strip() for record in records)
        if len(set(names)) < len(names) or has_trailing_separator:
            return None
        is_quoted = all(record.text.startswith(self.dialect.quote) for record in (self.header, *records))
        counts_up = all(map(_is_whole, names)) and sorted(names, key=int) == names
        suit_rows = counts_up or not any(map(is_number, names))
        header_names_them = _is_id(self.header.cells[0])
        if not is_quoted and (header_names_them or not suit_rows):
            return None
        return replace(self, header=self.header._replace(cells=["", *self.header.cells]))


def read_head(file: TextFile, spec: DataSpec, wanted: Wanted) -> Head:
    """The first rows of a file, in the dialect that the spec or a `sep=` line gives, or that fits best.

    `wanted` has the columns that the caller needs. A dialect that gives those names fits better.
    """
    lines = list(islice(file.lines(), min(sys.maxsize, (spec.skip_rows or 0) + SAMPLE)))
    if not any(map(str.strip, lines)):
        hint = "it needs a header and a row for each example"
        raise refusal("the file is empty", hint, Place(file.file.shown))
    sep_line = _match_sep_line(lines[0].rstrip("\n"))
    skip = spec.skip_rows or (1 if sep_line else 0)
    if not any(map(str.strip, lines[skip:])):
        message = f"{file.file.shown} has nothing after line {skip}"
        raise DataError(Problem(message, key=("data", "skip_rows" if spec.skip_rows else "path")))
    first_lines = _FirstLines(lines, skip, spec, wanted)
    if separator := _given_separator(spec):
        return first_lines.head_in(Dialect(separator))
    if sep_line:
        return first_lines.head_in(Dialect(sep_line[1]))
    return first_lines.best_head()


@dataclass(frozen=True)
class _FirstLines:
    """A file's first lines, which can be tried in several dialects. The first `skip` are left out."""

    lines: list[str]
    skip: int
    spec: DataSpec
    wanted: Wanted

    def head_in(self, dialect: Dialect) -> Head:
        """The lines as rows of this dialect, divided at their header."""
        records = list(dialect.records(self.lines, self.skip))
        at, has_header = locate([record.cells for record in records], self.spec, self.wanted)
        first = records[at]
        if has_header:
            return Head(dialect, records[:at], first, records[at + 1 :])
        return Head(dialect, records[:at], first._replace(end=first.start), records[at:])

    def best_head(self) -> Head:
        """The head in the dialect that fits best. One whose header has a wanted name beats all others."""
        heads = self._plausible_heads()
        wrong_separator = _wrong_whitespace(heads)

        def fit_with_name(head: Head) -> tuple[bool, float, bool]:
            """A sort key for dialects whose header has a wanted name: several columns, then regularity."""
            return len(head.header.cells) > 1, head.regularity(), head.dialect.separator != wrong_separator

        def fit_without_name(head: Head) -> tuple[bool, bool, float, bool, float]:
            """A sort key for dialects: as wide as `data.names`, several columns, regular, many numbers."""
            width = len(head.header.cells)
            return (
                width == len(self.spec.names or ()),
                width > 1,
                round(head.regularity(), 1),
                head.dialect.separator != wrong_separator,
                head.share_of_numbers(),
            )

        if named := list(filter(self._has_wanted_name, heads)):
            return max(named, key=fit_with_name)
        return max(heads, key=fit_without_name)

    def _plausible_heads(self) -> list[Head]:
        """The head for each usual separator, and for rarer ones if none of those gives a wanted name."""
        text = "".join(self.lines[self.skip :])
        separators = dict.fromkeys(self.wanted.training_file.get("separator", "") + _SEPARATORS)
        heads = [self.head_in(Dialect(separator)) for separator in separators if separator in text]
        # A separator that doesn't occur reads the file as one column.
        absent = next((separator for separator in _SEPARATORS if separator not in text), ",")
        heads.append(self.head_in(Dialect(absent)))
        if _wrong_whitespace(heads) == "\t" or not any(map(self._has_wanted_name, heads)):
            spaced = self.head_in(Dialect(" "))
            if (spaced.with_row_names() or spaced).regularity() > 0.9:
                heads.append(spaced)
        if not any(map(self._has_wanted_name, heads)) and (sniffed := _sniff(text)):
            heads.append(self.head_in(sniffed))
        return heads

    def _has_wanted_name(self, head: Head) -> bool:
        """Whether, in this dialect, the header has a column that the spec names."""
        return head.has_header and has_wanted_name(head.header.cells, self.wanted.names)


def _wrong_whitespace(heads: list[Head]) -> str | None:
    """For a file with tabs, which of tab and space is not its separator. `None` for one without.

    It is the space, unless dividing at tabs leaves several numbers in a cell. `heads` are the dialects tried.
    """
    for head in heads:
        if head.dialect.separator == "\t":
            return "\t" if head.has_unsplit_numbers() else " "
    return None


def _given_separator(spec: DataSpec) -> str | None:
    """The character that `data.separator` gives or spells out, if it is set."""
    separator = _SPELLED_SEPARATORS.get(spec.separator or "", spec.separator)
    if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
        hint = 'give one character, such as ";" or "\\t"'
        raise DataError(Problem(f"{separator!r} can't be a separator", hint, ("data", "separator")))
    return separator


def _sniff(text: str) -> Dialect | None:
    """The dialect that CleverCSV finds. It is the last resort, as its import outlasts most readings."""
    import clevercsv

    found = clevercsv.Detector().detect(text[:5000], delimiters=[*_SEPARATORS, " ", ":"])
    return Dialect(found.delimiter, found.quotechar or '"') if found and found.delimiter else None
