"""Plots of the analyses."""

from collections.abc import Iterator

import numpy as np

from declcv.analyses.coefficients import INTERCEPT
from declcv.analyses.records import ExternalScores, PermutationTest
from declcv.report.figures.chart import COLOURS, DOTS, MUTED, REFERENCE, Chart
from declcv.report.figures.predictions import pooling_note
from declcv.report.model import Report
from declcv.report.text.analyses import by_column, p_words, part_name

_MOST_ROWS = 20


def _shown(count: int, which: str) -> str:
    return f"The {_MOST_ROWS} {which} of {count:,}" * (count > _MOST_ROWS)


def external_plots(report: Report, test: ExternalScores) -> Iterator[Chart]:
    if report.metric in test.metrics:
        scores = report.estimate.metrics[report.metric], test.metrics[report.metric]
        chart = Chart("test", "On the test table, with 95% interval", report.metric)
        chart.interval_rows(
            ["cross-validation", "test table"], [s.mean for s in scores], [s.interval for s in scores]
        )
        yield chart
    if shifts := test.moved[:_MOST_ROWS]:
        chart = Chart(
            "test-moved",
            "Features that have moved",
            "share of the rows",
            note=_shown(len(test.moved), "most changed"),
            height=55,
        )
        chart.name_ticks("y", [f"{shift.column}: {shift.rows}" for shift in shifts])
        for side, label, paint in (("train", "training table", MUTED), ("test", "test table", COLOURS[0])):
            shares = [getattr(shift, side) for shift in shifts]
            chart.axes.plot(shares, range(len(shifts)), **DOTS, markersize=7, color=paint, label=label)
        chart.axes.set_xlim(-0.04, 1.04)
        yield chart


def subgroup_plots(report: Report) -> Iterator[Chart]:
    metric = report.metric
    for column, parts in by_column(report).items():
        if not (scored := [part for part in parts if metric in part.metrics]):
            continue
        largest = sorted(sorted(scored, key=lambda part: -part.rows)[:_MOST_ROWS], key=scored.index)
        note = ". ".join(filter(None, (_shown(len(scored), "largest"), pooling_note(report))))
        chart = Chart(f"subgroups-{column}", f"By {column}, with 95% interval", metric, note=note)
        chart.interval_rows(
            [f"{part_name(part.value)} ({part.rows:,})" for part in largest],
            [part.metrics[metric].mean for part in largest],
            [part.metrics[metric].interval for part in largest],
        )
        chart.axes.axvline(
            report.estimate.metrics[metric].mean, **REFERENCE, label="the estimate for all rows"
        )
        yield chart


def importance_plots(report: Report) -> Iterator[Chart]:
    if top := report.importance[:_MOST_ROWS]:
        note = ". ".join(filter(None, (_shown(len(report.importance), "largest"), pooling_note(report))))
        chart = Chart(
            "importance",
            "Importance, with 95% interval",
            f"{report.metric} lost by shuffling",
            note=note,
            height=55,
        )
        chart.name_ticks("y", [own.feature for own in top])
        some = any(own.correlated_with for own in top)
        for correlated, paint, label in (
            (False, COLOURS[0], "on its own" * some),
            (True, COLOURS[1], "correlated with another"),
        ):
            if rows := [row for row, own in enumerate(top) if bool(own.correlated_with) == correlated]:
                chart.bars(rows, [top[i].mean for i in rows], [top[i].interval for i in rows], paint, label)
        chart.axes.axvline(0, **REFERENCE)
        yield chart
    if terms := [own for own in report.coefficients if own.term != INTERCEPT]:
        several, shown = len({own.label for own in terms}) > 1, terms[:_MOST_ROWS]
        towards = "" if several or shown[0].label is None else f" for {shown[0].label}"
        chart = Chart(
            "coefficients",
            "The winner's coefficients",
            f"coefficient{towards}",
            note=_shown(len(terms), "largest"),
        )
        chart.add_note(
            "A dot is the fit on all rows, and a bar the range over the folds, which is no interval"
        )
        names = [own.term + f" ({own.label})" * several for own in shown]
        chart.interval_rows(names, [own.value for own in shown], [own.range for own in shown])
        chart.axes.axvline(0, **REFERENCE)
        yield chart


def permutation_plot(report: Report, test: PermutationTest) -> Chart:
    chart = Chart(
        "permutation-test",
        "Permutation test",
        report.metric,
        "shuffled targets",
        note=p_words(test.p_value),
        height=130,
    )
    observed = report.estimate.metrics[report.metric].mean
    low, high = min(*test.scores, observed), max(*test.scores, observed)
    counts, edges = np.histogram(test.scores, 40, (low, high))
    chart.axes.stairs(counts, edges, fill=True, color=MUTED, label="shuffled targets")
    chart.axes.axvline(observed, color=COLOURS[0], linewidth=2, label="the real target")
    chart.whole_ticks("y")
    return chart


def learning_plot(report: Report) -> Chart:
    metric, sizes = report.metric, [point.rows for point in report.learning_curve]
    scores = [point.metrics[metric] for point in report.learning_curve]
    chart = Chart("learning-curve", "Learning curve", "training rows", metric, note=pooling_note(report))
    chart.caption = "If the curve is still improving at its right end, more rows should help."
    chart.axes.plot(sizes, [score.mean for score in scores], marker="o", color=COLOURS[0], label="test rows")
    low, high = np.transpose([score.interval for score in scores])
    chart.axes.fill_between(sizes, low, high, color=COLOURS[0], alpha=0.12, linewidth=0, label="95% interval")
    if all(score.train_folds for score in scores):
        means = [np.mean(score.train_folds or ()) for score in scores]
        chart.axes.plot(sizes, means, marker="o", color=COLOURS[1], label="training rows")
    chart.axes.set_xlim(left=0)
    return chart
