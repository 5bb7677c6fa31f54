"""A table's header: where it is among the first rows of a file, whether there is one, and its names."""

from collections import Counter
from collections.abc import Collection, Sequence

from declcv.data.names import normal_form, unnamed
from declcv.data.read.raw_table import Wanted, refusal
from declcv.data.read.rows import Row, count_filled, filled_width
from declcv.data.types import dates, numbers
from declcv.data.types.cells import NUMERIC_MARKERS, quoted, tidy_text
from declcv.errors import DataError, Place, Problem
from declcv.spec.models.data import DataSpec

SAMPLE = 60
"""How many rows are looked at to find the header."""


def locate(rows: Sequence[Row], spec: DataSpec, wanted: Wanted) -> tuple[int, bool]:
    """The position of the table's first row among the first rows of a file, and whether it is a header."""
    first_filled = next((i for i, row in enumerate(rows) if count_filled(row)), 0)
    start = find_header(rows, wanted.names) if spec.skip_rows is None else first_filled
    has_header = _is_header(rows[start], spec, wanted)
    if has_header or spec.skip_rows is not None:
        return start, has_header
    return _first_row_of_data(rows, default=first_filled), False


def _is_header(row: Row, spec: DataSpec, wanted: Wanted) -> bool:
    """Whether a table's first row is a header. It is, unless the spec or the training file says otherwise."""
    if spec.header is not None:
        return spec.header
    if spec.names:
        return False
    if wanted.training_file.get("header") is False:
        return has_wanted_name(row, wanted.names) and not _has_number(row)
    return True


def _first_row_of_data(rows: Sequence[Row], default: int) -> int:
    """Where a table without a header starts. Data may have many empty cells, so only clear titles go."""
    widths = Counter(len(row) for row in rows if count_filled(row))
    width = max(widths, key=widths.__getitem__, default=0)
    for i, row in enumerate(rows):
        is_shaped_like_title = len(row) < width or (width > 2 and not count_filled(row[1:]))
        is_title = is_shaped_like_title and not any(_is_value(cell.strip()) for cell in row)
        if count_filled(row) and not is_title:
            return i
    return default


def has_wanted_name(row: Row, wanted: Collection[str]) -> bool:
    """Whether the row has one of the `wanted` names, as `normal_form` spells them."""
    return any(normal_form(cell) in wanted for cell in row)


def find_header(rows: Sequence[Row], wanted: Collection[str]) -> int:
    """The position of the header: the first row about as full as the table.

    A later row that has a wanted name is preferred only where the rows above can't be part of its table.
    """
    counts = [count_filled(row) for row in rows]
    frequencies = Counter(count for count in counts if count)
    width = max(frequencies, key=frequencies.__getitem__, default=0)
    full = [i for i, count in enumerate(counts) if 2 * count > width or (count and count == width - 1)]
    if not full:
        return 0

    def is_named_header(i: int) -> bool:
        """Whether row `i` has a wanted name, and is the first full row or starts a table of its own."""
        return has_wanted_name(rows[i], wanted) and (i == full[0] or _starts_table(rows, counts, i))

    for i in filter(is_named_header, full):
        # A title of one cell may be the very name of a column in the header below it.
        is_title = counts[i] == 1 and i + 1 < len(rows) and is_named_header(i + 1)
        return i + 1 if is_title else i
    return next((i for i in full if counts[i] > 1), full[0])


def _starts_table(rows: Sequence[Row], counts: list[int], i: int) -> bool:
    """Whether row `i` starts a table that the rows above are not part of. `counts` are their filled cells."""
    fullest_above = max(counts[:i])
    if counts[i] > fullest_above + 1:
        return True
    if _has_number(rows[i]):
        return False
    follows_empty_row = not counts[i - 1]
    numbers_begin_below = not any(map(_has_number, rows[:i])) and any(map(_has_number, rows[i + 1 : i + 2]))
    return counts[i] > fullest_above or follows_empty_row or numbers_begin_below


def _has_number(row: Row) -> bool:
    """Whether a row has a number or a missing-value marker, as a header seldom has."""
    return any(numbers.is_number(cell.strip()) or cell.strip() in NUMERIC_MARKERS for cell in row)


def _is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, as a column's name seldom is."""
    return bool(numbers.is_number(cell) or dates.is_date(cell))


def skipped_note(above: Sequence[Row]) -> list[str]:
    """The note that the title rows above the header are skipped, in a list that is empty without them."""
    titles = [cell.strip() for row in above for cell in row if cell.strip()]
    return [f"the rows above the header are skipped, from {quoted(titles[0])} on"] if titles else []


def tidy_names(header: Row) -> list[str]:
    """A header's cells without spaces around them, with composed accents, and with a name if empty."""
    return [tidy_text(cell) or unnamed(i) for i, cell in enumerate(header)]


def column_names(
    rows: Sequence[Row], has_header: bool, spec: DataSpec, wanted: Wanted, at: Place
) -> list[str]:
    """The names of the table that starts with these rows, at this place.

    They are the spec's `names`, those that a training file was given, the header's, or `c1`, `c2` and so on.
    """
    first = rows[0]
    possible_widths = range(filled_width(first), len(first) + 1)
    if spec.names:
        if len(spec.names) not in possible_widths:
            message = f"there are {len(spec.names)} names, but {at} has {len(first)} cells"
            raise DataError(Problem(message, "name every column, in the file's order", ("data", "names")))
        return list(spec.names)
    training_names = wanted.training_file.get("names")
    if training_names and not (has_header and has_wanted_name(first, wanted.names)):
        without_target = [
            name
            for name in training_names
            if normal_form(name) not in map(normal_form, wanted.training_file["target"])
        ]
        for names in (training_names, without_target):
            if len(names) in possible_widths:
                return list(names)
        message = f"this row has {len(first)} cells, but the training file had {len(training_names)}"
        raise refusal(message, "give the same columns, with or without the target, or add a header", at)
    if not has_header:
        return [f"c{i}" for i in range(1, len(first) + 1)]
    if spec.header is None and _reads_like_data(first, rows[1:], wanted):
        hint = "if it is data, set data.header to false, or give data.names; if not, set data.header to true"
        raise refusal("the first row reads like data, not like a header", hint, at)
    return tidy_names(first)


def _reads_like_data(first: Row, below: Sequence[Row], wanted: Wanted) -> bool:
    """Whether a first row has a number above each column of numbers, or mostly cells that recur below."""
    above_values = []
    filled = 0
    recurring = 0
    for i, cell in enumerate(map(str.strip, first)):
        if not cell or cell in NUMERIC_MARKERS:
            continue
        column = {row[i].strip() for row in below if i < len(row)} - {"", *NUMERIC_MARKERS}
        if column and all(map(_is_value, column)):
            if not _is_value(cell):
                return False
            above_values.append(cell)
        elif cell not in column and normal_form(cell) in wanted.names and not _is_value(cell):
            return False
        filled += 1
        if cell in column:
            recurring += 1
    if above_values:
        return not _are_numbered_names(above_values, some_recur=recurring > 0)
    return filled > 1 and 2 * recurring > filled


def _are_numbered_names(cells: list[str], *, some_recur: bool) -> bool:
    """Whether a first row's numbers count up as names do: from 0 as in pandas, from 1, or as years.

    `some_recur` says that some of its cells also occur further down, which makes 1, 2, 3 likelier to be data.
    """
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 7 for cell in cells):
        return False
    start = int(cells[0])
    counts_up = list(map(int, cells)) == list(range(start, start + len(cells)))
    return counts_up and (start == 0 or start > 1000 or (start == 1 and not some_recur))
