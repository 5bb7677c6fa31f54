"""Plots of how a search went: a race fold by fold, and a Bayesian search trial by trial."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from declcv.report.figures.chart import COLOURS, DOTS, Chart, model_colour, sample
from declcv.report.figures.lettering import labels
from declcv.report.figures.search import (
    DROPPED,
    PROJECTED,
    comparable_scores,
    mark_winner,
    note_screened,
    with_scores,
)
from declcv.report.model import CandidateResult, Report
from declcv.report.text.search import best_noun

_MOST_LINES = 200


def race_plot(report: Report) -> Iterator[Chart]:
    """Each candidate's mean so far, less the winner's on the same folds, until it is dropped."""
    metric = report.metric
    scored = [candidate for candidate in with_scores(report) if candidate.metrics[metric].folds]
    winner = report.candidates[report.best.candidate].metrics[metric].by_fold()
    dropped = [candidate for candidate in scored if candidate.status == "dropped"]
    if len(winner) < 2 or not dropped:
        return
    runners = Counter(fold for candidate in scored for fold in candidate.ran or winner)
    fold_order = sorted(runners, key=lambda fold: (-runners[fold], fold))
    chart = Chart("race", "The race", "folds run", f"{metric} less the {best_noun(report)}'s", height=150)
    chart.add_note("A line is a candidate's mean so far, and ends where it was dropped")
    chart.whole_ticks("x")

    def running_lag(candidate: CandidateResult) -> np.ndarray:
        """After each fold that a candidate ran, its mean score so far less the winner's on those folds."""
        scores = candidate.metrics[metric].by_fold(candidate.ran)
        lags = [scores[fold] - winner[fold] for fold in fold_order if fold in scores]
        return np.cumsum(lags) / np.arange(1, len(lags) + 1)

    groups = [(dropped, {**DROPPED, "label": "dropped"})]
    names = [model.name for model in report.models]
    for name, label in zip(names, labels(names), strict=True):
        finished = [c for c in scored if c.status == "ok" and c.model == name]
        key = f"{label} ran every fold" if len(names) > 1 else "ran every fold"
        groups.append((finished, {**DOTS, "color": model_colour(report, name), "label": key}))
    for candidates, look in groups:
        if candidates:
            _draw_lines(
                chart, [running_lag(candidates[i]) for i in sample(len(candidates), _MOST_LINES)], look
            )
    if any(len(candidates) > _MOST_LINES for candidates, _ in groups):
        chart.add_note("A sample of the candidates")
    mark_winner(report, chart, [len(winner)], [0])
    note_screened(chart, report.candidates)
    yield chart


def _draw_lines(chart: Chart, lines: list[np.ndarray], end_look: dict[str, Any]) -> None:
    """Draw each array of values at x = 1, 2 and so on, with a marker at its end."""
    # One line with gaps is much quicker to draw than many.
    x = np.concatenate([[*range(1, len(line) + 1), np.nan] for line in lines])
    y = np.concatenate([[*line, np.nan] for line in lines])
    chart.axes.plot(x, y, color=end_look["color"], linewidth=0.8, alpha=0.5)
    chart.axes.plot([len(line) for line in lines], [line[-1] for line in lines], **end_look)


def trial_plot(report: Report) -> Iterator[Chart]:
    """For a Bayesian search: each model's scores in the order of proposal, with the best so far."""
    if report.spec["search"]["method"] != "bayes":
        return
    metric = report.metric
    better = np.maximum if report.estimate.metrics[metric].higher_is_better else np.minimum
    chart = Chart("trials", "The trials of the Bayesian search", "trial", metric, height=150)
    chart.add_note("A dot is a candidate's selection score, and the line is the best so far")
    chart.whole_ticks("x")
    dropped: list[tuple[int, float]] = []
    names = [model.name for model in report.models][: len(COLOURS)]
    if len(names) < len(report.models):
        chart.add_note(f"The first {len(names)} of {len(report.models):,} models")
    for name, label in zip(names, labels(names), strict=True):
        proposed = (c for c in report.candidates if c.model == name and c.status != "inner")
        trials = {trial: c for trial, c in enumerate(proposed, 1) if metric in c.metrics}
        lost = {trial: c for trial, c in trials.items() if c.ran and c.metrics[metric].folds}
        dropped += zip(lost, comparable_scores(report, list(lost.values())), strict=True)
        finished = {trial: c.metrics[metric].mean for trial, c in trials.items() if c.status == "ok"}
        if finished:
            colour = model_colour(report, name)
            scores = list(finished.values())
            best_so_far = better.accumulate([*scores, scores[-1]])
            chart.axes.step([*finished, max(trials)], best_so_far, where="post", color=colour, linewidth=1)
            chart.axes.plot(
                list(finished), scores, **DOTS, color=colour, label=label if len(names) > 1 else ""
            )
        for trial, candidate in trials.items():
            if candidate is report.candidates[report.best.candidate]:
                mark_winner(report, chart, [trial], [candidate.metrics[metric].mean])
    if dropped:
        chart.axes.plot(*zip(*dropped, strict=True), **DROPPED, label="dropped (projected)")
        chart.caption = PROJECTED
    note_screened(chart, report.candidates)
    yield chart
