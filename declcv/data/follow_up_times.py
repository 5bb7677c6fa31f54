"""Telling a follow-up time among the features of a yes-or-no outcome, by its name and its values."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from declcv.core.variable import ranked
from declcv.data.identifiers import words_of

_TIME = re.compile(r"\w{0,6}time|t|tte|tenure|duration|(day|week|month|year)s|stop|lenfol|os|pfs|dfs|rfs")
_FOLLOW_UP = re.compile(r"fu|fup|fu(time|days)|follow\w*|surv\w*")
_OUTCOME = re.compile(
    r"f?u?stat(us)?|event|death|dead|died|deceased|relapse|recur\w*|fail\w*|mortality|cens\w*"
)
_FEWEST_VALUES = 10
_LEAST_SHARE = 0.75
"""Of the pairs of an event and another row, the event's time is the shorter in at least this share."""
_LEAST_SHARE_IF_NAMED = 0.58
"""The same, where the names are those of a follow-up study."""
_LEAST_ERRORS = 2.5


def find_follow_up(
    columns: Mapping[str, pd.Series], outcome: str, is_event: np.ndarray, is_event_known: bool = True
) -> str | None:
    """The likeliest column that is named as a time, and is clearly shorter where the event happened.

    `outcome` names the target. Unless `is_event_known`, the event may also be where `is_event` is false.
    """
    is_clinical = any(map(_OUTCOME.fullmatch, words_of(outcome)))
    shares = {}
    for name, column in columns.items():
        words = words_of(str(name))
        is_named = any(map(_FOLLOW_UP.fullmatch, words))
        if "age" in words or not (is_named or any(map(_TIME.fullmatch, words))) or not _are_times(column):
            continue
        present = column.notna().to_numpy()
        share, error = _share_shorter(column[present].to_numpy(float), is_event[present])
        if not is_event_known and (is_named or is_clinical):
            share = max(share, 1 - share)
        least = _LEAST_SHARE_IF_NAMED if is_named or is_clinical else _LEAST_SHARE
        if share >= max(least, 0.5 + _LEAST_ERRORS * error):
            shares[name] = share
    return max(shares, key=shares.__getitem__, default=None)


def _are_times(column: pd.Series) -> bool:
    """Whether a column could hold lengths of time: many different numbers, none of them negative."""
    return column.dtype.kind in "iuf" and column.nunique() >= _FEWEST_VALUES and column.min() >= 0


def _share_shorter(times: np.ndarray, is_event: np.ndarray) -> tuple[float, float]:
    """Of the pairs of an event and another row, the share in which the event's time is shorter.

    The second result is that share's standard error if time and event are unrelated.
    """
    events = int(is_event.sum())
    others = len(times) - events
    if not (events and others):
        return 0.5, 1.0
    ranks = ranked(times)
    share = 0.5 + ranks[~is_event].mean() - ranks[is_event].mean()
    return float(share), float(np.sqrt((len(times) + 1) / (12 * events * others)))
