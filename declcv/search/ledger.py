"""What a search knows so far of its candidates."""

from collections.abc import Iterable, Sequence

import numpy as np

from declcv.core.candidate import Candidate
from declcv.core.metrics import Metric
from declcv.core.table import Table
from declcv.engine.evaluator import Detail, Evaluator, Request
from declcv.engine.work import Job, Outcome
from declcv.search.levels import Level
from declcv.search.scores import OutOfFold


class Ledger:
    """Candidates are given by their position in `candidates`. `metric` is the one that selects."""

    def __init__(
        self, evaluator: Evaluator, table: Table, candidates: list[Candidate], metric: Metric
    ) -> None:
        self.evaluator, self.table, self.candidates, self.metric = evaluator, table, candidates, metric
        self.errors: dict[int, str] = {}
        """The cause of each candidate whose fit or `metric` failed on some fold. It can't win anywhere."""

    def run(self, work: Iterable[tuple[Job, Sequence[int], Detail]]) -> None:
        """Fit candidates on jobs, and note those that fail."""
        work = [(job, self.alive(members), detail) for job, members, detail in work]
        self.evaluator.evaluate(
            Request(job, [self.candidates[c].recipe for c in members], detail)
            for job, members, detail in work
        )
        for job, members, _ in work:
            for c in members:
                outcome = self.outcome(job, c)
                if error := outcome.error or outcome.failures.get(self.metric.name):
                    self.errors.setdefault(c, error)

    def alive(self, candidates: Iterable[int]) -> list[int]:
        return [c for c in candidates if c not in self.errors]

    def outcome(self, job: Job, candidate: int) -> Outcome:
        return self.evaluator.outcome(job, self.candidates[candidate].recipe)

    def results(self, level: Level, picks: int | Sequence[int]) -> OutOfFold:
        """The results of one candidate, or of one for each split."""
        each = [picks] * len(level.slots) if isinstance(picks, int) else picks
        outcomes = [self.outcome(job, c) for (job, _), c in zip(level.slots, each, strict=True)]
        return OutOfFold(level, self.table, outcomes)

    def merits(self, level: Level, candidates: Iterable[int]) -> dict[int, float]:
        """The score of each candidate that didn't fail, signed so that greater is better."""
        metric, alive = self.metric, self.alive(candidates)
        if metric in level.pooled:
            pooled = {}
            for c in alive:
                if error := (results := self.results(level, c)).failure(metric):
                    self.errors[c] = error
                else:
                    pooled[c] = results.mean(metric)
            alive, means = list(pooled), np.array(list(pooled.values()))
        else:
            column = level.metrics.index(metric)
            folds = [[self.outcome(job, c).scores[test][column] for job, test in level.slots] for c in alive]
            # As a matrix, the folds are summed in the order of `GridSearchCV`, so the same candidates tie.
            means = np.reshape(folds, (len(alive), len(level.slots))).mean(axis=1)
        return dict(zip(alive, (means if metric.higher_is_better else -means).tolist(), strict=True))
