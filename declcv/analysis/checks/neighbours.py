"""Finding rows that are far closer to a few others than to all the rest."""

from typing import NamedTuple

import numpy as np

from declcv.analysis.checks.base import Case
from declcv.analysis.checks.sample import as_floats, draw

_QUERIES, _COLUMNS, _NEIGHBOURS, _BLOCK = 128, 32, 64, 2048
_UNIT = 512
"""Coordinates are whole numbers, at most twice this. Products are then exact, with any BLAS and threads."""


class Clumps(NamedTuple):
    """Of the rows that were `tried`, those in a tight clump, each with a row inside it and one outside."""

    tried: int
    rows: np.ndarray
    inside: np.ndarray
    outside: np.ndarray
    ratios: np.ndarray
    """The distance to the clump's last row, over that to the first row outside."""


def find_clumps(case: Case) -> Clumps | None:
    """`None` unless there are three finely measured features. Identical rows count as one."""
    sample, pool = case.sample, case.twins.firsts
    varied = np.flatnonzero(sample.numeric & (sample.distinct >= 15))
    varied = varied[:: max(1, len(varied) // _COLUMNS)]
    fine = [sample.names[i] for i in varied[: 2 * _COLUMNS] if sample.commonest(i) <= 0.5][:_COLUMNS]
    if len(fine) < 3 or len(pool) < 30:
        return None
    columns = [case.features[name] for name in fine]
    known = np.sort([as_floats(column, sample.rows) for column in columns], axis=1)
    centre, spread, step = np.array([_scale(values) for values in known]).T[:, :, None]

    def points(rows: np.ndarray) -> np.ndarray:
        far = (np.array([as_floats(column, rows) for column in columns]) - centre) / spread
        far = np.where(np.isfinite(far), far, 0)
        return np.rint(2 * _UNIT * (far / (2 + np.abs(far))))

    rows, count = pool[draw(len(pool), _QUERIES)], min(_NEIGHBOURS, len(pool) // 2)
    # One product gives squared distance * len(pool) + position, which also settles ties.
    asked, size = points(rows).T, len(pool)
    asked = np.column_stack([-2 * size * asked, size * (asked**2).sum(axis=1), np.ones(len(rows))])
    keys = np.empty((len(rows), 0))
    for start in range(0, size, _BLOCK):
        block = points(pool[start : start + _BLOCK])
        own = size * (block**2).sum(axis=0) + np.arange(start, start + block.shape[1])
        found = asked @ np.vstack([block, np.ones(len(own)), own])
        found.partition(min(count, len(own) - 1), axis=1)
        keys = np.sort(np.hstack([keys, found[:, : count + 1]]), axis=1)[:, : count + 1]
    squares, positions = np.divmod(keys.astype(np.int64), size)
    near = pool[positions]
    near = np.where(near[:, 1:] == rows[:, None], near[:, :1], near[:, 1:])
    # Distances below the precision of the measurements say nothing.
    distances = np.sqrt(squares[:, 1:] + ((_UNIT * step / spread) ** 2 + 1).sum())

    # Among evenly scattered points, k log(d[k+1] / d[k]) is exponential, with one mean for every k.
    ranks, ratios = np.arange(1, count), distances[:, :-1] / distances[:, 1:]
    gaps = -ranks * np.log(ratios)
    usual = np.sort(gaps, axis=1)[:, :-2].mean(axis=1, keepdims=True) * 1.15
    surprise = np.where(ratios < 0.85, gaps / (usual + 1e-9) - 3.5 - 2 * np.log(ranks), -1)
    last = surprise[:, : min(50, size // 8)].argmax(axis=1)
    at = np.flatnonzero(surprise[np.arange(len(rows)), last] > 0)
    return Clumps(len(rows), rows[at], near[at, 0], near[at, last[at] + 1], ratios[at, last[at]])


def _scale(ordered: np.ndarray) -> tuple[float, float, float]:
    """The centre and spread of sorted values, and the usual step between them."""
    values = ordered[np.isfinite(ordered)]
    steps = np.diff(values)
    steps = np.sort(steps[steps > 0])
    low, centre, high = values[[len(values) // 10, len(values) // 2, -1 - len(values) // 10]]
    step = steps[len(steps) // 2]
    return centre, max((high - low) / 2, step), step
