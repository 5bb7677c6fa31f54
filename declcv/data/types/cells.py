"""Operations on columns of text."""

import unicodedata
from collections.abc import Collection
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.Array | pa.ChunkedArray
"""A column of text, with null for an empty cell."""

MARKERS = {"NA", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "#NA", "<NA>", "?", "\\N"}
MARKERS |= {"NaN", "nan", "NaT", "NULL", "null", "None"}
"""The texts that may mean a missing value, even among labels."""

NUMERIC_MARKERS = MARKERS | {"-", "--", "\u2013", "\u2014", ".", "-nan"}
NUMERIC_MARKERS |= {spell(marker) for marker in MARKERS for spell in (str.lower, str.upper, str.title)}
"""The texts that mean a missing value among numbers, dates or booleans."""

_STR = pd.StringDtype("pyarrow", np.nan)

HEAD = 100
"""How many cells are tried first, to spare a pass over a column that is plainly something else."""

MOST = 0.95
"""The share of a column's cells that decides its type."""


def tidy(cells: Cells, missing: Collection[str]) -> Cells:
    """The cells without spaces around them, with composed accents, and null where empty or missing."""
    cells = pc.utf8_trim_whitespace(cells)
    if not is_ascii(cells):
        cells = _composed(cells)
    return without(cells, ["", *missing])


def tidy_text(text: str) -> str:
    """One text without spaces around it and with composed accents, as `tidy` makes a column's cells."""
    return unicodedata.normalize("NFC", text.strip())


def _composed(cells: Cells) -> Cells:
    """The cells in Unicode's form NFC. Only those with a loose accent or Korean letter need converting."""
    loose = pc.unique(cells.filter(matches(cells, r"(?s).*[\pM\x{1100}-\x{11ff}].*")))
    if not len(loose):
        return cells
    composed = pa.array([unicodedata.normalize("NFC", cell) for cell in loose.to_pylist()], cells.type)
    return pc.coalesce(pc.take(composed, pc.index_in(cells, loose)), cells)


def is_ascii(cells: Cells) -> bool:
    return pc.all(pc.string_is_ascii(cells)).as_py() is not False


def among(cells: Cells, texts: Collection[str]) -> np.ndarray:
    """Which cells are one of the texts."""
    return np.asarray(pc.is_in(cells, _value_set(frozenset(texts), cells.type)))


@lru_cache(32)
def _value_set(texts: frozenset[str], string: pa.DataType) -> pa.Array:
    """The texts as an Arrow array of this string type. It is cached, since every column needs it."""
    return pa.array(list(texts), string)


def without(cells: Cells, texts: Collection[str]) -> Cells:
    """The cells, with null for each of the texts."""
    return only(cells, ~among(cells, texts))


def only(cells: Cells, keep: np.ndarray) -> Cells:
    """The cells, with null where `keep` is false."""
    return cells if keep.all() else pc.if_else(keep, cells, pa.scalar(None, cells.type))


def filled(cells: Cells) -> np.ndarray:
    """Which cells are not null."""
    return np.asarray(cells.is_valid())


def matches(cells: Cells, pattern: str) -> np.ndarray:
    """Which cells the regular expression matches in full."""
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False))


def quoted(value: object) -> str:
    """A cell's value, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def as_series(cells: Cells) -> pd.Series:
    """The cells as a `Series` of pandas' `str` dtype, without a copy."""
    return pd.Series(pd.arrays.ArrowStringArray(cells, dtype=_STR), copy=False)


def as_cells(values: Any) -> Cells:
    """A `Series` of any dtype as text, in which whole floats lose their `.0`. Cells stay as they are."""
    if not isinstance(values, pd.Series):
        return values
    if values.dtype.kind in "iuf":
        return pa.array(values, from_pandas=True).cast(pa.string())
    if values.dtype == object:
        values = pd.Series(list(map(_decoded, values)), dtype=object)
    if not isinstance(values.dtype, pd.StringDtype):
        values = values.astype("str")
    return pa.array(values.array)


def _decoded(value: Any) -> Any:
    """Bytes as text, with an escape for each that is not UTF-8. Any other value stays as it is."""
    return value.decode(errors="backslashreplace") if type(value) is bytes else value


def chunks_of(cells: Cells) -> list[pa.Array]:
    """The contiguous arrays that hold the cells."""
    return cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]


def content(chunk: pa.Array) -> Any:
    """The bytes of the filled cells, end to end."""
    chunk = (chunk.drop_null() if chunk.null_count else chunk).cast(pa.large_string())
    if not len(chunk):
        return b""
    _, offsets, text = chunk.buffers()
    ends = np.frombuffer(offsets, np.int64)
    return text[int(ends[chunk.offset]) : int(ends[chunk.offset + len(chunk)])]


class Distinct:
    """A column of text as its distinct cells, so that work on a label is done once, not once per row."""

    def __init__(self, raw: Cells) -> None:
        encoded = chunks_of(pc.dictionary_encode(raw, null_encoding="encode"))
        self.raw = raw
        self.cells: pa.Array = encoded[-1].dictionary
        """Each distinct cell once, null included."""
        self.codes: np.ndarray = np.concatenate([chunk.indices.to_numpy() for chunk in encoded])
        """For each row, the position of its cell in `cells`."""

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows of each distinct cell."""
        return np.bincount(self.codes)

    def sample(self, cells: Cells) -> list[str]:
        """A sample of the filled rows, from all over the column. `cells` has each distinct cell's text."""
        codes = self.codes[filled(cells)[self.codes]] if cells.null_count else self.codes
        return cells.take(codes[:: 1 + len(codes) // (HEAD + 1)]).to_pylist()

    def text(self, cells: Cells) -> pd.Series:
        """The text of every row, given a new text for each distinct cell."""
        return as_series(self.raw if cells.equals(self.cells) else cells.take(self.codes))

    def rows(self, values: pd.Series) -> pd.Series:
        """The value of every row, given the value of each distinct cell."""
        return pd.Series(values.array.take(self.codes), dtype=values.dtype, copy=False)
