"""Finds the table among the rows of a text file or a sheet."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from declcv.data.names import fold, unnamed
from declcv.data.read.source import RawTable, refusal
from declcv.data.types import numbers
from declcv.data.types.cells import HEAD, NUMERIC_MARKERS, Cells, among, filled, quoted, tidy

Row = Sequence[str]

SAMPLE = 60
"""How many rows are looked at to find the header."""

_is_total = re.compile(
    r"(?i)((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|suma|gesamt|mean|average|итого|合计|合計)\W*"
).fullmatch


def count_filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def names_any(row: Row, wanted: Collection[str]) -> bool:
    """Whether the row has one of the folded names."""
    return any(fold(cell) in wanted for cell in row)


def find_header(rows: Sequence[Row], wanted: Collection[str]) -> int:
    """The position of the header: the first row about as full as the table.

    A later row that has a wanted name is preferred only where the rows above can't be part of its table.
    """
    counts = [count_filled(row) for row in rows]
    usual = Counter(count for count in counts if count).most_common(1)
    width = usual[0][0] if usual else 0
    full = [i for i, count in enumerate(counts) if 2 * count > width or (count and count == width - 1)]
    for i in full:
        if names_any(rows[i], wanted) and (i == full[0] or _starts_afresh(rows, counts, i)):
            better = (
                i + 1 < len(rows) and _starts_afresh(rows, counts, i + 1) and names_any(rows[i + 1], wanted)
            )
            return i + 1 if better and counts[i] == 1 else i
    return next((i for i in full if counts[i] > 1), full[0] if full else 0)


def _starts_afresh(rows: Sequence[Row], counts: list[int], i: int) -> bool:
    if counts[i] > max(counts[:i]) + 1:
        return True
    if has_number(rows[i]):
        return False
    numbers_begin = not any(map(has_number, rows[:i])) and any(map(has_number, rows[i + 1 : i + 2]))
    return counts[i] > max(counts[:i]) or not counts[i - 1] or numbers_begin


def has_number(row: Row) -> bool:
    return any(numbers.is_number(cell.strip()) or cell.strip() in NUMERIC_MARKERS for cell in row)


def header_names(header: Row) -> list[str]:
    return [unicodedata.normalize("NFC", cell.strip()) or unnamed(i) for i, cell in enumerate(header)]


def skipped_note(above: Sequence[Row]) -> list[str]:
    """A note of the title rows, if there are any."""
    titles = [cell.strip() for row in above for cell in row if cell.strip()]
    return [f"the rows above the header are skipped, from {quoted(titles[0])} on"] if titles else []


def transpose(rows: Iterable[Row], width: int) -> list[Cells]:
    """Rows with at least `width` cells, as columns. Only a batch is held as Python objects at a time."""
    rest = iter(rows)
    batches = [
        [pa.array([row[i] or None for row in batch], pa.string()) for i in range(width)]
        for batch in iter(lambda: list(islice(rest, 50_000)), [])
    ]
    return [pa.chunked_array([batch[i] for batch in batches], pa.string()) for i in range(width)]


def empty_rows(columns: Sequence[Cells]) -> np.ndarray:
    """Which rows have nothing but spaces in every column."""
    empty = ~filled(tidy(columns[0], ()))
    for cells in columns[1:]:
        if not empty.any():
            break
        empty[empty] = ~filled(tidy(cells.filter(empty), ()))
    return empty


def refuse_units_row(source: RawTable, positions: Sequence[int], missing: Collection[str]) -> None:
    """Refuse a first row that has words, and no number, where the rows below have only numbers."""
    markers = {"", *NUMERIC_MARKERS, *missing}
    if any(numbers.is_number(_cell(source, 0, i)) for i in positions):
        return

    def heads_numbers(i: int) -> bool:
        below = {(cell or "").strip() for cell in source.columns[i][1:HEAD].to_pylist()} - markers
        return len(below) > 1 and all(map(numbers.is_number, below))

    words = [i for i in positions if _cell(source, 0, i) not in markers and heads_numbers(i)]
    if words:
        i = words[0]
        raise refusal(
            f"this looks like a row of units or a second header: {source.names[i]!r} has "
            f"{quoted(_cell(source, 0, i))} above its numbers",
            "delete the row; if it is the real header, set data.skip_rows; if it is data, set data.types"
            if source.reading.get("header", True)
            else "if it is a header, set data.header to true; if it is data, set data.types",
            source.place(0, i),
        )


def refuse_totals_row(source: RawTable) -> None:
    """Refuse a last row that sums up the rows above it."""
    last = source.rows - 1
    if last < 2:
        return
    row = [_cell(source, last, i) for i in range(len(source.names))]
    labels = [i for i, cell in enumerate(row) if _is_total(cell)]
    labels = [i for i in labels if among(tidy(source.columns[i], ()), [row[i]]).sum() == 1]
    if not labels and row[0]:
        return
    figures = [i for i, cell in enumerate(row) if numbers.is_number(cell)]
    sums = (_sums_up(source.columns[i], or_mean=bool(labels)) for i in figures)
    if any(sums) if labels else len(figures) == count_filled(row) > 1 and all(sums):
        i = (labels or figures)[0]
        raise refusal(
            f"this looks like a row of totals: {source.names[i]!r} has {quoted(row[i])}",
            "delete the row from the file",
            source.place(last, i),
        )


def _sums_up(cells: Cells, *, or_mean: bool) -> bool:
    cells = tidy(cells, ())
    values = numbers.parse(cells, numbers.decimal_mark(cells[-HEAD:]) or ".").astype(float)
    above = values[:-1][np.isfinite(values[:-1])]
    if np.count_nonzero(above) < 2:
        return False
    return bool(np.isclose(values[-1], [above.sum(), above.mean()][: 1 + or_mean], rtol=5e-3, atol=0).any())


def _cell(source: RawTable, row: int, column: int) -> str:
    return (source.columns[column][row].as_py() or "").strip()
