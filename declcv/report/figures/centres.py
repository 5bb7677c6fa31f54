"""The plot of each centre's score, for folds that are centres."""

from declcv.report.figures.chart import COLOURS, MUTED, Chart
from declcv.report.model import Report
from declcv.report.text.folds import NOT_ESTIMABLE


def centre_plot(report: Report) -> Chart:
    """The first metric in each centre with its interval, against the estimate with its own."""
    centres = report.estimate.centres
    estimate = report.estimate.metrics[report.metric]
    chart = Chart("centres", "Each fold, with 95% interval", report.metric, height=55)
    chart.add_note("Test rows are in brackets")
    chart.caption = f"{'Higher' if estimate.higher_is_better else 'Lower'} is better."
    names = [f"{fold.name or number} ({fold.test:,})" for number, fold in enumerate(report.folds, 1)]
    chart.name_ticks("y", names)
    axes = chart.axes
    scored = {row: centre for row, centre in enumerate(centres) if centre}
    chart.bars(list(scored), [c.score for c in scored.values()], [c.interval for c in scored.values()])
    for row in sorted(set(range(len(centres))) - scored.keys()):
        axes.text(0.02, row, NOT_ESTIMABLE, transform=axes.get_yaxis_transform(), va="center", color=MUTED)
    label = "all folds pooled" if estimate.pooled else "mean over folds"
    axes.axvline(estimate.mean, color=COLOURS[0], linewidth=1, label=label)
    axes.axvspan(*estimate.interval, color=COLOURS[0], alpha=0.12, linewidth=0, label="its 95% interval")
    return chart
