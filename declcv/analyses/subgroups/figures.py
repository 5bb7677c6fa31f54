"""The plot of a column's subgroups."""

from collections.abc import Iterator, Sequence

from declcv.analyses.subgroups.record import Subgroup
from declcv.analyses.wording import MOST_PLOT_ROWS, label_name, plot_note
from declcv.report.figures.chart import REFERENCE, Chart
from declcv.report.figures.pooling import pooling_note
from declcv.report.model import Report


def subgroup_plot(report: Report, subgroups: Sequence[Subgroup]) -> Iterator[Chart]:
    """The first metric in the largest of one column's subgroups, if any of them has a score."""
    metric = report.metric
    scored = [subgroup for subgroup in subgroups if metric in subgroup.metrics]
    if not scored:
        return
    largest = sorted(scored, key=lambda subgroup: -subgroup.rows)[:MOST_PLOT_ROWS]
    shown = sorted(largest, key=scored.index)
    column = scored[0].column
    note = plot_note(len(scored), "largest", pooling_note(report))
    chart = Chart(f"subgroups-{column}", f"By {column}, with 95% interval", metric, note=note)
    chart.interval_rows(
        [f"{label_name(subgroup.value)} ({subgroup.rows:,})" for subgroup in shown],
        [subgroup.metrics[metric].mean for subgroup in shown],
        [subgroup.metrics[metric].interval for subgroup in shown],
    )
    chart.axes.axvline(report.estimate.metrics[metric].mean, **REFERENCE, label="the estimate for all rows")
    yield chart
