"""Plots of the search: the score against each argument, and a heat map of two."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from declcv.phrases import number, span, written
from declcv.report.figures.axes import fitting, leading, linear, names
from declcv.report.figures.chart import COLOURS, Chart, Figure, colour, matrix
from declcv.report.model import CandidateResult, Report
from declcv.report.text.findings import scale

_MOST_PLOTS, _MOST_MAPS, _MOST_LEVELS, _RANGES, _MOST_JOINED = 12, 4, 12, 6, 60


def search_plots(report: Report) -> Iterator[Figure]:
    scored = [candidate for candidate in report.candidates if candidate.status == "ok"]
    yield from (_against(report, scored, key) for key in _varied(scored)[:_MOST_PLOTS])
    by_model = ([c for c in scored if c.model == model.name] for model in report.models)
    yield from islice(filter(None, (_heat_map(report, own) for own in by_model)), _MOST_MAPS)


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
    return np.array([c.metrics[metric].mean for c in candidates]), sign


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
    labels = [written(value) for value in by_text.values()]
    if len(labels) <= _MOST_LEVELS:
        return codes, labels
    kept, places = leading(_best_by(codes, merit, len(labels)), _MOST_LEVELS - 1)
    return places[codes], [*(labels[i] for i in kept), "(others)"]


def _against(report: Report, scored: Sequence[CandidateResult], key: str) -> Figure:
    candidates = [c for c in scored if key in c.params]
    values, (means, sign) = [c.params[key] for c in candidates], _means(report, candidates)
    if _all_numbers(values):
        x, axis = np.array(values, float), fitting(key, values)
    else:
        x, labels = _levels(values, sign * means)
        axis = names(key, labels)
    chart, legend = Chart(axis, linear(report.metric, means)), []
    owners = np.array([c.model for c in candidates], object)
    for series, model in [(i, m.name) for i, m in enumerate(report.models) if m.name in owners][:COLOURS]:
        own = owners == model
        distinct, codes = np.unique(x[own], return_inverse=True)
        chart.dots(x[own], means[own], f"{colour(series)} faint", 3)
        if len(distinct) <= _MOST_JOINED:
            best = sign * _best_by(codes, sign * means[own], len(distinct))
            chart.dots(distinct, best, colour(series))
            if not axis.named:
                chart.line(distinct, best, colour(series))
        if len(report.models) > 1:
            legend.append((f"{colour(series)} dot", written(model)))
    winner = report.candidates[report.best.candidate]
    if at := [i for i, candidate in enumerate(candidates) if candidate is winner]:
        chart.dots(x[at], means[at], "ring", 7)
        legend.append(("ring dot", "winner"))
    caption = "A dot is a candidate." + " The best at each value is solid." * (
        len(np.unique(x)) < min(len(x), _MOST_JOINED)
    )
    return chart.figure("argument", f"Score against {written(key)}", caption, legend)


def _heat_map(report: Report, own: Sequence[CandidateResult]) -> Figure | None:
    """One model's scores over the two arguments that move them most."""
    keys = [key for key in _varied(own) if all(key in candidate.params for candidate in own)]
    if len(keys) < 2:
        return None
    means, sign = _means(report, own)
    levels = {key: _levels([c.params[key] for c in own], sign * means) for key in keys}
    effects = {key: np.ptp(np.bincount(at, means) / np.bincount(at)) for key, (at, _) in levels.items()}
    strongest = sorted(keys, key=lambda key: -effects[key])[:2]
    x, y = sorted(strongest, key=lambda key: len(levels[key][1]))
    (across, columns), (down, rows) = levels[x], levels[y]
    best = _best_by(down * len(columns) + across, sign * means, len(rows) * len(columns))
    filled = np.flatnonzero(np.isfinite(best))
    low, spread = best[filled].min(), np.ptp(best[filled])
    chart, like = matrix(x, columns, y, rows), scale(report.estimate.metrics[report.metric])
    for cell in filled.tolist():
        (row, column), text = divmod(cell, len(columns)), number(sign * best[cell], like)
        shade = float((best[cell] - low) / spread) if spread else 0.5
        chart.cell(column, row, shade, text, f"{columns[column]}, {rows[row]}: {text}")
    caption = (
        f"Darker is better: {written(report.metric)} from {span((sign * low, sign * (low + spread)), like)}."
    )
    caption += " A cell shows the best of its candidates." * (len(filled) < len(own))
    return chart.figure("heat-map", f"{written(y)} and {written(x)}", caption)
