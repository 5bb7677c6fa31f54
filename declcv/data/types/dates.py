"""Dates in their usual spellings. The order of day and month is never guessed."""

import re
from datetime import timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data.types.cells import Cells, as_series, matches, only

_CLOCK = (
    r"(?:(?:T|,? +)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+]\d\d:?(?:\d\d)?))?)?"
)
_MONTHS = "january february march april may june july august sept september october november december"
_MONTH = rf"(?:{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS.split())})\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR_FIRST = r"[12]\d{3}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = r"(?:\d\d?[-/.]\d\d?[-/.][12]\d{3}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d)"
_BEFORE_YEAR = rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- /]?{_MONTH},?[- /]?|{_MONTH}[- ]{_DAY}(?:, ?|[- /]))"
_NAMED = rf"{_BEFORE_YEAR}(?:\d\d)?\d\d"
_WEEK = r"[12]\d{3}[- ]?w[0-5]\d"
_PART_OF_YEAR = rf"[12]\d{{3}}[- ](?:{_MONTH}|q[1-4])|{_WEEK}"
DATE = rf"(?i:(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}){_CLOCK}|{_PART_OF_YEAR})"
_PERIOD = rf"(?i:[12]\d{{3}}(?:-\d\d|-?q[1-4]|[01]\d[0-3]\d)?|{_MONTH}[- ]\d{{4}}|\d\d?/\d{{4}})"
_ZONED = r"(?i).*:\d\d.*(?:z|utc|gmt|[-+]\d\d:?(?:\d\d)?)"
_OFFSET = r"(?i)(?::\d\d|t\d{4}|\d )[^-+]*(?P<sign>[-+])(?P<hours>[01]\d):?(?P<minutes>\d\d)?(?:$| )"
_PARTS = r"^(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]"

is_date = re.compile(DATE, re.ASCII).fullmatch


class TwoOrders(Exception):
    """Every date reads both day first and month first. `row` has one that differs between the two."""

    def __init__(self, row: int) -> None:
        self.row = row


def by_format(cells: Cells, date_format: str) -> pd.Series:
    """The dates, or NaT where a cell doesn't fit the `strptime` format."""
    zoned = "%z" in date_format.lower()
    return pd.to_datetime(as_series(cells), format=date_format, errors="coerce", utc=zoned).dt.as_unit("us")


def parse(cells: Cells, day_first: bool | None) -> tuple[pd.Series, bool | None]:
    """The dates, or NaT where a cell is not one, and whether the day came first if that mattered.

    `day_first` is used where the cells leave the order open. Dates with an offset are given in UTC, and
    beside them a cell without one is no date.
    """
    texts = _in_full(only(cells, matches(cells, f"{DATE}|{_PERIOD}")))
    if matches(texts, f"(?i){_YEAR_LAST}{_CLOCK}").any():
        day_first = _is_day_first(texts, day_first)
        texts = _year_first(texts, day_first)
    else:
        day_first = None
    zoned = matches(texts, _ZONED)
    if zoned.any():
        texts = only(texts, zoned)
    dates = _in_utc(as_series(texts))
    if not zoned.any():
        dates = dates.dt.tz_localize(None)
    return dates, day_first


def _in_utc(texts: pd.Series) -> pd.Series:
    """Dates whose day and month can't be confused, or NaT. One without an offset is taken to be in UTC."""
    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    not_iso = dates.isna() & texts.notna()
    if not_iso.any():
        # pandas would read a month above 12 as the day.
        not_iso &= ~texts.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)")
        others = pd.to_datetime(texts[not_iso], format="mixed", errors="coerce", utc=True)
        dates[not_iso] = others.dt.as_unit("us")
    return dates


def localized(dates: pd.Series, cells: Cells) -> tuple[pd.Series, pd.Series | None]:
    """Dates that were parsed into UTC, back at the offset that all their cells have.

    A column holds one zone. So if the offsets vary, as they do with summer time, the dates stay in UTC,
    and the second result has each cell's local time.
    """
    if dates.dt.tz is None or dates.isna().all():
        return dates, None
    parts = pc.extract_regex(cells, _OFFSET)
    sign, hours, minutes = (as_series(pc.struct_field(parts, i)) for i in range(3))
    offsets = 60 * pd.to_numeric(hours).fillna(0) + pd.to_numeric(minutes).fillna(0)
    offsets = pd.to_timedelta(offsets.mask(sign == "-", -offsets), unit="min").dt.as_unit("us")
    distinct = offsets[dates.notna()].unique()
    if len(distinct) == 1:
        return dates.dt.tz_convert(timezone(distinct[0])), None
    return dates, dates.dt.tz_localize(None) + offsets


def _is_day_first(texts: Cells, default: bool | None) -> bool:
    """Whether dates with the year last start with the day, as numbers above 12 show, or else `default`.

    Raises `TwoOrders` if neither settles it, and the two orders would give different dates.
    """
    parts = pc.extract_regex(texts, _PARTS)
    first, second = (np.asarray(pc.struct_field(parts, i).cast("int64").fill_null(0)) for i in (0, 1))
    days_first = (first > 12).sum()
    days_second = (second > 12).sum()
    if days_first != days_second:
        return bool(days_first > days_second)
    if default is not None:
        return default
    if days_first or (first == second).all():
        return True
    raise TwoOrders(int(np.argmax(first != second)))


def _year_first(texts: Cells, day_first: bool) -> Cells:
    """Dates such as `31/01/2025` rewritten as `2025-01-31`."""
    month_day = r"\2-\1" if day_first else r"\1-\2"
    return pc.replace_substring_regex(texts, r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", rf"\3-{month_day}")


def _in_full(texts: Cells) -> Cells:
    """The dates spelled in full: a two-digit year gets its century, and a quarter or week its first day."""
    if matches(texts, rf"(?i){_YEAR_FIRST}{_CLOCK}").sum() + texts.null_count == len(texts):
        return texts
    before_year = rf"(?i)^(\d\d?[/.]\d\d?[/.]|{_BEFORE_YEAR})"
    for year, century in ((r"69|[7-9]\d", "19"), (r"\d\d", "20")):
        texts = pc.replace_substring_regex(texts, rf"{before_year}({year})($|[ ,T])", rf"\1{century}\2\3")
    for quarter in range(4):
        texts = pc.replace_substring_regex(texts, rf"(?i)[- ]?q{quarter + 1}$", f"-{3 * quarter + 1:02}")
    texts = pc.replace_substring_regex(texts, rf"(?i)^(\d{{4}})[- ]({_MONTH})$", r"1 \2 \1")
    is_week = matches(texts, f"(?i){_WEEK}")
    if not is_week.any():
        return texts
    weeks = pc.replace_substring_regex(only(texts, is_week), r"(?i)[- ]?w(\d\d)", r"-W\1-1")
    mondays = by_format(weeks, "%G-W%V-%u").dt.strftime("%Y-%m-%d")
    return pc.if_else(is_week, pa.array(mondays, texts.type), texts)
