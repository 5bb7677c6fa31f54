"""The plot of an equation's odds or hazard ratios."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator

from declcv.analyses.equation.record import Equation
from declcv.analyses.equation.wording import comparison
from declcv.analyses.labels import label_words
from declcv.analyses.wording import MOST_PLOT_ROWS, plot_note
from declcv.phrases import joined
from declcv.report.figures.chart import DOTS, REFERENCE, Chart, colour, leading
from declcv.report.figures.lettering import labels

_MOST_EQUATIONS = 6


def ratio_plot(equations: Sequence[Equation], against: str) -> Iterator[Chart]:
    """The plot of the odds or hazard ratios: a row for each term, with a dot for each equation.

    `against` ends the axis's name, as in " against class 0".
    """
    first = equations[0]
    shown = equations[:_MOST_EQUATIONS]
    places = [i for i in range(len(first.terms)) if all(equation.terms[i].ratio for equation in shown)]
    if not places or not first.ratio:
        return
    ratios = np.array([[equation.terms[i].ratio for i in places] for equation in shown])
    rows, _ = leading(np.abs(np.log(ratios)).max(axis=0), MOST_PLOT_ROWS)
    x_label = (
        f"{first.ratio} for {label_words(first.label)}"
        if len(shown) == 1 and first.label is not None
        else first.ratio
    )
    (x_label,) = labels([f"{x_label}{against}"])
    chart = Chart("equation", f"The final model's {first.ratio}s", x_label, height=55)
    chart.add_note("With the other columns held fixed. A number's ratio depends on its unit")
    chart.add_note(plot_note(len(places), "farthest from 1"))
    if curved := {term.column for term in first.terms} - {first.terms[i].column for i in places}:
        chart.add_note(f"A curved effect has no ratio: {joined(labels(sorted(curved)), 3)}")
    if len(shown) < len(equations):
        chart.add_note(f"The first {len(shown)} of {len(equations):,} equations")
    chart.name_ticks("y", [comparison(first.terms[places[row]], first) for row in rows])
    keys = labels(each.quantity if each.label is None else label_words(each.label) for each in shown)
    for series, (key, values) in enumerate(zip(keys, ratios[:, rows], strict=True)):
        label = key if len(shown) > 1 else ""
        chart.axes.plot(values, range(len(rows)), **DOTS, markersize=7, color=colour(series), label=label)
    chart.axes.axvline(1, **REFERENCE)
    chart.log_scale("x")
    low, high = chart.axes.get_xlim()
    if high < 6 * low:
        chart.axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    elif high < 100 * low:
        chart.axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    yield chart
