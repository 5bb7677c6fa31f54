"""The plots of a forecast against its baseline."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from declcv.analyses.forecast.comparison import Comparison
from declcv.analyses.forecast.record import PartScore
from declcv.core.responses import PREDICT
from declcv.core.variable import Amounts
from declcv.phrases import counted, short_text
from declcv.report.figures.chart import ACTUAL, DOTS, MOST_DOTS, REFERENCE, Chart, sample
from declcv.report.figures.pooling import pooled_colour, pooling_note
from declcv.report.figures.splits import time_ticks
from declcv.report.model import Report

_POINTS: dict[str, Any] = {"marker": "o", "markersize": 2}
_MOST_STEPS = 200
"""A series' plot shows at most its latest so many tested steps."""


def forecast_plots(
    report: Report, comparison: Comparison, gain: Callable[[PartScore], float]
) -> Iterator[Chart]:
    """The scores over time and by series, and the series with the median, most and least `gain`."""
    periods = comparison.by_period()
    series = comparison.by_series()
    if len(periods) > 1:
        yield _over_time(report, comparison, periods)
    if len(series) > 1:
        yield _by_series(report, comparison, list(series.values()))
    if not _predicts_amounts(comparison):
        return
    if len(series) < 2:
        yield _one_series(report, comparison, next(iter(series), None), "values", "Forecast and baseline")
        return
    ranked = sorted(series, key=lambda code: gain(series[code]))
    picks = {ranked[len(ranked) // 2]: "median"} | {ranked[-1]: "best", ranked[0]: "worst"}
    for code, which in picks.items():
        title = f"{short_text(series[code].name)}: the {which} series against its baseline"
        yield _one_series(report, comparison, code, f"series-{which}", title)


def _predicts_amounts(comparison: Comparison) -> bool:
    """Whether the first variable of the target is an amount, and both sides predict it."""
    model = comparison.model
    variable = comparison.data.target.variables(model.truth)[0]
    return isinstance(variable, Amounts) and model.predicts_truth and comparison.baseline.predicts_truth


def _add_notes(chart: Chart, report: Report, comparison: Comparison) -> None:
    """Say how far ahead the forecast is, what the baseline is, and which model made the forecast."""
    chart.add_note(f"{counted(report.spec['data']['forecast']['horizon'], 'step')} ahead")
    chart.add_note(f"The baseline is {report.baseline.strategies[comparison.metric.name]}")
    chart.add_note(pooling_note(report))


def _over_time(report: Report, comparison: Comparison, periods: Mapping[int, PartScore]) -> Chart:
    """The plot of the forecast's and the baseline's score in each period."""
    assert comparison.data.times is not None
    time = report.spec["data"]["time"]
    chart = Chart("forecast-time", "Score over time", time, comparison.metric.name)
    _add_notes(chart, report, comparison)
    starts = np.array(list(periods))
    scores = [part.score for part in periods.values()]
    chart.axes.plot(starts, scores, color=pooled_colour(report), label="forecast")
    chart.axes.plot(starts, [part.baseline for part in periods.values()], **REFERENCE, label="baseline")
    labelled = starts[[0, len(starts) // 2, -1]]
    time_ticks(chart, comparison.data.times, labelled, labelled)
    return chart


def _by_series(report: Report, comparison: Comparison, series: list[PartScore]) -> Chart:
    """The plot of each series' score against its baseline's, with a line where they are equal."""
    metric = comparison.metric
    chart = Chart(
        "forecast-series",
        "Score by series",
        f"baseline's {metric.name}",
        metric.name,
    )
    _add_notes(chart, report, comparison)
    side = "above" if metric.higher_is_better else "below"
    chart.caption = f"A dot is a series. Those {side} the line beat their baseline."
    scores = np.array([(part.baseline, part.score) for part in series])
    if len(scores) > MOST_DOTS:
        chart.add_note(f"A sample of the {len(scores):,} series")
        scores = scores[sample(len(scores), MOST_DOTS)]
    chart.axes.plot(*scores.T, **DOTS, color=pooled_colour(report), alpha=0.6)
    ends = [scores.min(), scores.max()]
    chart.axes.plot(ends, ends, **REFERENCE, label="as the baseline")
    if 0 < 100 * ends[0] < ends[1]:
        chart.log_scale("x")
        chart.log_scale("y")
    return chart


def _one_series(report: Report, comparison: Comparison, code: int | None, name: str, title: str) -> Chart:
    """The tested values of the series with this code, with the forecast and the baseline."""
    data = comparison.data
    model = comparison.model
    assert model.time is not None
    assert data.times is not None
    part = np.arange(len(model))
    if data.series is not None and code is not None:
        part = part[data.series[model.rows] == code]
    part = part[np.argsort(model.time[part], kind="stable")]
    variable = data.target.variables(model.truth)[0].name
    chart = Chart(f"forecast-{name}", title, "", variable, height=110, wide=True)
    _add_notes(chart, report, comparison)
    if len(part) > _MOST_STEPS:
        chart.add_note(f"The latest {_MOST_STEPS} of {len(part):,} predictions")
        part = part[-_MOST_STEPS:]
    times = model.time[part]
    lines: tuple[tuple[str, np.ndarray, dict[str, Any]], ...] = (
        ("actual", model.truth, {"color": ACTUAL, "linewidth": 2.5, "marker": "o", "markersize": 3}),
        ("forecast", model.responses[PREDICT], {"color": pooled_colour(report), "linewidth": 1, **_POINTS}),
        ("baseline", comparison.baseline.responses[PREDICT], REFERENCE | _POINTS | {"zorder": 2}),
    )
    for label, values, look in lines:
        amounts = data.target.variables(values[part])[0].values
        chart.axes.plot(times, amounts, **look, label=label)
    time_ticks(chart, data.times, times, times)
    return chart
