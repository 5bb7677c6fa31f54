"""Plots of the features' importance and of the coefficients."""

from collections.abc import Iterator, Sequence

from declcv.analyses.importance.record import INTERCEPT, Coefficient, Importance
from declcv.analyses.wording import MOST_PLOT_ROWS, plot_note
from declcv.report.figures.chart import COLOURS, REFERENCE, Chart
from declcv.report.figures.pooling import pooling_note
from declcv.report.model import Report


def importance_plot(report: Report, features: Sequence[Importance]) -> Iterator[Chart]:
    """Bars for the most important features. Those that are correlated with another have their own colour."""
    shown = features[:MOST_PLOT_ROWS]
    if not shown:
        return
    note = plot_note(len(features), "largest", pooling_note(report))
    x_label = f"{report.metric} lost by shuffling"
    chart = Chart("importance", "Importance, with 95% interval", x_label, note=note, height=55)
    chart.name_ticks("y", [feature.feature for feature in shown])
    correlated = [row for row, feature in enumerate(shown) if feature.correlated_with]
    alone = [row for row in range(len(shown)) if row not in correlated]
    for rows, colour, label in (
        (alone, COLOURS[0], "on its own" if correlated else ""),
        (correlated, COLOURS[1], "correlated with another"),
    ):
        if rows:
            chart.bars(rows, [shown[i].mean for i in rows], [shown[i].interval for i in rows], colour, label)
    chart.axes.axvline(0, **REFERENCE)
    yield chart


def coefficient_plot(coefficients: Sequence[Coefficient]) -> Iterator[Chart]:
    """The largest coefficients apart from the intercepts, each with its range over the folds."""
    terms = [coefficient for coefficient in coefficients if coefficient.term != INTERCEPT]
    if not terms:
        return
    shown = terms[:MOST_PLOT_ROWS]
    by_class = len({term.label for term in terms}) > 1
    x_label = "coefficient" if by_class or shown[0].label is None else f"coefficient for {shown[0].label}"
    chart = Chart("coefficients", "The winner's coefficients", x_label, note=plot_note(len(terms), "largest"))
    chart.add_note("A dot is the fit on all rows, and a bar the range over the folds, which is no interval")
    names = [f"{term.term} ({term.label})" if by_class else term.term for term in shown]
    chart.interval_rows(names, [term.value for term in shown], [term.range for term in shown])
    chart.axes.axvline(0, **REFERENCE)
    yield chart
