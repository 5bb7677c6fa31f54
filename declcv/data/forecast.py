"""Gives the training table what a forecast needs: its series, the target's past, and hand-made lags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from declcv.core.past import Past
from declcv.core.target import Target
from declcv.data import roles
from declcv.data.dataset import Dataset
from declcv.data.derivation import Derivation
from declcv.data.expressions.timeline import Timeline
from declcv.data.handmade_lags import HandmadeLag, find_handmade_lags
from declcv.data.history import History, read_history
from declcv.data.reader import Reader
from declcv.errors import DataError, Problem
from declcv.phrases import counted
from declcv.spec.models.data import Forecast


def read_series(reader: Reader, where: Derivation, named: Mapping[str, str]) -> History:
    """Arrange all the reader's rows into series by their time and groups, and derive the lagged columns.

    This comes before `where` leaves rows out. `named` has the column of each role.
    """
    reader.raise_problems()
    where.derive(named[role] for role in ("time", "groups") if named.get(role) in reader.derived)
    columns = {"time": (named["time"], roles.time_column(reader, named["time"]))}
    if groups := named.get("groups"):
        columns["groups"] = (groups, roles.groups_column(reader, groups, reader.raw(groups)))
    history = read_history(reader, columns)
    reader.notes += history.notes
    where.look_back(history.lags)
    return history


def whole_target(reader: Reader, where: Derivation, names: Sequence[str]) -> pd.DataFrame | None:
    """The target's columns in all rows, even those that `where` leaves out, for a forecast's past.

    With `above` they are 0 or 1, or the result is `None` if some cell is no number.
    """
    where.derive(name for name in names if name in reader.derived)
    try:
        return pd.DataFrame({name: roles.after_cut(reader.parse(name).values, reader.spec) for name in names})
    except TypeError:  # Text can't be cut. It is an error only in the rows that `where` keeps.
        return None


def with_forecast(
    data: Dataset, forecast: Forecast, history: History, target: pd.DataFrame | None
) -> Dataset:
    """The data set with its forecast and past. `target` is that of all the rows of the `history`."""
    timeline = history.timeline
    is_known, truth = _known_truth(data, target, len(timeline))
    horizon = forecast.horizon
    naive = {_value_ago(horizon): timeline.latest(is_known, horizon)}
    if season := forecast.season:
        same_season = timeline.latest(is_known, horizon, season)
        words = "the latest known value of the same season"
        naive[words] = np.where(same_season < 0, naive[_value_ago(horizon)], same_season)
    past = _past(timeline, is_known, truth, naive, season).of_rows(data.file_rows)
    return replace(data, forecast=forecast, past=past, step=timeline.step[data.file_rows])


def with_handmade_lags(data: Dataset, targets: Sequence[pd.Series], skipped: Sequence[str]) -> Dataset:
    """The data set with those of its features that are hand-made lags, if its rows form series.

    Without a forecast, they are its naive forecasts. With one, a lag inside the horizon raises `DataError`.
    The features in `skipped` are known not to be any.
    """
    if data.time is None:
        return data
    series = np.zeros(data.rows, int) if data.series is None else data.series
    timeline = Timeline(series, data.time if data.step is None else data.step)
    if timeline.repeated().any():
        return data
    features = {str(name): values for name, values in data.X.items() if name not in skipped}
    found: dict[str, HandmadeLag] = {}
    for target in targets if features else ():
        found = find_handmade_lags(features, target, timeline) | found
    data = replace(data, handmade_lags=found)
    if data.forecast:
        _refuse_near_lags(found, data.forecast.horizon)
        return data
    copied = sorted({lag.steps for lag in found.values() if lag.is_copy})
    lags = copied or sorted({lag.steps for lag in found.values() if lag.steps})[:1]
    if not lags:
        return data
    is_known = np.ones(data.rows, bool)
    naive = {_value_ago(steps): timeline.latest(is_known, steps) for steps in lags}
    return replace(data, past=_past(timeline, is_known, data.target.encode(data.y), naive, None))


def _value_ago(steps: int) -> str:
    """How a report names the naive forecast that repeats the value from so many time steps back."""
    return f"the value {counted(steps, 'step')} earlier"


def _known_truth(data: Dataset, target: pd.DataFrame | None, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the file's `rows` whose target is known, and the truth of those.

    `target` has the target's columns in all rows. If it can't be used, only the rows that `where` keeps
    count.
    """
    if target is not None and data.excluded:
        is_known = (target.notna() & ~target.isin([np.inf, -np.inf])).all(axis=1).to_numpy()
        if (truth := _truth_of(data.target, target[is_known])) is not None:
            return is_known, truth
    is_kept = np.zeros(rows, bool)
    is_kept[data.file_rows] = True
    return is_kept, data.target.encode(data.y)


def _truth_of(target: Target, columns: pd.DataFrame) -> np.ndarray | None:
    """The truth, or `None` if the rows that `where` leaves out hold other things, such as another class."""
    try:
        return target.truth_of(columns)
    except ValueError:
        return None


def _past(
    timeline: Timeline,
    is_known: np.ndarray,
    truth: np.ndarray,
    naive: Mapping[str, np.ndarray],
    season: int | None,
) -> Past:
    """The target's earlier values for all the timeline's rows.

    `truth` has only the rows where `is_known`. `naive` gives each naive forecast as the earlier row that it
    repeats.
    """
    in_truth = np.append(np.where(is_known, np.cumsum(is_known) - 1, -1), -1)
    return Past(
        truth,
        naive={words: in_truth[rows] for words, rows in naive.items()},
        season_ago=in_truth[timeline.earlier(season or 1)],
        step_ago=in_truth[timeline.earlier(1)],
    )


def _refuse_near_lags(found: Mapping[str, HandmadeLag], horizon: int) -> None:
    """Refuse hand-made lags that aren't known yet when the forecast is made."""
    problems = [
        Problem(
            f"the feature {name!r} reads the target from {counted(lag.steps, 'step')} back, "
            f"which isn't known {horizon} steps ahead",
            f"leave it out of the features, or set the horizon to {lag.steps}",
            ("data", "forecast", "horizon"),
        )
        for name, lag in found.items()
        if 0 < lag.steps < horizon
    ]
    if problems:
        raise DataError(*problems)
