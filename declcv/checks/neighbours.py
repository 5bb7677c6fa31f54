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
_RANDOM_ROWS = 16
"""Each sampled row's target is also compared with those of this many random rows."""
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
    """Sampled rows with their nearest rows, if those look like repeated measurements of one subject.

    Rows are compared on the numeric features with 15 or more values, of which there must be three. Identical
    rows count as one. A few rows get a lenient first look, and only then all the sampled ones a strict test.
    """
    sample = context.sample
    distinct_rows = context.duplicates.firsts
    varied = np.flatnonzero(sample.numeric & (sample.distinct >= 15))
    varied = varied[:: max(1, len(varied) // _COLUMNS)]
    finely_measured = [sample.names[i] for i in varied[: 2 * _COLUMNS] if sample.commonest(i) <= 0.5][
        :_COLUMNS
    ]
    if len(finely_measured) < 3 or len(distinct_rows) < 30:
        return None
    space = _Space(context, finely_measured, distinct_rows)
    rows = distinct_rows[draw(len(distinct_rows), _QUERIES)]
    count = min(_NEIGHBOURS, len(distinct_rows) // 2)
    for sampled, first_look in ((rows[:_FIRST_QUERIES], True), (rows, False)):
        near, distances = space.nearest(sampled, count)
        random_rows = np.random.default_rng(0).choice(distinct_rows, (len(sampled), _RANDOM_ROWS))
        target = context.target.take(np.column_stack([sampled, near, random_rows]))
        y = target.comparable()
        target_gaps = target.distances(y[:, 1:], y[:, :1])
        if (clumped := _clumped_rows(distances, target_gaps, len(distinct_rows), first_look)) is not None:
            found = Pairs(
                sampled[clumped],
                near[clumped, 0],
                f"{len(clumped)} of {len(sampled)} sampled rows have near-identical rows",
            )
        elif _only_nearest_tells(target_gaps, len(distinct_rows), first_look):
            found = Pairs(
                sampled,
                near[:, 0],
                "A row's target matches that of its nearest row, but not of other similar rows",
            )
        else:
            return None
    return found


def _clumped_rows(
    distances: np.ndarray, target_gaps: np.ndarray, table_rows: int, first_look: bool
) -> np.ndarray | None:
    """The positions of the sampled rows that have a few neighbours far closer than all the others.

    It is `None` unless such rows are many, and very close to those neighbours or like them in the target.
    `distances` and `target_gaps` have a row for each sampled row, and its neighbours from the nearest on. A
    `first_look` asks for less. Among evenly scattered points, k log(d[k+1] / d[k]) is exponential, with one
    mean for every k, so a far greater value is a jump.
    """
    ranks = np.arange(1, distances.shape[1])
    ratios = distances[:, :-1] / distances[:, 1:]
    jumps = -ranks * np.log(ratios)
    usual = np.sort(jumps, axis=1)[:, :-2].mean(axis=1, keepdims=True) * 1.15
    surprise = np.where(ratios < 0.85, jumps / (usual + 1e-9) - 3.5 - 2 * np.log(ranks), -1)
    surprise = surprise[:, : min(50, table_rows // 8)]
    clumped = np.flatnonzero(surprise.max(axis=1) > 0)
    if first_look:
        return clumped if len(clumped) >= 3 else None
    if len(clumped) < max(8, 0.2 * len(jumps)):
        return None
    last_before_jump = surprise[clumped].argmax(axis=1)
    is_tight = (ratios[clumped, last_before_jump] < 0.3).sum() >= 0.3 * len(jumps)
    return (
        clumped
        if is_tight
        or _is_clearly_less(target_gaps[clumped, 0], target_gaps[clumped, last_before_jump + 1], 0.7, 2.5)
        else None
    )


def _only_nearest_tells(target_gaps: np.ndarray, table_rows: int, first_look: bool) -> bool:
    """Whether the nearest row gives the target away, though the next few are no better than any row.

    `target_gaps` has how far each sampled row's target is from those of its neighbours, from the nearest on,
    and then from those of some random rows. A `first_look` asks for less.
    """
    start = min(24, table_rows // 40)
    further_gaps = target_gaps[:, start : 2 * start]
    random_gap = target_gaps[:, -_RANDOM_ROWS:].mean()
    if start < 3 or further_gaps.mean() < (0.7 if first_look else 0.87) * random_gap:
        return False
    ratio, errors = (0.8, 1) if first_look else (0.65, 4)
    return _is_clearly_less(target_gaps[:, 0], further_gaps.mean(axis=1), ratio, errors)


def _is_clearly_less(first: np.ndarray, second: np.ndarray, ratio: float, errors: float) -> bool:
    """Whether `first` averages below `ratio` times its pair `second`, and by `errors` standard errors."""
    gain = second - first
    return bool(gain.mean() > max((1 - ratio) * second.mean(), errors * gain.std() / np.sqrt(len(gain))))


class _Space:
    """The rows of a `pool` as points, with each column centred, scaled and its tails pulled in."""

    def __init__(self, context: Context, names: list[str], pool: np.ndarray) -> None:
        self._columns = [context.features[name].to_numpy() for name in names]
        self.pool = pool
        known = np.sort([as_floats(context.features[name], context.sample.rows) for name in names], axis=1)
        self._centre, self._width, step = np.array([_centre_width_and_step(values) for values in known]).T[
            :, :, None
        ]
        self._precision = ((_RESOLUTION * step / self._width) ** 2 + 1).sum()

    def _points(self, rows: np.ndarray) -> np.ndarray:
        """Some rows as points for a search of neighbours, with a row of the array for each feature.

        Each value is centred, squeezed into ±`_RESOLUTION` and rounded. A missing one is at the centre.
        """
        points = np.array([column[rows] for column in self._columns], float)
        points -= self._centre
        points /= (np.abs(points) + self._width) / _RESOLUTION
        points[np.isnan(points)] = 0
        return np.rint(points, out=points)

    def nearest(self, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For each of some rows, the `count` nearest other rows of the pool, and their distances.

        No distance is below the precision to which the data is recorded.
        """
        # One product gives squared distance * size + position, which also settles ties.
        queries = self._points(rows).T
        size = len(self.pool)
        queries = np.column_stack([-2 * size * queries, size * (queries**2).sum(axis=1), np.ones(len(rows))])
        keys = np.empty((len(rows), 0))
        for start in range(0, size, _BLOCK):
            block = self._points(self.pool[start : start + _BLOCK])
            offsets = size * np.einsum("ij,ij->j", block, block) + np.arange(start, start + block.shape[1])
            block = np.vstack([block, np.ones(len(offsets)), offsets])
            keys = np.hstack(
                [keys, *(queries @ block[:, i : i + _TILE] for i in range(0, len(offsets), _TILE))]
            )
            keys.partition(count, axis=1)
            keys = keys[:, : count + 1]
        squares, positions = np.divmod(np.sort(keys, axis=1).astype(np.int64), size)
        near = self.pool[positions]
        others = np.where(near[:, 1:] == rows[:, None], near[:, :1], near[:, 1:])
        return others, np.sqrt(squares[:, 1:] + self._precision)


def _centre_width_and_step(ordered: np.ndarray) -> tuple[float, float, float]:
    """The median of sorted values, the width of their middle 80%, and the usual step between neighbours."""
    values = ordered[np.isfinite(ordered)]
    steps = np.diff(values)
    steps = np.sort(steps[steps > 0])
    low, centre, high = values[[len(values) // 10, len(values) // 2, -1 - len(values) // 10]]
    step = steps[len(steps) // 2]
    return centre, max(high - low, step), step
