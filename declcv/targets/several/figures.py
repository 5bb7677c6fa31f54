"""The plots of several targets: their scores side by side, and each one's predictions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from declcv.core.predictions import Predictions
from declcv.core.responses import DECISION, PROBA
from declcv.report.figures.chart import MUTED, Chart, colour
from declcv.report.figures.pooling import pooling_note
from declcv.report.model import Report
from declcv.targets.classes.figures import Series, calibration_plot, ranking_plots
from declcv.targets.number.figures import regression_plots
from declcv.targets.several.base import Several
from declcv.targets.several.report import TargetsPart
from declcv.targets.smooth_calibration import clusters_of

_MOST_PLOTTED = 6
_MOST_ROWS = 30
_MOST_METRICS = 2


def score_plots(part: TargetsPart) -> Iterator[Chart]:
    """For the first few metrics, each target's score with its interval and its baseline."""
    shown = part.worst(_MOST_ROWS)
    # Errors in different units can't share an axis.
    for metric in [name for name in part.metric_names if name not in part.in_target_units][:_MOST_METRICS]:
        targets = [target for target in shown if metric in target.metrics]
        if not targets:
            continue
        scores = [target.metrics[metric] for target in targets]
        chart = Chart(f"targets-{metric}", f"{metric} of each target", f"{metric}, with its 95% interval")
        chart.add_note(_left_out_note(len(shown), len(part.record.targets)))
        chart.interval_rows(
            [target.name for target in targets],
            [score.mean for score in scores],
            [score.interval for score in scores],
        )
        baselines = [target.baselines.get(metric, np.nan) for target in targets]
        marks: dict[str, Any] = {"linestyle": "none", "marker": "|", "markersize": 11, "markeredgewidth": 1.5}
        chart.axes.plot(baselines, range(len(targets)), **marks, color=MUTED, label="baseline")
        yield chart


def number_plots(target: Several, report: Report, pooled: Predictions) -> Iterator[Chart]:
    """Predicted against actual for each target, or for the worst few. Residuals are drawn on request."""
    columns = _plotted_columns(target, report)
    for column in columns:
        name = target.names[column]
        for chart in regression_plots(report, target.column_predictions(pooled, column), name):
            chart.on_request = chart.name == "residuals"
            chart.name = f"{chart.name}-{name}"
            chart.add_note(_left_out_note(len(columns), len(target.names)))
            yield chart


def label_plots(target: Several, report: Report, pooled: Predictions) -> Iterator[Chart]:
    """The ranking curves and the calibration of each label, or of the worst few."""
    scores = pooled.responses.get(PROBA, pooled.responses.get(DECISION))
    if scores is None or not np.isfinite(scores).all():
        return
    columns = _plotted_columns(target, report)
    weights = pooled.weights_or_ones
    series = [
        Series(target.names[column], pooled.truth[:, column] == 1, scores[:, column], weights, colour(place))
        for place, column in enumerate(columns)
    ]
    charts = list(ranking_plots(report, series, ""))
    if PROBA in pooled.responses:
        clusters = clusters_of(pooled)
        charts += calibration_plot([curve._replace(clusters=clusters) for curve in series], "the label")
    for chart in charts:
        chart.add_note(_left_out_note(len(columns), len(target.names)))
        chart.add_note(pooling_note(report))
        yield chart


def _plotted_columns(target: Several, report: Report) -> list[int]:
    """The positions of all the targets if they are few, and else of those that score worst."""
    return [target.names.index(scores.name) for scores in TargetsPart(report).worst(_MOST_PLOTTED)]


def _left_out_note(shown: int, count: int) -> str:
    """A figure's note on the targets that it leaves out, if any."""
    return f"Only the {shown} worst of {count:,} targets are drawn" if shown < count else ""
