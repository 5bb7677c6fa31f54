"""The scheduler, which keeps a pool of workers busy and finds the candidate that kills them."""

import math
import time
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Protocol

from declcv.engine.delivery import Delivery
from declcv.engine.outcome import Outcome
from declcv.engine.plan import Task

TOO_SLOW = Outcome(error="a fit took longer than search.fit_time_limit")
_CRASHED = Outcome(error="the worker process died, twice: the fit crashed or ran out of memory")
# To even out the end, a task is halved if each half would last this many times its setup, and this long.
_MIN_SETUPS_PER_HALF = 3
_MIN_SECONDS_PER_HALF = 0.1

EndedTask = tuple[Hashable, Delivery | None]
"""The handle that `Pool.submit` gave for a task, and its finished part, or `None` if its worker died."""


class OutOfTime(Exception):
    """The deadline for some tasks has passed. What was finished by then is kept."""


class Pool(Protocol):
    """Workers that hold the tables. A worker may return before its task is finished."""

    @property
    def size(self) -> int:
        """How many tasks can run at once. It may change during a run."""

    def submit(self, task: Task) -> Hashable:
        """Start or queue a task, and return a handle for it."""

    def wait(self, running: Iterable[Hashable]) -> list[EndedTask]:
        """Those of the running tasks that have ended, after a short wait for one."""

    def abort(self) -> None:
        """Give up the running tasks."""

    def close(self) -> None:
        """Give up the running tasks, and free the workers."""


class _Timings:
    """How long tasks have taken so far, from which the time of another is estimated."""

    def __init__(self) -> None:
        self._setup_seconds = 0.0
        self._seconds = 0.0
        self._outcomes = 0

    def add(self, delivery: Delivery) -> None:
        """Count a finished delivery's seconds and outcomes towards the estimates."""
        self._setup_seconds = delivery.setup_seconds
        self._seconds += delivery.seconds
        self._outcomes += len(delivery.outcomes)

    def worth_halving(self, task: Task) -> bool:
        """Whether each half of the task would last long enough to pay for repeating its setup."""
        seconds_per_outcome = self._seconds / max(1, self._outcomes)
        seconds_per_half = seconds_per_outcome * len(task.members) / 2
        return seconds_per_half > max(_MIN_SETUPS_PER_HALF * self._setup_seconds, _MIN_SECONDS_PER_HALF)


class Scheduler:
    """Runs tasks on a pool, halving them whenever workers would stand idle, now or at the end.

    A task whose worker died is a suspect. Suspects run alone, and one that dies again is halved, until a
    single candidate has died twice by itself. That one, or one that was too slow, is `banned` from all jobs:
    its key is mapped to the failure that it gets from then on.
    """

    def __init__(self, tasks: Iterable[Task], pool: Pool, banned: dict[str, Outcome]) -> None:
        self.queue = deque(tasks)
        self._pool = pool
        self._banned = banned
        self._suspects: deque[Task] = deque()
        self._running: dict[Hashable, Task] = {}
        self._suspect_is_running = False
        self._crashes: Counter[str] = Counter()
        self._timings = _Timings()

    @property
    def is_finished(self) -> bool:
        return not (self.queue or self._suspects or self._running)

    def run(self, deadline: float = math.inf) -> Iterator[Delivery]:
        """Run all the tasks. Raises `OutOfTime` once the monotonic clock has passed the deadline."""
        while not self.is_finished:
            if time.monotonic() > deadline:
                self._pool.abort()
                raise OutOfTime
            yield from self.step()

    def step(self) -> Iterator[Delivery]:
        """Submit the tasks that there is room for, wait a moment, and yield what has been finished."""
        for task in self._next_tasks():
            if failures := {key: self._banned[key] for key in task.members if key in self._banned}:
                yield Delivery(task.job.key, failures)
                task = task.without(failures)
            if task.bundles:
                self._running[self._pool.submit(task)] = task
        if not self._running:
            return
        for handle, delivery in self._pool.wait(self._running):
            task = self._running.pop(handle)
            if delivery is None:
                self._suspect(task)
                continue
            self._timings.add(delivery)
            yield delivery
            self.queue_rest(task, delivery)

    def queue_rest(self, task: Task, delivery: Delivery) -> None:
        """Queue the candidates of a task that a worker's delivery left unfinished.

        After a time-out, a bundle's candidates go singly, to find the one that is too slow.
        """
        rest = task.without(delivery.outcomes)
        if delivery.unfinished:
            rest = self._after_time_out(rest, delivery.unfinished)
        if rest.bundles:
            self.queue.append(rest)

    def _after_time_out(self, task: Task, slow_keys: list[str]) -> Task:
        """The rest of a task whose fit for the recipes with `slow_keys` passed the time limit.

        If they shared that fit, their bundle is broken up to try each alone. Otherwise they are banned.
        """
        for i, bundle in enumerate(task.bundles):
            if len(bundle) > 1 and [recipe.key for recipe in bundle] == slow_keys:
                singles = [(recipe,) for recipe in bundle]
                return replace(task, bundles=(*task.bundles[:i], *singles, *task.bundles[i + 1 :]))
        self._banned |= dict.fromkeys(slow_keys, TOO_SLOW)
        return task

    def _suspect(self, task: Task) -> None:
        """Narrow down which candidate killed a worker: rerun its task alone, or in halves if it was alone.

        A single candidate that dies twice by itself is banned.
        """
        if not self._suspect_is_running:
            self._suspects.appendleft(task)
        elif len(task.members) > 1:
            self._suspects.extendleft(task.halves())
        else:
            (key,) = task.members
            self._crashes[key] += 1
            if self._crashes[key] > 1:
                self._banned[key] = _CRASHED
            self._suspects.appendleft(task)

    def _next_tasks(self) -> list[Task]:
        """Take the tasks to submit now: a suspect once nothing else runs, or else enough for every worker."""
        if self._suspects and self._running:
            return []
        self._suspect_is_running = bool(self._suspects)
        if self._suspects:
            return [self._suspects.popleft()]
        workers = self._pool.size
        self._halve_queued_tasks(workers)
        # With plenty to do, a second task waits at each worker, so that no worker idles between short ones.
        tasks_per_worker = 2 if len(self.queue) > 8 * workers else 1
        room = workers * tasks_per_worker - len(self._running)
        return [self.queue.popleft() for _ in range(min(room, len(self.queue)))]

    def _halve_queued_tasks(self, workers: int) -> None:
        """While there are fewer queued tasks than workers, halve the largest, if that saves time."""
        while 0 < len(self.queue) < workers:
            largest = max(self.queue, key=lambda task: len(task.bundles))
            a_worker_is_idle = len(self.queue) + len(self._running) < workers
            if len(largest.bundles) == 1 or not (a_worker_is_idle or self._timings.worth_halving(largest)):
                return
            self.queue.remove(largest)
            self.queue.extend(largest.halves())
