"""The page's sections on the threshold, the test table and the analyses."""

from collections.abc import Iterator

from declcv.analyses.net_benefit import trade_off
from declcv.analyses.threshold import results_on_final_scale
from declcv.core.responses import PROBA
from declcv.core.threshold import SCORES
from declcv.phrases import counted
from declcv.report.figures import analyses as plots
from declcv.report.figures.chart import COLOURS, Chart
from declcv.report.figures.classes import class_plots
from declcv.report.figures.decisions import net_benefit_plot, trade_off_plot
from declcv.report.figures.predictions import pooling_note, regression_plots
from declcv.report.model import Report
from declcv.report.page.section import PageSection
from declcv.report.text import analyses as words
from declcv.search.scores import OutOfFold
from declcv.study.search import Search


def analysis_sections(report: Report, search: Search) -> Iterator[PageSection]:
    yield from _decisions(report, search)
    if report.test and search.test:
        text = (
            f"The winner, refitted on all {report.data.rows:,} rows, was scored once on the "
            f"{counted(report.test.rows, 'row')} of {words.table_name(report)}. "
            "They took no part in any choice."
        )
        charts = [*plots.external_plots(report, report.test), *_test_predictions(report, search, search.test)]
        yield PageSection(
            "test", "Test table", text, charts, list(words.external_tables(report, report.test))
        )
    if report.subgroups:
        text = (
            "Each score is computed once, on the out-of-fold predictions for the part's rows. "
            "A gap is between the two parts that differ most clearly, so its interval allows for all pairs."
        )
        charts, tables = list(plots.subgroup_plots(report)), list(words.subgroup_tables(report))
        yield PageSection("subgroups", "Subgroups", text, charts, tables)
    if report.importance or report.coefficients:
        text = (
            "Each fold's model predicted its test rows again with one column shuffled. The loss shows "
            "what the model relies on, not what causes the target."
        )
        points = list(words.correlation_findings(report, 8))
        points += [words.coefficient_table(report)] if report.coefficients else []
        yield PageSection("importance", "Importance", text, list(plots.importance_plots(report)), points)
    if test := report.permutation_test:
        text = (
            f"The whole procedure was run again with the target {test.shuffle}, to see what chance can score."
        )
        charts, points = [plots.permutation_plot(report, test)], list(words.permutation_findings(report))
        yield PageSection("permutation-test", "Permutation test", text, charts, points)
    if report.learning_curve:
        text = (
            "Each fold's model was fitted on growing parts of its training set, and tested on the same rows."
        )
        charts, points = [plots.learning_plot(report)], [words.curve_table(report)]
        yield PageSection("learning-curve", "Learning curve", text, charts, points)


def _decisions(report: Report, search: Search) -> Iterator[PageSection]:
    experiment, charts = search.experiment, list[Chart]()
    on_scale = results_on_final_scale(search) if report.threshold else None
    if on_scale and (curve := trade_off(on_scale, experiment, SCORES)):
        note = pooling_note(report) if on_scale is search.results else f"Predictions of {report.best.model}"
        charts += trade_off_plot(report, curve, note)
    curves = {
        name: own
        for name, results in list(search.models.items())[: len(COLOURS)]
        if (own := trade_off(results, experiment, (PROBA,)))
    }
    charts += net_benefit_plot(report, curves)
    text = (
        "Net benefit counts the true positives and takes off the false ones, each weighted by the "
        "threshold's odds: at a threshold of 0.2, four false positives cancel a true one."
    )
    if charts:
        title = "Threshold" if report.threshold else "Net benefit"
        yield PageSection(
            "decisions", title, text * bool(curves), charts, list(words.threshold_findings(report))
        )


def _test_predictions(report: Report, search: Search, results: OutOfFold) -> Iterator[Chart]:
    """The plots of the out-of-fold predictions, for those on the test table."""
    if results.outcomes[0].error:
        return
    predictions = results.predictions.with_weight()
    alone = report.model_copy(update={"estimate": report.estimate.model_copy(update={"choices": []})})
    # The figures' notes describe one split, predicted by the winner at its final threshold.
    alone = alone.model_copy(update={"folds": report.folds[:1]})
    if threshold := report.threshold:
        final = threshold.model_copy(update={"folds": [threshold.value], "fold_scales": []})
        alone = alone.model_copy(update={"threshold": final})
    if report.data.classes:
        charts = list(class_plots(alone, predictions, {report.best.model: predictions}))
        if curve := trade_off(results, search.experiment, (PROBA,)):
            charts += net_benefit_plot(report, {report.best.model: curve})
    else:
        charts = list(regression_plots(alone, predictions))
    for chart in charts:
        chart.on_request = chart.name not in ("roc", "calibration", "predicted") and len(charts) > 1
        chart.name = f"test-{chart.name}"
        chart.title = f"{chart.title}, test table"
        yield chart
