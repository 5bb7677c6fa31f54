"""Reads one sheet of a workbook."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from declcv.data.names import Names
from declcv.data.read import header, layout
from declcv.data.read.datafile import DataFile
from declcv.data.read.source import RawTable, Wanted, refusal
from declcv.data.read.xlsx import compacted
from declcv.errors import DataError, Place, Problem, suggest
from declcv.spec.models.data import DataSpec


@dataclass
class _Book:
    """A workbook, and the true position of each row and column that calamine sees."""

    calamine: Any
    row_at: Sequence[int]
    column_at: Sequence[int]

    def rows(self, name: str, decimal: str) -> Iterator[tuple[int, list[str]]]:
        """The rows that have a value, as a clean text file has them. Whole numbers are stored as floats."""
        sheet = self.calamine.get_sheet_by_name(name, load_merged_cells=False)
        left = [""] * (sheet.start or (0, 0))[1]
        for i, row in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.start else ()):
            cells = [
                str(v).removesuffix(".0").replace(".", decimal) if type(v) is float else str(v) for v in row
            ]
            if any(map(str.strip, cells)):
                yield self.row_at[i], left + cells


def read_workbook(data: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    file = data.shown
    try:
        content, row_at, column_at = compacted(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as opened:
            book = _Book(opened, row_at, column_at)
            sheets = [sheet.name for sheet in opened.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheet, others = _choose(book, sheets, spec, wanted)
            rows = {i: row for i, row in book.rows(sheet, spec.decimal or ".") if i >= (spec.skip_rows or 0)}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise refusal(f"can't read the workbook: {error}", "save it again as xlsx", Place(file)) from None
    if not rows:
        raise refusal(f"the sheet {sheet!r} is empty", "name another one in data.sheet", Place(file))
    at, has_header = header.locate(_first_rows(rows), spec, wanted)
    top = min(i for i in rows if i >= min(rows) + at)
    notes = layout.skipped_note([row for i, row in rows.items() if i < top])
    if others:
        notes.append(f"the sheet {sheet!r} is read; data.sheet can choose {', '.join(map(repr, others))}")
    used = [i for i in rows if i >= top]
    transposed = layout.transpose(map(rows.__getitem__, used), len(rows[top]))
    if wanted.empty_rows:
        found, used = {i: at for at, i in enumerate(used)}, list(range(top, used[-1] + 1))
        transposed = pa.table(transposed, [""] * len(transposed)).take(list(map(found.get, used))).columns
    filled = {
        column_at[j]: cells for j, cells in enumerate(transposed) if not layout.empty_rows([cells]).all()
    }
    empty = pa.nulls(len(used), pa.string())
    columns = [filled.get(j, empty) for j in range(min(filled), max(filled) + 1)]
    first = [
        *zip(*([cell or "" for cell in cells[: layout.SAMPLE].to_pylist()] for cells in columns), strict=True)
    ]
    names = header.column_names(first, has_header, spec, wanted, Place(file, top + 1))
    reading = {"format": "workbook", "sheet": sheet, "skip_rows": top} | (
        {} if has_header else {"header": False}
    )
    place = partial(_place, file, used if has_header else [top, *used], min(filled))
    return RawTable(file, names, [cells[int(has_header) :] for cells in columns], place, reading, notes)


def _first_rows(rows: dict[int, list[str]]) -> list[list[str]]:
    first = min(rows)
    return [rows.get(first + i, []) for i in range(layout.SAMPLE)]


def _choose(book: _Book, sheets: list[str], spec: DataSpec, wanted: Wanted) -> tuple[str, list[str]]:
    """The sheet to read, by default the first with a wanted column, and the others that have one."""
    if spec.sheet is not None:
        if (sheet := Names(sheets)(spec.sheet)) is None:
            message = f"the workbook has no sheet {spec.sheet!r}"
            raise DataError(Problem(message, suggest(spec.sheet, sheets), ("data", "sheet")))
        return sheet, []

    def fits(sheet: str) -> bool:
        rows = dict(islice(book.rows(sheet, "."), layout.SAMPLE))
        first = _first_rows(rows) if rows else [[]]
        return layout.names_any(first[layout.find_header(first, wanted.names)], wanted.names)

    fitting = list(filter(fits, sheets)) if len(sheets) > 1 else []
    if (trained := wanted.like.get("sheet")) in (fitting or sheets):
        return trained, []
    return (fitting or sheets)[0], fitting[1:]


def _place(file: str, used: list[int], left: int, row: int, column: int) -> Place:
    return Place(file, used[row + 1] + 1, left + column + 1)
