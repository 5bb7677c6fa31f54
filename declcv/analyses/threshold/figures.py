"""Plots for choosing where to act on a probability: the trade-off of errors, and the net benefit."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from declcv.analyses.threshold.net_benefit import decision_curve, trade_off
from declcv.analyses.threshold.report import ThresholdPart, threshold_in_words
from declcv.analyses.threshold.scales import results_on_final_scale
from declcv.analyses.wording import rate_name
from declcv.core.responses import PROBA
from declcv.core.threshold import EVERY_ROW, NO_ROW, SCORES
from declcv.core.trade_off import TradeOff
from declcv.report.figures.chart import COLOURS, INK, MUTED, REFERENCE, Chart, model_colour
from declcv.report.figures.lettering import labels
from declcv.report.figures.pooling import pooling_note
from declcv.report.model import BLEND, Report
from declcv.study.search import Search
from declcv.targets.classes.metrics import SYNONYMS

_MOST_POINTS = 300
_THRESHOLD_LINE: dict[str, Any] = REFERENCE | {"color": INK}


def trade_off_plot(report: Report, search: Search) -> Iterator[Chart]:
    """Sensitivity, specificity and precision at every threshold, if the spec has a threshold."""
    threshold = ThresholdPart.record_in(report).threshold
    if not threshold:
        return
    results = results_on_final_scale(search)
    curve = trade_off(results, search.experiment, SCORES) if results else None
    if not curve:
        return
    note = pooling_note(report) if results is search.results else f"Predictions of {report.best.model}"
    x_label = f"threshold on the {threshold.scale} of {report.data.positive}"
    chart = Chart("threshold", "What the threshold trades", x_label, note=note)
    chart.caption = "Each rate at every threshold, on the out-of-fold predictions."
    steps = np.linspace(0, 1, _MOST_POINTS)
    kept = np.unique([np.searchsorted(rate, steps) for rate in (curve.sensitivity, 1 - curve.specificity)])
    for i, rate in enumerate(("sensitivity", "specificity", "precision")):
        values = getattr(curve, rate)[kept]
        label = rate_name(report, SYNONYMS.get(rate, rate))
        chart.axes.plot(curve.thresholds[kept], values, drawstyle="steps-post", color=COLOURS[i], label=label)

    def drawn_at(value: float) -> float:
        """Where a threshold is on the axis. One that lies beyond all scores is at their end."""
        return {NO_ROW: curve.thresholds[0], EVERY_ROW: curve.thresholds[-1]}.get(value, value)

    label = f"threshold {threshold_in_words(threshold.value)}"
    chart.axes.axvline(drawn_at(threshold.value), **_THRESHOLD_LINE, label=label)
    if len(set(threshold.folds_on_scale)) > 1:
        low = min(map(drawn_at, threshold.folds_on_scale))
        high = max(map(drawn_at, threshold.folds_on_scale))
        chart.axes.axvspan(low, high, color=MUTED, alpha=0.15, linewidth=0, label="the folds' thresholds")
    chart.axes.set_ylim(-0.03, 1.03)
    yield chart


def model_curves(search: Search) -> dict[str, TradeOff]:
    """The trade-off of any blend and of each model that gives probabilities, by its name."""
    shown = dict(list(search.models.items())[: len(COLOURS)])
    if search.experiment.spec.search.select == "blend":
        shown = {BLEND: search.results, **shown} if len(shown) > 1 else {BLEND: search.results}
    curves = {}
    for name, results in shown.items():
        if curve := trade_off(results, search.experiment, (PROBA,)):
            curves[name] = curve
    return curves


def net_benefit_plot(report: Report, curves: Mapping[str, TradeOff]) -> Iterator[Chart]:
    """The decision curves of some models' probabilities for the same rows. `curves` is by the models' names.

    The page shows the plot if the spec speaks of decisions, with a threshold or a positive class.
    """
    if not curves:
        return
    tables = [decision_curve(curve) for curve in curves.values()]
    x_label = f"threshold probability of {report.data.positive}"
    threshold = ThresholdPart.record_in(report).threshold
    on_request = not threshold and "positive" not in report.spec["data"]
    chart = Chart("net-benefit", "Net benefit", x_label, "true positives per row, net", on_request=on_request)
    chart.caption = "Acting on a model pays at the thresholds where its line is above both grey ones."
    legend = labels(curves) if len(report.models) > 1 else ["the model"]
    for model, label, table in zip(curves, legend, tables, strict=True):
        chart.axes.plot(table.threshold, table.net_benefit, color=model_colour(report, model), label=label)
    chart.axes.plot(tables[0].threshold, tables[0].all_positive, **REFERENCE, label="all positive")
    chart.axes.axhline(0, **{**REFERENCE, "linestyle": ":"}, label="none positive")

    top = max(max(table.net_benefit.max(), table.all_positive.max()) for table in tables)
    # For a rare outcome, all that matters lies at low thresholds.
    useful = [table.threshold[table.net_benefit > top / 50].to_numpy() for table in tables]
    last = np.concatenate(useful).max(initial=0.05)
    if threshold and threshold.net_benefit:
        chart.axes.axvline(threshold.value, **_THRESHOLD_LINE, label=f"threshold {threshold.value:.3g}")
        last = max(last, threshold.value)
    chart.axes.set(xlim=(0, min(1, 1.2 * last)), ylim=(-0.2 * abs(top), 1.1 * abs(top) or 1))
    yield chart
