"""Laying the folds out as the engine's jobs, and deciding which metrics must be pooled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from declcv.core.metric import Metric
from declcv.core.rows import Split
from declcv.core.table import Table
from declcv.core.threshold import Threshold
from declcv.core.view import View
from declcv.engine.job import Inputs, Job
from declcv.errors import Key, Problem, SpecError
from declcv.splits.folds import Folds


@dataclass(frozen=True)
class Level:
    """Splits over which a score is taken: the outer folds, or the inner folds of one of them."""

    splits: list[Split]
    slots: list[tuple[Job, int]]
    """For each split, its job and its position among that job's test sets."""
    metrics: tuple[Metric, ...]
    """The metrics that are computed on each split."""
    pooled: tuple[Metric, ...]
    """The metrics that are computed once, on the predictions of all the splits."""
    partial: tuple[Metric, ...] = ()
    """Those of `pooled` whose score is instead the mean over the splits that define them."""

    def averages(self, metric: Metric) -> bool:
        """Whether a metric's score is a mean over splits."""
        return metric in self.metrics or metric in self.partial

    def estimable(self, metric: Metric, table: Table, folds: Iterable[int]) -> list[int]:
        """Those of the folds that count in a metric's score: all, unless the metric is partial."""
        if metric not in self.partial:
            return list(folds)
        return [fold for fold in folds if not lacking(metric, table, self.splits[fold].test.index)]

    @property
    def jobs(self) -> list[Job]:
        """The distinct jobs of the splits."""
        return list(dict.fromkeys(job for job, _ in self.slots))

    def part(self, folds: Sequence[int]) -> "Level":
        """The level with only some of its folds."""
        return replace(self, splits=[self.splits[i] for i in folds], slots=[self.slots[i] for i in folds])

    def untimed(self) -> "Level":
        """The level with jobs on which no fit is too slow, for a winner that has been chosen."""
        jobs = {job: replace(job, timed=False) for job in self.jobs}
        return replace(self, slots=[(jobs[job], test) for job, test in self.slots])


@dataclass(frozen=True)
class Levels:
    """The outer folds and, for a nested search, the inner folds of each."""

    outer: Level
    inner: list[Level]

    @property
    def holds_out(self) -> bool:
        """Whether there is one test set and a nested search, so that only winners may see it."""
        return len(self.inner) == 1

    @property
    def ranking(self) -> Level:
        """The level on which the candidates are listed and the winner is picked."""
        return self.inner[0] if self.holds_out else self.outer

    @property
    def searched(self) -> list[Level]:
        """The levels on which candidates compete."""
        return self.inner if self.holds_out else [self.outer, *self.inner]


def lay_out(
    folds: Folds,
    table: Table,
    metrics: Sequence[Metric],
    train_scores: bool,
    threshold: Threshold | None = None,
    race: bool = False,
    calibration_inputs: Inputs = (),
) -> Levels:
    """The outer and inner levels of some folds, with an engine job for each distinct training set.

    `threshold` is a fixed one, by which rows are labelled. With `race`, every outcome keeps the responses for
    the first metric, by which candidates are compared. `calibration_inputs` are the responses to keep if the
    winner will be calibrated. Raises `SpecError` for a metric that the folds can't score.
    """
    raced = tuple(metrics[:1]) if race else ()
    by_fold, pooled, partial = _by_way_of_scoring(metrics, folds, table, inner=False)
    kept = tuple(dict.fromkeys(pooled + raced))
    on_training = by_fold + pooled if train_scores else ()
    jobs = [
        Job(
            View.of(table, split.train),
            (View.of(table, split.test),),
            by_fold,
            kept,
            on_training,
            threshold,
            calibration_inputs=calibration_inputs,
        )
        for split in folds.outer
    ]
    outer = Level(folds.outer, [(job, 0) for job in jobs], by_fold, pooled, partial)

    # Inner folds only select, unless they stand in for a hold-out in the list of candidates.
    inner_metrics = metrics if len(folds.inner) == 1 else metrics[:1]
    by_fold, pooled, partial = _by_way_of_scoring(inner_metrics, folds, table, inner=True)
    inner = shared_levels(folds.inner, table, by_fold, pooled, threshold, raced, calibration_inputs)
    return Levels(outer, [replace(level, partial=partial) for level in inner])


def shared_levels(
    levels: Sequence[list[Split]],
    table: Table,
    by_fold: tuple[Metric, ...],
    pooled: tuple[Metric, ...],
    threshold: Threshold | None,
    raced: Sequence[Metric] = (),
    calibration_inputs: Inputs = (),
) -> list[Level]:
    """A level for each list of splits. Splits with the same training rows share one job, and so one fit.

    The metrics `by_fold` are scored on each split. For the `pooled` and `raced` ones, responses are kept.
    """
    kept = tuple(dict.fromkeys([*pooled, *raced]))
    by_training_rows: dict[str, dict[str, Split]] = {}
    for split in chain(*levels):
        by_training_rows.setdefault(split.train.key, {})[split.key] = split
    slots: dict[str, tuple[Job, int]] = {}
    for alike in by_training_rows.values():
        train = next(iter(alike.values())).train
        tests = tuple(View.of(table, split.test) for split in alike.values())
        job = Job(
            View.of(table, train), tests, by_fold, kept, (), threshold, calibration_inputs=calibration_inputs
        )
        slots |= {key: (job, test) for test, key in enumerate(alike)}
    return [Level(splits, [slots[split.key] for split in splits], by_fold, pooled) for splits in levels]


def _by_way_of_scoring(
    metrics: Sequence[Metric], folds: Folds, table: Table, inner: bool
) -> tuple[tuple[Metric, ...], ...]:
    """The `metrics`, `pooled` and `partial` of a `Level`, for the outer folds or for all the inner ones.

    A metric is pooled if some fold doesn't define it, as when the fold has one class. Pooling biases a metric
    of ranks, which may leave out such folds if they are centres. Raises `SpecError` if neither will do.
    """
    pooled = set()
    partial = set()
    problems = []
    for splits in folds.inner if inner else [folds.outer]:
        truths = [_truth_with_weight(table, split.test.index) for split in splits]
        all_truth = np.concatenate(truths)
        single_groups = tests_single_groups(splits, table)
        for i, metric in enumerate(metrics):
            is_defined = all(metric.requires.is_met(truth, all_truth) for truth in truths)
            if is_defined and not (single_groups and metric.is_skill):
                continue
            pooled.add(metric)
            can_pool = not metric.ranks or _has_pairs(metric, truths)
            if folds.are_centres and metric.ranks and _enough_define(metric, truths, inner):
                partial.add(metric)
            elif not can_pool or not metric.requires.is_met(all_truth, all_truth):
                is_in_time = table.time is not None
                problems.append(_cannot_pool(metric, inner, folds.are_centres, is_in_time, ("metrics", i)))
    if problems:
        raise SpecError(*problems)
    by_fold = set(metrics) - pooled
    return tuple(tuple(filter(chosen.__contains__, metrics)) for chosen in (by_fold, pooled, partial))


def _enough_define(metric: Metric, truths: Sequence[np.ndarray], inner: bool) -> bool:
    """Whether the folds that define a metric can stand for all: at least two, and at least half of them.

    Inner folds only choose, and the outer ones judge that choice, so there one will do.
    """
    defining = sum(map(metric.requires.is_met, truths))
    return defining >= (1 if inner else max(2, len(truths) / 2))


def _has_pairs(metric: Metric, truths: Sequence[np.ndarray]) -> bool:
    """Whether a ranking metric can be pooled over the pairs of rows within folds, and some fold has any."""
    return metric.pair_counts is not None and any(map(metric.requires.is_met, truths))


def _cannot_pool(metric: Metric, inner: bool, are_centres: bool, is_in_time: bool, key: Key) -> Problem:
    """The problem of a metric that some test fold leaves undefined, and that pooling doesn't help."""
    needs = f"{metric.name} needs {metric.requires.words}"
    if not metric.ranks:
        rows = "the inner test rows" if inner else "the test rows"
        return Problem(f"{needs}, which {rows} lack", "use another scheme or another metric", key)
    fold = "an inner test fold" if inner else "a test fold"
    hint = "use stratified_kfold or stratified_group_kfold with fewer folds"
    if is_in_time:  # Folds that follow time can't be stratified.
        hint = "use fewer folds with a larger test_size"
    if are_centres and not inner:
        hint = f"under half of the folds, or under two, have that: merge the small ones, or {hint}"
    if metric.pair_counts is None:
        hint += ", or log_loss"
    if inner:
        hint += ", also under 'nested'"
    return Problem(f"{needs}, which {fold} lacks, and pooling folds would bias it", hint, key)


def tests_single_groups(splits: list[Split], table: Table) -> bool:
    """Whether each of several test folds is one group, as under leave-one-group-out."""
    if (groups := table.groups) is None or table.time is not None or len(splits) < 2:
        return False
    return all(np.ptp(groups[split.test.index]) == 0 for split in splits)


def lacking(metric: Metric, table: Table, rows: np.ndarray) -> str | None:
    """What some rows lack for a metric to be defined on them, such as "both classes", if anything."""
    return None if metric.requires.is_met(_truth_with_weight(table, rows)) else metric.requires.words


def _truth_with_weight(table: Table, rows: np.ndarray) -> np.ndarray:
    """The target of those of the rows that have any weight."""
    truth, weights = table.truth_of(rows)
    return truth if weights is None else truth[weights > 0]
