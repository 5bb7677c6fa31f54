"""Reads the time and the groups of all a table's rows, even those that `where` leaves out, as series."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from declcv.data.expressions.lags import Lags
from declcv.data.expressions.timeline import Timeline
from declcv.data.reader import Reader
from declcv.data.schema.labels import shared_codes
from declcv.data.types.column import Column
from declcv.data.types.precision import unmasked


@dataclass(frozen=True, eq=False)
class History:
    """A table's rows in their series."""

    lags: Lags
    ids: pd.Index
    """The id of each series, by its code in the timeline."""
    times: pd.Index
    """The time of each step."""
    notes: list[str]
    """What the user should know of the steps."""

    @property
    def timeline(self) -> Timeline:
        return self.lags.timeline


def read_history(reader: Reader, columns: dict[str, tuple[str, Column]]) -> History:
    """The series of the reader's rows. `columns` has the name and the values of the time and any groups.

    Raises `DataError` if a series has two rows at one time.
    """
    times, ids = _times_and_ids(reader, columns)
    step, distinct_times = pd.factorize(times, sort=True)
    series, distinct_ids = pd.factorize(ids)
    timeline = Timeline(series, step)
    _refuse_repeats(reader, columns, timeline.repeated())
    return History(Lags(timeline), distinct_ids, distinct_times, _spacing_notes(columns, distinct_times))


def continue_history(
    reader: Reader, columns: dict[str, tuple[str, Column]], earlier: History, settled: np.ndarray, called: str
) -> History:
    """The series of the reader's rows, as they go on from those of the `earlier` table.

    `columns` has the name and the values of the time and any groups. A row must come after its series' rows
    among `settled`, the earlier ones that were trained on or have a target. Otherwise this raises
    `DataError`, in which the earlier table is `called`, for example, "training".
    """
    times, ids = _times_and_ids(reader, columns)
    before = earlier.timeline
    codes, distinct_times = pd.factorize(pd.concat([pd.Series(earlier.times), times]), sort=True)
    step_before = np.append(codes[: len(earlier.times)], -1)[before.step]
    step = codes[len(earlier.times) :]
    known = shared_codes(pd.Series(earlier.ids), ids)[1]
    new, new_ids = pd.factorize(ids.where(known < 0))
    series = np.where(new < 0, known, new + len(earlier.ids))

    last_settled = np.full(len(earlier.ids) + 1, -1)
    np.maximum.at(last_settled, before.series[settled], step_before[settled])
    name = columns["time"][0]
    message = f"{name!r} has {{}}, which is not after the {called} rows of this series"
    hint = f"remove such rows: the lags reach into the {called} table by themselves"
    reader.refuse(name, (step >= 0) & (step <= last_settled[known]), message, hint)

    # The earlier table may have had rows to come, with an empty target. This table's take their place.
    is_replaced = Timeline(np.r_[series, before.series], np.r_[step, step_before]).repeated()
    step_before[is_replaced[len(step) :]] = -1
    _refuse_repeats(reader, columns, is_replaced[: len(step)])
    timeline = Timeline(np.r_[before.series, series], np.r_[step_before, step])
    lags = Lags(timeline, len(before), earlier.lags.arguments)
    return History(lags, earlier.ids.append(new_ids), distinct_times, _spacing_notes(columns, distinct_times))


def _times_and_ids(reader: Reader, columns: dict[str, tuple[str, Column]]) -> tuple[pd.Series, pd.Series]:
    """Each row's time and the id of its series. Raises the problems of flawed cells."""
    for name, column in columns.values():
        reader.problems += reader.flaws(name, column, may_be_labels=False)
    reader.raise_problems()
    ids = columns["groups"][1].values if "groups" in columns else pd.Series(np.zeros(reader.rows, int))
    return unmasked(columns["time"][1].values), unmasked(ids)


def _refuse_repeats(reader: Reader, columns: dict[str, tuple[str, Column]], repeated: np.ndarray) -> None:
    """Raise the reader's problems, with one for each row that repeats a time of its series."""
    name = columns["time"][0]
    series = f"this row's {columns['groups'][0]!r}" if "groups" in columns else "the table"
    message = f"{series} already has a row whose {name!r} is {{}}, so its lags would be ambiguous"
    hint = "keep one row for each series and time, and name the column that tells series apart in data.groups"
    reader.refuse(name, repeated, message, hint)
    reader.raise_problems()


def _spacing_notes(columns: dict[str, tuple[str, Column]], times: pd.Index) -> list[str]:
    """A note if the sorted distinct times are unevenly spaced."""
    longest = _longest_uneven_step(times)
    if longest is None:
        return []
    start, end = times[longest : longest + 2].astype(str)
    return [f"the steps of {columns['time'][0]!r} are uneven: {start} to {end} counts as one, like the rest"]


def _longest_uneven_step(times: pd.Index) -> int | None:
    """The position of the time that starts the longest step, or `None` if all steps are alike.

    Months count as alike, and so do days across a change to summer time.
    """
    if isinstance(times, pd.DatetimeIndex):
        scales = [times.asi8, times.tz_localize(None).asi8, 12 * times.year + times.month]
    elif times.dtype.kind in "iufm":
        scales = [times.to_numpy().astype(np.float64)]
    else:
        return None
    lengths = [np.diff(scale) for scale in scales]
    if any(each.all() and np.allclose(each, each[:1], rtol=0.02) for each in lengths):
        return None
    return int(np.argmax(lengths[0]))
