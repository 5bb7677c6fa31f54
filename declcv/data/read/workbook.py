"""Reads one sheet of a workbook."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

from declcv.data.names import Names
from declcv.data.read import layout
from declcv.data.read.source import RawTable, Wanted, refusal
from declcv.errors import DataError, Place, Problem, suggest
from declcv.spec.models.data import DataSpec


def read_workbook(path: Path, file: str, spec: DataSpec, wanted: Wanted) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheets = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheet, others = _choose(book, sheets, spec, wanted.names)
            rows = _rows(book, sheet, spec.decimal or ".")
    except CalamineError as error:
        raise refusal(f"can't read the workbook: {error}", "save it again as xlsx", Place(file)) from None
    used = [i for i, row in enumerate(rows) if i >= (spec.skip_rows or 0) and any(map(str.strip, row))]
    if not used:
        raise refusal(f"the sheet {sheet!r} is empty", "name another one in data.sheet", Place(file))
    top = used[0]
    if spec.skip_rows is None:
        top += layout.find_header(rows[top : top + layout.SAMPLE], wanted.names)
    used = [i for i in used if i >= top]
    left = next(j for j in range(len(rows[top])) if any(rows[i][j].strip() for i in used))
    names = layout.header_names(rows[top][left:])
    columns = layout.transpose([rows[i] for i in used[1:]], len(rows[top]))[left:]
    notes = layout.skipped_note(rows[spec.skip_rows or 0 : top])
    if others:
        notes.append(f"the sheet {sheet!r} is read; data.sheet can choose {', '.join(map(repr, others))}")
    reading = {"format": "workbook", "sheet": sheet, "skip_rows": top}
    return RawTable(file, names, columns, partial(_place, file, used, left), reading, notes)


def _choose(book: Any, sheets: list[str], spec: DataSpec, wanted: Collection[str]) -> tuple[str, list[str]]:
    """The sheet to read, by default the first with a wanted column, and the others that have one."""
    if spec.sheet is not None:
        if (sheet := Names(sheets)(spec.sheet)) is None:
            message = f"the workbook has no sheet {spec.sheet!r}"
            raise DataError(Problem(message, suggest(spec.sheet, sheets), ("data", "sheet")))
        return sheet, []

    def fits(sheet: str) -> bool:
        rows = _rows(book, sheet, ".", layout.SAMPLE)
        return bool(rows) and layout.names_any(rows[layout.find_header(rows, wanted)], wanted)

    fitting = list(filter(fits, sheets)) if len(sheets) > 1 else []
    return (fitting or sheets)[0], fitting[1:]


def _rows(book: Any, name: str, decimal: str, count: int | None = None) -> list[list[str]]:
    """The cells as a clean text file has them. A workbook keeps whole numbers as floats."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    return [
        [str(v).removesuffix(".0").replace(".", decimal) if type(v) is float else str(v) for v in row]
        for row in sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True)
    ]


def _place(file: str, used: list[int], left: int, row: int, column: int) -> Place:
    return Place(file, used[row + 1] + 1, left + column + 1)
