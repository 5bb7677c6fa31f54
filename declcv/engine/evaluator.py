"""Getting outcomes: from the cache where it has them, and from the executor otherwise."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace

from declcv.engine.cache.provenance import cache_keys
from declcv.engine.cache.store import Cache
from declcv.engine.execution.executor import Executor
from declcv.engine.plan import Task, Unit, plan_units
from declcv.engine.work import Outcome, Workload

Progress = Callable[[int, int], None]
"""Is told how many outcomes are finished, and how many are needed."""


@dataclass
class Tally:
    model_fits: int = 0
    preprocessing_fits: int = 0
    cached: int = 0
    """Outcomes that came from the cache."""


class Runner:
    """Collects the outcomes of a workload. `data_key` is a fingerprint of its table."""

    def __init__(
        self,
        workload: Workload,
        executor: Executor,
        cache: Cache | None = None,
        data_key: str = "",
        progress: Progress | None = None,
    ) -> None:
        self._workload, self._executor, self._progress = workload, executor, progress
        self._outcomes: list[dict[int, Outcome]] = [{} for _ in workload.jobs]
        first: dict[str, int] = {}
        self._twin = [first.setdefault(recipe.key, i) for i, recipe in enumerate(workload.candidates)]
        self._finished = 0
        self.tally = Tally()
        self._keys = cache_keys(workload, data_key) if cache else None
        self._cache = cache if self._keys else None

    @property
    def caches(self) -> bool:
        return self._cache is not None

    def outcome(self, job: int, candidate: int) -> Outcome:
        return self._outcomes[job][self._twin[candidate]]

    def outcomes(self) -> Iterable[Outcome]:
        return (outcome for by_candidate in self._outcomes for outcome in by_candidate.values())

    def require(
        self, wanted: Mapping[int, Iterable[int]], keep: Iterable[int] = (), complete: bool = False
    ) -> None:
        """Get the outcomes of some candidates on some jobs.

        With `complete`, they must hold every response that a report shows. On the jobs in `keep`,
        new outcomes hold those in case they win, but only in memory.
        """
        plans: dict[tuple[int, ...], tuple[Unit, ...]] = {}
        tasks, keep = [], set(keep)
        for job, candidates in wanted.items():
            members = list(dict.fromkeys(self._twin[candidate] for candidate in candidates))
            self._load(job, members)
            known = self._outcomes[job]
            missing = tuple(
                m for m in members if m not in known or (complete and not _serves_report(known[m]))
            )
            if missing and missing not in plans:
                plans[missing] = plan_units(self._workload.candidates, missing, not self._workload.reference)
            if missing:
                tasks.append(Task(job, plans[missing], complete or job in keep))
            if complete:
                self._store(job, {m: known[m] for m in set(members).difference(missing)}, complete)
        total = self._finished + sum(len(task.members) for task in tasks)
        if tasks and self._progress:
            self._progress(self._finished, total)
        with closing(self._executor.run(tasks)) as batches:
            for batch in batches:
                self._outcomes[batch.job] |= batch.outcomes
                self._store(batch.job, batch.outcomes, complete)
                self.tally.model_fits += batch.model_fits
                self.tally.preprocessing_fits += batch.preprocessing_fits
                self._finished += len(batch.outcomes)
                if self._progress:
                    self._progress(self._finished, total)

    def _load(self, job: int, members: list[int]) -> None:
        unknown = [member for member in members if member not in self._outcomes[job]]
        if self._cache and self._keys and unknown:
            stored, keys = self._cache.get(self._keys.jobs[job]), self._keys.candidates
            found = {member: stored[keys[member]] for member in unknown if keys[member] in stored}
            self._outcomes[job] |= found
            self.tally.cached += len(found)

    def _store(self, job: int, outcomes: dict[int, Outcome], complete: bool) -> None:
        if not (self._cache and self._keys and outcomes):
            return
        if not complete and not self._workload.jobs[job].pooled:
            outcomes = {
                m: replace(o, responses=(), complete=False) if o.complete else o for m, o in outcomes.items()
            }
        self._cache.put(self._keys.jobs[job], {self._keys.candidates[m]: o for m, o in outcomes.items()})


def _serves_report(outcome: Outcome) -> bool:
    return outcome.complete or outcome.error is not None
