"""Bayesian search: Optuna's TPE proposes candidates near those that did well."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import optuna

from declcv.core.fit_warnings import quietly
from declcv.core.space import Range, Space
from declcv.search.candidates import Candidates
from declcv.search.strategy import BAYES_BATCH, RANDOM_START

_TIMED_START = (1, 2, 3, 4)
"""The random batch in parts, under a time limit: the first part is finished however long it takes."""
_REPEATS = 20
"""After this many proposals in a row that were tried already, a random one is taken."""


class Bayes:
    """The strategy that proposes `n` distinct candidates for each model.

    Every level has the same seed and so the same first batch, whose fits the folds of a nested search share.
    """

    def __init__(
        self, candidates: Candidates, spaces: Sequence[Space], n: int, seed: int, timed: bool
    ) -> None:
        first_sizes = _TIMED_START if timed else (RANDOM_START,)
        self._searches = [_ModelSearch(candidates, space, n, seed, first_sizes) for space in spaces]
        # Under a time limit each model starts by itself, since only the first batch is sure to be finished.
        self._openings = iter([[search] for search in self._searches] if timed else [])

    def ask(self) -> list[int]:
        """The next batch of candidates: each model's Optuna study proposes some."""
        searches = next(self._openings, self._searches)
        with _silent():
            return [candidate for search in searches for candidate in search.ask()]

    def tell(self, scores: Mapping[int, float]) -> None:
        with _silent():
            for search in self._searches:
                search.tell(scores)


class _ModelSearch:
    """The strategy for one model's space: one Optuna study."""

    def __init__(
        self, candidates: Candidates, space: Space, n: int, seed: int, first_sizes: Sequence[int]
    ) -> None:
        self._candidates = candidates
        self._space = space
        self._n = min(n, space.size)
        self._sizes = iter(first_sizes)
        self._batch: dict[int, optuna.Trial] = {}
        self._tried: set[int] = set()
        with _silent():
            self._random = optuna.samplers.RandomSampler(seed)
            self._tpe = optuna.samplers.TPESampler(
                n_startup_trials=RANDOM_START, seed=seed, multivariate=True, group=True, constant_liar=True
            )
            self._study = optuna.create_study(direction="maximize", sampler=self._tpe)

    def ask(self) -> list[int]:
        """The next batch, with no candidate that this study has proposed before."""
        wanted = min(self._n - len(self._tried), next(self._sizes, BAYES_BATCH))
        repeats = 0
        while len(self._batch) < wanted and repeats < _REPEATS * self._n:
            self._study.sampler = self._tpe if repeats < _REPEATS else self._random
            trial = self._study.ask()
            candidate = self._candidate_of(trial)
            if candidate in self._tried:
                self._study.tell(trial, state=optuna.trial.TrialState.FAIL)  # TPE ignores such a trial.
                repeats += 1
            else:
                self._tried.add(candidate)
                self._batch[candidate] = trial
                repeats = 0
        return list(self._batch)

    def tell(self, scores: Mapping[int, float]) -> None:
        """Tell Optuna the last batch's signed scores. A candidate that failed gets the worst score."""
        for candidate, trial in self._batch.items():
            self._study.tell(trial, scores.get(candidate, -math.inf))
        self._batch = {}

    def _candidate_of(self, trial: optuna.Trial) -> int:
        """Let a trial draw one of the model's grids and a point in it, and return that candidate."""
        grids = self._space.grids
        grid = trial.suggest_categorical("grid", range(len(grids))) if len(grids) > 1 else 0
        point = {key: _suggest(trial, f"{grid} {key}", values) for key, values in grids[grid].items()}
        return self._candidates.propose(self._space.candidate(grid, point))


def _suggest(trial: optuna.Trial, name: str, values: Range) -> Any:
    """Let a trial draw one value from a range."""
    if not values.ordered:
        return trial.suggest_categorical(name, range(int(values.high) + 1))
    if isinstance(values.low, int):
        return trial.suggest_int(name, values.low, int(values.high), log=values.log)
    # With few digits, the report states the very value that was fitted.
    value = float(f"{trial.suggest_float(name, values.low, values.high, log=values.log):.8g}")
    return min(max(value, values.low), values.high)


@contextmanager
def _silent() -> Iterator[None]:
    """Keep Optuna from logging every trial, and from warning of its experimental options."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with quietly():
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
