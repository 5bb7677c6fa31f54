"""Numbers as people write them: either decimal mark, and digits in groups."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data.types.cells import HEAD, Cells, is_ascii, matches, only

EXACT_BELOW = 2**53
"""From this size on, neighbouring whole numbers may be the same `float64`."""

OTHER_MARK = {".": ",", ",": "."}
_SPACES = " '\u2019\u00a0\u202f\u2009"
_SIGN = "[-+\u2212]?"
NUMBER = {
    mark: rf"{_SIGN}(?:(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{other}{_SPACES}][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
    rf"|[{mark}][0-9]+)(?:[eE]{_SIGN}[0-9]+)?|(?i:inf|infinity))"
    for mark, other in OTHER_MARK.items()
}
"""The pattern of a number, for each decimal mark."""

TWO_WAYS = rf"{_SIGN}[1-9][0-9]{{0,2}}[.,][0-9]{{3}}"
"""A number such as `1,234`, whose value depends on the decimal mark."""

ANY = f"(?:{NUMBER['.']}|{NUMBER[',']})"
"""The pattern of a number with either decimal mark."""

has_digit = re.compile("[0-9]").search
is_bare = re.compile(r"-?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?").fullmatch
is_number = re.compile(ANY).fullmatch


def plain(cells: Cells, mark: str = ".") -> np.ndarray | None:
    """The values, if every filled cell is a bare number: one with no digit groups and no unit.

    Integers stay integers if none is missing.
    """
    if len(cells) > 20 * HEAD and plain(cells[:HEAD], mark) is None:
        return None
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        pc.cast(cells[:1], pa.float64())  # Arrow goes through every cell before it reports a failure.
        values = pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if np.count_nonzero(np.isnan(values)) > cells.null_count:  # Some cell spells "nan".
        return None
    if cells.null_count or not _are_all_integers(cells, values):
        return values
    if np.abs(values).max() < EXACT_BELOW:
        return values.astype(np.int64)
    exact = integers(cells)
    return values if exact is None else exact.to_numpy()


def _are_all_integers(cells: Cells, values: np.ndarray) -> bool:
    """Whether every cell is written as an integer. The values rule most columns out more quickly."""
    if any((part != np.trunc(part)).any() for part in (values[:HEAD], values)):
        return False
    return bool(pc.all(pc.ascii_is_decimal(cells)).as_py() or are_integers(cells).all())


def integers(cells: Cells) -> pd.Series | None:
    """The exact values as `Int64` or `UInt64`, if every filled cell is an integer in the range of one."""
    for integer, dtype in ((pa.int64(), pd.Int64Dtype()), (pa.uint64(), pd.UInt64Dtype())):
        with suppress(pa.ArrowInvalid):
            return pd.Series(dtype.__from_arrow__(pc.cast(pc.ascii_ltrim(cells, "+"), integer)))
    return None


def are_integers(cells: Cells) -> np.ndarray:
    """Which numbers are written without a point or an exponent."""
    return np.asarray(pc.ascii_is_decimal(pc.ascii_ltrim(cells, "+-")).fill_null(False))


def parse(cells: Cells, mark: str) -> np.ndarray:
    """The value of each cell with this decimal mark, digit groups allowed, or NaN where it is no number."""
    cells = only(cells, matches(cells, NUMBER[mark]))
    cells = pc.replace_substring_regex(cells, rf"^\+|[{OTHER_MARK[mark]}{_SPACES}]", "")
    values = plain(cells if is_ascii(cells) else pc.replace_substring(cells, "\u2212", "-"), mark)
    assert values is not None
    return values


def decimal_mark(cells: Cells) -> str | None:
    """The mark that most cells require, or `None` if they all read either way."""
    cells = pc.utf8_trim_whitespace(cells)
    with_point = matches(cells, NUMBER["."]).sum()
    with_comma = matches(cells, NUMBER[","]).sum()
    if with_point == with_comma:
        return None
    return "." if with_point > with_comma else ","
