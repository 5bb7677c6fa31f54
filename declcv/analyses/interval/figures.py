"""The plots of the prediction intervals."""

from collections.abc import Sequence

import numpy as np

from declcv.analyses.interval.record import Coverage
from declcv.analyses.interval.report import IntervalPart, percent
from declcv.analyses.wording import MOST_PLOT_ROWS, plot_note
from declcv.core.responses import PREDICT
from declcv.postprocess.interval.adjustment import LOWER, UPPER, Bounds
from declcv.report.figures.chart import COLOURS, DOTS, INK, MOST_DOTS, REFERENCE, Chart, sample
from declcv.report.figures.pooling import pooled_colour, pooling_note
from declcv.report.model import Report
from declcv.study.search import Search


def bounds_plot(report: Report, search: Search) -> Chart:
    """The out-of-fold errors, marked by whether their own bounds held, and the final model's bounds."""
    predictions = search.results.predictions.with_weight()
    shown = predictions.subset(sample(len(predictions)))
    predicted = shown.responses[PREDICT]
    errors = shown.truth - predicted
    held = (shown.responses[LOWER] <= shown.truth) & (shown.truth <= shown.responses[UPPER])
    chart = Chart(
        "bounds", "Errors and their bounds", f"predicted {report.data.target}", "actual less predicted"
    )
    if applied := IntervalPart.record_in(report).prediction_interval:
        chart.add_note(f"{percent(applied.level)} prediction intervals")
    chart.add_note(pooling_note(report))
    if len(predictions) > MOST_DOTS:
        chart.add_note(f"A sample of the {len(predictions):,} predictions")
    chart.caption = "A dot is a prediction, judged by the bounds of its own fold."
    dots = {**DOTS, "markersize": 3.5}
    chart.axes.plot(
        predicted[held], errors[held], **dots, color=pooled_colour(report), alpha=0.35, label="within"
    )
    chart.axes.plot(predicted[~held], errors[~held], "x", markersize=4, color=COLOURS[5], label="outside")

    bounds = search.winner.find(Bounds)
    assert bounds is not None
    places = np.union1d(bounds.predictions, [predicted.min(), predicted.max()])
    ends = bounds.around(places)
    chart.axes.plot(places, ends[LOWER] - places, color=INK, linewidth=1.2, label="final model's bounds")
    chart.axes.plot(places, ends[UPPER] - places, color=INK, linewidth=1.2)
    return chart


def coverage_plot(level: float, parts: Sequence[tuple[str, Coverage]]) -> Chart:
    """The coverage of some named sets of rows, beside the level that was asked for."""
    shown = parts[:MOST_PLOT_ROWS]
    chart = Chart(
        "coverage", "Coverage, with 95% interval", "share within bounds", note=plot_note(len(parts), "first")
    )
    chart.interval_rows(
        [name for name, _ in shown],
        [part.coverage.mean for _, part in shown],
        [part.coverage.interval for _, part in shown],
    )
    chart.axes.axvline(level, **REFERENCE, label=f"the level, {percent(level)}")
    return chart
