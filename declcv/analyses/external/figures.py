"""Plots of the test table."""

from collections.abc import Iterator

from declcv.analyses.external.record import ExternalScores
from declcv.analyses.threshold.figures import net_benefit_plot
from declcv.analyses.threshold.net_benefit import trade_off
from declcv.analyses.threshold.report import ThresholdPart
from declcv.analyses.wording import MOST_PLOT_ROWS, plot_note
from declcv.core.responses import PROBA
from declcv.report.figures.chart import COLOURS, DOTS, MUTED, Chart
from declcv.report.model import Report
from declcv.study.search import Search


def score_plot(report: Report, test: ExternalScores) -> Iterator[Chart]:
    """The first metric's estimate above its score on the test table, if it has one."""
    if report.metric not in test.metrics:
        return
    scores = [report.estimate.metrics[report.metric], test.metrics[report.metric]]
    chart = Chart("test", "On the test table, with 95% interval", report.metric)
    means = [score.mean for score in scores]
    chart.interval_rows(["cross-validation", "test table"], means, [score.interval for score in scores])
    yield chart


def shift_plot(test: ExternalScores) -> Iterator[Chart]:
    """For each feature that has moved, the share of the rows that differ most, in each table."""
    shifts = test.moved[:MOST_PLOT_ROWS]
    if not shifts:
        return
    note = plot_note(len(test.moved), "most changed")
    chart = Chart("test-moved", "Features that have moved", "share of the rows", note=note, height=55)
    chart.name_ticks("y", [f"{shift.column}: {shift.rows}" for shift in shifts])
    for shares, label, colour in (
        ([shift.train for shift in shifts], "training table", MUTED),
        ([shift.test for shift in shifts], "test table", COLOURS[0]),
    ):
        chart.axes.plot(shares, range(len(shifts)), **DOTS, markersize=7, color=colour, label=label)
    chart.axes.set_xlim(-0.04, 1.04)
    yield chart


def prediction_plots(report: Report, search: Search) -> Iterator[Chart]:
    """The same plots as the out-of-fold predictions get, for the predictions on the test table."""
    results = search.test
    data = search.experiment.data.test
    if data is None or results is None or results.outcomes[0].error:
        return
    by_model = {report.best.model: results.predictions}
    charts = list(data.target.figures(_as_one_split(report), data, results.predictions, by_model))
    if curve := trade_off(results, search.experiment, (PROBA,)):
        charts += net_benefit_plot(report, {report.best.name: curve})
    for chart in charts:
        is_main = chart.name in ("roc", "calibration", "kaplan-meier") or chart.name.startswith("predicted")
        chart.on_request = not is_main and len(charts) > 1
        chart.name = f"test-{chart.name}"
        chart.title = f"{chart.title}, test table"
        yield chart


def _as_one_split(report: Report) -> Report:
    """A copy of the report with one fold and the final threshold, for the plots of the test table.

    Those plots are made for out-of-fold predictions, and their notes would otherwise speak of the folds.
    """
    changes = {"estimate": report.estimate.model_copy(update={"choices": []}), "folds": report.folds[:1]}
    if not report.best.is_blend:  # The folds may have had blends, but one candidate predicted this table.
        changes["best"] = report.best.model_copy(update={"members": []})
    if threshold := ThresholdPart.record_in(report).threshold:
        changes["threshold"] = threshold.model_copy(update={"folds": [threshold.value], "fold_scales": []})
    return report.model_copy(update=changes)
