"""`ignored-time`: a target that drifts with a date, under folds that mix the dates."""

import re

import numpy as np
import pandas as pd

from declcv.checks.base import FEWEST_ROWS, TOO_SMALL, Check, Context, Verdict, for_each_target, role_advice
from declcv.checks.sample import draw
from declcv.checks.variation import target_share
from declcv.core.variable import ranked
from declcv.data.types.precision import unmasked

_ROWS = 3000
_MOST_COLUMNS = 10
_PERIODS = (10, 60)
"""A few long periods show a trend, and many short ones a season."""
_ROWS_PER_PERIOD = 5
_SEEN_SHARE = 0.5
"""The folds mix the dates if this share of the test rows have rows of their own period in training."""
_BIRTH = re.compile(r"birth|(?<![a-z])(born|dob)(?![a-z])", re.IGNORECASE)
"""A target that follows the date of birth follows age, which is no drift."""


def check(context: Context) -> Verdict:
    """Warn of the first column of dates that the target drifts with, if the folds mix its dates."""
    data = context.experiment.data
    if data.time is not None:
        return Verdict("skip", "The spec names its time column.")
    dates = {
        name: unmasked(frame[name])
        for frame in (data.unused, data.X)
        for name, dtype in frame.dtypes.items()
        if dtype.kind == "M" and not _BIRTH.search(name)
    }
    if not dates:
        return Verdict("skip", "The data has no column of dates.")
    if data.rows < FEWEST_ROWS:
        return TOO_SMALL
    for name in list(dates)[:_MOST_COLUMNS]:
        if share := _drift_share(context, dates[name]):
            also = role_advice(context, name)
            return Verdict(
                "warn",
                f"The target drifts with {name!r}, whose periods explain {share:.0%} of its variation, and "
                "the folds mix the dates, so the model also learns from rows later than its test rows. "
                f"To score on the future, set data.time: {name}{also}, and leave validation.scheme unset.",
            )
    return Verdict("pass", "The target doesn't drift with a date that the folds mix.")


def _drift_share(context: Context, dates: pd.Series) -> float:
    """The share of the target's variation that lies between periods of these dates.

    It is 0 if that share is small, or if the folds already keep most periods out of their own training rows.
    """
    table = context.experiment.table
    codes = pd.factorize(dates, sort=True)[0]
    rows = np.flatnonzero(codes >= 0)
    if table.groups is not None:  # A group's rows of one date are one piece of evidence.
        rows = rows[np.unique(table.groups[rows] * len(codes) + codes[rows], return_index=True)[1]]
    if len(rows) < FEWEST_ROWS:
        return 0
    rows = rows[draw(len(rows), _ROWS)]
    date_ranks = np.zeros(len(codes))
    date_ranks[codes >= 0] = ranked(codes[codes >= 0])
    for most_periods in _PERIODS:
        periods = (date_ranks * min(most_periods, len(rows) // _ROWS_PER_PERIOD)).astype(int)
        if share := target_share(context.target.take(rows), periods[rows]):
            finest = (date_ranks * min(_PERIODS[-1], len(rows) // _ROWS_PER_PERIOD)).astype(int)
            return share if context.seen_in_training(finest).mean() >= _SEEN_SHARE else 0
    return 0


CHECK = Check(for_each_target(check))
