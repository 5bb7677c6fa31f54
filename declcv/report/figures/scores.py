"""Plots of the estimate: beside the baseline, fold by fold, and model by model."""

from collections.abc import Iterator

from declcv.report.figures.centres import centre_plot
from declcv.report.figures.chart import COLOURS, DOTS, INK, MUTED, REFERENCE, Chart, model_colour
from declcv.report.model import Report
from declcv.report.text.comparisons import pair_name, shown_pairs

_MOST_ROWS = 28
_MOST_NAMED_FOLDS = 8


def overview(report: Report) -> Chart:
    """The estimate of the first metric with its interval, above the selection score and the baseline."""
    score = report.estimate.metrics[report.metric]
    selection_score = report.estimate.selection_score
    baseline = report.baseline.metrics.get(report.metric)
    rows = [("estimate", score.mean, score.interval, COLOURS[0])]
    if report.estimate.kind == "nested" and selection_score is not None:
        rows.append(("selection score", selection_score, (selection_score, selection_score), INK))
    if baseline:
        rows.append(("baseline", baseline.mean, baseline.interval, MUTED))
    chart = Chart("estimate", "Estimate with 95% interval", report.metric, height=20 * len(rows))
    chart.name_ticks("y", [name for name, *_ in rows])
    for row, (_, value, interval, colour) in enumerate(rows):
        chart.bars([row], [value], [interval], colour)
    return chart


def fold_scores(report: Report) -> Iterator[Chart]:
    """A plot for each metric that has a score on each of several folds. The page shows only the first."""
    has_centres = any(report.estimate.centres)
    if has_centres:  # Their plot takes the place of the first metric's.
        yield centre_plot(report)
    metrics = [name for name, score in report.estimate.metrics.items() if len(score.folds) > 1]
    for metric in metrics:
        chart = _fold_plot(report, metric)
        chart.on_request = has_centres or metric != metrics[0]
        yield chart


def _fold_plot(report: Report, metric: str) -> Chart:
    """One metric's score on each fold, with the mean, its interval and the baseline."""
    score = report.estimate.metrics[metric]
    folds = range(1, len(score.folds) + 1)
    chart = Chart(f"folds-{metric}", f"{metric} on each fold", "fold", metric, height=130)
    chart.caption = f"{'Higher' if score.higher_is_better else 'Lower'} is better."
    axes = chart.axes
    if score.ideal is not None:
        chart.caption = f"The best value is {score.ideal:g}."
        axes.axhline(score.ideal, **REFERENCE, label="ideal")
    if len(folds) <= _MOST_NAMED_FOLDS and all(fold.name for fold in report.folds):
        chart.name_ticks("x", [fold.name or "" for fold in report.folds], first=1, letters=14)
    else:
        chart.whole_ticks("x")
        axes.set_xlim(0.5, len(folds) + 0.5)
    dots = {**DOTS, "markersize": 6 if len(folds) <= 30 else 3}
    scores = score.by_fold()
    axes.plot(
        [fold + 1 for fold in scores], list(scores.values()), **dots, color=COLOURS[0], label="test rows"
    )
    if score.train_folds:
        axes.plot(folds, score.train_folds, **dots, color=COLOURS[1], label="training rows")
    axes.axhline(score.mean, color=COLOURS[0], label="mean over folds")
    if score.per_row is not None:
        axes.axhline(score.per_row, color=COLOURS[2], linestyle="-.", label="score per row")
    axes.axhspan(*score.interval, color=COLOURS[0], alpha=0.12, linewidth=0, label="95% interval")
    if baseline := report.baseline.metrics.get(metric):
        values = [*scores.values(), *score.interval, *(score.train_folds or ())]
        extent = max(values) - min(values)
        would_flatten_the_folds = 0 < 3 * extent < abs(baseline.mean - score.mean)
        if not would_flatten_the_folds:
            axes.axhline(baseline.mean, **REFERENCE, label="baseline")
    return chart


def model_plots(report: Report) -> Iterator[Chart]:
    """If models were compared: each one's estimate, and the paired differences."""
    if report.comparisons:
        yield _estimates_plot(report)
        yield _differences_plot(report)


def _estimates_plot(report: Report) -> Chart:
    """Each model's estimate of the first metric, with its interval."""
    scored = [model for model in report.models if report.metric in model.metrics]
    shown = scored[:_MOST_ROWS]
    chart = Chart("models", "Each model, with 95% interval", report.metric, height=max(55, 20 * len(shown)))
    chart.caption = "These intervals can overlap even if one model wins on every fold."
    if len(shown) < len(scored):
        chart.add_note(f"The first {len(shown)} of {len(scored):,}")
    chart.name_ticks("y", [model.name for model in shown])
    for row, model in enumerate(shown):
        score = model.metrics[report.metric]
        chart.bars([row], [score.mean], [score.interval], model_colour(report, model.name))
    return chart


def _differences_plot(report: Report) -> Chart:
    """The paired difference between each two models, with its interval."""
    pairs = shown_pairs(report, _MOST_ROWS)
    count = len(report.comparisons)
    note = f"95% intervals, adjusted for {count:,} comparisons" if count > 1 else "With its 95% interval"
    x_label = f"difference in {report.metric}"
    chart = Chart("differences", "Differences between models", x_label, note=note, height=55)
    side = "right" if report.estimate.metrics[report.metric].higher_is_better else "left"
    chart.caption = f"To the {side} of the line, the first model of a pair is the better one."
    chart.name_ticks("y", list(map(pair_name, pairs)))
    # No colour of a model, since a difference belongs to two.
    for distinct, colour, label in ((True, INK, "one is better"), (False, "#9aa4b0", "can't tell")):
        rows = [row for row, pair in enumerate(pairs) if pair.distinct == distinct]
        if rows:
            differences = [pairs[row].difference for row in rows]
            chart.bars(rows, differences, [pairs[row].interval for row in rows], colour, label)
    chart.axes.axvline(0, **REFERENCE)
    return chart
