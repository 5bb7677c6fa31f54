"""Bayesian search: Optuna's TPE proposes candidates near those that did well."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import optuna

from declcv.core.fit_warnings import quietly
from declcv.core.space import Range, Space
from declcv.search.ledger import Ledger

_RANDOM, _BATCH = 10, 5
"""The first wave is random. Later ones have a fixed size, so that the number of workers changes nothing."""
_TIMED_START = (1, 2, 3, 4)
"""The random wave in parts, under a time limit: the first part is finished however long it takes."""
_REPEATS = 20
"""After this many proposals in a row that were tried already, a random one is taken."""


class Bayes:
    """Proposes `n` distinct candidates for each model.

    Every level has the same seed and so the same first wave, whose fits the folds of a nested search share.
    """

    def __init__(self, ledger: Ledger, spaces: Sequence[Space], n: int, seed: int, timed: bool) -> None:
        start = _TIMED_START if timed else (_RANDOM,)
        self._searches = [_ModelSearch(ledger, space, n, seed, start) for space in spaces]

    def ask(self) -> list[int]:
        with _silent():
            return [c for search in self._searches for c in search.ask()]

    def tell(self, merits: Mapping[int, float]) -> None:
        with _silent():
            for search in self._searches:
                search.tell(merits)


class _ModelSearch:
    def __init__(self, ledger: Ledger, space: Space, n: int, seed: int, start: Sequence[int]) -> None:
        self._sizes = iter(start)
        self._ledger, self._space, self._n = ledger, space, min(n, space.size)
        self._open: dict[int, optuna.Trial] = {}
        self._tried: set[int] = set()
        with _silent():
            self._random = optuna.samplers.RandomSampler(seed)
            self._tpe = optuna.samplers.TPESampler(
                n_startup_trials=_RANDOM, seed=seed, multivariate=True, group=True, constant_liar=True
            )
            self._study = optuna.create_study(direction="maximize", sampler=self._tpe)

    def ask(self) -> list[int]:
        wanted, repeats = min(self._n - len(self._tried), next(self._sizes, _BATCH)), 0
        while len(self._open) < wanted and repeats < _REPEATS * self._n:
            self._study.sampler = self._tpe if repeats < _REPEATS else self._random
            trial, grids = self._study.ask(), self._space.grids
            g = trial.suggest_categorical("grid", range(len(grids))) if len(grids) > 1 else 0
            point = {key: _suggest(trial, f"{g} {key}", values) for key, values in grids[g].items()}
            candidate = self._ledger.add(self._space.candidate(g, point))
            if candidate in self._tried:
                self._study.tell(trial, state=optuna.trial.TrialState.FAIL)  # TPE ignores such a trial.
                repeats += 1
            else:
                self._tried.add(candidate)
                self._open[candidate], repeats = trial, 0
        return list(self._open)

    def tell(self, merits: Mapping[int, float]) -> None:
        for candidate, trial in self._open.items():
            self._study.tell(trial, merits.get(candidate, -math.inf))
        self._open = {}


def _suggest(trial: optuna.Trial, name: str, values: Range) -> Any:
    if not values.ordered:
        return trial.suggest_categorical(name, range(int(values.high) + 1))
    if isinstance(values.low, int):
        return trial.suggest_int(name, values.low, int(values.high), log=values.log)
    # With few digits, the report states the very value that was fitted.
    value = float(f"{trial.suggest_float(name, values.low, values.high, log=values.log):.8g}")
    return min(max(value, values.low), values.high)


@contextmanager
def _silent() -> Iterator[None]:
    """Optuna logs every trial, and warns of its experimental options."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with quietly():
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
