"""Tells a time series, or a panel of them, from other tables, and drafts the lags of its forecast."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from declcv.data import TypedTable
from declcv.data.expressions.expression import quoted_name
from declcv.data.expressions.timeline import Timeline
from declcv.data.identifiers import is_named_as_id
from declcv.data.names import normal_form
from declcv.data.types.column import Style
from declcv.data.types.dtypes import read_column
from declcv.spec.models.data import Kind
from declcv.starter.survey import Survey, is_discrete
from declcv.starter.text import Remarked

_FEWEST_STEPS = 30
"""The mean length that series need, to leave every inner fold some rows after the lags."""
_FEWEST_PANEL_STEPS = 12
"""The same for a panel of `_MANY_SERIES` or more, in which a single step has rows enough to train on."""
_MANY_SERIES = 10
_LEAST_CORRELATION = 0.4
_MOST_TRIED = 5
_WINDOW = 3
"""The steps of the rolling mean, without a season."""
_DAY = pd.Timedelta(days=1)
_SEASONS = ((1 / 48, 48), (1 / 24, 24), (1, 7), (7, 52), (30.5, 12), (91.5, 4))
"""The usual season for a step of about so many days."""


@dataclass(frozen=True)
class Series:
    """The columns that arrange a table's rows as series, and the lags that a first forecast takes."""

    time: str
    groups: str | None
    steps: int
    """The number of distinct times."""
    season: int | None
    target: str
    taken: frozenset[str]
    """The table's names, folded, which a derived column can't have."""

    @property
    def lags(self) -> dict[str, str]:
        """The expression of each lagged feature, by its name."""
        target = quoted_name(self.target)
        steps = [1, 2, *([self.season, self.season + 1] if self.season else [])]
        lags = {self._unused_name(f"lag_{count}"): f"lag({target}, {count})" for count in steps}
        return lags | {
            self._unused_name("level"): f"rolling_mean(lag({target}, 1), {self.season or _WINDOW})"
        }

    @property
    def test_size(self) -> int | None:
        """The steps that a fold tests, if the default would leave the first fold too few to train on."""
        return self.steps // 10 if self.steps < _FEWEST_STEPS else None

    def _unused_name(self, name: str) -> str:
        """A name for a lagged column, lengthened until the table has no such column."""
        while normal_form(name) in self.taken:
            name += "b"
        return name


def with_periods_as_dates(table: TypedTable, target_columns: tuple[str, ...]) -> tuple[TypedTable, list[str]]:
    """The table with any column of many labels such as `2025-01` or `2025Q1` as dates, and their names."""
    dates = {}
    for name, kind in table.kinds.items():
        values = table.frame[name]
        is_text = kind == "categorical" and values.dtype.kind == "O" and name not in table.problems
        if is_text and name not in target_columns and _are_periods(values):
            column = read_column(values, "datetime", Style())
            if not column.flaw and column.values.nunique() >= _FEWEST_STEPS:
                dates[name] = column.values
    kinds: dict[str, Kind] = table.kinds | dict.fromkeys(dates, "datetime")
    return replace(table, frame=table.frame.assign(**dates), kinds=kinds), list(dates)


def _are_periods(values: pd.Series) -> bool:
    """Whether the first labels read as dates. Eight digits would too, but are as likely to be codes."""
    first = values.head(20).astype("str")
    return not first.str.isdigit().any() and not read_column(first, "datetime", Style()).flaw


def find_series(table: TypedTable, survey: Survey, target: str) -> Series | None:
    """The table's series, if it has a row at nearly every step, and the target follows its own past."""
    frame = table.frame
    for time in survey.times[:_MOST_TRIED]:
        step, times = pd.factorize(frame[time], sort=True)
        for groups in _possible_ids(frame, time, target, len(times)):
            series = np.zeros(len(frame), int) if groups is None else pd.factorize(frame[groups])[0]
            timeline = Timeline(series, step)
            if timeline.repeated().any() or not _is_regular(times):
                continue
            season = _season(times, len(frame) / (series.max() + 1))
            values = frame[target].astype(float)
            if any(_follows_its_past(values, timeline, lag) for lag in (1, season or 1)):
                taken = frozenset(map(normal_form, [*frame, *survey.derived]))
                return Series(time, groups, len(times), season, target, taken)
    return None


def _possible_ids(frame: pd.DataFrame, time: str, target: str, steps: int) -> list[str | None]:
    """The columns that may tell a panel's series apart, with those named as ids first.

    `steps` is the number of distinct times. `None` stands for a single series, and too few steps give
    nothing.
    """
    if steps < _FEWEST_PANEL_STEPS:
        return []
    if steps == len(frame):
        return [None] if _are_long_enough(steps, series=1) else []
    names = [
        str(name)
        for name, values in frame.items()
        if name not in (time, target)
        and len(frame) / steps <= values.nunique()
        and _are_long_enough(len(frame), values.nunique())
        and not values.hasnans
        and is_discrete(values.to_numpy())
    ]
    names.sort(key=lambda name: not is_named_as_id(name))
    return list(names[:_MOST_TRIED])


def _are_long_enough(rows: int, series: int) -> bool:
    """Whether so many rows give so many series the length that a nested search in time needs."""
    return rows / series >= (_FEWEST_PANEL_STEPS if series >= _MANY_SERIES else _FEWEST_STEPS)


def _is_regular(times: pd.Index) -> bool:
    """Whether most steps are about as long as the usual one, as those of months or working days are."""
    lengths = np.diff(times.asi8 if isinstance(times, pd.DatetimeIndex) else times.to_numpy())
    return bool(np.isclose(lengths, np.median(lengths), rtol=0.12).mean() >= 0.75)


def _season(times: pd.Index, length: float) -> int | None:
    """The usual season of such steps, if series of this mean length have several."""
    if not isinstance(times, pd.DatetimeIndex):
        return None
    days = (times[1:] - times[:-1]).median() / _DAY
    season = next((steps for usual, steps in _SEASONS if abs(days / usual - 1) < 0.05), None)
    if season == 7 and times.day_of_week.nunique() < 7:  # Such as working days.
        season = int(times.day_of_week.nunique())
    return season if season and 1 < season <= (length - _FEWEST_STEPS) / 2 else None


def _follows_its_past(values: pd.Series, timeline: Timeline, lag: int) -> bool:
    """Whether the values correlate with those of their series so many steps before."""
    by_series = values.groupby(timeline.series)
    standard = (values - by_series.transform("mean")) / by_series.transform("std")
    earlier = np.append(standard, np.nan)[timeline.earlier(lag)]
    return bool((standard * earlier).mean() >= _LEAST_CORRELATION)


def survey_with_series(survey: Survey, series: Series, table: TypedTable) -> Survey:
    """The survey with the lags and the series' id as features, and the time as a role."""
    roles = (series.time, series.groups)
    counts = {name: count for name, count in survey.label_counts.items() if name not in roles}
    if series.groups:
        counts[series.groups] = table.frame[series.groups].nunique()
    return replace(
        survey,
        numbers=[*(name for name in survey.numbers if name not in roles), *series.lags],
        label_counts=counts,
        texts=[name for name in survey.texts if name not in roles],
        ids=[name for name in survey.ids if name not in roles],
        dropped={name: reason for name, reason in survey.dropped.items() if name not in roles},
        derived=survey.derived | series.lags,
        groups=[],
        times=[],
        series=series,
    )


def forecast_keys(series: Series, survey: Survey) -> dict[str, Any]:
    """The keys of `data` that make a study a forecast of these series."""
    keys: dict[str, Any] = {
        "time": Remarked(series.time, "every split tests on later rows than it trains on")
    }
    if series.groups:
        keys["groups"] = Remarked(series.groups, "each is a series with lags of its own")
    horizon = Remarked(1, "steps ahead; no lag of the target may be shorter")
    keys["forecast"] = {"horizon": horizon} | ({"season": series.season} if series.season else {})
    if series.groups:
        keys["features"] = Remarked(survey.features, "each must be known a horizon ahead")
    return keys


def unlagged_features(series: Series, survey: Survey) -> list[str]:
    """The table's columns that a forecast reads at the very step that it predicts, bar the series' id."""
    return [name for name in survey.features if name not in survey.derived and name != series.groups]


def history_condition(series: Series) -> str:
    """The condition of `where` for the rows that have the longest lag."""
    *_, last_lag, level = series.lags
    # Without a season, the rolling mean reaches further back than any lag.
    return f"present({last_lag if series.season else level})"
