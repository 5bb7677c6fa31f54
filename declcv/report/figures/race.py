"""Plots of how a search went: a race fold by fold, and a Bayesian search trial by trial."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from declcv.report.figures.chart import COLOURS, DOTS, MUTED, Chart, colour, sample
from declcv.report.figures.lettering import labels
from declcv.report.figures.search import DROPPED, PROJECTED, comparable_scores, mark_winner, with_scores
from declcv.report.model import Report

_MOST_LINES = 200


def race_plot(report: Report) -> Iterator[Chart]:
    """Each candidate's mean so far, less the winner's on the same folds, until it is dropped."""
    metric, scored = report.metric, with_scores(report)
    winner = report.candidates[report.best.candidate].metrics[metric].folds
    if len(winner) < 2 or not any(c.status == "dropped" for c in scored):
        return
    runners = Counter(fold for c in scored for fold in c.ran or range(len(winner)))
    order = sorted(runners, key=lambda fold: (-runners[fold], fold))
    chart = Chart("race", "The race", "folds run", f"{metric} less the winner's", height=150)
    chart.caption = "A line is a candidate's mean so far, and ends where it was dropped."
    chart.whole_ticks("x")
    for status, paint, label in (("dropped", MUTED, "dropped"), ("ok", COLOURS[0], "ran every fold")):
        own, lines, ends = [c for c in scored if c.status == status and c.metrics[metric].folds], [], []
        for candidate in (own[i] for i in sample(len(own), _MOST_LINES)):
            scores = dict(
                zip(candidate.ran or range(len(winner)), candidate.metrics[metric].folds, strict=True)
            )
            gaps = [scores[fold] - winner[fold] for fold in order if fold in scores]
            counts = np.arange(1, len(gaps) + 1)
            ends.append((len(gaps), np.mean(gaps)))
            lines += [*zip(counts, np.cumsum(gaps) / counts, strict=True), (np.nan, np.nan)]
        if own:
            chart.axes.plot(*zip(*lines, strict=True), color=paint, linewidth=0.8, alpha=0.5)
            look = DROPPED if status == "dropped" else {**DOTS, "color": paint}
            chart.axes.plot(*zip(*ends, strict=True), **look, label=label)
    mark_winner(chart, [len(winner)], [0])
    if early := sum(c.ran == [] for c in report.candidates):
        chart.note = f"Without the {early:,} dropped before the first fold"
    yield chart


def trial_plot(report: Report) -> Iterator[Chart]:
    if report.spec["search"]["method"] != "bayes":
        return
    metric = report.metric
    dropped: list[tuple[int, float]] = []
    running = np.maximum if report.estimate.metrics[metric].higher_is_better else np.minimum
    chart = Chart("trials", "The trials of the Bayesian search", "trial", metric, height=150)
    chart.caption = "A dot is a candidate, in the order of proposal. The line is the best so far."
    chart.whole_ticks("x")
    names = [model.name for model in report.models][: len(COLOURS)]
    for i, (name, label) in enumerate(zip(names, labels(names), strict=True)):
        own = (c for c in report.candidates if c.model == name and c.status != "inner")
        trials = [(trial, c) for trial, c in enumerate(own, 1) if metric in c.metrics]
        lost = {trial: c for trial, c in trials if c.ran and c.metrics[metric].folds}
        dropped += zip(lost, comparable_scores(report, list(lost.values())), strict=True)
        if finished := [(trial, c.metrics[metric].mean) for trial, c in trials if c.status == "ok"]:
            x, y = np.array(finished).T
            best = running.accumulate([*y, y[-1]])
            chart.axes.step([*x, trials[-1][0]], best, where="post", color=colour(i), linewidth=1)
            chart.axes.plot(x, y, **DOTS, color=colour(i), label=label * (len(names) > 1))
        for trial, candidate in trials:
            if candidate is report.candidates[report.best.candidate]:
                mark_winner(chart, [trial], [candidate.metrics[metric].mean])
    if dropped:
        chart.axes.plot(*zip(*dropped, strict=True), **DROPPED, label="dropped (projected)")
        chart.caption += PROJECTED
    yield chart
