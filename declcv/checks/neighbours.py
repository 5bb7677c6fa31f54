"""Finding rows that are far closer to a few others than to all the rest.

Either of two things is evidence. For a fifth of the sampled rows, the distances jump after the first
neighbours (up to 50), and those are very close or share the target. Or the nearest row predicts the
target, while the next few do no better than random rows.
"""

from typing import NamedTuple

import numpy as np

from declcv.checks.base import Context
from declcv.checks.sample import as_floats, draw

_FIRST_QUERIES = 24
_QUERIES = 128
_COLUMNS = 24
_NEIGHBOURS = 64
_BLOCK = 4096
_TILE = 64
"""Rows are read by block, and multiplied by tile: a product this small starts no BLAS threads."""
_RESOLUTION = 1024
"""Coordinates are whole numbers up to this, so that products are exact with any BLAS."""


class Pairs(NamedTuple):
    """Sampled rows that seem to share a subject with their nearest row, and the evidence for that."""

    rows: np.ndarray
    nearest: np.ndarray
    evidence: str


def find_pairs(context: Context) -> Pairs | None:
    """It takes three numeric features with 15 or more values. Identical rows count as one."""
    sample = context.sample
    pool = context.duplicates.firsts
    varied = np.flatnonzero(sample.numeric & (sample.distinct >= 15))
    varied = varied[:: max(1, len(varied) // _COLUMNS)]
    fine = [sample.names[i] for i in varied[: 2 * _COLUMNS] if sample.commonest(i) <= 0.5][:_COLUMNS]
    if len(fine) < 3 or len(pool) < 30:
        return None
    space = _Space(context, fine, pool)
    rows = pool[draw(len(pool), _QUERIES)]
    count = min(_NEIGHBOURS, len(pool) // 2)
    for asked, first_look in ((rows[:_FIRST_QUERIES], True), (rows, False)):  # A few rows clear most tables.
        near, distances = space.nearest(asked, count)
        random_rows = np.random.default_rng(0).choice(pool, (len(asked), 16))
        target = context.target.take(np.column_stack([asked, near, random_rows]))
        y = target.comparable()
        target_gaps = target.distances(y[:, 1:], y[:, :1])
        if (at := _clumped(distances, target_gaps, len(pool), first_look)) is not None:
            found = Pairs(
                asked[at], near[at, 0], f"{len(at)} of {len(asked)} sampled rows have near-identical rows"
            )
        elif _only_nearest_tells(target_gaps, len(pool), first_look):
            found = Pairs(
                asked,
                near[:, 0],
                "A row's target matches that of its nearest row, but not of other similar rows",
            )
        else:
            return None
    return found


def _clumped(
    distances: np.ndarray, target_gaps: np.ndarray, size: int, first_look: bool
) -> np.ndarray | None:
    """The rows whose distances jump after the first few, if they are many, and tight or alike in target.

    `target_gaps` has how far each row's target is from each neighbour's. A `first_look` asks for less.
    Among evenly scattered points, k log(d[k+1] / d[k]) is exponential, with one mean for every k.
    """
    ranks = np.arange(1, distances.shape[1])
    ratios = distances[:, :-1] / distances[:, 1:]
    jumps = -ranks * np.log(ratios)
    usual = np.sort(jumps, axis=1)[:, :-2].mean(axis=1, keepdims=True) * 1.15
    surprise = np.where(ratios < 0.85, jumps / (usual + 1e-9) - 3.5 - 2 * np.log(ranks), -1)
    surprise = surprise[:, : min(50, size // 8)]
    at = np.flatnonzero(surprise.max(axis=1) > 0)
    if first_look:
        return at if len(at) >= 3 else None
    if len(at) < max(8, 0.2 * len(jumps)):
        return None
    last = surprise[at].argmax(axis=1)
    tight = (ratios[at, last] < 0.3).sum() >= 0.3 * len(jumps)
    return at if tight or _is_less(target_gaps[at, 0], target_gaps[at, last + 1], 0.7, 2.5) else None


def _only_nearest_tells(target_gaps: np.ndarray, size: int, first_look: bool) -> bool:
    """Whether the nearest row gives the target away, though the next few are no better than any row."""
    start = min(24, size // 40)
    further = target_gaps[:, start : 2 * start]
    random_rows = target_gaps[:, -16:].mean()
    if start < 3 or further.mean() < (0.7 if first_look else 0.87) * random_rows:
        return False
    return _is_less(target_gaps[:, 0], further.mean(axis=1), *((0.8, 1) if first_look else (0.65, 4)))


def _is_less(first: np.ndarray, second: np.ndarray, ratio: float, errors: float) -> bool:
    """Whether one paired mean is below a ratio of the other, and by some standard errors."""
    gain = second - first
    return bool(gain.mean() > max((1 - ratio) * second.mean(), errors * gain.std() / np.sqrt(len(gain))))


class _Space:
    """The rows of a `pool` as points, with each column centred, scaled and its tails pulled in."""

    def __init__(self, context: Context, names: list[str], pool: np.ndarray) -> None:
        self._columns = [context.features[name].to_numpy() for name in names]
        self.pool = pool
        known = np.sort([as_floats(context.features[name], context.sample.rows) for name in names], axis=1)
        self._centre, self._spread, step = np.array([_scale(values) for values in known]).T[:, :, None]
        self._precision = ((_RESOLUTION * step / self._spread) ** 2 + 1).sum()

    def _points(self, rows: np.ndarray) -> np.ndarray:
        """The whole-numbered coordinates of some rows, with a row of the array for each column."""
        far = np.array([column[rows] for column in self._columns], float)
        far -= self._centre
        far /= (np.abs(far) + self._spread) / _RESOLUTION
        far[np.isnan(far)] = 0
        return np.rint(far, out=far)

    def nearest(self, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest other rows, and their distances, which are at least the data's precision."""
        # One product gives squared distance * size + position, which also settles ties.
        asked = self._points(rows).T
        size = len(self.pool)
        asked = np.column_stack([-2 * size * asked, size * (asked**2).sum(axis=1), np.ones(len(rows))])
        keys = np.empty((len(rows), 0))
        for start in range(0, size, _BLOCK):
            block = self._points(self.pool[start : start + _BLOCK])
            offsets = size * np.einsum("ij,ij->j", block, block) + np.arange(start, start + block.shape[1])
            block = np.vstack([block, np.ones(len(offsets)), offsets])
            keys = np.hstack(
                [keys, *(asked @ block[:, i : i + _TILE] for i in range(0, len(offsets), _TILE))]
            )
            keys.partition(count, axis=1)
            keys = keys[:, : count + 1]
        squares, positions = np.divmod(np.sort(keys, axis=1).astype(np.int64), size)
        near = self.pool[positions]
        others = np.where(near[:, 1:] == rows[:, None], near[:, :1], near[:, 1:])
        return others, np.sqrt(squares[:, 1:] + self._precision)


def _scale(ordered: np.ndarray) -> tuple[float, float, float]:
    """The centre and spread of sorted values, and the usual step between them."""
    values = ordered[np.isfinite(ordered)]
    steps = np.diff(values)
    steps = np.sort(steps[steps > 0])
    low, centre, high = values[[len(values) // 10, len(values) // 2, -1 - len(values) // 10]]
    step = steps[len(steps) // 2]
    return centre, max(high - low, step), step
