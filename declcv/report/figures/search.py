"""Plots of the search: the score against each argument, and a heat map of two."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from declcv.phrases import number, short_text
from declcv.report.figures.chart import (
    COLOURS,
    DOTS,
    INK,
    MOST_DOTS,
    MUTED,
    Chart,
    leading,
    model_colour,
    sample,
    tint,
)
from declcv.report.figures.lettering import labels
from declcv.report.model import CandidateResult, Report
from declcv.report.text.finding import scale
from declcv.report.text.search import best_noun
from declcv.report.text.steps import value_in_full

_MOST_PLOTS = 6
_PLOTS_ON_PAGE = 2
_MOST_HEAT_MAPS = 2
_MOST_POSITIONS = 12
_RANGES = 6
_MOST_JOINED = 60
DROPPED: dict[str, Any] = {"linestyle": "none", "marker": "x", "markersize": 4, "color": MUTED, "zorder": 1.9}
PROJECTED = "A cross is a dropped candidate, as far from its model's best as on the folds that it ran."
_BEST_IS_SOLID = "The best at each value is solid"


def search_plots(report: Report) -> Iterator[Chart]:
    """The score against the grid keys that move it most, and as heat maps over pairs of them.

    The page shows the first heat map, and the two strongest keys that this map doesn't show in full.
    """
    scored = with_scores(report)
    heat_maps = list(islice(_heat_maps(report, scored), _MOST_HEAT_MAPS))
    keys = _varied_keys(scored)
    strongest = sorted(keys, key=lambda key: -_effect(report, scored, key))[:_MOST_PLOTS]
    mapped_keys = heat_maps[0].keys_in_full if heat_maps else []
    on_page = [key for key in strongest if key not in mapped_keys][:_PLOTS_ON_PAGE]
    for key in keys:
        if key in strongest:
            chart = _key_plot(report, scored, key)
            chart.on_request = key not in on_page
            yield chart
    for position, heat_map in enumerate(heat_maps):
        heat_map.chart.on_request = position > 0
        yield heat_map.chart


def with_scores(report: Report) -> list[CandidateResult]:
    """The candidates that a plot can show: the finalists, and dropped ones with a score on some fold."""
    metric = report.metric
    return [c for c in report.candidates if metric in c.metrics and (c.rank or c.metrics[metric].folds)]


def comparable_scores(report: Report, candidates: Sequence[CandidateResult]) -> list[float]:
    """The candidates' scores on the first metric, as they can be compared in one plot.

    A candidate that a race dropped may have run only easy folds. It gets the score of its model's best, less
    how far it was behind that on those folds.
    """
    winner = report.candidates[report.best.candidate]
    worst_first = sorted((c for c in report.candidates if c.rank), key=lambda c: -(c.rank or 0))
    best_of_model = {candidate.model: candidate for candidate in worst_first}

    def score(candidate: CandidateResult) -> float:
        """A finalist's mean, or a dropped candidate's mean corrected for the folds that it ran."""
        mean = candidate.metrics[report.metric].mean
        if not candidate.ran:
            return mean
        best = best_of_model.get(candidate.model, winner).metrics[report.metric]
        by_fold = best.by_fold()
        return mean + best.mean - fmean(by_fold[fold] for fold in candidate.ran)

    return list(map(score, candidates))


def _varied_keys(candidates: Sequence[CandidateResult]) -> list[str]:
    """The grid keys that take more than one value."""
    seen: dict[str, set[str]] = {}
    for candidate in candidates:
        for key, value in candidate.params.items():
            seen.setdefault(key, set()).add(repr(value))
    return [key for key, values in seen.items() if len(values) > 1]


def _all_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _direction(report: Report) -> int:
    """The factor that makes higher scores of the first metric better."""
    return int(report.estimate.metrics[report.metric].signed(1))


def _signed_scores(report: Report, candidates: Sequence[CandidateResult]) -> np.ndarray:
    """The candidates' comparable scores, negated if lower ones are better."""
    return _direction(report) * np.array(comparable_scores(report, candidates))


def _best_by_position(places_on_axis: np.ndarray, signed_scores: np.ndarray, count: int) -> np.ndarray:
    """The highest score at each of `count` places on an axis, or minus infinity where there is none."""
    best = np.full(count, -np.inf)
    np.maximum.at(best, places_on_axis, signed_scores)
    return best


def _axis_positions(values: Sequence[Any], signed_scores: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each candidate's position on an axis for its value of a grid key, and the positions' names.

    Too many numbers are put in ranges. Of too many other values, those with the best scores keep their own.
    """
    if _all_numbers(values):
        distinct, codes = np.unique(np.array(values, float), return_inverse=True)
        if len(distinct) <= _MOST_POSITIONS:
            value_at = dict(zip(codes.tolist(), values, strict=True))
            return codes, [short_text(value) for value in sorted(value_at.values())]
        per_range = math.ceil(len(distinct) / _RANGES)
        return codes // per_range, [f"≥ {start:.4g}" for start in distinct[::per_range]]
    by_text = {repr(value): value for value in values}
    positions = {text: i for i, text in enumerate(by_text)}
    codes = np.array([positions[repr(value)] for value in values])
    names = [value_in_full(value) for value in by_text.values()]
    if len(names) <= _MOST_POSITIONS:
        return codes, names
    kept, places = leading(_best_by_position(codes, signed_scores, len(names)), _MOST_POSITIONS - 1)
    return places[codes], [*(names[i] for i in kept), "(others)"]


def _effect(report: Report, scored: Sequence[CandidateResult], key: str) -> float:
    """How far apart the mean scores of a grid key's values are."""
    candidates = [candidate for candidate in scored if key in candidate.params]
    scores = _signed_scores(report, candidates)
    places_on_axis, _ = _axis_positions([candidate.params[key] for candidate in candidates], scores)
    return float(np.ptp(np.bincount(places_on_axis, scores) / np.bincount(places_on_axis)))


def _needs_log_axis(values: np.ndarray) -> bool:
    """Whether numbers crowd the low end of a wide range, and so need a logarithmic axis."""
    distinct = np.unique(values)
    return bool(0 < 50 * distinct[0] <= distinct[-1] and np.median(distinct) <= distinct[-1] / 4)


def _key_plot(report: Report, scored: Sequence[CandidateResult], key: str) -> Chart:
    """Each candidate's score against its value of one grid key."""
    candidates = [candidate for candidate in scored if key in candidate.params]
    values = [candidate.params[key] for candidate in candidates]
    scores = np.array(comparable_scores(report, candidates))
    argument = key.removeprefix(f"{candidates[0].model}.")
    chart = Chart(f"search-{key}", f"Score against {key}", argument, report.metric, height=130)
    chart.add_note("A dot is a candidate's selection score")
    x = _place_on_x_axis(chart, values, _direction(report) * scores)

    dropped = np.flatnonzero([candidate.status != "ok" for candidate in candidates])
    if len(dropped):
        crosses = dropped[sample(len(dropped))]
        chart.axes.plot(x[crosses], scores[crosses], **DROPPED, label="dropped (projected)")
        chart.caption = PROJECTED
    finished_models = np.array([c.model if c.status == "ok" else None for c in candidates], object)
    models = [model.name for model in report.models if model.name in finished_models][: len(COLOURS)]
    is_ordered_grid = _all_numbers(values) and report.spec["search"]["method"] == "grid"
    for model, label in zip(models, labels(models), strict=True):
        rows = np.flatnonzero(finished_models == model)
        look = {
            "color": model_colour(report, model),
            "label": label if len(models) > 1 else "",
            "linestyle": "-" if is_ordered_grid else "none",
        }
        _draw_candidates(chart, x[rows], scores[rows], _direction(report), look)
    if len(dropped) > MOST_DOTS or any(np.sum(finished_models == model) > MOST_DOTS for model in models):
        chart.add_note(f"A sample of the {len(candidates):,} candidates")
    note_screened(chart, [candidate for candidate in report.candidates if key in candidate.params])
    winner = report.candidates[report.best.candidate]
    if rows_of_winner := [row for row, candidate in enumerate(candidates) if candidate is winner]:
        mark_winner(report, chart, x[rows_of_winner], scores[rows_of_winner])
    return chart


def _place_on_x_axis(chart: Chart, values: Sequence[Any], signed_scores: np.ndarray) -> np.ndarray:
    """Give the chart an x axis that suits a grid key's values, and return their places on it."""
    if not _all_numbers(values):
        places_on_axis, names = _axis_positions(values, signed_scores)
        chart.name_ticks("x", names)
        return places_on_axis
    numbers = np.array(values, float)
    if _needs_log_axis(numbers):
        chart.log_scale("x")
    elif all(isinstance(value, int) for value in values):
        chart.whole_ticks("x")
    return numbers


def _draw_candidates(
    chart: Chart, x: np.ndarray, scores: np.ndarray, direction: int, look: dict[str, Any]
) -> None:
    """Draw one model's candidates. Where many share each x, they are pale, and the best at each is solid."""
    distinct, places_on_axis = np.unique(x, return_inverse=True)
    dots = sample(len(x))
    solid = {"marker": "o", "markersize": 4, **look}
    if len(distinct) <= min(_MOST_JOINED, len(x) / 2):
        best = direction * _best_by_position(places_on_axis, direction * scores, len(distinct))
        chart.axes.plot(x[dots], scores[dots], **DOTS, color=look["color"], alpha=0.35)
        chart.axes.plot(distinct, best, **solid)
        if _BEST_IS_SOLID not in chart.note:
            chart.add_note(_BEST_IS_SOLID)
        return
    if len(distinct) < len(x) or len(x) > _MOST_JOINED:
        solid["linestyle"] = "none"
    dots = dots[np.argsort(x[dots], kind="stable")]
    chart.axes.plot(x[dots], scores[dots], **solid)


def mark_winner(report: Report, chart: Chart, x: Any, y: Any) -> None:
    """Draw a ring around the dot of the winner, or of a blend's best member."""
    chart.axes.plot(x, y, "o", markersize=10, fillstyle="none", color=INK, label=best_noun(report))
    chart.axes.margins(0.07)


def note_screened(chart: Chart, candidates: Sequence[CandidateResult]) -> None:
    """Say how many of its candidates a chart has, if a race dropped others before they had a score."""
    tried = [candidate for candidate in candidates if candidate.status != "inner"]
    screened = sum(candidate.ran == [] for candidate in tried)
    if screened:
        raced = sum(candidate.status == "ok" or bool(candidate.ran) for candidate in tried)
        chart.add_note(f"Only {raced:,} of {len(tried):,} candidates")
        chart.add_note(f"The race dropped {screened:,} in its first round, before they had a score on a fold")


class _HeatMap(NamedTuple):
    chart: Chart
    keys_in_full: list[str]
    """The grid keys of its axes for which it shows every value, and dropped no candidate."""


def _heat_maps(report: Report, scored: Sequence[CandidateResult]) -> Iterator[_HeatMap]:
    """One for each model with at least two varied keys, the winner's model first."""
    for model in sorted(report.models, key=lambda model: model.name != report.best.model):
        finished = [c for c in scored if c.model == model.name and c.status == "ok"]
        keys = [key for key in _varied_keys(finished) if all(key in c.params for c in finished)]
        if len(keys) >= 2 and len(finished) >= 4:
            strongest = sorted(keys, key=lambda key: -_effect(report, finished, key))[:2]
            yield _heat_map(report, finished, strongest)


def _heat_map(report: Report, candidates: Sequence[CandidateResult], keys: list[str]) -> _HeatMap:
    """The best score of one model's candidates at each pair of values of two grid keys."""
    scores = _signed_scores(report, candidates)
    places_on_axis = {key: _axis_positions([c.params[key] for c in candidates], scores) for key in keys}
    x_key, y_key = sorted(keys, key=lambda key: len(places_on_axis[key][1]))
    across, columns = places_on_axis[x_key]
    down, rows = places_on_axis[y_key]
    best = _best_by_position(down * len(columns) + across, scores, len(rows) * len(columns))
    best = best.reshape(len(rows), len(columns))

    model = candidates[0].model
    x_label = x_key.removeprefix(f"{model}.")
    y_label = y_key.removeprefix(f"{model}.")
    name = f"heat-map-{model}" if len(report.models) > 1 else "heat-map"
    subject = f"{report.metric} of {model}" if len(report.models) > 1 else report.metric
    title = f"{subject} by {y_label} and {x_label}"
    chart = Chart(name, title, x_label, y_label, height=max(130, 16 * len(rows)), wide=len(columns) > 7)
    chart.add_note("Selection scores. A stronger colour is better")
    if np.isfinite(best).sum() < len(candidates):
        chart.add_note("A cell shows the best of its candidates")
    statuses = [c.status for c in report.candidates if c.model == model and c.status != "inner"]
    raced = "dropped" in statuses
    if raced:
        chart.add_note(f"Only the {len(candidates):,} of {len(statuses):,} candidates that ran every fold")
    like = scale(report.estimate.metrics[report.metric])
    cells = (_direction(report) * best).tolist()
    texts = [[number(score, like) if math.isfinite(score) else "" for score in row] for row in cells]
    chart.matrix(columns, rows, _shades(best, model_colour(report, model)), texts)
    in_full = [key for key in keys if len({repr(c.params[key]) for c in candidates}) <= _MOST_POSITIONS]
    return _HeatMap(chart, [] if raced else in_full)


def _shades(best: np.ndarray, colour: str) -> np.ndarray:
    """RGB colours from pale for the lowest value to full for the highest. An empty cell is white."""
    filled = best[np.isfinite(best)]
    strength = np.full(best.shape, 0.5)
    if np.ptp(filled):
        strength = np.clip((best - filled.min()) / np.ptp(filled), 0, 1)
    shades = tint(strength, colour)
    shades[np.isinf(best)] = 1
    return shades
