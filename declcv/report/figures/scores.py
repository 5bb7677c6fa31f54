"""Plots of the estimate: beside the baseline, fold by fold, and model by model."""

from collections.abc import Iterator

from declcv.report.figures.chart import COLOURS, DOTS, MUTED, REFERENCE, Chart
from declcv.report.model import Report
from declcv.report.text.comparisons import pair_name, shown_pairs

_MOST_METRICS, _MOST_ROWS, _MOST_NAMED = 4, 28, 8


def overview(report: Report) -> Chart:
    metric, own = report.metric, report.estimate.selection_score
    score, baseline = report.estimate.metrics[metric], report.baseline.metrics.get(metric)
    rows = [("estimate", score.mean, score.interval, COLOURS[0])]
    if report.estimate.kind == "nested" and own is not None:
        rows.append(("selection score", own, (own, own), COLOURS[1]))
    if baseline:
        rows.append(("baseline", baseline.mean, baseline.interval, MUTED))
    chart = Chart("estimate", "Estimate with 95% interval", metric, height=20 * len(rows))
    chart.name_ticks("y", [name for name, *_ in rows])
    for row, (_, value, interval, colour) in enumerate(rows):
        chart.bars([row], [value], [interval], colour)
    return chart


def fold_scores(report: Report) -> Iterator[Chart]:
    """A plot for each metric that has a score on each of several folds."""
    scores = [(name, score) for name, score in report.estimate.metrics.items() if len(score.folds) > 1]
    for name, score in scores[:_MOST_METRICS]:
        folds, baseline = range(1, len(score.folds) + 1), report.baseline.metrics.get(name)
        chart = Chart(f"folds-{name}", f"{name} on each fold", "fold", name, height=130)
        chart.caption = f"{'Higher' if score.higher_is_better else 'Lower'} is better."
        axes, size = chart.axes, 6 if len(folds) <= 30 else 3
        if score.ideal is not None:
            chart.caption = f"The best value is {score.ideal:g}."
            axes.axhline(score.ideal, **REFERENCE, label="ideal")
        if len(folds) <= _MOST_NAMED and all(fold.name for fold in report.folds):
            chart.name_ticks("x", [fold.name or "" for fold in report.folds], first=1, letters=14)
        else:
            chart.whole_ticks("x")
            axes.set_xlim(0.5, len(folds) + 0.5)
        axes.plot(folds, score.folds, **DOTS, markersize=size, color=COLOURS[0], label="test rows")
        if score.train_folds:
            axes.plot(
                folds, score.train_folds, **DOTS, markersize=size, color=COLOURS[1], label="training rows"
            )
        axes.axhline(score.mean, color=COLOURS[0], label="mean over folds")
        if score.per_row is not None:
            axes.axhline(score.per_row, color=COLOURS[2], linestyle="-.", label="score per row")
        axes.axhspan(*score.interval, color=COLOURS[0], alpha=0.12, linewidth=0, label="95% interval")
        values = [*score.folds, *score.interval, *(score.train_folds or ())]
        # A baseline that is far off would flatten the folds.
        if baseline and not abs(baseline.mean - score.mean) > 3 * (max(values) - min(values)) > 0:
            axes.axhline(baseline.mean, **REFERENCE, label="baseline")
        yield chart


def model_plots(report: Report) -> Iterator[Chart]:
    if not report.comparisons:
        return
    scored = [(m.name, m.metrics[report.metric]) for m in report.models if report.metric in m.metrics]
    names, scores = zip(*scored[:_MOST_ROWS], strict=True)
    note = f"The first {_MOST_ROWS} of {len(scored):,}" * (len(scored) > _MOST_ROWS)
    chart = Chart("models", "Each model, with 95% interval", report.metric, note=note)
    chart.caption = "These intervals can overlap even if one model wins on every fold."
    chart.interval_rows(names, [score.mean for score in scores], [score.interval for score in scores])
    yield chart

    pairs, count = shown_pairs(report, _MOST_ROWS), len(report.comparisons)
    note = f"95% intervals, adjusted for {count:,} comparisons" if count > 1 else "With its 95% interval"
    x = f"difference in {report.metric}"
    chart = Chart("differences", "Differences between models", x, note=note, height=55)
    side = "right" if report.estimate.metrics[report.metric].higher_is_better else "left"
    chart.caption = f"To the {side} of the line, the first model of a pair is the better one."
    chart.name_ticks("y", list(map(pair_name, pairs)))
    for clear, colour, label in ((True, COLOURS[0], "one is better"), (False, MUTED, "can't tell")):
        if rows := [row for row, pair in enumerate(pairs) if pair.distinct == clear]:
            values, intervals = zip(*((pairs[i].difference, pairs[i].interval) for i in rows), strict=True)
            chart.bars(rows, values, intervals, colour, label)
    chart.axes.axvline(0, **REFERENCE)
    yield chart
