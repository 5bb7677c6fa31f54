"""Laying the folds out as the engine's jobs, and deciding which metrics must be pooled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from declcv.core.metrics import Metric, Requires
from declcv.core.rows import Rows, Split
from declcv.core.table import Table
from declcv.engine.work import Job
from declcv.errors import Problem, SpecError
from declcv.splits.folds import Folds


@dataclass(frozen=True)
class Level:
    """Splits over which a score is taken: the outer folds, or the inner folds of one of them."""

    splits: list[Split]
    slots: list[tuple[int, int]]
    """For each split, its job and its position among that job's test sets."""
    metrics: tuple[Metric, ...]
    pooled: tuple[Metric, ...]
    """The metrics that are computed once, on the predictions of all the splits."""

    @property
    def jobs(self) -> list[int]:
        return list(dict.fromkeys(job for job, _ in self.slots))


@dataclass(frozen=True)
class Levels:
    jobs: tuple[Job, ...]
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
    def searched(self) -> list[int]:
        """The jobs that every candidate is fitted on."""
        return [job for job in range(len(self.jobs)) if not (self.holds_out and job in self.outer.jobs)]


def lay_out(folds: Folds, table: Table, metrics: Sequence[Metric], train_scores: bool) -> Levels:
    direct, pooled = _divide(metrics, [folds.outer], table, inner=False)
    jobs = [Job(split.train, (split.test,), direct, pooled, train_scores) for split in folds.outer]
    outer = Level(folds.outer, [(job, 0) for job in range(len(jobs))], direct, pooled)
    if not folds.inner:
        return Levels(tuple(jobs), outer, [])

    # Inner folds only select, unless they stand in for the outer ones in the list of candidates.
    direct, pooled = _divide(
        metrics if len(folds.inner) == 1 else metrics[:1], folds.inner, table, inner=True
    )
    fits: dict[str, tuple[int, Rows, list[Rows]]] = {}
    inner = []
    for splits in folds.inner:
        slots = []
        for split in splits:
            job, _, tests = fits.setdefault(split.train.key, (len(jobs) + len(fits), split.train, []))
            slots.append((job, len(tests)))
            tests.append(split.test)
        inner.append(Level(splits, slots, direct, pooled))
    jobs += [Job(train, tuple(tests), direct, pooled) for _, train, tests in fits.values()]
    return Levels(tuple(jobs), outer, inner)


def _divide(
    metrics: Sequence[Metric], levels: list[list[Split]], table: Table, inner: bool
) -> tuple[tuple[Metric, ...], tuple[Metric, ...]]:
    """The metrics that every test fold defines, and those that must be pooled."""
    pooled, problems = set(), []
    for splits in levels:
        folds = list(_targets(splits, table))
        together = np.concatenate(folds)
        for i, metric in enumerate(metrics):
            present = None
            if metric.traits.requires is Requires.EVERY_CLASS and table.classes is not None:
                present = len(table.classes) if metric.traits.ranks else len(np.unique(together))
            if all(_defines(metric, y, present) for y in folds):
                continue
            pooled.add(metric)
            where, needs = "an inner test fold" if inner else "a test fold", metric.traits.requires.value
            if metric.traits.ranks:
                message = f"{metric.name} needs {needs}, which {where} lacks, and pooling folds would bias it"
                hint = "use stratified_kfold or stratified_group_kfold with fewer folds, or log_loss"
                problems.append(
                    Problem(message, hint + (", also under 'nested'" if inner else ""), ("metrics", i))
                )
            elif not _defines(metric, together, present):
                message = f"{metric.name} needs {needs}, which the {'inner ' * inner}test rows lack"
                problems.append(Problem(message, "use another scheme or another metric", ("metrics", i)))
    if problems:
        raise SpecError(*problems)
    return tuple(m for m in metrics if m not in pooled), tuple(m for m in metrics if m in pooled)


def _targets(splits: list[Split], table: Table) -> Iterator[np.ndarray]:
    for split in splits:
        y, weights = table.target(split.test.index)
        yield y if weights is None else y[weights > 0]


def _defines(metric: Metric, y: np.ndarray, classes: int | None) -> bool:
    match metric.traits.requires:
        case Requires.A_ROW:
            return len(y) > 0
        case Requires.TWO_ROWS:
            return len(y) > 1
        case Requires.VARIATION:
            return len(y) > 1 and bool((y != y[0]).any())
        case Requires.A_POSITIVE:
            return len(y) > 1 and bool((y == metric.positive).any())
        case Requires.EVERY_CLASS:
            return len(y) > 1 and np.count_nonzero(np.bincount(y)) == classes
