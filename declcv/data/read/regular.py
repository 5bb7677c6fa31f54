"""The fast way through a text file whose rows are each one line with the header's number of cells.

pandas parses it. Whatever pandas might have misread in silence is then ruled out, or the file is declined.
"""

import warnings
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.read.dialect import Head
from declcv.data.read.textfile import TextFile
from declcv.data.types.cells import GAPS, as_cells, chunks_of, content, tidy
from declcv.data.types.numbers import is_number

_BLOCK = 2**19
_LONG = 100_000


def read_regular(
    file: TextFile, head: Head, *, verbatim: Collection[int], gappy: Collection[int], mark: str | None
) -> list[Any] | None:
    """Each column as a `Series` of numbers or booleans, or else as text; `None` if the file is irregular.

    The `verbatim` columns are always text. In the `gappy` ones, a marker among numbers is missing.
    """
    if head.dialect.separator in (" ", mark):
        return None
    marked = _marked(file, head, set(gappy) - set(verbatim))
    if (columns := _parse(file, head, mark, verbatim, marked)) is None:
        return None
    doubtful = "Of" if mark is None and head.dialect.separator == ";" else "O"

    def needs_text(i: int, dtype: Any) -> bool:
        return i in marked if isinstance(dtype, pd.StringDtype) else dtype.kind in doubtful

    again = {i for i, values in enumerate(columns) if needs_text(i, values.dtype)}
    if again and (columns := _parse(file, head, mark, {*verbatim, *again}, marked - again)) is None:
        return None
    columns = [as_cells(values) if isinstance(values.dtype, pd.StringDtype) else values for values in columns]
    return columns if _is_even(file, head, columns) and not _has_empty_row(columns) else None


def _marked(file: TextFile, head: Head, gappy: set[int]) -> set[int]:
    """The columns that begin with numbers, if they are long enough to repay setting markers for each."""
    if file.path.stat().st_size < _LONG * len(head.header.cells):
        return set()
    first = {i: {row[i].strip() for row in head.sample()} - {"", *GAPS} for i in gappy}
    return {i for i, cells in first.items() if cells and all(map(is_number, cells))}


def _is_direct(file: TextFile, head: Head) -> bool:
    """Whether pandas can be given the path, which lets it use several threads."""
    return file.is_plain and head.header.end == 1 and head.newlines in ("\n", "\r\n")


def _parse(
    file: TextFile, head: Head, mark: str | None, text: Collection[int], marked: Collection[int]
) -> list[Any] | None:
    width, direct, gaps = len(head.header.cells), _is_direct(file, head), ["", *GAPS]
    with file.open() as stream, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        list(islice(stream, head.header.end))
        try:
            frame = pd.read_csv(
                file.path if direct else stream,
                sep=head.dialect.separator,
                quotechar=head.dialect.quote,
                decimal=mark or ".",
                header=None,
                skiprows=int(direct),
                compression=None,
                dtype=dict.fromkeys(text, "str") or None,
                keep_default_na=False,
                na_values={i: gaps if i in marked else [""] for i in range(width)} if marked else [""],
            )
        except (ValueError, OverflowError):
            return None
    return [values for _, values in frame.items()] if frame.shape[1] == width else None


def _is_even(file: TextFile, head: Head, columns: list[Any]) -> bool:
    """Whether each separator is accounted for. pandas pads short rows, and ends a cell at a NUL."""
    separator, quote = head.dialect.separator.encode(), head.dialect.quote.encode()
    surplus, has_quotes = -len(columns[0]) * (len(columns) - 1), False
    for block in _body(file, head):
        if b"\0" in block:
            return False
        surplus += _count(block, separator)
        has_quotes = has_quotes or quote in block
    texts = (cells for cells in columns if has_quotes and isinstance(cells, pa.Array | pa.ChunkedArray))
    for text in (bytes(content(chunk)) for cells in texts for chunk in chunks_of(cells)):
        if b"\n" in text or b"\r" in text or (quote in text and b" " + quote in text):
            return False
        surplus -= _count(text, separator)
    return surplus == 0


def _body(file: TextFile, head: Head) -> Iterator[bytes]:
    if _is_direct(file, head):
        with file.path.open("rb") as raw:
            raw.readline()
            yield from iter(lambda: raw.read(_BLOCK), b"")
    else:
        with file.open() as stream:
            list(islice(stream, head.header.end))
            yield from iter(lambda: stream.read(_BLOCK).encode(), b"")


def _count(data: bytes, byte: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


def _has_empty_row(columns: list[Any]) -> bool:
    """Such a row has turned the integers into floats."""
    rows: Any = slice(None)
    for column in sorted(columns, key=lambda column: not isinstance(column, pd.Series)):
        if isinstance(column, pd.Series):
            empty = column.isna().to_numpy()[rows]
        else:
            empty = np.asarray(tidy(column if isinstance(rows, slice) else column.take(rows), ()).is_null())
        rows = np.flatnonzero(empty) if isinstance(rows, slice) else rows[empty]
        if not len(rows):
            return False
    return True
