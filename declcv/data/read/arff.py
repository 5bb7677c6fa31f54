"""Reads Weka's ARFF. SciPy's reader can't be used: it refuses string attributes and any accent."""

import re
from collections.abc import Iterator
from functools import partial

from declcv.data.read import layout
from declcv.data.read.datafile import DataFile
from declcv.data.read.source import RawTable, Wanted, refusal
from declcv.data.read.textfile import TextFile
from declcv.errors import Place
from declcv.spec.models.data import DataSpec, Kind

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_attribute = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w*)").match
_cells = re.compile(rf"\s*({_QUOTED}|[^,\t%]*)[ ]*(?:[,\t]|%.*$)").findall
_KINDS: dict[str, Kind] = {"{": "categorical", **dict.fromkeys(("numeric", "real", "integer"), "numeric")}


def read_arff(file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    text = TextFile(file, spec.encoding, wanted.like.get("encoding"))
    numbered = enumerate(map(str.strip, text.lines()), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    names, kinds, row_lines = [], {}, []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _attribute(line):
            names.append(_unquoted(found[1]))
            if kind := _KINDS.get(found[2].lower()):
                kinds[names[-1]] = kind
    if not names:
        raise refusal("this is not ARFF: it has no @attribute line", None, Place(file.shown))

    def rows() -> Iterator[list[str]]:
        for number, line in lines:
            cells = _cells(line + ",") if re.search("['\"%\t]", line) else line.split(",")
            if line.startswith("{"):
                hint = "save it with every cell written out"
                raise refusal("sparse ARFF is not supported", hint, Place(file.shown, number))
            if any(map(str.strip, cells[len(names) :])) or len(cells) < len(names):
                message = f"this row has {len(cells)} cells, but there are {len(names)} attributes"
                raise refusal(message, "write ? for a missing value", Place(file.shown, number, 1, line))
            row_lines.append(number)
            yield list(map(_unquoted, cells))

    columns = layout.transpose(rows(), len(names))
    place = partial(_place, file.shown, row_lines)
    return RawTable(file.shown, names, columns, place, {"format": "arff"}, kinds=kinds)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(
            r"\\(.)", lambda found: {"n": "\n", "t": "\t", "r": "\r"}.get(found[1], found[1]), cell[1:-1]
        )
    return "" if cell == "?" else cell


def _place(file: str, lines: list[int], row: int, column: int) -> Place:
    return Place(file, lines[row] if row >= 0 else None)
