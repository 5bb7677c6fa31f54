"""What the first metric loses when one column is shuffled in the outer test rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from declcv.analyses.coefficients import Readings, is_linear, note_readings, read
from declcv.analyses.correlation import correlated
from declcv.analyses.records import Importance
from declcv.core.fit_warnings import quietly
from declcv.core.responses import Responses
from declcv.core.rows import Rows
from declcv.core.view import View
from declcv.search.levels import Level, tests_single_groups
from declcv.search.outcomes import first_failure
from declcv.statistics.comparisons import difference
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment
from declcv.study.search import Search

_FEWEST_ROWS = 10
"""A smaller test fold would give too many rows their own value back."""
_MOST_RESPONSES = 40_000_000
"""The numbers that are held at once. With more, the folds are fitted again for each batch of columns."""


def importance(search: Search, repeats: int, readings: Readings, notes: list[str]) -> list[Importance]:
    """Every feature, the most important first. One that the pipeline drops has 0.

    The coefficients of the linear models that it fits are added to `readings`.
    """
    experiment, metric = search.experiment, search.metric
    predictions, losses = search.results.predictions, dict.fromkeys(experiment.data.kinds, (0.0, (0.0, 0.0)))
    own = Spread.of(metric, predictions)
    try:
        for name, shuffles in _shuffled_responses(search, repeats, readings):
            with quietly():
                shuffled = Spread.mean(
                    [Spread.of(metric, predictions.with_responses(said)) for said in shuffles]
                )
                loss = difference(own, shuffled) if metric.higher_is_better else difference(shuffled, own)
            losses[name] = loss.value, loss.interval
    except ValueError as error:
        notes.append(f"There is no importance, since scoring shuffled rows failed: {error}")
        return []
    ranked = sorted(losses, key=lambda name: -losses[name][0])
    used = set(experiment.features_used)
    partners = correlated(experiment.data, [name for name in ranked if name in used])
    return [
        Importance(
            feature=name,
            mean=losses[name][0],
            interval=losses[name][1],
            correlated_with=partners.get(name, []),
        )
        for name in ranked
    ]


def batches_of(experiment: Experiment, repeats: int) -> list[Sequence[str]]:
    """The features that are shuffled for one fit of each fold."""
    names, classes = experiment.features_used, experiment.table.classes
    tested = sum(len(split.test) for split in experiment.folds.outer)
    size = max(1, _MOST_RESPONSES // (tested * repeats * (1 if classes is None else len(classes))))
    return [names[start : start + size] for start in range(0, len(names), size)]


def _shuffled_responses(
    search: Search, repeats: int, readings: Readings
) -> Iterator[tuple[str, list[list[Responses]]]]:
    """Each feature with, for each of its shuffles, the responses of every fold."""
    experiment, table, metric = search.experiment, search.table, search.metric
    level, winners = search.levels.outer, search.fold_fits()
    # All of a column's shuffles are one test set, which spares most calls of the model.
    rows = [Rows(np.tile(split.test.index, repeats)) for split in level.splits]
    donors = [Rows(own.ravel()) for own in _donors(search, level, repeats)]
    framed = isinstance(table.X, pd.DataFrame)
    columns = {name: name if framed else i for i, name in enumerate(experiment.data.kinds)}
    for names in batches_of(experiment, repeats):
        fits = []
        for (job, winner), tiled, own in zip(winners, rows, donors, strict=True):
            tests = tuple(View(table.key, tiled, own, columns[name]) for name in names)
            recipe = search.recipe_of(winner)
            inspect = read if recipe and is_linear(recipe, table.classes) else None
            job = replace(job, tests=tests, metrics=(), kept=(metric,), train_metrics=(), inspect=inspect)
            fits.append((job, winner))
        with search.evaluator.scratch():
            outcomes = search.outcomes(fits)
        if cause := first_failure(outcomes, metric.name):
            raise ValueError(cause)
        note_readings(search, readings, fits, outcomes)
        for i, name in enumerate(names):
            by_fold = [_divided(outcome.responses[i], repeats) for outcome in outcomes]
            yield name, [list(said) for said in zip(*by_fold, strict=True)]


def _divided(said: Responses, repeats: int) -> list[Responses]:
    parts = {method: response.reshape(repeats, -1, *response.shape[1:]) for method, response in said.items()}
    return [{method: own[i] for method, own in parts.items()} for i in range(repeats)]


def _donors(search: Search, level: Level, repeats: int) -> list[np.ndarray]:
    """For each fold and shuffle, the rows whose values its test rows get."""
    tests, seed = [split.test.index for split in level.splits], search.experiment.spec.seed
    # Within one row or one group a column may be constant, so then the values come from all test rows.
    if min(map(len, tests)) < _FEWEST_ROWS or tests_single_groups(level.splits, search.table):
        ends = np.cumsum(list(map(len, tests)))
        return np.split(_shuffles(np.concatenate(tests), repeats, seed), ends[:-1], axis=1)
    return [_shuffles(rows, repeats, seed) for rows in tests]


def _shuffles(rows: np.ndarray, repeats: int, seed: int) -> np.ndarray:
    """The shuffles that `permutation_importance` makes with this `random_state`, so that the two agree."""
    random = np.random.RandomState(np.random.RandomState(seed).randint(2**31))
    order, shuffles = np.arange(len(rows)), [rows]
    for _ in range(repeats):
        random.shuffle(order)
        shuffles.append(shuffles[-1][order])
    return np.array(shuffles[1:])
