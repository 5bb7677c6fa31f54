"""Plots of a survival model's predictions. Whatever is observed in them is a Kaplan-Meier estimate."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from declcv.core.predictions import Predictions
from declcv.core.roles import TrainingRoles
from declcv.core.variable import ranked
from declcv.report.figures.chart import COLOURS, INK, MUTED, REFERENCE, Chart
from declcv.report.figures.lettering import labels
from declcv.report.figures.pooling import pooled_colour, pooling_note
from declcv.report.model import Report
from declcv.targets.event import TimeToEvent
from declcv.targets.event.censoring import Censoring
from declcv.targets.event.follow_up import LifeTable, has_event_by, observed_risk, observed_risk_gradient
from declcv.targets.event.responses import RISK, SCORE
from declcv.targets.smooth_calibration import NOTE, SmoothCurve, clusters_of, smooth_curve

_THIRDS = (("low", COLOURS[0]), ("middle", COLOURS[1]), ("high", COLOURS[5]))
_MOST_STEPS = 400
_MOST_BINS = 10
_EVENTS_PER_BIN = 20
_THRESHOLDS = 60
_ROW_HEIGHT = 0.09
"""The height of a row of the numbers at risk, as a share of that of the curves."""


def event_plots(target: TimeToEvent, report: Report, pooled: Predictions) -> Iterator[Chart]:
    """The Kaplan-Meier curves and, if there are risks at a horizon, their calibration and net benefit."""
    charts = [_kaplan_meier_plot(target, pooled)]
    counted = pooled.with_weight()
    horizon = target.horizon
    if horizon is not None and RISK in counted.responses and counted.truth["duration"].max() > horizon:
        colour = pooled_colour(report)
        charts += [_calibration_plot(counted, horizon, colour), _net_benefit_plot(counted, horizon, colour)]
    for chart in charts:
        chart.add_note(pooling_note(report))
        yield chart


def _kaplan_meier_plot(target: TimeToEvent, predictions: Predictions) -> Chart:
    """A curve for each third of the predicted risk, above the numbers of its rows that are still at risk."""
    (duration,) = labels([target.duration])
    chart = Chart(
        "kaplan-meier", "Kaplan-Meier curves by predicted risk", duration, "share without the event"
    )
    chart.caption = "The further apart the curves, the better the model tells early events from late ones."
    chart.height = 220
    axes = chart.axes
    end = predictions.truth["duration"].max() or 1.0
    axes.set_xlim(-0.22 * end, 1.04 * end)
    ticks = axes.xaxis.get_major_locator().tick_values(0, end)
    axes.set_xticks(ticks)
    axes.set_yticks(np.linspace(0, 1, 6))
    axes.spines["left"].set_visible(False)
    cell: dict[str, Any] = {
        "va": "center",
        "size": 8,
        "in_layout": False,
        "bbox": {"color": "white", "pad": 1},
    }
    axes.text(-0.21 * end, -_ROW_HEIGHT, "at risk", color=MUTED, **cell)
    groups = list(_risk_groups(predictions))
    for row, (name, colour, chosen) in enumerate(groups, 2):
        truth = predictions.truth[chosen]
        table = LifeTable.of(truth, predictions.weights_of(chosen))
        times = np.append(0, table.times)
        if len(times) > _MOST_STEPS:
            times = np.linspace(0, times[-1], _MOST_STEPS)
        axes.step([0, *times], [1, *table.survival(times)], where="post", color=colour, label=name)
        axes.text(-0.21 * end, -row * _ROW_HEIGHT, name, color=colour, **cell)
        for tick in ticks:
            at_risk = len(np.unique(predictions.rows[chosen][truth["duration"] >= tick]))
            axes.text(tick, -row * _ROW_HEIGHT, f"{at_risk:,}", color=colour, ha="center", **cell)
    if target.horizon is not None and target.horizon <= end:
        axes.plot([target.horizon] * 2, [0, 1], **REFERENCE, label="horizon")
    axes.set_ylim(-(len(groups) + 1.7) * _ROW_HEIGHT, 1.03)
    chart.add_note("Thirds of the risk score" + (" within each fold" if len(predictions.by_fold) > 1 else ""))
    return chart


def _risk_groups(predictions: Predictions) -> Iterator[tuple[str, str, np.ndarray]]:
    """The name, colour and mask of each third that has rows. Each fold's model has a scale of its own."""
    ranks = np.concatenate([ranked(responses[SCORE]) for responses in predictions.by_fold])
    if predictions.fold_sizes.max() < len(_THIRDS):
        ranks = ranked(predictions.responses[SCORE])
    thirds = (ranks * len(_THIRDS)).astype(int)
    for third, (name, colour) in enumerate(_THIRDS):
        chosen = (thirds == third) & (predictions.weights_or_ones > 0)
        if chosen.any():
            yield name, colour, chosen


def calibration_points(predictions: Predictions, horizon: float) -> np.ndarray:
    """For bins of the risk, as three rows: the mean risk, the observed one, and its standard error."""
    risk = predictions.responses[RISK]
    repeats = len(predictions) / len(np.unique(predictions.rows))
    events = has_event_by(predictions.truth, horizon).sum() / repeats
    bins = (ranked(risk) * int(np.clip(events // _EVENTS_PER_BIN, 3, _MOST_BINS))).astype(int)
    points = []
    for chosen in (bins == code for code in np.unique(bins)):
        truth = predictions.truth[chosen]
        weights = predictions.weights_or_ones[chosen]
        terms = weights * observed_risk_gradient(truth, weights, horizon)
        error = np.sqrt(repeats * (terms**2).sum())
        points.append(
            [np.average(risk[chosen], weights=weights), observed_risk(truth, weights, horizon), error]
        )
    return np.array(points).T


def _smooth_calibration(predictions: Predictions, horizon: float) -> SmoothCurve | None:
    """The smooth curve of the event by the horizon, in which censoring weights stand for the lost rows."""
    truth = predictions.truth
    censoring = Censoring(truth, predictions.weights, horizon)
    rows = TrainingRoles(truth, predictions.weights)
    risk, weights = censoring.beside(predictions.responses[RISK], rows).T
    hit = has_event_by(truth, horizon)
    return smooth_curve(hit, risk, weights * predictions.weights_or_ones, clusters_of(predictions))


def _calibration_plot(predictions: Predictions, horizon: float, colour: str) -> Chart:
    """The observed risk at the horizon against the predicted one."""
    chart = Chart("calibration", f"Calibration at {horizon:g}", "predicted risk", "observed risk")
    chart.caption = "Below the diagonal, the risks are too high."
    chart.add_note("A dot is the Kaplan-Meier risk of a bin of predictions, with its 95% interval")
    predicted, observed, errors = calibration_points(predictions, horizon)
    low, high = np.clip([observed - 1.96 * errors, observed + 1.96 * errors], 0, 1)
    chart.axes.vlines(predicted, low, high, color=colour, linewidth=1, alpha=0.5)
    smooth = _smooth_calibration(predictions, horizon)
    line = "none" if smooth else "solid"
    chart.axes.plot(predicted, observed, marker="o", markersize=4, linestyle=line, color=colour)
    if smooth:
        smooth.draw(chart, colour)
        chart.add_note(NOTE)
    highest = smooth.predicted[-1] if smooth else predicted.max()
    ends = [0, min(1, 1.05 * max(highest, high.max()))]
    chart.axes.plot(ends, ends, **REFERENCE, label="perfect calibration")
    return chart


def net_benefit(
    truth: np.ndarray, weights: np.ndarray, treated: np.ndarray, horizon: float, odds: float
) -> float:
    """The true positives less `odds` times the false ones, as shares of all rows (Vickers et al., 2008)."""
    if not treated.any():
        return 0.0
    risk = observed_risk(truth[treated], weights[treated], horizon)
    return float(weights[treated].sum() / weights.sum() * (risk - odds * (1 - risk)))


def _net_benefit_plot(predictions: Predictions, horizon: float, colour: str) -> Chart:
    """The decision curve, up to the highest risks that the model gives."""
    chart = Chart("net-benefit", f"Net benefit at {horizon:g}", "risk from which one acts", "net benefit")
    chart.caption = "The model helps at the thresholds where its curve is above both other lines."
    truth = predictions.truth
    weights = predictions.weights_or_ones
    risk = predictions.responses[RISK]
    overall = observed_risk(truth, weights, horizon)
    highest = np.clip(max(np.quantile(risk, 0.99), overall), 0.01, 0.95)
    thresholds = np.linspace(0, highest, _THRESHOLDS)
    odds = thresholds / (1 - thresholds)
    benefits = [
        net_benefit(truth, weights, risk >= threshold, horizon, cost)
        for threshold, cost in zip(thresholds, odds, strict=True)
    ]
    chart.axes.plot(thresholds, benefits, color=colour, label="the model")
    chart.axes.plot(thresholds, overall - odds * (1 - overall), **REFERENCE, label="act on all")
    chart.axes.axhline(0, color=INK, linewidth=0.8, label="act on none")
    top = overall or 0.01
    chart.axes.set_ylim(-0.15 * top, 1.08 * top)
    return chart
