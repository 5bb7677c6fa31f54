"""Gives one column its type and values."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data import dates, numbers
from declcv.data.cells import (
    GAPS,
    HEAD,
    MARKERS,
    MOST,
    among,
    as_cells,
    as_series,
    filled,
    matches,
    spread,
    tidy,
    without,
)
from declcv.data.source import Cells, quoted
from declcv.spec.data import Kind


@dataclass(frozen=True)
class Style:
    """How a table writes its values."""

    missing: Collection[str] | None = None
    date_format: str | None = None
    decimal: str | None = None
    """The decimal mark, if it is given or the table's first rows show it."""
    usual_decimal: str | None = None
    """The mark for numbers that read either way."""
    points_group: bool = False
    """Whether `1.234` may well be a thousand and more, as in a file with semicolons."""
    day_first: bool | None = None
    """The order for dates that read either way."""


@dataclass(frozen=True)
class Flaw:
    """What is wrong with some cells. `message` follows "column X has VALUE"."""

    rows: np.ndarray
    cells: Cells
    message: str
    hint: str


@dataclass
class Column:
    """A column with a type. One with a `flaw` holds its text."""

    values: pd.Series
    kind: Kind
    flaw: Flaw | None = None
    notes: list[str] = field(default_factory=list)
    decimal: str | None = None
    day_first: bool | None = None


def read_column(raw: Any, name: str, kind: Kind | None, style: Style) -> Column:
    """The column as `kind`, or as the kind that all its cells suggest."""
    if not isinstance(raw, pd.Series):
        return _from_text(raw, name, kind, style)
    values = _unmasked(raw)
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        if kind in (None, "categorical"):
            gone = [label for label in dtype.categories if str(label) in (style.missing or ())]
            return Column(values.cat.remove_categories(gone) if gone else values, "categorical")
    elif dtype.kind == "b" and kind in (None, "categorical", "numeric"):
        return Column(values, kind or "categorical")
    elif dtype.kind in "iuf" and kind in (None, "categorical", "numeric"):
        return Column(_less_missing(values, style), kind or "numeric")
    elif dtype.kind in "Mm" and kind in (None, "datetime"):
        return Column(values, "datetime")
    cells = as_cells(values)
    if isinstance(dtype, pd.StringDtype) and (kind == "categorical" or (kind is None and _are_codes(cells))):
        column = read_labels(cells, style, "categorical")
        if kind is None:
            column.notes.append(f"column {name!r} holds digits as text, and is read as labels")
        return column
    return _from_text(cells, name, kind, style)


def read_labels(raw: Any, style: Style, kind: Kind = "categorical") -> Column:
    """The column as text, whatever it looks like."""
    cells = as_cells(raw) if isinstance(raw, pd.Series) else raw
    return Column(as_series(tidy(cells, style.missing or ())), kind)


def _unmasked(values: pd.Series) -> pd.Series:
    """Nullable, Arrow, sparse and object columns in the dtypes that `read_csv` gives."""
    if values.dtype == object:
        values = values.infer_objects()
    dtype = values.dtype
    if isinstance(dtype, np.dtype) or dtype.kind not in "biufM":
        return values
    if dtype.kind == "M":
        return (
            pa.array(values).to_pandas(date_as_object=False) if isinstance(dtype, pd.ArrowDtype) else values
        )
    if not values.hasnans:
        return pd.Series(values.to_numpy())
    return pd.Series(values.to_numpy({"b": object, "f": None}.get(dtype.kind, float), na_value=np.nan))


def _are_codes(cells: Cells) -> bool:
    head = cells[:HEAD].drop_null()
    return len(head) > 0 and head[0].as_py().isdigit() and pc.all(pc.ascii_is_decimal(cells)).as_py()


def _less_missing(values: pd.Series, style: Style) -> pd.Series:
    """Numbers, with NaN for a code such as -999 in `data.missing`, however it is spelled."""
    if not style.missing:
        return values
    gone = values.isin(numbers.parse(pa.array(list(style.missing)), "."))
    return values.mask(gone) if gone.any() else values


def _from_text(raw: Cells, name: str, kind: Kind | None, style: Style) -> Column:
    if kind in (None, "numeric") and (column := _bare_numbers(raw, style)):
        return column
    cells = tidy(raw, style.missing or ())
    bare = cells if style.missing is not None else without(cells, GAPS)
    sample = spread(bare)
    column = None
    if kind == "numeric":
        column = _numbers(bare, name, style, sure=True)
    elif kind == "datetime":
        column = _dates(bare, name, style, sure=True)
    elif kind == "categorical":
        column = _booleans(bare, sample) or _numbered_labels(bare, style)
    elif kind is None and (sample or cells.null_count or len(pc.unique(cells)) == 1):
        column = _booleans(bare, sample) or _inferred(bare, sample, name, style)
    if column is not None and column.kind in ("numeric", "datetime") and not column.flaw:
        return column
    if column is not None and not isinstance(column.values.dtype, pd.StringDtype):
        return column
    column = column or Column(
        as_series(cells), kind or ("text" if _is_prose(cells, sample) else "categorical")
    )
    if bare is not cells and not column.flaw:
        column.values = as_series(cells)
        if kept := pc.unique(cells.filter(among(cells, MARKERS))).to_pylist():
            listed = ", ".join(map(repr, sorted(kept)))
            column.notes.append(
                f"column {name!r} keeps {listed} as a value; data.missing can make it missing"
            )
    return column


def _inferred(cells: Cells, sample: list[str], name: str, style: Style) -> Column | None:
    """Numbers or dates, if nearly all cells are. The sample only spares the trial of hopeless columns."""
    distinct = set(sample)

    def common(test: Any) -> bool:
        passing = {cell for cell in distinct if test(cell)}
        return 2 * sum(cell in passing for cell in sample) >= len(sample)

    if common(numbers.is_number) and (column := _numbers(cells, name, style, sure=False)):
        return column
    if common(lambda cell: any(map(str.isdigit, cell))):
        if numbers.are_dressed(sample):
            return _dressed(cells, name)
        if style.date_format or common(dates.is_date):
            return _dates(cells, name, style, sure=False)
    return None


def _bare_numbers(cells: Cells, style: Style) -> Column | None:
    """The quick way through a column that holds nothing but numbers with one reading."""
    mark = style.decimal or "."
    values = numbers.plain(cells, mark)
    if values is None or (style.decimal is None and values.dtype.kind == "f" and _reads_two_ways(cells)):
        return None
    return _numeric(values, mark, style)


def _reads_two_ways(cells: Cells) -> bool:
    return bool(matches(cells, numbers.TWO_WAYS).any())


def _numeric(values: np.ndarray, mark: str | None, style: Style) -> Column:
    series = _less_missing(pd.Series(values, copy=False), style)
    return Column(series, "numeric", decimal=mark if style.decimal else None)


def _numbers(cells: Cells, name: str, style: Style, *, sure: bool) -> Column | None:
    if column := _bare_numbers(cells, style):
        return column
    shown = style.decimal or numbers.decimal_mark([cells])
    mark = shown or style.usual_decimal
    if mark is None:
        doubtful = matches(cells, numbers.TWO_WAYS)
        if not style.points_group:
            doubtful = doubtful & matches(cells, ".*,.*")
    values = numbers.parse(cells, mark or ".")
    present = filled(cells)
    wrong = present & np.isnan(values)
    allowed = (1 - MOST) * present.sum() + 1e-9
    if not sure and wrong.sum() > allowed:
        either = matches(cells, "|".join(numbers.NUMBER.values()))
        if (present & ~either).sum() > allowed:
            return _mostly_numbers(cells, name, wrong)
    if wrong.any():
        other = numbers.is_number(cells[int(wrong.argmax())].as_py())
        message = f"but the decimal mark is {mark or '.'!r}" if other else "which is not a number"
        mend = "set data.decimal" if other else "list it in data.missing"
        return _flawed(cells, wrong, message, f"correct the cell, {mend}, or {_as_labels(name)}")
    if mark is None and doubtful.any():
        hint = 'set data.decimal to "." or ","'
        return _flawed(cells, doubtful, "whose mark may be for decimals or for thousands", hint)
    column = _numeric(values, mark, style)
    column.decimal = shown
    return column


def _mostly_numbers(cells: Cells, name: str, wrong: np.ndarray) -> Column:
    if numbers.are_dressed(spread(cells)):
        return _dressed(cells, name)
    note = f"column {name!r} is read as labels: it has numbers, but also {quoted(cells[int(wrong.argmax())])}"
    return Column(as_series(cells), "categorical", notes=[note])


def _dressed(cells: Cells, name: str) -> Column:
    wrong = filled(cells) & ~matches(cells, "|".join(numbers.NUMBER.values()))
    hint = f"write bare numbers, such as -1234.5, or {_as_labels(name)}"
    return _flawed(cells, wrong, "which is not a bare number", hint)


def _numbered_labels(cells: Cells, style: Style) -> Column | None:
    """Labels that are all numbers stay numbers, unless that would lose how they are written."""
    values = numbers.plain(cells, style.decimal or ".")
    distinct = pc.unique(cells).drop_null()
    if values is None or pd.Series(values).nunique() < len(distinct) or matches(distinct, r"0\d.*").any():
        return None
    return Column(pd.Series(values), "categorical")


def _booleans(cells: Cells, sample: list[str]) -> Column | None:
    if not sample or sample[0].lower() not in ("true", "false"):
        return None
    lower = pc.ascii_lower(cells)
    true, present = among(lower, ["true"]), filled(cells)
    if (present & ~true & ~among(lower, ["false"])).any():
        return None
    return Column(
        pd.Series(true) if present.all() else pd.Series(true, dtype=object).where(present), "categorical"
    )


def _dates(cells: Cells, name: str, style: Style, *, sure: bool) -> Column | None:
    values, day_first = dates.by_format(cells, style.date_format) if style.date_format else None, None
    if values is None or values.isna().all():
        if not sure and not any(map(dates.is_date, spread(cells))):
            return None
        try:
            values, day_first = dates.parse(cells, style.day_first)
        except dates.TwoOrders as doubt:
            hint = "set data.date_format, such as '%d/%m/%Y' for day first or '%m/%d/%Y' for month first"
            rows = np.arange(len(cells)) == doubt.row
            return _flawed(cells, rows, "and no date that tells whether the day or month comes first", hint)
    present = filled(cells)
    wrong = present & values.isna().to_numpy()
    if not wrong.any():
        return Column(values, "datetime", day_first=day_first)
    shaped = sure or sum(bool(dates.is_date(cell)) for cell in spread(cells)) >= MOST * min(
        HEAD, present.sum()
    )
    if not shaped and wrong.sum() > (1 - MOST) * present.sum():
        return None
    hint = f"correct the cell, set data.date_format (such as '%d/%m/%Y'), or {_as_labels(name)}"
    return _flawed(cells, wrong, "which can't be read as a date like the others", hint)


def _is_prose(cells: Cells, sample: list[str]) -> bool:
    """Free text is long, has several words and seldom repeats. Scripts without spaces count by length."""
    text = " ".join(sample)
    wordy = len(text.split()) >= 4 * len(sample) or len(text.encode()) > 2.5 * len(text)
    if not sample or not wordy or len(text) < 25 * len(sample):
        return False
    return 2 * pc.count_distinct(cells).as_py() > len(cells) - cells.null_count


def _flawed(cells: Cells, wrong: np.ndarray, message: str, hint: str) -> Column:
    return Column(as_series(cells), "categorical", Flaw(np.flatnonzero(wrong), cells, message, hint))


def _as_labels(name: str) -> str:
    return f"set data.types to {{{name}: categorical}} if these are labels"
