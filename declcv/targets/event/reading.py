"""Reading a duration and an event from a table, and settling which value is the event."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.target import TargetValues
from declcv.data.reader import Reader
from declcv.data.roles import complete
from declcv.data.types.cells import quoted
from declcv.data.types.column import Column
from declcv.errors import Problem
from declcv.phrases import joined
from declcv.targets.classes.reading import positive_label
from declcv.targets.event import TimeToEvent
from declcv.targets.event.follow_up import follow_up
from declcv.targets.reading import KEY, as_numbers

_EVENTS = ("1", "1.0", "true", "yes")
"""How a column in which every row had the event may say so by itself."""


def read_events(target: TimeToEvent, reader: Reader, columns: Mapping[str, Column]) -> TargetValues | None:
    """The training table's target. It must have an event, and follow some row beyond the horizon."""
    if reader.spec.forecast is not None:
        message = "a forecast is of a series' next values, and the target is the time to an event"
        reader.problems.append(Problem(message, "remove it", ("data", "forecast"), on_key=True))
    values = _complete_columns(reader, columns)
    if values is None:
        return None
    _, name = values
    labels = _labels(reader, name, values[name])
    if labels is None:
        return None
    found = _target_values(replace(target, name=f"time to {target.event}", labels=labels), values)
    _check_horizon(reader, found.y, target.horizon)
    return found


def read_later_events(
    target: TimeToEvent, reader: Reader, columns: Mapping[str, Column]
) -> TargetValues | None:
    """A test table's target, whose events must be coded as the training table's are."""
    values = _complete_columns(reader, columns)
    if values is None:
        return None
    _, name = values
    message = f"the event column {name!r} has {{}}, which the first table doesn't have"
    hint = f"that has {joined(list(map(quoted, target.labels)))}; data.test_derive can code it alike"
    reader.refuse(name, target.is_unknown(values[name]), message, hint)
    return _target_values(target, values)


def _complete_columns(reader: Reader, columns: Mapping[str, Column]) -> dict[str, pd.Series] | None:
    """The durations and the events by their names, or `None` once the reader has been told of their flaws."""
    if len(columns) < 2:  # The spec spells one column's name in two ways.
        reader.problems.append(Problem("'duration' and 'event' name the same column", None, KEY))
        return None
    (duration_name, duration_column), (event_name, event_column) = columns.items()
    hint = "name a column of numbers, such as days; data.derive can compute one from two dates"
    numbers = as_numbers(reader, duration_name, duration_column, "a duration", hint)
    durations = None if numbers is None else complete(reader, duration_name, "duration", numbers)
    events = complete(reader, event_name, "event", event_column, may_be_labels=True)
    if durations is None or events is None:
        return None
    message = f"the duration column {duration_name!r} has {{}}, which is negative"
    if reader.refuse(duration_name, durations < 0, message, "a duration is 0 or more"):
        return None
    return {duration_name: durations, event_name: events}


def _labels(reader: Reader, name: str, events: pd.Series) -> tuple[Any, ...] | None:
    """The event column's one or two values, the event's last, or `None` once the reader knows why not."""
    labels = pd.factorize(events, sort=True)[1].tolist()
    shown = joined(list(map(quoted, labels)), 6)
    key = (*KEY, "event")
    if len(labels) > 2:
        message = f"the event column {name!r} has {shown}, but competing risks aren't supported"
        hint = "derive a column of 0 and 1 under data.derive, such as any event against none"
        reader.problems.append(Problem(message, hint, key))
        return None
    known_problems = len(reader.problems)
    event = positive_label(reader, labels)
    if event is None and len(labels) == 1 and str(labels[0]).lower() in _EVENTS:
        event = labels[0]
    if event is not None:
        return (*(label for label in labels if label != event), event)
    if len(reader.problems) == known_problems:
        message = f"the event column {name!r} has {shown}, which doesn't say where the event happened"
        hint = "set data.positive to the value that means the event"
        if len(labels) == 1:
            message = f"the event column {name!r} has only {shown}, so no row is known to have had the event"
        reader.problems.append(Problem(message, hint, key))
    return None


def _target_values(target: TimeToEvent, columns: dict[str, pd.Series]) -> TargetValues:
    """The target as `fit` gets it, from the checked columns of durations and of events, in that order."""
    durations, events = columns.values()
    is_event = events == target.labels[-1]
    return TargetValues(target, follow_up(is_event, durations), columns, [durations, events])


def _check_horizon(reader: Reader, truth: np.ndarray, horizon: float | None) -> None:
    """Make a problem of a horizon at which the table can't tell any risk."""
    if horizon is None:
        return
    longest = truth["duration"].max()
    first_event = truth["duration"][truth["event"]].min()
    if horizon >= longest:
        message = f"no row is followed beyond the horizon, {horizon:g}: the longest duration is {longest:g}"
    elif horizon < first_event:
        message = f"no event happens by the horizon, {horizon:g}: the first is at {first_event:g}"
    else:
        return
    hint = "choose a time within the follow-up, in the unit of the duration"
    reader.problems.append(Problem(message, hint, (*KEY, "horizon")))
