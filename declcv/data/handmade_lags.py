"""Recognises features that were made from the target's own series before declcv saw the table."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from declcv.data.expressions.timeline import Timeline
from declcv.data.types.precision import unmasked

_SAMPLE = 400
_LONGEST_COPY = 370
"""The longest lag that is recognised: a year of days."""
_LONGEST_WINDOW = 60
_FIRST_LOOK = 30
"""So many rows rule out nearly every feature of a wide table."""
_FEWEST_ROWS = 10
_LEAST_SHARE = 0.9
"""A lag that was made by shifting rows is wrong after each gap in a series, so not all rows need match."""


class HandmadeLag(NamedTuple):
    """How a feature follows from the target's values in its series."""

    steps: int
    """The fewest steps back from which it reads the target. With 0, it holds the present."""
    is_copy: bool
    """Whether it is that one value, as opposed to a weighted sum such as a rolling mean."""


def find_handmade_lags(
    features: Mapping[str, pd.Series], target: pd.Series, timeline: Timeline
) -> dict[str, HandmadeLag]:
    """The features that copy an earlier value of the target, or are a weighted sum of its values."""
    rows = np.random.default_rng(0).choice(len(timeline), min(_SAMPLE, len(timeline)), replace=False)
    earlier = timeline.earlier_of(rows, np.arange(min(_LONGEST_COPY, timeline.steps // 2) + 1))
    target = unmasked(target)
    labels = None if target.dtype.kind in "iufb" else pd.Index(target.unique())
    past = np.append(_as_floats(target, labels), np.nan)[earlier]
    columns = {}
    for name, values in features.items():
        if labels is not None or values.dtype.kind in "iufb":
            columns[name] = _as_floats(unmasked(values.iloc[rows]), labels)
    found = {}
    window = _Window(past)
    for name, values in columns.items():
        if steps := _copied_lag(values, past):
            found[name] = HandmadeLag(steps, is_copy=True)
        elif labels is None and (nearest := window.nearest_lag(values)) is not None:
            found[name] = HandmadeLag(nearest, is_copy=False)
    return found


def _as_floats(values: pd.Series, labels: pd.Index | None) -> np.ndarray:
    """Numbers as they are, or each label's position among `labels`. All else is NaN."""
    if labels is None:
        numbers = np.asarray(values, np.float64)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    codes = labels.get_indexer(values.astype(object))
    return np.where(codes < 0, np.nan, codes)


def _copied_lag(values: np.ndarray, past: np.ndarray) -> int | None:
    """The smallest lag of the target that a feature's `values` copy, or `None` if any match may be chance.

    `past` has a column for each lag of the target, from 0. Rows with the commonest value match by chance, so
    the others must match too. So must the rows in which the target has changed since, or the feature may as
    well be a copy of the present.
    """
    filled = np.flatnonzero(~np.isnan(values))
    first = filled[:_FIRST_LOOK]
    if not _matches(values[first], past[first]).any():
        return None
    values = values[filled]
    past = past[filled]
    distinct, counts = np.unique(values, return_counts=True)
    is_rare = (values != distinct[counts.argmax()])[:, None]
    matches = _matches(values, past)
    is_known = ~np.isnan(past)
    is_lag = np.ones(past.shape[1], bool)
    for telling in (is_known, is_known & is_rare, is_known & (past != past[:, :1])):
        rows = telling.sum(axis=0)
        is_lag &= (rows >= _FEWEST_ROWS) & ((matches & telling).sum(axis=0) >= _LEAST_SHARE * rows)
        if not is_lag.any():
            return None
    return int(is_lag.argmax())


def _matches(values: np.ndarray, past: np.ndarray) -> np.ndarray:
    """Where each row's past has that row's value, even if one of them was stored in single precision."""
    return np.abs(past - values[:, None]) <= 1e-6 * np.abs(values[:, None])


class _Window:
    """Regresses features on the target's latest values, in the rows that have them all."""

    def __init__(self, past: np.ndarray) -> None:
        """Keep as many of `past`'s columns, the target at lags from 0, as enough rows have without a gap."""
        complete = np.logical_and.accumulate(~np.isnan(past[:, : _LONGEST_WINDOW + 1]), axis=1)
        widths = np.arange(1, complete.shape[1] + 1)
        width = int(np.count_nonzero(complete.sum(axis=0) >= 2 * widths + _FEWEST_ROWS))
        self._rows = np.flatnonzero(complete[:, width - 1]) if width > 1 else np.arange(0)
        self._lagged_targets = past[self._rows, :width]
        self._inverse = np.linalg.pinv(self._lagged_targets)

    def nearest_lag(self, values: np.ndarray) -> int | None:
        """If a feature is a weighted sum of the target's lags, as a rolling mean is, its smallest lag."""
        values = values[self._rows]
        filled = ~np.isnan(values)
        lagged_targets = self._lagged_targets[filled]
        values = values[filled]
        if len(values) < lagged_targets.shape[1] + _FEWEST_ROWS or not np.ptp(values):
            return None
        weights = (self._inverse if filled.all() else np.linalg.pinv(lagged_targets)) @ values
        error = np.std(values - lagged_targets @ weights)
        if error > 1e-3 * np.std(values):
            return None
        # A target that its own past determines, such as a straight line, would fit any weights.
        singular_values = np.linalg.svd(lagged_targets, compute_uv=False)
        least_weight = 0.005 * np.abs(weights).max()
        if 5 * error + 1e-9 * singular_values[0] > least_weight * singular_values[-1]:
            return None
        return int(np.argmax(np.abs(weights) > least_weight))
