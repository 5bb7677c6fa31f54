"""What a search knows so far of its candidates."""

import copy
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import Self, TypeVar

import numpy as np

from declcv.core.candidate import Candidate
from declcv.core.metrics import Metric
from declcv.core.table import Table
from declcv.engine.evaluator import Detail, Evaluator, Request
from declcv.engine.execution.scheduler import TOO_SLOW
from declcv.engine.plan import cost_of, plan_units
from declcv.engine.work import Job, Outcome
from declcv.search.levels import Level
from declcv.search.scores import OutOfFold

_T = TypeVar("_T")
Steps = Generator[list[Request], None, _T]
"""Work that needs fits: it yields each batch of requests, and goes on once they have been answered."""


def together(parts: Iterable[Steps[_T]]) -> Steps[list[_T]]:
    """Several pieces of work in step. Their requests form one batch, so a fit serves all who need it."""
    running, results = dict(enumerate(parts)), {}
    while running:
        batch = []
        for i, part in list(running.items()):
            try:
                batch += next(part)
            except StopIteration as end:
                results[i] = end.value
                del running[i]
        if batch:
            yield batch
    return [results[i] for i in sorted(results)]


class Ledger:
    """Candidates are given by their position in `candidates`. `metric` is the one that selects."""

    def __init__(
        self, evaluator: Evaluator, table: Table, candidates: list[Candidate], metric: Metric
    ) -> None:
        self.evaluator, self.table, self.candidates, self.metric = evaluator, table, candidates, metric
        self.errors: dict[int, str] = {}
        """The cause of each candidate whose fit or `metric` failed on some fold. It can't win anywhere."""
        self.shown: set[Job] = set()
        """The jobs whose fits keep all their predictions, in case the candidate wins."""
        self.calls = 0
        self.timed_out: dict[int, int] = {}
        """Each candidate whose fit was too slow, and the number of calls of `fit` before that one."""
        self.replayed: Mapping[int, int] = {}
        """The same from an earlier run. These fail at the same point again, without a fit."""
        self._added: dict[tuple[str, str], int] = {}

    def add(self, candidate: Candidate) -> int:
        """The position of a proposed candidate, which is new unless it has been proposed before."""
        position = self._added.setdefault((candidate.model, candidate.recipe.key), len(self.candidates))
        if position == len(self.candidates):
            self.candidates.append(candidate)
        return position

    def fit(
        self, work: Iterable[tuple[Job, Sequence[int]]], complete: bool = False, binding: bool = True
    ) -> Steps[None]:
        """Fit candidates on jobs. Those that fail are out, if the jobs are `binding` or a fit is too slow."""
        call, self.calls = self.calls, self.calls + 1
        stopped = {c for c, at in self.replayed.items() if at <= call}
        work = [(job, self.alive(members)) for job, members in work]
        yield [
            Request(
                job,
                [self.candidates[c].recipe for c in members if c not in stopped],
                self.detail(job, complete),
            )
            for job, members in work
        ]
        for job, members in work:
            for c in members:
                outcome = TOO_SLOW if c in stopped else self.outcome(job, c)
                if outcome is TOO_SLOW:
                    self.errors[c], self.timed_out[c] = str(outcome.error), self.timed_out.get(c, call)
                elif binding and (error := outcome.error or outcome.failures.get(self.metric.name)):
                    self.errors.setdefault(c, error)

    def detail(self, job: Job, complete: bool) -> Detail:
        return Detail.COMPLETE if complete else Detail.IF_FITTED if job in self.shown else Detail.SCORES

    def only(self, kept: Sequence[int]) -> Self:
        """A ledger of some candidates, numbered anew in this order."""
        ledger = copy.copy(self)
        ledger.candidates = [self.candidates[c] for c in kept]
        ledger.errors = {i: self.errors[c] for i, c in enumerate(kept) if c in self.errors}
        return ledger

    def alive(self, candidates: Iterable[int]) -> list[int]:
        return [c for c in candidates if c not in self.errors]

    def fits(self, candidates: Iterable[int]) -> int:
        """The model fits that they take on one training set."""
        return cost_of(plan_units(self.candidates[c].recipe for c in candidates)).model

    def by_model(self, candidates: Iterable[int]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for c in candidates:
            found.setdefault(self.candidates[c].model, []).append(c)
        return found

    def outcome(self, job: Job, candidate: int) -> Outcome:
        return self.evaluator.outcome(job, self.candidates[candidate].recipe)

    def results(self, level: Level, picks: int | Sequence[int]) -> OutOfFold:
        """The results of one candidate, or of one for each split."""
        each = [picks] * len(level.slots) if isinstance(picks, int) else picks
        outcomes = [self.outcome(job, c) for (job, _), c in zip(level.slots, each, strict=True)]
        return OutOfFold(level, self.table, outcomes)

    def standing(self, level: Level, candidates: Iterable[int]) -> dict[int, float]:
        """The score of each candidate that has one on the level, signed so that greater is better."""
        metric, sign = self.metric, 1 if self.metric.higher_is_better else -1
        each = ((c, self.results(level, c)) for c in self.alive(candidates))
        return {c: sign * results.mean(metric) for c, results in each if results.defines(metric)}

    def merits(self, level: Level, candidates: Iterable[int]) -> dict[int, float]:
        """The same on all of a level's folds, where a pooled metric that fails is the candidate's failure."""
        metric, alive = self.metric, self.alive(candidates)
        if metric in level.pooled:
            found = self.standing(level, alive)
            self.errors |= {c: str(self.results(level, c).failure(metric)) for c in alive if c not in found}
            return found
        column = level.metrics.index(metric)
        folds = [[self.outcome(job, c).scores[test][column] for job, test in level.slots] for c in alive]
        # As a matrix, the folds are summed in the order of `GridSearchCV`, so the same candidates tie.
        means = np.reshape(folds, (len(alive), len(level.slots))).mean(axis=1)
        return dict(zip(alive, (means if metric.higher_is_better else -means).tolist(), strict=True))
