"""A search in which every threshold is tuned on rows that the model didn't train on and isn't judged on."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from declcv.core.candidate import Candidate
from declcv.core.fit_warnings import one_line, quietly
from declcv.core.metrics import Metric
from declcv.core.responses import PREDICT
from declcv.core.table import Table
from declcv.core.threshold import SCORES, Goal, Threshold
from declcv.engine.evaluator import Detail, Evaluator, Request
from declcv.engine.work import Job
from declcv.errors import Problem, RunError
from declcv.search.ledger import Ledger
from declcv.search.levels import Level, Levels
from declcv.search.scores import OutOfFold


@dataclass(frozen=True)
class Thresholds:
    final: Threshold
    """That of the winner, refitted on all rows."""
    folds: list[Threshold]
    """That of each outer fold's model."""
    missed: int = 0
    """How many of all these only come closest to the goal."""


def reads_labels(metric: Metric) -> bool:
    return metric.traits.needs == (PREDICT,)


class TuningLedger(Ledger):
    """Gives results with the labels of a tuned threshold.

    Where candidates compete, each is scored at the threshold that suits its own predictions on that level.
    An outer fold's winner is scored at the one that suits its predictions on that fold's `inner` level.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        table: Table,
        candidates: list[Candidate],
        metric: Metric,
        goal: Goal,
        levels: Levels,
        inner: list[Level],
    ) -> None:
        super().__init__(evaluator, table, candidates, metric)
        self._goal, self._outer, self._inner = goal, levels.outer, inner
        self._finished = False
        self._tuned: dict[tuple[tuple[tuple[Job, int], ...], str], tuple[Threshold, bool]] = {}

    def detail(self, job: Job, complete: bool) -> Detail:
        return super().detail(job, complete or any(map(reads_labels, job.metrics + job.kept)))

    def _complete(self, jobs: Sequence[Job], picks: Sequence[int]) -> None:
        pairs = zip(jobs, picks, strict=True)
        self.evaluator.evaluate(
            Request(job, [self.candidates[c].recipe], Detail.COMPLETE) for job, c in pairs
        )

    def merits(self, level: Level, candidates: Iterable[int]) -> dict[int, float]:
        if not reads_labels(self.metric):
            return super().merits(level, candidates)
        merits = {}
        for c in self.alive(candidates):
            if error := (results := self.results(level, c)).failure(self.metric):
                self.errors[c] = error
            else:
                merits[c] = results.mean(self.metric) * (1 if self.metric.higher_is_better else -1)
        return merits

    def results(self, level: Level, picks: int | Sequence[int]) -> OutOfFold:
        # A lone candidate chose nothing, so once the search is over, its scores are those of the estimate.
        alone = self._finished and len(self.candidates) == 1 and level.slots == self._outer.slots
        if isinstance(picks, int) and not alone:
            return self._competing(level, picks)
        picks = [picks] * len(level.slots) if isinstance(picks, int) else picks
        thresholds = [threshold for threshold, _ in self._tune_all(zip(self._inner, picks, strict=True))]
        if level.jobs[0].train_metrics:  # The responses on the training rows weren't kept.
            jobs = [
                replace(job, threshold=own, timed=False)
                for job, own in zip(level.jobs, thresholds, strict=True)
            ]
            self._complete(jobs, picks)
            return OutOfFold(level, self.table, list(map(self.outcome, jobs, picks)))
        self._complete(level.jobs, picks)
        return _relabelled(super().results(level, picks), thresholds)

    def thresholds(self, best: int, picks: Sequence[int]) -> Thresholds:
        """The thresholds of a finished search."""
        self._finished = True
        # A hold-out's estimate speaks for the threshold of its training rows, so that one is kept.
        everywhere = self._outer if len(self._inner) > 1 else self._inner[0]
        final, *folds = tuned = self._tune_all([(everywhere, best), *zip(self._inner, picks, strict=True)])
        return Thresholds(final[0], [fold[0] for fold in folds], sum(not met for _, met in tuned))

    def _competing(self, level: Level, candidate: int) -> OutOfFold:
        results = super().results(level, candidate)
        if not any(map(reads_labels, level.metrics + level.pooled)):
            return results
        try:
            return _relabelled(results, [self._tune(level, candidate)[0]] * len(level.slots))
        except ValueError as error:
            failed = {m.name: one_line(error) for m in level.metrics + level.pooled if reads_labels(m)}
            outcomes = [replace(o, failures={**o.failures, **failed}) for o in results.outcomes]
            return OutOfFold(level, self.table, outcomes)

    def _tune_all(self, wanted: Iterable[tuple[Level, int]]) -> list[tuple[Threshold, bool]]:
        wanted = list(wanted)
        self.evaluator.evaluate(
            Request(job, [self.candidates[c].recipe], Detail.COMPLETE)
            for level, c in wanted
            for job in level.jobs
        )
        try:
            return [self._tune(level, c) for level, c in wanted]
        except ValueError as error:
            hint = "give a fixed threshold, or other inner folds under validation.nested"
            raise RunError(Problem(f"the threshold can't be tuned: {error}", hint, ("threshold",))) from error

    def _tune(self, level: Level, candidate: int) -> tuple[Threshold, bool]:
        if (key := (tuple(level.slots), self.candidates[candidate].recipe.key)) not in self._tuned:
            results = super().results(level, candidate)
            if error := next(filter(None, (outcome.error for outcome in results.outcomes)), None):
                raise ValueError(error)
            if not any(method in results.responses for method in SCORES):
                raise ValueError("the model gives neither probabilities nor scores")
            y, weights = self.table.target(results.rows)
            with quietly():
                self._tuned[key] = self._goal.tune(y, results.responses, weights)
        return self._tuned[key]


def _relabelled(results: OutOfFold, thresholds: Sequence[Threshold]) -> OutOfFold:
    level, outcomes = results.level, []
    names = {metric.name for metric in level.metrics if reads_labels(metric)}
    for split, (_, test), outcome, threshold in zip(
        level.splits, level.slots, results.outcomes, thresholds, strict=True
    ):
        said = {**outcome.responses[test], PREDICT: threshold.labels(outcome.responses[test])}
        y, weights = results.table.target(split.test.index)
        scores = list(outcome.scores[test])
        failures = {name: cause for name, cause in outcome.failures.items() if name not in names}
        for i, metric in enumerate(level.metrics):
            if metric.name in names:
                try:
                    with quietly():
                        scores[i] = metric.score(y, said, weights)
                except Exception as error:  # The user's function may raise anything.
                    scores[i], failures[metric.name] = math.nan, one_line(error)
        all_scores, responses = list(outcome.scores), list(outcome.responses)
        all_scores[test], responses[test] = tuple(scores), said
        outcomes.append(
            replace(outcome, scores=tuple(all_scores), responses=tuple(responses), failures=failures)
        )
    return OutOfFold(level, results.table, outcomes)
