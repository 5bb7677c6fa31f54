"""Keeping a pool of workers busy, and finding the candidate that kills them."""

import math
import time
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Protocol

from declcv.engine.plan import Task
from declcv.engine.walk import Batch
from declcv.engine.work import Outcome

TOO_SLOW = Outcome(error="a fit took longer than search.fit_time_limit")
_CRASH = Outcome(error="the worker process died, twice: the fit crashed or ran out of memory")
# To even out the end, a task is halved if each half is worth this many setups, and these seconds.
_SETUPS, _SECONDS = 3, 0.1


class OutOfTime(Exception):
    """The deadline of a batch has passed. What was finished by then is kept."""


class Pool(Protocol):
    """Workers that hold the tables. A worker may return before its task is finished."""

    @property
    def size(self) -> int: ...

    def submit(self, task: Task) -> Hashable: ...

    def wait(self, running: Iterable[Hashable]) -> list[tuple[Hashable, Batch | None]]:
        """The tasks that have ended, after a short wait for one. Those whose worker died come with `None`."""

    def abort(self) -> None:
        """Give up the running tasks."""

    def close(self) -> None: ...


class _Pace:
    """How long tasks have taken."""

    def __init__(self) -> None:
        self._setup, self._seconds, self._outcomes = 0.0, 0.0, 0

    def note(self, batch: Batch) -> None:
        self._setup = batch.setup_seconds
        self._seconds += batch.seconds
        self._outcomes += len(batch.outcomes)

    def worth_halving(self, task: Task) -> bool:
        half = self._seconds / max(1, self._outcomes) * len(task.members) / 2
        return half > max(_SETUPS * self._setup, _SECONDS)


def schedule(
    tasks: Iterable[Task], pool: Pool, banned: dict[str, Outcome], deadline: float = math.inf
) -> Iterator[Batch]:
    """Run the tasks to the end, halving them whenever workers would stand idle, now or at the end.

    A task whose worker died is a suspect. Suspects run alone, and one that dies again is halved, until a
    single candidate has died twice by itself. That one, or one that was too slow, is `banned` from all jobs.
    """
    queue, suspects = deque(tasks), deque[Task]()
    running: dict[Hashable, Task] = {}
    strikes: Counter[str] = Counter()
    pace, alone = _Pace(), False
    while queue or suspects or running:
        if time.monotonic() > deadline:
            pool.abort()
            raise OutOfTime
        if running and suspects:
            starting = []
        elif alone := bool(suspects):
            starting = [suspects.popleft()]
        else:
            starting = _next_tasks(queue, pool.size, len(running), pace)
        for task in starting:
            if refused := {member: banned[member] for member in task.members if member in banned}:
                yield Batch(task.job.key, refused)
                task = task.without(refused)
            if task.units:
                running[pool.submit(task)] = task
        for handle, batch in pool.wait(running) if running else ():
            task = running.pop(handle)
            if batch is not None:
                pace.note(batch)
                yield batch
                if (rest := _rest(task, batch, banned)).units:
                    queue.append(rest)
            elif alone and len(task.members) > 1:
                suspects.extendleft(task.halves())
            else:
                strikes[member := task.members[0]] += alone
                if strikes[member] > 1:
                    banned[member] = _CRASH
                suspects.appendleft(task)


def _rest(task: Task, batch: Batch, banned: dict[str, Outcome]) -> Task:
    """What is left of a task. If a shared fit was too slow, its candidates are tried one by one."""
    rest = task.without(batch.outcomes)
    for i, unit in enumerate(rest.units if len(batch.unfinished) > 1 else ()):
        if [recipe.key for recipe in unit] == batch.unfinished:
            return replace(rest, units=(*rest.units[:i], *((r,) for r in unit), *rest.units[i + 1 :]))
    banned |= dict.fromkeys(batch.unfinished, TOO_SLOW)
    return rest


def _next_tasks(queue: deque[Task], workers: int, busy: int, pace: _Pace) -> list[Task]:
    while 0 < len(queue) < workers:
        largest = max(queue, key=lambda task: len(task.units))
        if len(largest.units) == 1 or (len(queue) + busy >= workers and not pace.worth_halving(largest)):
            break
        queue.remove(largest)
        queue.extend(largest.halves())
    # With plenty to do, a second task waits at each worker, so that no worker idles between short ones.
    room = workers * (2 if len(queue) > 8 * workers else 1) - busy
    return [queue.popleft() for _ in range(min(room, len(queue)))]
