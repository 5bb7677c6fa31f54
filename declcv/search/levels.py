"""Laying the folds out as the engine's jobs, and deciding which metrics must be pooled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from declcv.core.metrics import Metric, Requires
from declcv.core.rows import Split
from declcv.core.table import Table
from declcv.core.threshold import Threshold
from declcv.core.view import View
from declcv.engine.work import Job
from declcv.errors import Problem, SpecError
from declcv.splits.folds import Folds


@dataclass(frozen=True)
class Level:
    """Splits over which a score is taken: the outer folds, or the inner folds of one of them."""

    splits: list[Split]
    slots: list[tuple[Job, int]]
    """For each split, its job and its position among that job's test sets."""
    metrics: tuple[Metric, ...]
    pooled: tuple[Metric, ...]
    """The metrics that are computed once, on the predictions of all the splits."""

    @property
    def jobs(self) -> list[Job]:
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
) -> Levels:
    """With `race`, every outcome keeps the responses for the first metric."""
    direct, pooled = _divide(metrics, [folds.outer], table, inner=False)
    view, kept = partial(View.of, table), tuple(dict.fromkeys([*pooled, *metrics[:race]]))
    on_training = (direct + pooled) * train_scores
    slots = [
        (Job(view(s.train), (view(s.test),), direct, kept, on_training, threshold), 0) for s in folds.outer
    ]
    outer = Level(folds.outer, slots, direct, pooled)
    # Inner folds only select, unless they stand in for the outer ones in the list of candidates.
    direct, pooled = _divide(
        metrics if len(folds.inner) == 1 else metrics[:1], folds.inner, table, inner=True
    )
    return Levels(outer, shared_levels(folds.inner, table, direct, pooled, threshold, metrics[:race]))


def shared_levels(
    levels: Sequence[list[Split]],
    table: Table,
    direct: tuple[Metric, ...],
    pooled: tuple[Metric, ...],
    threshold: Threshold | None,
    kept: Sequence[Metric] = (),
) -> list[Level]:
    """Splits with the same training rows are one job, which is tested on the rows of each."""
    view, kept = partial(View.of, table), tuple(dict.fromkeys([*pooled, *kept]))
    alike: dict[str, dict[str, Split]] = {}
    for split in chain(*levels):
        alike.setdefault(split.train.key, {})[split.key] = split
    slot_of: dict[str, tuple[Job, int]] = {}
    for splits in alike.values():
        train = next(iter(splits.values())).train
        job = Job(
            view(train), tuple(view(split.test) for split in splits.values()), direct, kept, (), threshold
        )
        slot_of |= {key: (job, test) for test, key in enumerate(splits)}
    return [Level(own, [slot_of[split.key] for split in own], direct, pooled) for own in levels]


def _divide(
    metrics: Sequence[Metric], levels: list[list[Split]], table: Table, inner: bool
) -> tuple[tuple[Metric, ...], tuple[Metric, ...]]:
    """The metrics that every test fold defines, and those that must be pooled."""
    pooled, problems = set(), []
    for splits in levels:
        folds = list(_targets(splits, table))
        together, by_group = np.concatenate(folds), tests_single_groups(splits, table)
        for i, metric in enumerate(metrics):
            present = None
            if metric.traits.requires is Requires.EVERY_CLASS and table.classes is not None:
                present = len(table.classes) if metric.traits.ranks else len(np.unique(together))
            if all(_defines(metric, y, present) for y in folds) and not (by_group and is_skill(metric)):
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


def tests_single_groups(splits: list[Split], table: Table) -> bool:
    """Whether each of several test folds is one group, as under leave-one-group-out."""
    if (groups := table.groups) is None or table.time is not None or len(splits) < 2:
        return False
    return all(np.ptp(groups[split.test.index]) == 0 for split in splits)


def is_skill(metric: Metric) -> bool:
    """Whether it is relative to the test rows' own mean, as R² is. One group's mean is no fair baseline."""
    return metric.bounds == (-np.inf, 1)


def lacking(metric: Metric, table: Table, rows: np.ndarray) -> str | None:
    """What the rows lack for the metric to mean anything on them, if anything."""
    y, weights = table.target(rows)
    y, classes = y if weights is None else y[weights > 0], None
    if table.classes is not None:
        classes = len(table.classes) if metric.traits.ranks else max(2, len(np.unique(y)))
    return None if _defines(metric, y, classes) else metric.traits.requires.value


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
