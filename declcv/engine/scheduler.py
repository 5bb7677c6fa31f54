"""Keeping a pool of workers busy, and finding the candidate that kills them."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from typing import Protocol

from declcv.engine.plan import Task
from declcv.engine.walk import Batch
from declcv.engine.work import Outcome

_CRASH = Outcome(error="the worker process died, twice: the fit crashed or ran out of memory", transient=True)


class Pool(Protocol):
    """Workers that hold the workload. A worker may return before its task is finished."""

    @property
    def size(self) -> int: ...

    def submit(self, task: Task) -> Hashable: ...

    def wait(self, running: Iterable[Hashable]) -> list[tuple[Hashable, Batch | None]]:
        """Block until some tasks have ended. Those whose worker died come with `None`."""

    def close(self) -> None: ...


def schedule(tasks: Iterable[Task], pool: Pool) -> Iterator[Batch]:
    """Run the tasks to the end, halving them whenever workers would stand idle.

    A task that was running when a worker died is a suspect. Suspects run alone, and one that dies
    again is halved, until a single candidate has died twice by itself.
    """
    queue, suspects = deque(tasks), deque[Task]()
    running: dict[Hashable, Task] = {}
    strikes: Counter[int] = Counter()
    while queue or suspects or running:
        alone = bool(suspects) and not running
        if alone:
            starting = [suspects.popleft()]
        else:
            starting = [] if suspects else _next_tasks(queue, pool.size, len(running))
        for task in starting:
            if guilty := [member for member in task.members if strikes[member] > 1]:
                yield Batch(task.job, dict.fromkeys(guilty, _CRASH))
                task = task.only(set(task.members).difference(guilty))
            if task.units:
                running[pool.submit(task)] = task
        for handle, batch in pool.wait(running) if running else ():
            task = running.pop(handle)
            if batch is not None:
                yield batch
                if (rest := task.only(set(task.members).difference(batch.outcomes))).units:
                    queue.append(rest)
            elif alone and len(task.members) > 1:
                suspects.extendleft(task.halves())
            else:
                strikes[task.members[0]] += alone
                suspects.appendleft(task)


def _next_tasks(queue: deque[Task], workers: int, busy: int) -> list[Task]:
    while queue and len(queue) + busy < workers:
        largest = max(queue, key=lambda task: len(task.units))
        if len(largest.units) == 1:
            break
        queue.remove(largest)
        queue.extend(largest.halves())
    # With plenty to do, a second task waits at each worker, so that short ones leave no gaps.
    room = workers * (2 if len(queue) > 8 * workers else 1) - busy
    return [queue.popleft() for _ in range(min(room, len(queue)))]
