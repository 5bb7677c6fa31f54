"""Whether a table has a header, and its names where it has none."""

from collections import Counter
from collections.abc import Sequence

from declcv.data.names import fold
from declcv.data.read import layout
from declcv.data.read.layout import Row
from declcv.data.read.source import Wanted, refusal
from declcv.data.types import dates, numbers
from declcv.data.types.cells import NUMERIC_MARKERS
from declcv.errors import DataError, Place, Problem
from declcv.spec.models.data import DataSpec


def locate(rows: Sequence[Row], spec: DataSpec, wanted: Wanted) -> tuple[int, bool]:
    """The position of the table's first row among the first rows of a file, and whether it is a header."""
    first = next((i for i, row in enumerate(rows) if layout.count_filled(row)), 0)
    at = layout.find_header(rows, wanted.names) if spec.skip_rows is None else first
    has_header = not spec.names if spec.header is None else spec.header
    if spec.header is None and wanted.like.get("header") is False and has_header:
        has_header = layout.names_any(rows[at], wanted.names) and not layout.has_number(rows[at])
    if has_header or spec.skip_rows is not None:
        return at, has_header
    # A row of data may have many empty cells, so only rows that are clearly titles are passed over.
    widths = Counter(len(row) for row in rows if layout.count_filled(row))
    width = max(widths, key=widths.__getitem__, default=0)

    def is_data(row: Row) -> bool:
        is_title = len(row) < width or (width > 2 and not layout.count_filled(row[1:]))
        return bool(layout.count_filled(row)) and (
            not is_title or any(_is_value(cell.strip()) for cell in row)
        )

    return next((i for i, row in enumerate(rows) if is_data(row)), first), False


def column_names(
    rows: Sequence[Row], has_header: bool, spec: DataSpec, wanted: Wanted, at: Place
) -> list[str]:
    """The names of the table that starts with these rows, at this place."""
    first = rows[0]
    widths = range(max((i + 1 for i, cell in enumerate(first) if cell.strip()), default=0), len(first) + 1)
    if spec.names:
        if len(spec.names) not in widths:
            message = f"there are {len(spec.names)} names, but {at} has {len(first)} cells"
            raise DataError(Problem(message, "name every column, in the file's order", ("data", "names")))
        return list(spec.names)
    if (known := wanted.like.get("names")) and not (has_header and layout.names_any(first, wanted.names)):
        without_target = [name for name in known if fold(name) not in map(fold, wanted.like["target"])]
        if fitting := [names for names in (known, without_target) if len(names) in widths]:
            return list(fitting[0])
        message = f"this row has {len(first)} cells, but the training file had {len(known)}"
        raise refusal(message, "give the same columns, with or without the target, or add a header", at)
    if not has_header:
        return [f"c{i}" for i in range(1, len(first) + 1)]
    if spec.header is None and _reads_like_data(first, rows[1:], wanted):
        hint = "if it is data, set data.header to false, or give data.names; if not, set data.header to true"
        raise refusal("the first row reads like data, not like a header", hint, at)
    return layout.header_names(first)


def _is_value(cell: str) -> bool:
    return bool(numbers.is_number(cell) or dates.is_date(cell))


def _reads_like_data(first: Row, below: Sequence[Row], wanted: Wanted) -> bool:
    """Whether numbers stand above all the numbers, or else most cells occur again below."""
    figures, repeats, count = [], 0, 0
    for i, cell in enumerate(map(str.strip, first)):
        if not cell or cell in NUMERIC_MARKERS:
            continue
        column = {row[i].strip() for row in below if i < len(row)} - {"", *NUMERIC_MARKERS}
        if column and all(map(_is_value, column)):
            if not _is_value(cell):
                return False
            figures.append(cell)
        elif cell not in column and fold(cell) in wanted.names and not _is_value(cell):
            return False
        repeats, count = repeats + (cell in column), count + 1
    if len(figures) > 1 and all(cell.isdecimal() and len(cell) < 7 for cell in figures):
        start = int(figures[0])
        # Such names come from pandas, or are years.
        counts_up = list(map(int, figures)) == list(range(start, start + len(figures)))
        if counts_up and (start == 0 or start > 1000 or (start == 1 and not repeats)):
            return False
    return bool(figures) or (count > 1 and 2 * repeats > count)
