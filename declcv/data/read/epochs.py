"""The dates and durations of Stata, SAS and SPSS: plain numbers, which a display format gives a meaning.

pyreadstat's own conversion knows only some spellings of each format, and wraps durations at 24 hours.
"""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

Conversion = Callable[[pd.Series], pd.Series]

_STATA_AND_SAS_EPOCH = np.datetime64("1960-01-01", "us")
_SPSS_EPOCH = np.datetime64("1582-10-14", "us")
_DAY = 86_400

_AFTER_LEAP_SECONDS = np.array(
    """1972-07 1973-01 1974-01 1975-01 1976-01 1977-01 1978-01 1979-01 1980-01 1981-07 1982-07 1983-07
    1985-07 1988-01 1990-01 1991-01 1992-07 1993-07 1994-07 1996-01 1997-07 1999-01 2006-01 2009-01
    2012-07 2015-07 2017-01""".split(),  # noqa: SIM905
    "datetime64[us]",
)
"""The months that began just after a leap second."""


def as_times(counts: pd.Series, program: str, display_format: str | None) -> pd.Series | None:
    """The numbers as dates or durations, or `None` if the display format says that they are neither."""
    for pattern, convert in _CONVERSIONS[program]:
        if re.fullmatch(pattern, display_format or ""):
            return convert(counts.astype(np.float64))
    return None


def _durations(counts: pd.Series, seconds_each: float = 1) -> pd.Series:
    """Counts of some number of seconds as durations. One that no calendar holds is missing."""
    seconds = counts * seconds_each
    seconds = seconds.where(seconds.abs() < 1e12)
    # Rounding the whole product would lose microseconds, as SPSS counts over ten billion seconds.
    whole = np.floor(seconds).to_numpy().astype("timedelta64[s]")
    fraction = np.round((seconds % 1) * 1e6).to_numpy().astype("timedelta64[us]")
    return pd.Series(whole + fraction)


def _dates(epoch: np.datetime64, seconds_each: float, counts: pd.Series) -> pd.Series:
    """The dates that lie so many units after the `epoch`, where a unit is `seconds_each` seconds."""
    return _durations(counts, seconds_each) + epoch


def _with_leap_seconds(milliseconds: pd.Series) -> pd.Series:
    """The dates of Stata's `%tC`: milliseconds since 1960, which include the leap seconds."""
    dates = _dates(_STATA_AND_SAS_EPOCH, 0.001, milliseconds)
    second = np.timedelta64(1, "s")
    counted = _AFTER_LEAP_SECONDS + second * np.arange(1, len(_AFTER_LEAP_SECONDS) + 1)
    return dates - second * np.searchsorted(counted, dates.to_numpy(), side="right")


def _first_days(months_each: int, periods: pd.Series) -> pd.Series:
    """The first day of each month, quarter or half-year, counted from 1960."""
    months = (np.floor(periods.where(periods.abs() < 1e5)) * months_each).to_numpy()
    return pd.Series((np.datetime64("1960-01") + months.astype("timedelta64[M]")).astype("datetime64[us]"))


def _first_days_of_weeks(weeks: pd.Series) -> pd.Series:
    """The first day of each of Stata's weeks since 1960. Its year has 52, from 1 January on."""
    return _first_days(12, weeks // 52) + _durations(np.floor(weeks % 52), 7 * _DAY)


_days_since_1960 = partial(_dates, _STATA_AND_SAS_EPOCH, _DAY)
_WIDTH = r"\d*\.?\d*"
_SAS_DATETIMES = r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|(?:[BE]|IS)8601(?:D[NTXZ]|LX)|NLDATM[A-Z]*|EURDFDT"
_SAS_DATES = (
    r"DATE|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|WEEKDAT[EX]|WORDDAT[EX]|JULIAN"
    r"|(?:[BE]|IS)8601DA|NLDATE[A-Z]*|EURDF(?:DD|DE|MY|WDX|WKX)"
)
_SAS_DURATIONS = r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|(?:[BE]|IS)8601TM"
_SPSS_DATES = r"[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR"

_CONVERSIONS: dict[str, list[tuple[str, Conversion]]] = {
    "Stata": [
        (r"%-?tc.*", partial(_dates, _STATA_AND_SAS_EPOCH, 0.001)),
        (r"%-?tC.*", _with_leap_seconds),
        (r"%-?t?d.*", _days_since_1960),
        (r"%-?tw.*", _first_days_of_weeks),
        (r"%-?tm.*", partial(_first_days, 1)),
        (r"%-?tq.*", partial(_first_days, 3)),
        (r"%-?th.*", partial(_first_days, 6)),
    ],
    "SAS": [
        (rf"(?i:{_SAS_DATETIMES}){_WIDTH}", partial(_dates, _STATA_AND_SAS_EPOCH, 1)),
        (rf"(?i:{_SAS_DATES}){_WIDTH}", _days_since_1960),
        (rf"(?i:{_SAS_DURATIONS}){_WIDTH}", _durations),
    ],
    "SPSS": [
        (rf"(?:{_SPSS_DATES}){_WIDTH}", partial(_dates, _SPSS_EPOCH, 1)),
        (rf"[DM]?TIME{_WIDTH}", _durations),
    ],
}
"""For each program, the patterns of its display formats, and what each makes of the numbers."""
