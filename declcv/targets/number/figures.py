"""The plots of predicted numbers."""

import math
from collections.abc import Iterator

import numpy as np

from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT
from declcv.data import Dataset
from declcv.report.figures.chart import ACTUAL, DOTS, MOST_DOTS, REFERENCE, Chart, sample
from declcv.report.figures.pooling import pooled_colour, pooling_note
from declcv.report.figures.splits import time_ticks
from declcv.report.model import Report

_WORST = 20


def regression_plots(report: Report, pooled: Predictions, target: str | None = None) -> Iterator[Chart]:
    """The predicted against the actual numbers, and the residuals. `target` names one of several."""
    if PREDICT not in pooled.responses or not np.isfinite(pooled.responses[PREDICT]).all():
        return
    actual = pooled.truth.astype(float)
    predicted = pooled.responses[PREDICT].astype(float)
    sampled = ""
    if len(actual) > MOST_DOTS:
        sampled = f"A sample of the {len(actual):,} predictions, with the {_WORST} largest errors"
        worst = np.argpartition(np.abs(actual - predicted), -_WORST)[-_WORST:]
        kept = np.union1d(worst, sample(len(actual), MOST_DOTS - _WORST))
        actual = actual[kept]
        predicted = predicted[kept]
    target = target or report.data.target
    note = pooling_note(report)
    dots = {**DOTS, "color": pooled_colour(report), "alpha": 0.4, "markersize": 4}

    chart = Chart("predicted", "Predicted against actual", f"actual {target}", "predicted", note=note)
    chart.add_note(sampled)
    chart.caption = "A dot is a prediction."
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    chart.axes.plot(actual, predicted, **dots)
    chart.axes.plot(ends, ends, **REFERENCE, label="exact prediction")
    yield chart

    chart = Chart("residuals", "Residuals", f"predicted {target}", "actual less predicted", note=note)
    chart.add_note(sampled)
    chart.caption = "A curve or a funnel is a pattern that the model missed."
    chart.axes.plot(predicted, actual - predicted, **dots)
    chart.axes.axhline(0, **REFERENCE, label="exact prediction")
    yield chart


def over_time(report: Report, predictions: Predictions, data: Dataset) -> Iterator[Chart]:
    """Actual and predicted numbers along the time column."""
    if predictions.time is None or data.times is None or PREDICT not in predictions.responses:
        return
    times, codes = np.unique(predictions.time, return_inverse=True)
    if len(times) < 2:
        return
    each = math.ceil(len(times) / MOST_DOTS)
    places = codes // each
    weights = predictions.weights_or_ones
    totals = np.bincount(places, weights)
    chart = Chart("time", "Predictions over time", report.spec["data"]["time"], data.target.name, wide=True)
    chart.add_note(pooling_note(report))
    if len(totals) < len(codes):
        chart.add_note(f"A point is the mean of the rows at {'one time' if each == 1 else f'{each:,} times'}")
    lines = [
        ("actual", predictions.truth, ACTUAL, 2),
        ("predicted", predictions.responses[PREDICT], pooled_colour(report), 0.9),
    ]
    for label, values, colour, width in lines:
        means = np.bincount(places, weights * values.astype(float)) / np.where(totals, totals, np.nan)
        chart.axes.plot(times[::each], means, color=colour, linewidth=width, label=label)
    time_ticks(chart, data.times, times, times)
    yield chart
