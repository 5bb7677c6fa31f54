"""Plots of the estimate: beside the baseline, fold by fold, and model by model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from declcv.phrases import written
from declcv.report.figures.axes import linear, names
from declcv.report.figures.chart import Chart, Figure
from declcv.report.model import Report

_MOST_METRICS, _MOST_BARS = 6, 28


class _Bar(NamedTuple):
    label: str
    value: float
    interval: tuple[float, float]
    style: str = "c0"


def _bars(title: str, bars: Sequence[_Bar], include: Sequence[float] = ()) -> Chart:
    x = linear(title, [*include, *(end for bar in bars for end in bar.interval)])
    chart = Chart(x, names("", [bar.label for bar in bars], downwards=True), max(60, 28 * len(bars)), 22)
    for row, bar in enumerate(bars):
        chart.line(bar.interval, [row, row], f"{bar.style} thick")
        chart.dots([bar.value], [row], bar.style, 5)
    return chart


def _of(shown: Sequence[_Bar], count: int) -> str:
    return f" The first {len(shown)} of {count:,} are shown." if len(shown) < count else ""


def overview(report: Report) -> Figure:
    score, own = report.estimate.metrics[report.metric], report.estimate.selection_score
    bars = [_Bar("estimate", score.mean, score.interval)]
    if report.estimate.kind == "nested" and own is not None:
        bars.append(_Bar("selection score", own, (own, own), "c1"))
    if baseline := report.baseline.metrics.get(report.metric):
        bars.append(_Bar("baseline", baseline.mean, baseline.interval, "muted"))
    return _bars(report.metric, bars).figure("overview", "The estimate and the baseline", "")


def fold_scores(report: Report) -> Iterator[Figure]:
    """A plot for each metric that has a score on each of several folds."""
    scores = [(name, score) for name, score in report.estimate.metrics.items() if len(score.folds) > 1]
    for name, score in scores[:_MOST_METRICS]:
        folds, baseline = range(1, len(score.folds) + 1), report.baseline.metrics.get(name)
        values = [*score.folds, *score.interval, *(score.train_folds or ())]
        if baseline and abs(baseline.mean - score.mean) > 3 * (max(values) - min(values)) > 0:
            baseline = None  # So far off that it would flatten the folds.
        values += [baseline.mean] if baseline else []
        chart = Chart(linear("fold", [0.7, len(folds) + 0.3], whole=True), linear(name, values))
        legend = [("c0 dot", "test rows"), ("c0 rule", "mean"), ("c0 band", "95% interval")]
        radius = 4 if len(folds) <= 30 else 2
        chart.band(score.interval, "c0 band")
        chart.level(score.mean, "c0")
        if baseline:
            chart.level(baseline.mean, "muted dashed")
            legend.append(("muted rule dashed", "baseline"))
        if score.train_folds:
            chart.dots(folds, score.train_folds, "c1", radius)
            legend.append(("c1 dot", "training rows"))
        chart.dots(folds, score.folds, "c0", radius)
        caption = f"{'Higher' if score.higher_is_better else 'Lower'} is better."
        yield chart.figure("fold-scores", f"{written(name)} on each fold", caption, legend)


def model_plots(report: Report) -> Iterator[Figure]:
    if not report.comparisons:
        return
    scored = [(m.name, m.metrics[report.metric]) for m in report.models if report.metric in m.metrics]
    bars = [_Bar(name, score.mean, score.interval) for name, score in scored[:_MOST_BARS]]
    caption = "Estimates with 95% intervals. These can overlap even if one model wins on every fold."
    yield _bars(report.metric, bars).figure("models", "Each model", caption + _of(bars, len(scored)))

    bars = [
        _Bar(
            f"{pair.a} \N{MINUS SIGN} {pair.b}",
            pair.difference,
            pair.interval,
            "c0" if pair.p_value < 0.05 else "muted",
        )
        for pair in report.comparisons[:_MOST_BARS]
    ]
    chart = _bars(f"difference in {report.metric}", bars, include=[0])
    chart.level(0, "muted dashed", upright=True)
    caption = f"95% intervals by {report.comparisons[0].method}. The p-values are Holm-adjusted."
    legend = [("c0 dot", "p < 0.05"), ("muted dot", "can't be told apart")]
    yield chart.figure(
        "differences", "Differences between models", caption + _of(bars, len(report.comparisons)), legend
    )
