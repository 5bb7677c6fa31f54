"""Each fold's winner on growing parts of its training set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from declcv.analyses.records import CurvePoint
from declcv.core.fit_warnings import quietly
from declcv.core.rows import Rows, Split
from declcv.core.table import Table
from declcv.core.view import View
from declcv.engine.evaluator import Detail
from declcv.search.outcomes import first_failure
from declcv.search.scores import OutOfFold
from declcv.statistics.estimates import is_stratified
from declcv.statistics.held_out import HeldOut
from declcv.statistics.intervals import estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment
from declcv.study.search import Search
from declcv.study.strata import strata_of


def learning_curve(search: Search, shares: Sequence[float], notes: list[str]) -> list[CurvePoint]:
    """The points in order of size. A size at which a fit fails is left out."""
    table, outer, winners = search.table, search.levels.outer, search.fold_fits()
    sizes = smaller_training_sets(search.experiment, shares)
    fits = [
        (replace(job, train=View.of(table, rows)), winner)
        for parts in sizes.values()
        for (job, winner), rows in zip(winners, parts, strict=True)
    ]
    outcomes, points = search.outcomes(fits, Detail.COMPLETE), []
    for i, (size, parts) in enumerate(sizes.items()):
        own = slice(i * len(winners), (i + 1) * len(winners))
        splits = [Split(rows, split.test) for rows, split in zip(parts, outer.splits, strict=True)]
        level = replace(outer, splits=splits, slots=[(job, 0) for job, _ in fits[own]])
        results = OutOfFold(level, table, outcomes[own])
        if cause := first_failure(outcomes[own]) or results.failure(search.metric):
            notes.append(f"The learning curve has no point at {size:,} rows: {cause}")
        else:
            points.append(_point(search, results))
    return [*points, *([_point(search, search.results)] if 1 in shares else ())]


def smaller_training_sets(experiment: Experiment, shares: Sequence[float]) -> dict[int, list[Rows]]:
    """A part of each outer training set for each share below 1, by the parts' mean size."""
    trains = [split.train for split in experiment.folds.outer]
    random = np.random.default_rng(experiment.spec.seed)
    strata = _strata(experiment)
    entries = [_entries(experiment.table, strata, train.index, random) for train in trains]
    sizes = {}
    for share in sorted(shares):
        ends = [np.sort(entry)[max(1, round(share * len(entry))) - 1] for entry in entries]
        parts = [
            Rows(train.index[entry <= end]) for train, entry, end in zip(trains, entries, ends, strict=True)
        ]
        if _mean_size(parts) < _mean_size(trains):
            sizes[_mean_size(parts)] = parts
    return sizes


def _strata(experiment: Experiment) -> np.ndarray:
    """A code for each row's class and value of `validation.stratify_by`. Parts keep the codes' shares."""
    table = experiment.table
    strata = np.zeros(len(table.y), int) if table.classes is None else table.truth
    if name := experiment.spec.validation.stratify_by:
        by_column = strata_of(experiment.data, name)
        strata = strata * (by_column.max() + 1) + by_column
    return strata


def _entries(table: Table, codes: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """When each row joins the part: the latest times first, or whole groups with the strata mixed."""
    if table.time is not None:
        return -table.time[rows]
    units = np.unique(rows if table.groups is None else table.groups[rows], return_inverse=True)[1]
    count = units.max() + 1
    # A group counts for the rarest stratum that it has.
    commonness = np.bincount(codes[rows]).argsort(kind="stable").argsort()
    strata = np.full(count, commonness.max())
    np.minimum.at(strata, units, commonness[codes[rows]])
    order, sizes = np.lexsort((random.permutation(count), strata)), np.bincount(strata)
    within = np.arange(count) - (np.cumsum(sizes) - sizes)[strata[order]]
    entry = np.empty(count, int)
    entry[order[np.argsort(within / sizes[strata[order]], kind="stable")]] = np.arange(count)
    return entry[units]


def _mean_size(sets: Sequence[Rows]) -> int:
    return round(sum(map(len, sets)) / len(sets))


def _point(search: Search, results: OutOfFold) -> CurvePoint:
    experiment, scores = search.experiment, {}
    size = _mean_size([split.train for split in results.level.splits])
    # Every point allows for its training sets as the estimate does, so the last has the same interval.
    held = HeldOut.of(results, is_stratified(experiment))
    held = replace(held, sizes=HeldOut.of(search.results).sizes)
    for metric in filter(results.defines, experiment.metrics):
        with quietly():
            score = estimated(Spread.of(metric, held))
        scores[metric.name] = score.model_copy(update={"train_folds": results.train_folds(metric)})
    return CurvePoint(rows=size, metrics=scores)
