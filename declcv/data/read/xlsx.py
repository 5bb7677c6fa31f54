"""Takes the empty rows and columns out of an xlsx file.

Calamine holds every cell of a sheet's rectangle, so one stray cell far from the table would cost gigabytes.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from functools import reduce
from itertools import product
from string import ascii_uppercase
from typing import NamedTuple

from declcv.data.read.datafile import DataFile

_ROW = re.compile(rb"""( r=["'][A-Z]{0,3})(\d{1,7})(?=["'])""")
_COLUMN = re.compile(rb"""( r=["'])([A-Z]{1,3})(?=\d)""")
_is_sheet = re.compile(r"worksheets/[^/]*\.xml$").search
_CHEAP = 2_000_000
"""This many empty cells are not worth taking out."""


class Compacted(NamedTuple):
    """A workbook's file, and the true position of each row and column in it."""

    content: bytes
    row_at: Sequence[int] = range(2**31)
    column_at: Sequence[int] = range(2**31)


def compacted(file: DataFile) -> Compacted:
    """The workbook with its used rows and columns moved together, if it is xlsx and has vast gaps."""
    original = file.read()
    if not zipfile.is_zipfile(io.BytesIO(original)):
        return Compacted(original)
    with zipfile.ZipFile(io.BytesIO(original)) as archive:
        file.check_size(sum(member.file_size for member in archive.infolist()))
        members = {name: archive.read(name) for name in archive.namelist()}
    sheets = b"".join(xml for name, xml in members.items() if _is_sheet(name))
    rows = sorted(set(map(int, re.findall(rb"""row\b[^>]*? r=["'](\d{1,7})""", sheets))))
    columns = sorted({letters for _, letters in set(_COLUMN.findall(sheets))}, key=_column_number)
    used_cells = len(rows) * len(columns)
    if not used_cells or rows[-1] * _column_number(columns[-1]) < _CHEAP + 2 * used_cells:
        return Compacted(original)
    file.check_size(used_cells)
    row_at = [row - 1 for row in rows]
    column_at = [_column_number(letters) - 1 for letters in columns]
    return Compacted(_renumbered(members, rows, columns), row_at, column_at)


def _renumbered(members: dict[str, bytes], rows: list[int], columns: list[bytes]) -> bytes:
    """A zip archive of the members, in whose sheets these rows and columns are the first ones."""
    new_row = {b"%d" % row: b"%d" % i for i, row in enumerate(rows, 1)}
    alphabet = ("".join(name).encode() for n in (1, 2, 3) for name in product(ascii_uppercase, repeat=n))
    new_column = dict(zip(columns, alphabet, strict=False))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, xml in members.items():
            if _is_sheet(name):
                xml = _ROW.sub(lambda found: found[1] + new_row.get(found[2], found[2]), xml)
                xml = _COLUMN.sub(lambda found: found[1] + new_column[found[2]], xml)
            archive.writestr(name, xml)
    return content.getvalue()


def _column_number(letters: bytes) -> int:
    """The number of a sheet's column: 1 for A, and 27 for AA."""
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
