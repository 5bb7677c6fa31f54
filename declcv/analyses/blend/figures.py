"""The plot of each model's share of the blends."""

from collections.abc import Iterator

from declcv.analyses.blend.record import BlendSummary
from declcv.report.figures.chart import DOTS, MUTED, Chart, model_colour
from declcv.report.model import Report
from declcv.report.text.search import weight_by_model

_MOST_ROWS = 28


def weights_plot(report: Report, blend: BlendSummary) -> Iterator[Chart]:
    """The weight of each model's candidates in the final blend, and in each outer fold's."""
    if len(report.models) == 1:
        return
    final = weight_by_model(report, report.best.members)
    names = sorted((model.name for model in report.models), key=lambda name: -final[name])[:_MOST_ROWS]
    rows = range(len(names))
    chart = Chart("blend", "Each model's share of the blend", "weight", height=max(55, 20 * len(names)))
    chart.name_ticks("y", names)
    if len(blend.folds) > 1:
        chart.caption = "Models that predict alike can trade their shares with little change in the score."
        folds = [weight_by_model(report, members) for members in blend.folds]
        shares = [fold[name] for fold in folds for name in names]
        chart.axes.plot(shares, [*rows] * len(folds), **DOTS, color=MUTED, alpha=0.5, label="an outer fold")
    shares = [final[name] for name in names]
    colours = [model_colour(report, name) for name in names]
    chart.axes.scatter(shares, rows, s=50, c=colours, linewidths=0, zorder=3, label="the final blend")
    chart.axes.set_xlim(-0.04, 1.04)
    yield chart
