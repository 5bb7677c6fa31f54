"""The scoreboard: it has candidates fitted on a level, and reads their results there."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from declcv.core.metric import Metric
from declcv.core.table import Table
from declcv.engine.evaluator import Detail, Evaluator, Request
from declcv.engine.job import Job
from declcv.engine.outcome import Outcome
from declcv.search.candidates import Candidates
from declcv.search.levels import Level
from declcv.search.pending import Pending, Requests
from declcv.search.postprocessor import PostProcessor
from declcv.search.scores import LevelScores


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """What all levels of a search share. It remembers no failure, so none can pass between levels."""

    evaluator: Evaluator
    table: Table
    candidates: Candidates
    metric: Metric
    """The metric that selects."""
    postprocessors: Sequence[PostProcessor] = ()
    kept_jobs: frozenset[Job] = frozenset()
    """The jobs whose fits keep all their responses, so that a candidate which wins needs no second fit."""
    keeps_responses: bool = False
    """Whether every outcome must have all its responses, even one from the cache, as for a blend."""
    _rescored: dict[tuple[object, str], LevelScores] = field(default_factory=dict)

    def fit(self, level: Level, candidates: Sequence[int], complete: bool = False) -> Pending[list[int]]:
        """Fit candidates on every split of a level, and return those with a failure of any kind in a job.

        With `complete`, their outcomes hold all responses. Levels share jobs, and one level's test rows are
        those that another must not see. So a candidate that fails in a shared job is fitted again for this
        level's test rows alone.
        """
        recipes = self.candidates.recipes(candidates)
        details = {job: self._detail(job, complete) for job in level.jobs}
        yield Requests([Request(job, recipes, detail) for job, detail in details.items()])
        troubled = set()
        retries = []
        for job, test in level.slots:
            outcomes = (self.evaluator.outcome(job, recipe) for recipe in recipes)
            failed = list(compress(candidates, map(_has_failure, outcomes)))
            troubled.update(failed)
            if failed and len(job.tests) > 1:
                alone = _tested_alone(job, test)
                retries.append(Request(alone, self.candidates.recipes(failed), details[job]))
        if retries:
            yield Requests(retries)
        return sorted(troubled)

    def has_fitted(self, job: Job, candidates: Sequence[int]) -> list[bool]:
        """For each candidate, whether `fit` would find all that it needs of a job in memory or the cache."""
        return self.evaluator.recall(job, self.candidates.recipes(candidates), self._detail(job, False))

    def _detail(self, job: Job, complete: bool) -> Detail:
        """Which responses to request of a job's fits: all if `complete` or if post-processors read them.

        Otherwise they are kept only where a candidate that wins would need a second fit for them.
        """
        if complete or self.keeps_responses or self._needs_responses(job.metrics + job.kept):
            return Detail.COMPLETE
        return Detail.IF_FITTED if job in self.kept_jobs else Detail.SCORES

    def _needs_responses(self, metrics: Sequence[Metric]) -> bool:
        """Whether a post-processor scores candidates anew on any of these metrics, from their responses."""
        return any(postprocessor.needs_responses(metrics) for postprocessor in self.postprocessors)

    def raw_results(self, level: Level, candidate: int) -> LevelScores:
        """A fitted candidate's results on a level, before any post-processing.

        Where it failed in a job that levels share, its second fit for this level's test rows alone counts.
        """
        recipe = self.candidates[candidate].recipe
        outcomes = [self.evaluator.outcome(job, recipe) for job, _ in level.slots]
        if not any(map(_has_failure, outcomes)):
            return LevelScores(level, self.table, outcomes)
        slots = list(level.slots)
        for fold, (job, test) in enumerate(level.slots):
            if len(job.tests) > 1 and _has_failure(outcomes[fold]):
                alone = _tested_alone(job, test)
                if self.evaluator.has(alone, recipe):
                    slots[fold] = alone, 0
                    outcomes[fold] = self.evaluator.outcome(alone, recipe)
        return LevelScores(replace(level, slots=slots), self.table, outcomes)

    def results(self, level: Level, candidate: int) -> LevelScores:
        """A fitted candidate's results on a level as it competes: after any calibration or threshold."""
        if not self._needs_responses(level.metrics + level.pooled):
            return self.raw_results(level, candidate)
        key = tuple(level.slots), self.candidates[candidate].recipe.key
        if key not in self._rescored:
            self._rescored[key] = self.rescored(self.raw_results(level, candidate))
        return self._rescored[key]

    def rescored(self, results: LevelScores) -> LevelScores:
        """A model's raw results on a level, scored anew by each post-processor, as by a tuned threshold."""
        for postprocessor in self.postprocessors:
            results = postprocessor.rescore(results)
        return results

    def signed_scores(self, level: Level, candidates: Iterable[int]) -> Mapping[int, float]:
        """The score on a level of each fitted candidate that has one, signed so that greater is better."""
        scores = {}
        for candidate in candidates:
            results = self.results(level, candidate)
            if results.defines(self.metric):
                scores[candidate] = self.metric.signed(results.mean(self.metric))
        return scores

    def signed_fold_means(self, level: Level, candidates: Sequence[int]) -> Mapping[int, float]:
        """A quick way to the signed scores on a level of many candidates, none of which has failed.

        It is empty if the metric is pooled or post-processed, so that the score is no plain mean of the
        folds'.
        """
        if self.metric in level.pooled or self._needs_responses(level.metrics + level.pooled):
            return {}
        column = level.metrics.index(self.metric)
        by_fold = [
            [self.evaluator.outcome(job, recipe).scores[test][column] for job, test in level.slots]
            for recipe in self.candidates.recipes(candidates)
        ]
        # As a matrix, the folds are summed in the order of `GridSearchCV`, so the same candidates tie.
        means = np.reshape(by_fold, (len(candidates), len(level.slots))).mean(axis=1)
        return dict(zip(candidates, self.metric.signed(means).tolist(), strict=True))


def _has_failure(outcome: Outcome) -> bool:
    return bool(outcome.error or outcome.failures)


def _tested_alone(job: Job, test: int) -> Job:
    """The job with only one of its test sets."""
    return replace(job, tests=(job.tests[test],))
