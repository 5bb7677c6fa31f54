"""Plots of the search: the score against each argument, and a heat map of two."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np

from declcv.phrases import number, written
from declcv.report.figures.chart import COLOURS, DOTS, INK, MUTED, Chart, colour, leading, sample, tint
from declcv.report.figures.lettering import labels
from declcv.report.model import CandidateResult, Report
from declcv.report.text.finding import scale
from declcv.report.text.steps import value_in_full

_MOST_PLOTS, _MOST_MAPS, _MOST_LEVELS, _RANGES, _MOST_JOINED = 6, 2, 12, 6, 60
DROPPED: dict[str, Any] = {"linestyle": "none", "marker": "x", "markersize": 4, "color": MUTED, "zorder": 1.9}
PROJECTED = " A cross is a dropped one, as far from its model's best as on the folds that it ran."


def search_plots(report: Report) -> Iterator[Chart]:
    scored = with_scores(report)
    keys = _varied(scored)
    strongest = sorted(keys, key=lambda key: -_effect(report, scored, key))[:_MOST_PLOTS]
    yield from (_against(report, scored, key) for key in keys if key in strongest)
    models = sorted((model.name for model in report.models), key=report.best.model.__ne__)
    by_model = ([c for c in scored if c.model == model and c.status == "ok"] for model in models)
    yield from islice(filter(None, (_heat_map(report, own) for own in by_model)), _MOST_MAPS)


def with_scores(report: Report) -> list[CandidateResult]:
    """The candidates that `comparable_scores` can place."""
    metric = report.metric
    return [c for c in report.candidates if metric in c.metrics and (c.rank or c.metrics[metric].folds)]


def comparable_scores(report: Report, candidates: Sequence[CandidateResult]) -> list[float]:
    """The candidates' means. A dropped one's folds may be easy, so it gets its model's best less its lag."""
    metric, winner = report.metric, report.candidates[report.best.candidate]
    worst_first = sorted((c for c in report.candidates if c.rank), key=lambda c: -(c.rank or 0))
    best_of = {c.model: c for c in worst_first}

    def score(candidate: CandidateResult) -> float:
        own, best = candidate.metrics[metric], best_of.get(candidate.model, winner).metrics[metric]
        return own.mean + (best.mean - fmean(best.folds[i] for i in candidate.ran) if candidate.ran else 0)

    return list(map(score, candidates))


def _varied(candidates: Sequence[CandidateResult]) -> list[str]:
    """The grid keys that take more than one value."""
    seen: dict[str, set[str]] = {}
    for candidate in candidates:
        for key, value in candidate.params.items():
            seen.setdefault(key, set()).add(repr(value))
    return [key for key, values in seen.items() if len(values) > 1]


def _all_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _means(report: Report, candidates: Sequence[CandidateResult]) -> tuple[np.ndarray, int]:
    """The candidates' scores, and the sign that makes higher ones better."""
    metric = report.metric
    sign = 1 if report.estimate.metrics[metric].higher_is_better else -1
    return np.array(comparable_scores(report, candidates)), sign


def _best_by(levels: np.ndarray, merit: np.ndarray, count: int) -> np.ndarray:
    best = np.full(count, -np.inf)
    np.maximum.at(best, levels, merit)
    return best


def _levels(values: Sequence[Any], merit: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each value's level, and the levels' names. Many numbers form ranges; many names keep their best."""
    if _all_numbers(values):
        distinct, codes = np.unique(np.array(values, float), return_inverse=True)
        if len(distinct) <= _MOST_LEVELS:
            return codes, [
                written(value) for value in sorted(dict(zip(codes.tolist(), values, strict=True)).values())
            ]
        each = math.ceil(len(distinct) / _RANGES)
        return codes // each, [f"≥ {start:.4g}" for start in distinct[::each]]
    by_text = {repr(value): value for value in values}
    positions = {text: i for i, text in enumerate(by_text)}
    codes = np.array([positions[repr(value)] for value in values])
    names = [value_in_full(value) for value in by_text.values()]
    if len(names) <= _MOST_LEVELS:
        return codes, names
    kept, places = leading(_best_by(codes, merit, len(names)), _MOST_LEVELS - 1)
    return places[codes], [*(names[i] for i in kept), "(others)"]


def _effect(report: Report, scored: Sequence[CandidateResult], key: str) -> float:
    """How far apart the mean scores of a key's values are."""
    candidates = [c for c in scored if key in c.params]
    means, sign = _means(report, candidates)
    at = _levels([c.params[key] for c in candidates], sign * means)[0]
    return float(np.ptp(np.bincount(at, means) / np.bincount(at)))


def _multiplies(values: np.ndarray) -> bool:
    """Whether numbers crowd the low end of a wide range, and so need a logarithmic axis."""
    distinct = np.unique(values)
    return bool(0 < 50 * distinct[0] <= distinct[-1] and np.median(distinct) <= distinct[-1] / 4)


def _against(report: Report, scored: Sequence[CandidateResult], key: str) -> Chart:
    candidates = [c for c in scored if key in c.params]
    values, (means, sign) = [c.params[key] for c in candidates], _means(report, candidates)
    short = key.removeprefix(f"{candidates[0].model}.")
    chart = Chart(f"search-{key}", f"Score against {key}", short, report.metric, height=130)
    if numeric := _all_numbers(values):
        if _multiplies(x := np.array(values, float)):
            chart.log_scale("x")
        elif all(isinstance(value, int) for value in values):
            chart.whole_ticks("x")
    else:
        x, names = _levels(values, sign * means)
        chart.name_ticks("x", names)
    owners = np.array([c.model if c.status == "ok" else None for c in candidates], object)
    models = [model.name for model in report.models]
    if dropped := [i for i, owner in enumerate(owners) if owner is None]:
        dots = np.array(dropped)[sample(len(dropped))]
        chart.axes.plot(x[dots], means[dots], **DROPPED, label="dropped (projected)")
    shown = [(i, label) for i, label in enumerate(labels(models)) if models[i] in owners][: len(COLOURS)]
    for i, label in shown:
        own, paint = np.flatnonzero(owners == models[i]), colour(i)
        distinct, codes = np.unique(x[own], return_inverse=True)
        joined, dots = len(distinct) <= min(_MOST_JOINED, len(own) / 2), own[sample(len(own))]
        line = "-" if numeric and report.spec["search"]["method"] == "grid" else "none"
        label *= len(shown) > 1
        if joined:
            best = sign * _best_by(codes, sign * means[own], len(distinct))
            chart.axes.plot(x[dots], means[dots], **DOTS, color=paint, alpha=0.35)
            chart.axes.plot(
                distinct, best, marker="o", markersize=4, linestyle=line, color=paint, label=label
            )
        else:
            dots = dots[np.argsort(x[dots], kind="stable")]
            line = line if len(distinct) == len(own) <= _MOST_JOINED else "none"
            chart.axes.plot(
                x[dots], means[dots], marker="o", markersize=4, linestyle=line, color=paint, label=label
            )
        chart.caption = "A dot is a candidate." + " The best at each value is solid." * joined
    winner = report.candidates[report.best.candidate]
    chart.caption += PROJECTED * bool(dropped)
    if at := [i for i, candidate in enumerate(candidates) if candidate is winner]:
        mark_winner(chart, x[at], means[at])
    return chart


def mark_winner(chart: Chart, x: Any, y: Any) -> None:
    chart.axes.plot(x, y, "o", markersize=10, fillstyle="none", color=INK, label="winner")
    chart.axes.margins(0.07)


def _heat_map(report: Report, own: Sequence[CandidateResult]) -> Chart | None:
    """One model's scores over the two arguments that move them most."""
    keys = [key for key in _varied(own) if all(key in candidate.params for candidate in own)]
    if len(keys) < 2 or len(own) < 4:
        return None
    means, sign = _means(report, own)
    levels = {key: _levels([c.params[key] for c in own], sign * means) for key in keys}
    strongest = sorted(keys, key=lambda key: -_effect(report, own, key))[:2]
    x, y = sorted(strongest, key=lambda key: len(levels[key][1]))
    (across, columns), (down, rows) = levels[x], levels[y]
    best = _best_by(down * len(columns) + across, sign * means, len(rows) * len(columns))
    filled = np.flatnonzero(np.isfinite(best))
    low, spread = best[filled].min(), np.ptp(best[filled])
    best, like = best.reshape(len(rows), len(columns)), scale(report.estimate.metrics[report.metric])
    colours = tint(np.clip((best - low) / spread, 0, 1) if spread else np.full(best.shape, 0.5))
    colours[np.isinf(best)] = 1
    texts = [[number(sign * v, like) if math.isfinite(v) else "" for v in row] for row in best.tolist()]
    note = "A cell shows the best of its candidates" * (len(filled) < len(own))
    if any(c.status == "dropped" for c in report.candidates):
        note = "Only the candidates that ran every fold"
    model, several = own[0].model, len(report.models) > 1
    x, y = (key.removeprefix(f"{model}.") for key in (x, y))
    name, title = (
        "heat-map" + f"-{model}" * several,
        f"{report.metric}{f' of {model}' * several} by {y} and {x}",
    )
    chart = Chart(name, title, x, y, note=note, height=max(130, 16 * len(rows)), wide=len(columns) > 7)
    chart.caption = "A stronger colour is better."
    chart.matrix(columns, rows, colours, texts)
    return chart
