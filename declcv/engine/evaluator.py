"""The evaluator: it stays open for a run, and answers requests from memory, from the cache or by fitting."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

from declcv.core.recipe import Recipe
from declcv.engine.cache.keys import CacheKeys
from declcv.engine.cache.store import Cache
from declcv.engine.execution.executor import Executor
from declcv.engine.fast.registry import version_notes
from declcv.engine.job import Job
from declcv.engine.outcome import Outcome
from declcv.engine.plan import Bundle, Task, plan_bundles
from declcv.engine.setting import Setting

Progress = Callable[[int, int], None]
"""Is told how many outcomes are finished, and how many are needed so far."""


class Detail(IntEnum):
    """Which responses an outcome must hold, beside those that its job keeps."""

    SCORES = 0
    IF_FITTED = 1
    """All that a report shows, if a fit is made anyway, and only in memory: the candidate may win."""
    COMPLETE = 2
    """All that a report shows."""


@dataclass(frozen=True)
class Request:
    """Asks for the outcomes of some recipes on a job."""

    job: Job
    recipes: Sequence[Recipe]
    detail: Detail = Detail.SCORES


_Need = tuple[Job, dict[str, Recipe], Detail]
"""A job, the distinct recipes that are requested on it, by key, and the most detail that is wanted."""


@dataclass
class Tally:
    """What an evaluator has done so far, for `run.json`."""

    model_fits: int = 0
    preprocessing_fits: int = 0
    cached: int = 0
    """Outcomes that came from the cache."""
    notes: set[str] = field(default_factory=set)


class Evaluator:
    """Fits recipes on views of the setting's tables. Equal content is fitted once, whoever asks and when.

    `jobs`, `client` and `head_start` say where, as in `Executor`.
    `cache_tag` stands for the user's own code.
    """

    def __init__(
        self,
        setting: Setting,
        jobs: int | None = 1,
        client: Any = None,
        cache: Cache | None = None,
        cache_tag: str | None = None,
        progress: Progress | None = None,
        head_start: bool = False,
    ) -> None:
        self._setting = setting
        self._cache = cache
        self.progress = progress
        self._executor = Executor(setting, jobs, client, head_start)
        self._keys = CacheKeys(setting, cache_tag)
        self._outcomes: defaultdict[str, dict[str, Outcome]] = defaultdict(dict)
        self._finished = 0
        self._code: set[Any] = set()
        self.tally = Tally()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self._executor.close()
        finally:
            if self._cache:
                self._cache.close()

    @property
    def workers(self) -> int:
        return self._executor.workers

    @property
    def notes(self) -> list[str]:
        """What the user should know of how the work was done. None of it changes a score."""
        trouble = self._cache.trouble if self._cache else None
        untested = [] if self._setting.reference else version_notes(self._code)
        return [*filter(None, (trouble, self._keys.note)), *untested, *sorted(self.tally.notes)]

    def outcome(self, job: Job, recipe: Recipe) -> Outcome:
        """The answer to an earlier request."""
        return self._outcomes[job.key][recipe.key]

    def has(self, job: Job, recipe: Recipe) -> bool:
        """Whether the recipe's outcome on the job is in memory."""
        return recipe.key in self._outcomes[job.key]

    def recall(self, job: Job, recipes: Sequence[Recipe], detail: Detail = Detail.SCORES) -> list[bool]:
        """Load these recipes' outcomes from the cache, and tell for each whether it now needs no fit."""
        by_key = {recipe.key: recipe for recipe in recipes}
        missing = {recipe.key for recipe in self._missing(job, by_key, detail)}
        return [recipe.key not in missing for recipe in recipes]

    def outcomes(self) -> Iterable[Outcome]:
        """Every outcome in memory."""
        return (outcome for by_recipe in self._outcomes.values() for outcome in by_recipe.values())

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """A block for one-off fits, as of a shuffled target. Its new jobs' outcomes are then forgotten."""
        before = set(self._outcomes)
        try:
            yield
        finally:
            for job in self._outcomes.keys() - before:
                del self._outcomes[job]

    def evaluate(self, requests: Iterable[Request], deadline: float = math.inf) -> None:
        """Answer some requests. They share their work, so ask for as much at once as is known.

        Raises `OutOfTime` if fits are still needed when the monotonic clock has passed the deadline.
        """
        merged = _merged(requests)
        tasks = self._plan(merged.values())
        total = self._finished + sum(len(task.members) for task in tasks)
        if tasks and self.progress:
            self.progress(self._finished, total)
        with closing(self._executor.run(tasks, deadline)) as deliveries:
            for delivery in deliveries:
                job, recipes, detail = merged[delivery.job]
                self._outcomes[job.key] |= delivery.outcomes
                self._store(job, [recipes[key] for key in delivery.outcomes], detail)
                self.tally.model_fits += delivery.model_fits
                self.tally.preprocessing_fits += delivery.preprocessing_fits
                self.tally.notes |= delivery.notes
                self._finished += len(delivery.outcomes)
                if self.progress:
                    self.progress(self._finished, total)

    def _plan(self, needs: Iterable[_Need]) -> list[Task]:
        """A task for each job that lacks some of the outcomes that are needed."""
        plans: dict[tuple[str, ...], tuple[Bundle, ...]] = {}  # Most jobs lack the same recipes.
        tasks = []
        for job, recipes, detail in needs:
            self._code.update(*{recipe.code for recipe in recipes.values()})
            missing = self._missing(job, recipes, detail)
            if not missing:
                continue
            keys = tuple(recipe.key for recipe in missing)
            if keys not in plans:
                plans[keys] = plan_bundles(missing, share=not self._setting.reference)
            tasks.append(Task(job, plans[keys], complete=detail > Detail.SCORES))
        return tasks

    def _missing(self, job: Job, recipes: dict[str, Recipe], detail: Detail) -> list[Recipe]:
        """The recipes that must be fitted: neither memory nor the cache has their outcome in this detail."""
        known = self._outcomes[job.key]
        unknown = [recipe for key, recipe in recipes.items() if key not in known]
        known |= self._load(job, unknown)
        if detail < Detail.COMPLETE:
            return [recipe for recipe in unknown if recipe.key not in known]
        ready = {key for key in recipes if key in known and (known[key].complete or known[key].error)}
        # Responses that were only kept in memory have now proved to be needed, so a later run needs them too.
        self._store(job, [recipes[key] for key in ready], detail)
        return [recipe for key, recipe in recipes.items() if key not in ready]

    def _load(self, job: Job, recipes: list[Recipe]) -> dict[str, Outcome]:
        """The outcomes that the cache has of these recipes on the job, by recipe key."""
        if not (self._cache and recipes and (job_key := self._keys.of_job(job))):
            return {}
        stored = self._cache.get(job_key)
        found = {}
        for recipe in recipes:
            cache_key = self._keys.of_recipe(recipe)
            if cache_key in stored:
                found[recipe.key] = stored[cache_key]
        self.tally.cached += len(found)
        return found

    def _store(self, job: Job, recipes: list[Recipe], detail: Detail) -> None:
        """Put these recipes' outcomes in the cache, without the responses that are only for memory."""
        if not (self._cache and recipes and (job_key := self._keys.of_job(job))):
            return
        outcomes = {}
        for recipe in recipes:
            if cache_key := self._keys.of_recipe(recipe):
                outcome = self.outcome(job, recipe)
                if detail is Detail.IF_FITTED and not job.kept:
                    outcome = replace(outcome, responses=(), complete=False)
                outcomes[cache_key] = outcome
        self._cache.put(job_key, outcomes)


def _merged(requests: Iterable[Request]) -> dict[str, _Need]:
    """What the requests together need of each job, by the job's key."""
    merged: dict[str, _Need] = {}
    for request in requests:
        job, recipes, detail = merged.get(request.job.key, (request.job, {}, request.detail))
        recipes |= {recipe.key: recipe for recipe in request.recipes}
        merged[job.key] = job, recipes, max(detail, request.detail)
    return merged
