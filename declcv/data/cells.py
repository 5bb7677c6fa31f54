"""Operations on columns of text."""

import unicodedata
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data.source import Cells

MARKERS = {"NA", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "#NA", "<NA>", "?", "\\N"}
MARKERS |= {"NaN", "nan", "NaT", "NULL", "null", "None"}
"""The texts that may mean a missing value, even among labels."""

GAPS = MARKERS | {"-", "--", "\u2013", "\u2014", ".", "-nan"}
GAPS |= {spell(marker) for marker in MARKERS for spell in (str.lower, str.upper, str.title)}
"""The texts that mean a missing value among numbers, dates or booleans."""

HEAD = 100
"""How many cells are tried first, to spare a pass over a column that is plainly something else."""

MOST = 0.95
"""The share of a column's cells that decides its type."""


def tidy(cells: Cells, missing: Collection[str]) -> Cells:
    """The cells without spaces around them, with composed accents, and null where empty or missing."""
    cells = pc.utf8_trim_whitespace(cells)
    if not is_ascii(cells):
        loose = pc.unique(cells.filter(matches(cells, r"(?s).*[\pM\x{1100}-\x{11ff}].*")))
        if len(loose):
            composed = pa.array([unicodedata.normalize("NFC", v) for v in loose.to_pylist()], cells.type)
            cells = pc.coalesce(pc.take(composed, pc.index_in(cells, loose)), cells)
    return without(cells, ["", *missing])


def is_ascii(cells: Cells) -> bool:
    return pc.all(pc.string_is_ascii(cells)).as_py() is not False


def among(cells: Cells, texts: Collection[str]) -> np.ndarray:
    """Which cells are one of the texts."""
    return np.asarray(pc.is_in(cells, pa.array(list(texts), cells.type)))


def without(cells: Cells, texts: Collection[str]) -> Cells:
    """The cells, with null for each of the texts."""
    return only(cells, ~among(cells, texts))


def only(cells: Cells, keep: np.ndarray) -> Cells:
    """The cells, with null where `keep` is false."""
    return cells if keep.all() else pc.if_else(keep, cells, pa.scalar(None, cells.type))


def filled(cells: Cells) -> np.ndarray:
    return np.asarray(cells.is_valid())


def matches(cells: Cells, pattern: str) -> np.ndarray:
    """Which cells the regular expression matches in full."""
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False))


def spread(cells: Cells, count: int = HEAD) -> list[str]:
    """Up to `count` filled cells, from all over the column."""
    cells = cells.drop_null()
    if len(cells) > count:
        cells = cells.take(np.linspace(0, len(cells) - 1, count).astype(np.int64))
    return cells.to_pylist()


def as_series(cells: Cells) -> pd.Series:
    return pd.Series(pd.arrays.ArrowStringArray(cells, dtype=pd.StringDtype("pyarrow", np.nan)), copy=False)


def as_cells(values: pd.Series) -> Cells:
    """Values of any dtype as they would be written. Whole floats lose their `.0`."""
    if values.dtype.kind in "iuf":
        return pa.array(values, from_pandas=True).cast(pa.string())
    return pa.array(values.astype("str"), from_pandas=True)
