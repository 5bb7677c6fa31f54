"""Plots for choosing where to act on a probability: the trade-off of errors, and the net benefit."""

from collections.abc import Iterator, Mapping

import numpy as np

from declcv.analyses.net_benefit import net_benefit
from declcv.core.threshold import TradeOff
from declcv.report.figures.chart import COLOURS, INK, MUTED, REFERENCE, Chart, model_colour
from declcv.report.figures.lettering import labels
from declcv.report.model import Report

_MOST_POINTS = 300


def trade_off_plot(report: Report, curve: TradeOff, note: str) -> Iterator[Chart]:
    if not (threshold := report.threshold):
        return
    x = f"threshold on the {threshold.scale} of {report.data.positive}"
    chart = Chart("threshold", "What the threshold trades", x, note=note)
    chart.caption = "Each rate at every threshold, on the out-of-fold predictions."
    steps = np.linspace(0, 1, _MOST_POINTS)
    kept = np.unique([np.searchsorted(rate, steps) for rate in (curve.sensitivity, 1 - curve.specificity)])
    for i, rate in enumerate(("sensitivity", "specificity", "precision")):
        values = getattr(curve, rate)[kept]
        chart.axes.plot(curve.thresholds[kept], values, drawstyle="steps-post", color=COLOURS[i], label=rate)
    chart.axes.axvline(
        threshold.value, **{**REFERENCE, "color": INK}, label=f"threshold {threshold.value:.3g}"
    )
    if len(set(threshold.folds_on_scale)) > 1:
        low, high = min(threshold.folds_on_scale), max(threshold.folds_on_scale)
        chart.axes.axvspan(low, high, color=MUTED, alpha=0.15, linewidth=0, label="the folds' thresholds")
    chart.axes.set_ylim(-0.03, 1.03)
    yield chart


def net_benefit_plot(report: Report, curves: Mapping[str, TradeOff]) -> Iterator[Chart]:
    """The decision curves. `curves` are of probabilities for the same rows, by the names of their models.

    The page shows it if the spec speaks of decisions, with a threshold or a positive class.
    """
    if not curves:
        return
    tables = [net_benefit(curve) for curve in curves.values()]
    chart = Chart(
        "net-benefit",
        "Net benefit",
        f"threshold probability of {report.data.positive}",
        "true positives per row, net",
        on_request=not report.threshold and "positive" not in report.spec["data"],
    )
    chart.caption = "Acting on a model pays at the thresholds where its line is above both grey ones."
    keys = labels(curves) if len(report.models) > 1 else ["the model"]
    for model, key, table in zip(curves, keys, tables, strict=True):
        chart.axes.plot(table.threshold, table.net_benefit, color=model_colour(report, model), label=key)
    first, top = tables[0], max(max(table.net_benefit.max(), table.all_positive.max()) for table in tables)
    chart.axes.plot(first.threshold, first.all_positive, **REFERENCE, label="all positive")
    chart.axes.axhline(0, **{**REFERENCE, "linestyle": ":"}, label="none positive")
    chosen = report.threshold.value if report.threshold and report.threshold.net_benefit else 0
    if chosen:
        chart.axes.axvline(chosen, **{**REFERENCE, "color": INK}, label=f"threshold {chosen:.3g}")
    # For a rare outcome, all that matters lies at low thresholds.
    last = max(
        np.max(table.threshold[table.net_benefit > top / 50].to_numpy(), initial=0.05) for table in tables
    )
    chart.axes.set(xlim=(0, min(1, 1.2 * max(last, chosen))), ylim=(-0.2 * abs(top), 1.1 * abs(top) or 1))
    yield chart
