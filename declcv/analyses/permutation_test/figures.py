"""The plot of the permutation test."""

from collections.abc import Sequence

import numpy as np

from declcv.report.figures.chart import COLOURS, MUTED, Chart
from declcv.report.model import Report


def permutation_plot(report: Report, scores: Sequence[float], note: str) -> Chart:
    """A histogram of the shuffled targets' scores, with a line at the real target's."""
    chart = Chart(
        "permutation-test", "Permutation test", report.metric, "shuffled targets", note=note, height=130
    )
    observed = report.estimate.metrics[report.metric].mean
    counts, edges = np.histogram(scores, 40, (min(*scores, observed), max(*scores, observed)))
    chart.axes.stairs(counts, edges, fill=True, color=MUTED, label="shuffled targets")
    chart.axes.axvline(observed, color=COLOURS[0], linewidth=2, label="the real target")
    chart.whole_ticks("y")
    return chart
