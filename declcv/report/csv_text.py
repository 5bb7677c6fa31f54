"""Tables as CSV that a spreadsheet shows as it is, written a piece at a time."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_CELLS_PER_PIECE = 200_000
_TEXT = pa.large_string()
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_STARTS_A_FORMULA = re.compile(r"\s*[-+=@]")
_NOTHING_TO_EVALUATE = re.compile(
    r"""
    [=@]
    | [-+][-+/\s]*                                        # Signs alone, such as the grades +, ++ and +/-.
    | [-+](\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+)?\s?%?      # A number.
    """,
    re.VERBOSE,
)


def csv_pieces(table: pd.DataFrame) -> Iterator[str]:
    """The table as CSV, in pieces of whole lines, so that a large one is never in memory as text.

    Arrow formats numbers many times faster than pandas, which matters with a column for each of 300 classes.
    """
    yield ",".join(map(_text_cell, table.columns)) + "\n"
    formatters = [_formatter(column) for _, column in table.items()]
    rows_per_piece = max(1, _CELLS_PER_PIECE // len(formatters))
    for start in range(0, len(table), rows_per_piece):
        rows = slice(start, start + rows_per_piece)
        columns = [formatter(rows) for formatter in formatters]
        lines = pc.binary_join_element_wise(*columns, pa.scalar(",", _TEXT), null_handling="replace")
        # Readers skip an empty line, so a lone missing cell is quoted.
        yield "".join(f"{line}\n" if line else '""\n' for line in lines.to_pylist())


def escape_formula(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would evaluate it.

    A formula that has apostrophes before it already gets one more, so that different texts stay different.
    """
    bare = text.lstrip("'")
    if _STARTS_A_FORMULA.match(bare) and not _NOTHING_TO_EVALUATE.fullmatch(bare.strip()):
        return f"'{text}"
    return text


def _formatter(column: pd.Series) -> Callable[[slice], pa.Array]:
    """A function that gives the column's CSV cells for a range of rows."""
    if column.dtype.kind == "f":
        numbers = column.to_numpy()
        return lambda rows: pa.array(_rounded(numbers[rows].astype(float)), from_pandas=True).cast(_TEXT)
    if column.dtype.kind in "iu":
        return lambda rows: pa.array(column.iloc[rows]).cast(_TEXT)
    # As text first, since 1, 1.0 and True are equal. All rows at once, so that all times get one format.
    codes, texts = pd.factorize(column.astype("str"))
    cells = pa.array(map(_text_cell, texts), _TEXT)
    return lambda rows: cells.take(pa.array(codes[rows], mask=codes[rows] < 0))


def _rounded(values: np.ndarray) -> np.ndarray:
    """Fractions to 12 significant digits, which drops the noise of the last few bits."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (11 - np.floor(np.log10(np.abs(values))))
        rounded = np.rint(values * scale) / scale
    return np.where(np.isfinite(rounded) & (scale >= 1), rounded, values)


def _text_cell(text: str) -> str:
    """Text as a CSV cell: disarmed if it looks like a formula, and quoted if it needs to be."""
    text = escape_formula(text)
    if _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text
