"""`grid-edge`: the winner is at the end of a numeric range that could go further."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from declcv.checks.base import Verdict, scale_of
from declcv.checks.sample import ranked
from declcv.phrases import joined
from declcv.spec.compile.arguments import invalid_arguments
from declcv.spec.compile.axes import GridAxis
from declcv.spec.compile.grid import value_at
from declcv.study.search import Search

_GAIN, _EFFORT_GAIN = 0.0005, 0.002
"""The winner must beat every candidate away from its end by this, or for a loss by this share."""
_NO_SCALE = re.compile("random_state|seed|n_jobs|verbose")
_EFFORT = re.compile("n_estimators|max_iter|n_init")
"""More of these never stops helping a little, so the gain must also be three standard errors."""
_FRACTION = re.compile(r"subsample|colsample\w*|\w*(fraction|ratio)")
_WIDTH = re.compile("k|n_components|max_features|n_features_to_select")


def check(search: Search) -> Verdict:
    params = search.experiment.candidates[search.winner.candidate].params
    ranges = dict(_ranges(search))
    if not ranges:
        return Verdict("skip", "The winner has no numeric grid key with three or more values.")
    ends = {key: end for key, axes in ranges.items() if (end := _open_end(search, key, axes))}
    if not ends:
        return Verdict("pass", "The winner isn't at an end of the grid where going further promises a gain.")
    where = [
        f"the {'high' if end > 0 else 'low'} end of {key} ({params[key]:.4g})" for key, end in ends.items()
    ]
    more = [f"{'higher' if end > 0 else 'lower'} values of {key}" for key, end in ends.items()]
    return Verdict(
        "warn",
        f"The winner is at {joined(where, 3)}, and the score still improves there. "
        f"Add {joined(more, 3)} to the grid.",
    )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _ranges(search: Search) -> Iterator[tuple[str, list[GridAxis]]]:
    """The winner's numeric keys, each with its axes in the grids that allow the winner's other choices."""
    winner = search.experiment.candidates[search.winner.candidate]
    choices = {key: value for key, value in winner.params.items() if not _is_number(value)}
    grids = [
        grid
        for grid in search.experiment.compiled.grids[winner.model]
        if all(choices[d.key] in d.axis.values for d in grid if d.key in choices)
    ]
    for key in winner.params:
        if key not in choices and not _NO_SCALE.fullmatch(key.rpartition(".")[2]):
            axes = [d.axis for grid in grids for d in grid if d.key == key]
            if any(axis.distribution for axis in axes) or len(_numbers(axes)) >= 3:
                yield key, axes


def _numbers(axes: list[GridAxis]) -> list[float]:
    return sorted({value for axis in axes for value in axis.values if _is_number(value)})


def _merits(search: Search) -> dict[int, float]:
    """One that lost a race is as far behind the winner as it was on its folds, or last if it ran none."""
    merit = dict(search.scores)
    for c in search.folds.keys() - merit.keys() - search.errors.keys():
        own = (
            search.scoreboard.signed_scores(search.ranked(c).level, [c, search.winner.candidate])
            if search.folds[c]
            else {}
        )
        merit[c] = (
            merit[search.winner.candidate] + own[c] - own[search.winner.candidate]
            if len(own) == 2
            else -np.inf
        )
    return dict(sorted(merit.items()))


def _open_end(search: Search, key: str, axes: list[GridAxis]) -> int:
    """1 or -1 if the range should be extended up or down, else 0."""
    candidates, merit, numbers = search.experiment.candidates, _merits(search), _numbers(axes)
    winner = candidates[search.winner.candidate]
    tried = {
        c: candidates[c].params[key]
        for c in merit
        if candidates[c].model == winner.model and _is_number(candidates[c].params.get(key))
    }
    # A distribution has no last value, so its outer tenth stands for that.
    drawn = axes[0].distribution if len(axes) == 1 else None
    low, high = drawn.ppf([0.1, 0.9]) if drawn else (numbers[0], numbers[-1])
    end = int(winner.params[key] >= high) - int(winner.params[key] <= low)
    inner = [c for c, value in tried.items() if (value < high if end > 0 else value > low)]
    if not end or not inner or not _can_pass(search, key, axes, numbers[-1 if end > 0 else 0], end):
        return 0
    metric, rival = search.experiment.metrics[0], max(inner, key=merit.__getitem__)
    gain, least = (
        merit[search.winner.candidate] - merit[rival],
        _GAIN * scale_of(metric, merit[search.winner.candidate]),
    )
    if _EFFORT.fullmatch(key.rpartition(".")[2]):
        least = least * _EFFORT_GAIN / _GAIN
        if metric in search.experiment.levels.ranking.metrics and search.folds[rival]:
            other = search.ranked(rival)
            gains = search.scoreboard.results(other.level, search.winner.candidate).folds(
                metric
            ) - other.folds(metric)
            least = max(least, 3 * gains.std() / np.sqrt(max(len(gains) - 1, 1)))
    if drawn:  # The other keys vary too, so one draw may be at an end by luck. Ask for a trend.
        values, scores = (
            ranked(np.array(v)) - 0.5 for v in (list(tried.values()), [merit[c] for c in tried])
        )
        if end * (values * scores).mean() <= 1.64 * values.std() * scores.std() / np.sqrt(len(tried)):
            return 0
    return end if gain > least else 0


def _can_pass(search: Search, key: str, axes: list[GridAxis], last: float, end: int) -> bool:
    """Whether there is any value beyond the last one that the grid doesn't cover."""
    experiment, (path, _, name) = search.experiment, key.rpartition(".")
    whole = type(last) is int
    if end < 0 and (
        last == 0 or (whole and last == -1) or (whole and last == 1 and name not in ("C", "alpha", "gamma"))
    ):
        return False
    if end > 0 and (
        any(value in (None, "all", -1) for axis in axes if axis.listed for value in axis.values)
        or (last == 1 and _FRACTION.fullmatch(name))
        or (whole and _WIDTH.fullmatch(name) and last == len(experiment.features_used))
        or np.isinf(last)
    ):
        return False
    owner = value_at(experiment.candidates[search.winner.candidate].recipe, path)
    beyond = [last + end] if whole else []
    beyond += [last + end * 0.02 * abs(last or 1)] if not whole or (last == 1 and end < 0) else []
    return any(
        all(argument != name for argument, *_ in invalid_arguments(owner.with_args(**{name: value})))
        for value in beyond
    )
