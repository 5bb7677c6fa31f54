"""The plot of the learning curve."""

from collections.abc import Sequence

import numpy as np

from declcv.analyses.learning_curve.record import CurvePoint
from declcv.report.figures.chart import COLOURS, Chart
from declcv.report.figures.pooling import pooling_note
from declcv.report.model import Report


def learning_plot(report: Report, points: Sequence[CurvePoint]) -> Chart:
    """The first metric against the training size, with its interval and any training scores."""
    sizes = [point.rows for point in points]
    scores = [point.metrics[report.metric] for point in points]
    chart = Chart(
        "learning-curve", "Learning curve", "training rows", report.metric, note=pooling_note(report)
    )
    chart.caption = "If the curve is still improving at its right end, more rows should help."
    chart.axes.plot(sizes, [score.mean for score in scores], marker="o", color=COLOURS[0], label="test rows")
    low, high = np.transpose([score.interval for score in scores])
    chart.axes.fill_between(sizes, low, high, color=COLOURS[0], alpha=0.12, linewidth=0, label="95% interval")
    if all(score.train_folds for score in scores):
        means = [np.mean(score.train_folds or ()) for score in scores]
        chart.axes.plot(sizes, means, marker="o", color=COLOURS[1], label="training rows")
    chart.axes.set_xlim(left=0)
    return chart
