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
_CHEAP = 2_000_000
"""This many empty cells are not worth taking out."""


class Compacted(NamedTuple):
    """A workbook's file, and the true position of each row and column in it."""

    content: bytes
    row_at: Sequence[int] = range(2**31)
    column_at: Sequence[int] = range(2**31)


def compacted(file: DataFile) -> Compacted:
    if not zipfile.is_zipfile(io.BytesIO(original := file.read())):
        return Compacted(original)
    with zipfile.ZipFile(io.BytesIO(original)) as archive:
        file.check_size(sum(member.file_size for member in archive.infolist()))
        members = {name: archive.read(name) for name in archive.namelist()}
    sheets = {name: xml for name, xml in members.items() if re.search(r"worksheets/[^/]*\.xml$", name)}
    text = b"".join(sheets.values())
    rows = sorted(set(map(int, re.findall(rb"""row\b[^>]*? r=["'](\d{1,7})""", text))))
    columns = sorted({letters for _, letters in set(_COLUMN.findall(text))}, key=_number)
    if not (rows and columns) or rows[-1] * _number(columns[-1]) < _CHEAP + 2 * len(rows) * len(columns):
        return Compacted(original)
    file.check_size(len(rows) * len(columns))
    new_row = {b"%d" % row: b"%d" % i for i, row in enumerate(rows, 1)}
    alphabet = ("".join(name).encode() for n in (1, 2, 3) for name in product(ascii_uppercase, repeat=n))
    new_column = dict(zip(columns, alphabet, strict=False))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, xml in members.items():
            if name in sheets:
                xml = _ROW.sub(lambda found: found[1] + new_row.get(found[2], found[2]), xml)
                xml = _COLUMN.sub(lambda found: found[1] + new_column[found[2]], xml)
            archive.writestr(name, xml)
    return Compacted(content.getvalue(), [row - 1 for row in rows], [_number(name) - 1 for name in columns])


def _number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
