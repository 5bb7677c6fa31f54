"""Rows that spreadsheets add to a table and that are no data: units below the header, totals at the end."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from declcv.data.read.raw_table import RawTable, refusal
from declcv.data.read.rows import count_filled
from declcv.data.types import numbers
from declcv.data.types.cells import HEAD, NUMERIC_MARKERS, Cells, among, quoted, tidy

_is_total = re.compile(
    r"(?i)((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|suma|gesamt|mean|average|итого|合计|合計)\W*"
).fullmatch


def refuse_units_row(source: RawTable, positions: Sequence[int], missing: Collection[str]) -> None:
    """Refuse a first row that has words, and no number, where the rows below have only numbers.

    Only the columns at `positions` are looked at. The `missing` codes count as neither words nor numbers.
    """
    markers = {"", *NUMERIC_MARKERS, *missing}
    if any(numbers.is_number(_cell(source, 0, i)) for i in positions):
        return

    def has_numbers_below(i: int) -> bool:
        """Whether the column at this position holds only numbers, and several, below its first row."""
        below = {(cell or "").strip() for cell in source.columns[i][1:HEAD].to_pylist()} - markers
        return len(below) > 1 and all(map(numbers.is_number, below))

    for i in positions:
        if _cell(source, 0, i) in markers or not has_numbers_below(i):
            continue
        found = f"{source.names[i]!r} has {quoted(_cell(source, 0, i))} above its numbers"
        if source.reading.get("header", True):
            remedy = "delete the row; if it is the real header, set data.skip_rows"
        else:
            remedy = "if it is a header, set data.header to true"
        message = f"this looks like a row of units or a second header: {found}"
        raise refusal(message, f"{remedy}; if it is data, set data.types", source.place(0, i))


def refuse_totals_row(source: RawTable) -> None:
    """Refuse a last row that sums up the rows above it.

    With a label such as "Total", one sum or mean shows that. Without, the row must start with an empty
    cell, and hold several sums and nothing else.
    """
    last = source.rows - 1
    if last < 2:
        return
    row = [_cell(source, last, i) for i in range(len(source.names))]
    labels = [i for i, cell in enumerate(row) if _is_total(cell) and _occurs_once(cell, source.columns[i])]
    if not labels and row[0]:
        return
    figures = [i for i, cell in enumerate(row) if numbers.is_number(cell)]
    if labels:
        is_totals = any(_ends_in_sum(source.columns[i], or_mean=True) for i in figures)
    else:
        has_only_figures = len(figures) == count_filled(row) > 1
        is_totals = has_only_figures and all(_ends_in_sum(source.columns[i], or_mean=False) for i in figures)
    if is_totals:
        i = (labels or figures)[0]
        message = f"this looks like a row of totals: {source.names[i]!r} has {quoted(row[i])}"
        raise refusal(message, "delete the row from the file", source.place(last, i))


def _occurs_once(cell: str, column: Cells) -> bool:
    """Whether just one row of the column has this text, as a label such as "Total" would."""
    return bool(among(tidy(column, ()), [cell]).sum() == 1)


def _ends_in_sum(cells: Cells, *, or_mean: bool) -> bool:
    """Whether a column's last number is the sum of those above it, to within the rounding of a sheet."""
    cells = tidy(cells, ())
    values = numbers.parse(cells, numbers.decimal_mark(cells[-HEAD:]) or ".").astype(float)
    above = values[:-1][np.isfinite(values[:-1])]
    if np.count_nonzero(above) < 2:
        return False
    summaries = [above.sum(), above.mean()] if or_mean else [above.sum()]
    return bool(np.isclose(values[-1], summaries, rtol=5e-3, atol=0).any())


def _cell(source: RawTable, row: int, column: int) -> str:
    """The text of one cell without the spaces around it. An empty cell gives ""."""
    return (source.columns[column][row].as_py() or "").strip()
