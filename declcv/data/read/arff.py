"""Reads Weka's ARFF. SciPy's reader can't be used: it refuses string attributes and any accent."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pyarrow.compute as pc

from declcv.data.read.datafile import DataFile
from declcv.data.read.raw_table import RawTable, Wanted, refusal
from declcv.data.read.rows import transpose
from declcv.data.read.textfile import TextFile
from declcv.errors import Place
from declcv.spec.models.data import DataSpec, Kind

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_match_attribute = re.compile(
    rf"(?i)@attribute\s+(?P<name>{_QUOTED}|[^\s{{]+)\s*(?P<type>\{{|\w*)\s*(?P<format>{_QUOTED}|[^\s%]*)"
).match
_find_cells = re.compile(rf"\s*({_QUOTED}|[^,\t%]*)[ ]*(?:[,\t]|%.*$)").findall
_KINDS: dict[str, Kind] = {
    "{": "categorical",
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "date": "datetime",
}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_STRPTIME_CODES = {
    "yy": "%y",
    "y+": "%Y",
    "MM?": "%m",
    "MMM": "%b",
    "M+": "%B",
    "d+": "%d",
    "D+": "%j",
    "E{1,3}": "%a",
    "E+": "%A",
    "H+": "%H",
    "h+": "%I",
    "m+": "%M",
    "s+": "%S",
    "S+": "%f",
    "a+": "%p",
    "Z+|X+": "%z",
    "z+": "%Z",
}
"""What each run of letters in Java's date patterns is in `strptime`. The first that fits applies."""

_Lines = Iterator[tuple[int, str]]
"""Lines with their numbers, without the blank ones and the comments."""


class _Attribute(NamedTuple):
    """A column as the header declares it."""

    name: str
    type: str
    date_format: str | None


def read_arff(file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """The file's cells as text, with the types and date formats that its header declares."""
    text = TextFile(file, spec.encoding, wanted.training_file.get("encoding"))
    numbered = enumerate(map(str.strip, text.lines()), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes = _read_attributes(lines, file.shown)
    row_lines = []

    def rows() -> Iterator[list[str]]:
        """The cells of each line of data. Notes the line's number too, for errors about its cells."""
        for number, line in lines:
            row_lines.append(number)
            yield _split_row(line, len(attributes), file.shown, number)

    columns = transpose(rows(), len(attributes))
    names = [attribute.name for attribute in attributes]
    table = RawTable(file.shown, names, columns, partial(_place, file.shown, row_lines), {"format": "arff"})
    for attribute, cells in zip(attributes, columns, strict=True):
        if attribute.type in _KINDS:
            table.kinds[attribute.name] = _KINDS[attribute.type]
        elif attribute.type == "string" and pc.all(pc.ascii_is_decimal(cells)).as_py():
            table.kinds[attribute.name] = "categorical"
        if attribute.date_format:
            table.date_formats[attribute.name] = attribute.date_format
    return table


def _read_attributes(lines: _Lines, file: str) -> list[_Attribute]:
    """The header's attributes. This uses up the lines as far as `@data`."""
    attributes = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _match_attribute(line):
            declared_type = found["type"].lower()
            date_format = None
            if declared_type == "date":
                date_format = _strptime_format(_unquoted(found["format"]), Place(file, number, 1, line))
            attributes.append(_Attribute(_unquoted(found["name"]), declared_type, date_format))
    if not attributes:
        raise refusal("this is not ARFF: it has no @attribute line", None, Place(file))
    return attributes


def _strptime_format(java_pattern: str, place: Place) -> str:
    """A date pattern of Java's, such as `yy/MM/dd`, as a format of `strptime`, such as `%y/%m/%d`."""

    def translate(part: re.Match[str]) -> str:
        """The `strptime` code for one run of letters in a Java date pattern, or quoted text as it is."""
        if part[0].startswith("'"):  # Quotes hold literal text, and two of them are a quote.
            return part[0][1:-1] or "'"
        for letters, code in _STRPTIME_CODES.items():
            if re.fullmatch(letters, part[0]):
                return code
        hint = "declare the attribute as string, and set data.date_format"
        raise refusal(f"{part[0]!r} in a date format is not supported", hint, place)

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, java_pattern.replace("%", "%%"))


def _split_row(line: str, width: int, file: str, number: int) -> list[str]:
    """The cells of a line of data, which must be `width` in number."""
    if line.startswith("{"):
        hint = "save it with every cell written out"
        raise refusal("sparse ARFF is not supported", hint, Place(file, number))
    cells = _find_cells(line + ",") if re.search("['\"%\t]", line) else line.split(",")
    if len(cells) < width or any(map(str.strip, cells[width:])):
        message = f"this row has {len(cells)} cells, but there are {width} attributes"
        raise refusal(message, "write ? for a missing value", Place(file, number, 1, line))
    return list(map(_unquoted, cells))


def _unquoted(cell: str) -> str:
    """A cell's text without its quotes and escapes. A bare `?` is missing, and gives an empty cell."""
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])
    return "" if cell == "?" else cell


def _place(file: str, lines: list[int], row: int, column: int) -> Place:
    """Where a cell is in the file, given each row's line. Row -1, the header, has no one line."""
    return Place(file, lines[row] if row >= 0 else None)
