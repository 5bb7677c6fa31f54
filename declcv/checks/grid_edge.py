"""`grid-edge`: the winner is at the end of a numeric range that could go further."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from declcv.checks.base import Check, Context, Verdict, scale_of
from declcv.core.variable import ranked
from declcv.phrases import joined
from declcv.spec.compile.arguments import invalid_arguments
from declcv.spec.compile.axes import GridAxis
from declcv.spec.compile.grid import value_at
from declcv.study.search import Search

_GAIN = 0.0005
"""The winner must beat every candidate away from its end by this, or for a loss by this share."""
_EFFORT_GAIN = 0.002
"""The least gain for the arguments that `_EFFORT` matches."""
_NO_SCALE = re.compile("random_state|seed|n_jobs|verbose")
_EFFORT = re.compile("n_estimators|max_iter|n_init")
"""More of these never stops helping a little, so the gain must also be three standard errors."""
_FRACTION = re.compile(r"subsample|colsample\w*|\w*(fraction|ratio)")
_WIDTH = re.compile("k|n_components|max_features|n_features_to_select")


def check(context: Context) -> Verdict:
    """Warn of each numeric key on which the winner is at an end, and the score still improves."""
    search = context.search
    params = search.experiment.candidates[search.winner.candidate].params
    subject = "The best candidate" if search.winner.is_blend else "The winner"
    ranges = dict(_numeric_ranges(search))
    if not ranges:
        return Verdict("skip", f"{subject} has no numeric grid key with three or more values.")
    ends = {key: end for key, axes in ranges.items() if (end := _open_end(search, key, axes))}
    if not ends:
        return Verdict("pass", f"{subject} isn't at an end of the grid where going further promises a gain.")
    where = [
        f"the {'high' if end > 0 else 'low'} end of {key} ({params[key]:.4g})" for key, end in ends.items()
    ]
    more = [f"{'higher' if end > 0 else 'lower'} values of {key}" for key, end in ends.items()]
    return Verdict(
        "warn",
        f"{subject} is at {joined(where, 3)}, and the score still improves there. "
        f"Add {joined(more, 3)} to the grid.",
    )


def _counts_effort(key: str) -> bool:
    """Whether a grid key sets an amount of work, such as `n_estimators`, of which more never harms."""
    return bool(_EFFORT.fullmatch(key.rpartition(".")[2]))


def _is_number(value: Any) -> bool:
    """Whether a value is an int or a float. Unlike `isinstance`, this leaves out `True` and `False`."""
    return type(value) in (int, float)


def _numeric_ranges(search: Search) -> Iterator[tuple[str, list[GridAxis]]]:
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
            if any(axis.distribution for axis in axes) or len(_sorted_numbers(axes)) >= 3:
                yield key, axes


def _sorted_numbers(axes: list[GridAxis]) -> list[float]:
    """The distinct numbers among the values of some axes, in rising order."""
    return sorted({value for axis in axes for value in axis.values if _is_number(value)})


def _signed_scores(search: Search) -> dict[int, float]:
    """The score of each candidate that didn't fail, signed so that greater is better.

    One that lost a race is as far behind the winner as it was on its folds, or last if it ran none.
    """
    winner = search.winner.candidate
    scores = dict(search.scores)
    for dropped in search.folds.keys() - scores.keys() - search.errors.keys():
        scores[dropped] = -np.inf
        if search.folds[dropped]:
            on_its_folds = search.scoreboard.signed_scores(search.ranked(dropped).level, [dropped, winner])
            if len(on_its_folds) == 2:
                scores[dropped] = scores[winner] + on_its_folds[dropped] - on_its_folds[winner]
    return dict(sorted(scores.items()))


def _open_end(search: Search, key: str, axes: list[GridAxis]) -> int:
    """1 or -1 if a key's range should be extended up or down, else 0.

    It should if the winner is at that end of the key's `axes`, a further value is valid, the winner clearly
    beats every candidate away from that end, and the scores haven't levelled off there.
    """
    candidates = search.experiment.candidates
    scores = _signed_scores(search)
    numbers = _sorted_numbers(axes)
    winner = candidates[search.winner.candidate]
    value_of = {
        c: candidates[c].params[key]
        for c in scores
        if candidates[c].model == winner.model and _is_number(candidates[c].params.get(key))
    }
    # A distribution has no last value, so its outer tenth stands for that.
    distribution = axes[0].distribution if len(axes) == 1 else None
    low, high = distribution.ppf([0.1, 0.9]) if distribution else (numbers[0], numbers[-1])
    end = int(winner.params[key] >= high) - int(winner.params[key] <= low)
    away_from_end = [c for c, value in value_of.items() if (value < high if end > 0 else value > low)]
    if not end or not away_from_end or not _can_extend(search, key, axes, end):
        return 0
    rival = max(away_from_end, key=scores.__getitem__)
    least_gain = _least_gain(search, key, rival)
    if scores[search.winner.candidate] - scores[rival] <= least_gain:
        return 0
    best_score_at = {value_of[c]: scores[c] for c in sorted(value_of, key=scores.__getitem__)}
    outwards = sorted(best_score_at, reverse=end < 0)
    if distribution and len(winner.params) > 1:
        # The other keys vary too, so one draw may be at an end by luck.
        outer_half = outwards[len(outwards) // 2 :]
        improves = _has_trend(outer_half, [best_score_at[value] for value in outer_half], end)
    elif distribution:
        improves = outwards[-1] == winner.params[key]
    elif _counts_effort(key):  # These level off too, but have no peak.
        improves = True
    else:
        improves = _gain_at_end({value: best_score_at[value] for value in outwards[-3:]}) > least_gain
    return end if improves else 0


def _gain_at_end(scores: dict[float, float]) -> float:
    """About how much one more step beyond the end of a range would gain, given the score at each value.

    The last of up to three values is the end. The gain is the slope there of a parabola through the scores,
    which is negative if they have levelled off so fast that the peak lies before the end.
    """
    known = {value: score for value, score in scores.items() if np.isfinite(score)}
    if len(known) < 2:
        return np.inf
    values = np.array(list(known), dtype=float)
    if values.min() > 0:
        values = np.log(values)
    steps = (values - values[-1]) / (values[-1] - values[-2])
    return float(np.polynomial.polynomial.polyfit(steps, list(known.values()), len(known) - 1)[1])


def _least_gain(search: Search, key: str, rival: int) -> float:
    """By how much the winner must beat `rival`, the best candidate away from its end of a key's range."""
    metric = search.metric
    scale = scale_of(metric, search.scores[search.winner.candidate])
    if not _counts_effort(key):
        return _GAIN * scale
    if metric not in search.experiment.levels.ranking.metrics or not search.folds[rival]:
        return _EFFORT_GAIN * scale
    rival_results = search.ranked(rival)
    winner_results = search.scoreboard.results(rival_results.level, search.winner.candidate)
    gains = winner_results.folds(metric) - rival_results.folds(metric)
    standard_error = gains.std() / np.sqrt(max(len(gains) - 1, 1))
    return max(_EFFORT_GAIN * scale, 3 * standard_error)


def _has_trend(values: list[float], scores: list[float], end: int) -> bool:
    """Whether the scores rise towards the high (1) or low (-1) end, by a one-sided rank test at 1%."""
    value_ranks = ranked(np.array(values)) - 0.5
    score_ranks = ranked(np.array(scores)) - 0.5
    standard_error = value_ranks.std() * score_ranks.std() / np.sqrt(max(len(values) - 1, 1))
    return bool(end * (value_ranks * score_ranks).mean() > 2.33 * standard_error)


def _can_extend(search: Search, key: str, axes: list[GridAxis], end: int) -> bool:
    """Whether the estimator takes a value beyond the high (1) or low (-1) end that the grid doesn't cover."""
    path, _, name = key.rpartition(".")
    last = _sorted_numbers(axes)[-1 if end > 0 else 0]
    if end < 0 and _is_lowest(name, last):
        return False
    if end > 0 and _is_highest(name, last, axes, len(search.experiment.features_used)):
        return False
    is_whole = type(last) is int
    beyond = [last + end] if is_whole else []
    if not is_whole or (last == 1 and end < 0):
        beyond.append(last + end * 0.02 * abs(last or 1))
    owner = value_at(search.experiment.candidates[search.winner.candidate].recipe, path)
    return any(
        all(argument != name for argument, *_ in invalid_arguments(owner.with_args(**{name: value})))
        for value in beyond
    )


def _is_lowest(name: str, value: float) -> bool:
    """Whether no lower value of an argument would make sense, as with 0 or a count of 1."""
    if type(value) is int and value == 1:
        return name not in ("C", "alpha", "gamma")
    return value == 0 or (type(value) is int and value == -1)


def _is_highest(name: str, value: float, axes: list[GridAxis], features: int) -> bool:
    """Whether no higher value of an argument would make sense, or the grid has one that means "no limit".

    `value` is the highest on the argument's `axes`. A fraction ends at 1, and a count of columns at the
    number of `features`.
    """
    if any(listed in (None, "all", -1) for axis in axes if axis.listed for listed in axis.values):
        return True
    if _FRACTION.fullmatch(name) and value == 1:
        return True
    if _WIDTH.fullmatch(name) and type(value) is int and value == features:
        return True
    return bool(np.isinf(value))


CHECK = Check(check, needs="results")
