"""Each fold's winner's responses for its test rows, with one feature at a time shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from declcv.analyses.importance.coefficients import (
    LinearFits,
    is_linear,
    keep_coefficients,
    read_coefficients,
)
from declcv.core.responses import Responses
from declcv.core.rows import Rows
from declcv.core.view import View
from declcv.search.levels import tests_single_groups
from declcv.search.outcomes import first_failure
from declcv.study.experiment import Experiment
from declcv.study.search import Search

_FEWEST_ROWS = 10
"""A smaller test fold would give too many rows their own value back."""
_MOST_RESPONSES = 40_000_000
"""The numbers that are held at once. With more, the folds are fitted again for each batch of features."""


def feature_batches(experiment: Experiment, repeats: int, members: int = 1) -> list[Sequence[str]]:
    """The features in sets that are small enough for their shuffled responses to fit in memory.

    Each set costs a fit of every fold. `repeats` is the number of shuffles, and `members` a blend's size.
    """
    names = experiment.features_used
    tested = sum(len(split.test) for split in experiment.folds.outer)
    responses_per_feature = tested * repeats * members * experiment.table.target.response_width
    size = max(1, _MOST_RESPONSES // responses_per_feature)
    return [names[start : start + size] for start in range(0, len(names), size)]


def shuffled_responses(
    search: Search, repeats: int, linear_fits: LinearFits
) -> Iterator[tuple[str, list[list[Responses]]]]:
    """Each feature with, for each of its shuffles, the responses of every fold.

    Linear models' coefficients are added to `linear_fits`. Raises `ValueError` if a fit or the metric fails.
    """
    experiment = search.experiment
    table = experiment.table
    metric = experiment.metrics[0]
    winners = search.fold_fits()
    # All of a column's shuffles are one test set, which spares most calls of the model.
    test_rows = [Rows(np.tile(split.test.index, repeats)) for split in search.levels.outer.splits]
    donor_rows = [Rows(donors.ravel()) for donors in _donors(search, repeats)]
    by_name = isinstance(table.X, pd.DataFrame)
    columns = {name: name if by_name else i for i, name in enumerate(experiment.data.kinds)}
    members = max(len(winner.members) for winner in search.fold_winners)
    for names in feature_batches(experiment, repeats, members):
        fits = []
        for (job, winner), rows, donors in zip(winners, test_rows, donor_rows, strict=True):
            tests = tuple(View(table.key, rows, donors, columns[name]) for name in names)
            recipe = search.recipe_of(winner)
            inspect = read_coefficients if recipe and is_linear(recipe, table) else None
            job = replace(job, tests=tests, metrics=(), kept=(metric,), train_metrics=(), inspect=inspect)
            fits.append((job, winner))
        with search.evaluator.scratch():
            outcomes = search.outcomes(fits)
        if cause := first_failure(outcomes, metric.name):
            raise ValueError(cause)
        keep_coefficients(search, linear_fits, fits, outcomes)
        for i, name in enumerate(names):
            by_fold = [_by_shuffle(outcome.responses[i], repeats) for outcome in outcomes]
            yield name, [list(responses) for responses in zip(*by_fold, strict=True)]


def _by_shuffle(responses: Responses, repeats: int) -> list[Responses]:
    """One fold's responses, which run shuffle after shuffle, as those of each shuffle."""
    parts = {method: np.split(response, repeats) for method, response in responses.items()}
    return [{method: parts[method][i] for method in parts} for i in range(repeats)]


def _donors(search: Search, repeats: int) -> list[np.ndarray]:
    """For each fold and shuffle, the rows whose values its test rows get."""
    splits = search.levels.outer.splits
    tests = [split.test.index for split in splits]
    seed = search.experiment.spec.seed
    # Within one row or one group a column may be constant, so then the values come from all test rows.
    if min(map(len, tests)) < _FEWEST_ROWS or tests_single_groups(splits, search.table):
        ends = np.cumsum(list(map(len, tests)))
        return np.split(_shuffles(np.concatenate(tests), repeats, seed), ends[:-1], axis=1)
    return [_shuffles(rows, repeats, seed) for rows in tests]


def _shuffles(rows: np.ndarray, repeats: int, seed: int) -> np.ndarray:
    """The shuffles that `permutation_importance` makes with this `random_state`, so that the two agree."""
    random = np.random.RandomState(np.random.RandomState(seed).randint(2**31))
    order = np.arange(len(rows))
    shuffles = []
    for _ in range(repeats):
        random.shuffle(order)
        rows = rows[order]
        shuffles.append(rows)
    return np.array(shuffles)
