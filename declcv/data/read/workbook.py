"""Reads one sheet of a workbook."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, repeat
from typing import Any

import pyarrow as pa

from declcv.data.names import Names
from declcv.data.read import header
from declcv.data.read.datafile import DataFile
from declcv.data.read.raw_table import RawTable, Wanted, refusal
from declcv.data.read.rows import Row, empty_rows, transpose
from declcv.data.read.xlsx import compacted
from declcv.data.types.cells import Cells
from declcv.errors import DataError, Place, Problem, suggest
from declcv.spec.models.data import DataSpec


@dataclass
class _Book:
    """A workbook, and the true position of each row that calamine sees."""

    calamine: Any
    row_at: Sequence[int]

    def rows(self, name: str, decimal: str) -> Iterator[tuple[int, list[str]]]:
        """Each row of a sheet that has a value: its true position, and its cells as text."""
        sheet = self.calamine.get_sheet_by_name(name, load_merged_cells=False)
        if not sheet.start:
            return
        first_column = sheet.start[1]
        for i, row in enumerate(sheet.iter_rows(preserve_errors=True)):
            cells = [_as_text(value, decimal) for value in row]
            if any(map(str.strip, cells)):
                yield self.row_at[i], [*repeat("", first_column), *cells]


def _as_text(value: Any, decimal: str) -> str:
    """A cell as a clean text file has it. Whole numbers, which are stored as floats, lose their `.0`."""
    if type(value) is float:
        return str(value).removesuffix(".0").replace(".", decimal)
    return str(value)


@dataclass
class _Sheet:
    """The sheet that is read."""

    name: str
    rows: dict[int, list[str]]
    """The rows that have a value, by their true position."""
    column_at: Sequence[int]
    """The true position of each cell in a row."""
    alternatives: list[str]
    """The other sheets that have a wanted column."""

    def columns(self, positions: list[int]) -> tuple[int, list[Cells]]:
        """The position of the first column with a value in these rows, and the columns up to the last one."""
        width = len(self.rows[positions[0]])
        stored = {position: i for i, position in enumerate(filter(self.rows.__contains__, positions))}
        columns = transpose(map(self.rows.__getitem__, stored), width)
        if len(stored) < len(positions):  # An empty row takes the index None, and so gets nulls.
            indices = pa.array(map(stored.get, positions), pa.int64())
            columns = [cells.take(indices) for cells in columns]
        filled = {
            self.column_at[i]: cells for i, cells in enumerate(columns) if not empty_rows([cells]).all()
        }
        empty = pa.nulls(len(positions), pa.string())
        left = min(filled)
        return left, [filled.get(position, empty) for position in range(left, max(filled) + 1)]


def read_workbook(data: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """The cells of one sheet as text, without the titles above the table and the empty columns beside it."""
    file = data.shown
    sheet = _read_sheet(data, spec, wanted)
    offset, has_header = header.locate(_first_rows(sheet.rows), spec, wanted)
    start = min(sheet.rows) + offset
    used = [position for position in sheet.rows if position >= start]
    top = used[0]
    if wanted.empty_rows:
        used = list(range(top, used[-1] + 1))
    left, columns = sheet.columns(used)
    names = header.column_names(_as_rows(columns), has_header, spec, wanted, Place(file, top + 1))
    notes = header.skipped_note([row for position, row in sheet.rows.items() if position < top])
    if sheet.alternatives:
        others = ", ".join(map(repr, sheet.alternatives))
        notes.append(f"the sheet {sheet.name!r} is read; data.sheet can choose {others}")
    reading = {"format": "workbook", "sheet": sheet.name, "skip_rows": top}
    if has_header:
        columns = [cells[1:] for cells in columns]
        used = used[1:]
    else:
        reading["header"] = False
    return RawTable(file, names, columns, partial(_place, file, top, used, left), reading, notes)


def _read_sheet(data: DataFile, spec: DataSpec, wanted: Wanted) -> _Sheet:
    """The chosen sheet of a workbook, from `skip_rows` on. It has at least one row."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    place = Place(data.shown)
    try:
        content, row_at, column_at = compacted(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as opened:
            book = _Book(opened, row_at)
            sheets = [sheet.name for sheet in opened.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            name, alternatives = _choose_sheet(book, sheets, spec, wanted)
            rows = {i: row for i, row in book.rows(name, spec.decimal or ".") if i >= (spec.skip_rows or 0)}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise refusal(f"can't read the workbook: {error}", "save it again as xlsx", place) from None
    if not rows:
        raise refusal(f"the sheet {name!r} is empty", "name another one in data.sheet", place)
    return _Sheet(name, rows, column_at, alternatives)


def _first_rows(rows: dict[int, list[str]]) -> list[list[str]]:
    """The rows in which a header is looked for: from the first that has a value, with the empty ones."""
    first = min(rows)
    return [rows.get(first + i, []) for i in range(header.SAMPLE)]


def _as_rows(columns: list[Cells]) -> list[Row]:
    """The first cells of the columns, as rows."""
    tops = [cells[: header.SAMPLE].fill_null("").to_pylist() for cells in columns]
    return list(zip(*tops, strict=True))


def _choose_sheet(book: _Book, sheets: list[str], spec: DataSpec, wanted: Wanted) -> tuple[str, list[str]]:
    """The sheet to read, by default the first with a wanted column, and the others that have one."""
    if spec.sheet is not None:
        if (sheet := Names(sheets)(spec.sheet)) is None:
            message = f"the workbook has no sheet {spec.sheet!r}"
            raise DataError(Problem(message, suggest(spec.sheet, sheets), ("data", "sheet")))
        return sheet, []

    def has_wanted_column(sheet: str) -> bool:
        """Whether this sheet's header has a column that the spec names."""
        rows = dict(islice(book.rows(sheet, "."), header.SAMPLE))
        first = _first_rows(rows) if rows else [[]]
        return header.has_wanted_name(first[header.find_header(first, wanted.names)], wanted.names)

    fitting = list(filter(has_wanted_column, sheets)) if len(sheets) > 1 else []
    if (trained := wanted.training_file.get("sheet")) in (fitting or sheets):
        return trained, []
    return (fitting or sheets)[0], fitting[1:]


def _place(file: str, top: int, rows: list[int], left: int, row: int, column: int) -> Place:
    """Where a cell is in the sheet, given the true positions of the table's top, rows and left edge."""
    position = top if row < 0 else rows[row]
    return Place(file, position + 1, left + column + 1)
