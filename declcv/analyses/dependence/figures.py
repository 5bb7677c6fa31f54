"""Plots of the partial dependence."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from declcv.analyses.dependence.record import Dependence
from declcv.analyses.labels import label_words, quantity_words
from declcv.phrases import counted, joined
from declcv.report.figures.chart import COLOURS, DOTS, Chart, colour, leading
from declcv.report.figures.lettering import labels

_MOST_SHOWN_TARGETS = 4


def dependence_plots(curves: Sequence[Dependence], table_rows: int) -> Iterator[Chart]:
    """A chart for each column. Targets that have their own units each get one."""
    for column, of_column in groupby(curves, key=lambda curve: curve.column):
        by_axis = [list(same) for _, same in groupby(of_column, key=lambda curve: curve.quantity)]
        for place, same in enumerate(by_axis):
            name = f"dependence-{column}" if len(by_axis) == 1 else f"dependence-{column}-{same[0].quantity}"
            chart = _plot(name, same, table_rows)
            chart.on_request = place >= _MOST_SHOWN_TARGETS
            yield chart


def _plot(name: str, curves: Sequence[Dependence], table_rows: int) -> Chart:
    """One column's curves on one axis: lines for numbers and dates, or a row of dots for each label.

    `name` is the figure's. `table_rows` lets its note say whether the means are over a sample.
    """
    first = curves[0]
    words = quantity_words(first.quantity, first.label if len(curves) == 1 else None)
    column, quantity = labels([first.column, f"mean {words}"])
    axis_names = (quantity, "") if first.kind == "categorical" else (column, quantity)
    chart = Chart(name, f"Partial dependence on {column}", *axis_names)
    rows = (
        counted(first.rows, "row") if first.rows == table_rows else f"{first.rows:,} of {table_rows:,} rows"
    )
    chart.add_note(f"The final model, with the column set to each value in {rows}")
    if first.derived:
        chart.add_note(f"Derived from it: {joined(labels(first.derived), 3)}")
    shown, _ = leading(np.array([np.ptp(curve.mean) for curve in curves]), len(COLOURS))
    if len(shown) < len(curves):
        chart.add_note(f"The {len(shown)} of {len(curves):,} curves that change most")
    keys = labels(label_words(curves[i].label) for i in shown) if len(curves) > 1 else [""]
    if first.kind == "categorical":
        chart.height = 55
        chart.name_ticks("y", [str(value) for value in first.values])
    places = first.values
    if first.kind == "datetime":
        places = pd.to_datetime(first.values, format="ISO8601", utc=True)
        chart.axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=6))
        chart.axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    for series, (i, key) in enumerate(zip(shown, keys, strict=True)):
        means = curves[i].mean
        if first.kind == "categorical":
            chart.axes.plot(means, range(len(means)), **DOTS, markersize=7, color=colour(series), label=key)
        else:
            chart.axes.plot(places, means, marker="o", markersize=3, color=colour(series), label=key)
    return chart
