"""A DataFrame as a LaTeX table for a paper: rounded, and with each interval in one column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from declcv.phrases import clipped, number, span
from declcv.report.latex_text import UNICODE_MACRO, escape_latex
from declcv.report.text.finding import p_value

OPENING = "% A table from declcv."
"""How every file starts."""

_MOST_ROWS = 500
_MOST_COLUMNS = 30
_ROWS_ON_A_PAGE = 45
_POINTS_OF_A_CURVE = 21
_LONGEST_CELL = 300
_LONGEST_LINE = 36
"""A cell with more characters is set as a paragraph."""
_NARROW_TABLE = 50
"""A table with no more characters in a line fits any page."""
_SHRINK_TO_FIT = (
    r"\providecommand{\resizebox}[3]{#3}%",
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
)
"""Opens a box that shrinks to the line's width. Without the package graphicx, it keeps its size."""
_ENDS = ("low", "high")
_MINUS = "\N{MINUS SIGN}"


@dataclass(frozen=True)
class _Column:
    """A column as plain text. `align` is LaTeX's letter for it."""

    title: str
    align: str
    cells: Sequence[str]


def latex_table(table: pd.DataFrame, note: str = "") -> str:
    """A `tabular` or, for more than a page, a `longtable`, with `note` under it.

    The columns `low` and `high` are taken for the 95% interval of the column before them. Empty columns are
    left out, and so are the rows and columns that are too many to print, which the note then says.
    """
    shown, omissions = _printable_part(table.dropna(axis="columns", how="all"))
    columns = _columns(shown)
    environment = "longtable" if len(shown) > _ROWS_ON_A_PAGE else "tabular"
    lines = [
        f"\\begin{{{environment}}}{{{''.join(column.align for column in columns)}}}",
        r"\toprule",
        _row([column.title for column in columns]),
        r"\midrule\endhead" if environment == "longtable" else r"\midrule",
        *map(_row, zip(*(column.cells for column in columns), strict=True)),
        r"\bottomrule",
        f"\\end{{{environment}}}",
    ]
    shrinks = environment == "tabular" and _width(columns) > _NARROW_TABLE
    if shrinks:
        lines = [*_SHRINK_TO_FIT, *lines[:-1], lines[-1] + "}"]
    if sentences := " ".join([note, *omissions]).strip():
        lines.append(f"\\par\\smallskip{{\\footnotesize {escape_latex(sentences)}\\par}}")
    if any(r"\unicodetext" in line for line in lines):
        lines.insert(0, UNICODE_MACRO)
    packages = "booktabs,longtable" if environment == "longtable" else "booktabs"
    optional = r" With \usepackage{graphicx}, it shrinks to fit the page." if shrinks else ""
    return "\n".join([f"{OPENING} It needs \\usepackage{{{packages}}}.{optional}", *lines]) + "\n"


def _width(columns: Sequence[_Column]) -> int:
    """The characters in a line of the table, with two between its columns."""
    return sum(max(map(len, [column.title, *column.cells])) + 2 for column in columns)


def _printable_part(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """As much of the table as can be printed, and sentences on what is left out."""
    rows, columns = table.shape
    omissions = []
    if rows > _ROWS_ON_A_PAGE and _is_curve(table):
        table = table.iloc[np.linspace(0, rows - 1, _POINTS_OF_A_CURVE).round().astype(int)]
        omissions.append(f"{_POINTS_OF_A_CURVE} evenly spaced rows of {rows:,}.")
    elif rows > _MOST_ROWS:
        omissions.append(f"The first {_MOST_ROWS} of {rows:,} rows.")
    if columns > _MOST_COLUMNS:
        omissions.append(f"The first {_MOST_COLUMNS} of {columns:,} columns.")
    return table.iloc[:_MOST_ROWS, :_MOST_COLUMNS], omissions


def _is_curve(table: pd.DataFrame) -> bool:
    """Whether it is columns of floats alone, which evenly spaced rows show better than the first ones."""
    return table.shape[1] > 1 and all(dtype.kind == "f" for dtype in table.dtypes)


def _columns(table: pd.DataFrame) -> list[_Column]:
    """Each column as text. An estimate and its interval get the same decimals."""
    titles = list(map(str, table.columns))
    columns = []
    position = 0
    while position < len(titles):
        with_ends = table.iloc[:, position : position + 3]
        has_interval = tuple(titles[position + 1 : position + 3]) == _ENDS
        if has_interval and all(dtype.kind == "f" for dtype in with_ends.dtypes):
            estimates, intervals = zip(*map(_estimate_cells, with_ends.to_numpy()), strict=True)
            columns += [_Column(titles[position], "r", estimates), _Column("95% interval", "c", intervals)]
            position += 3
        else:
            columns.append(_column(titles[position], table.iloc[:, position], _is_curve(table)))
            position += 1
    return columns


def _estimate_cells(estimate_and_ends: np.ndarray) -> tuple[str, str]:
    """The cell of an estimate and that of its interval."""
    value, low, high = estimate_and_ends
    if not np.isfinite(estimate_and_ends).all():
        return _cell(value), ""
    like = max(abs(value), (high - low) / 2)
    return _with_minus(number(value, like)), _with_minus(span((low, high), like))


def _column(title: str, values: pd.Series, equal_decimals: bool) -> _Column:
    """One column as text. Decimals go by the cell, unless all cells are known to be on one scale."""
    if title == "p_value" and values.dtype.kind == "f":
        return _Column("p", "r", ["" if pd.isna(value) else p_value(value) for value in values])
    known = values.dropna()
    is_numeric = pd.api.types.infer_dtype(known) in ("integer", "floating", "mixed-integer-float")
    if values.dtype.kind == "f" and 1 < known.abs().max() < 1e15 and (known % 1 == 0).all():
        values = values.astype("Int64")  # Counts, which a missing value has turned into floats.
    like = (
        float(known[np.isfinite(known)].abs().median())
        if equal_decimals and np.isfinite(known).any()
        else None
    )
    return _Column(title, "r" if is_numeric else "l", [_cell(value, like) for value in values.astype(object)])


def _cell(value: Any, like: float | None = None) -> str:
    """Any value as plain text. A float gets the decimals of one of the size of `like`."""
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return _with_minus(f"{value:,}")
    if isinstance(value, float | np.floating):
        text = number(float(value), like) if math.isfinite(value) else str(value).replace("inf", "∞")
        return _with_minus(text)
    return str(value)


def _with_minus(numbers: str) -> str:
    """Numbers as text with true minus signs, which LaTeX would otherwise set as hyphens."""
    return numbers.replace("-", _MINUS)


def _row(cells: Sequence[str]) -> str:
    """One line of the table, from its cells as plain text."""
    escaped = []
    for cell in cells:
        text = escape_latex(clipped(cell, _LONGEST_CELL))
        if len(cell) + len("U+0000") * text.count("U+") > _LONGEST_LINE:
            text = f"\\parbox[t]{{0.4\\linewidth}}{{\\raggedright {text}\\strut}}"
        escaped.append(text)
    return " & ".join(escaped) + r" \\"
