"""Where tasks run: in worker processes, on a cluster, or in this process."""

import math
import multiprocessing
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from types import FrameType
from typing import Any

import cloudpickle
import joblib

from declcv.core.fit_warnings import one_line
from declcv.engine.execution.processes import ProcessPool
from declcv.engine.execution.scheduler import OutOfTime, Pool, schedule
from declcv.engine.execution.worker import Worker
from declcv.engine.plan import Task
from declcv.engine.provenance import own_code
from declcv.engine.walk import Batch
from declcv.engine.work import Outcome, Setting
from declcv.errors import Problem, SpecError

_TURN_SECONDS = 60
"""In this process, jobs take turns this long, so that an interrupted search has some candidates finished."""


class Executor:
    """Streams tasks to outcomes.

    With `jobs=1` they run in this process, unless a fit may have to be stopped. Otherwise they run in
    workers, even if there is little to do, since only a worker can crash without ending the run.
    """

    def __init__(self, setting: Setting, jobs: int | None = None, client: Any = None) -> None:
        self._setting = setting
        self._pool = None if client is None else _cluster(setting, client)
        self._size = jobs if jobs and jobs > 0 else max(1, joblib.cpu_count() // (setting.threads or 1))
        if jobs is None and multiprocessing.current_process().daemon:  # It is someone's worker already.
            self._size = jobs = 1
        self._here = Worker(setting) if jobs == 1 and not (client or setting.fit_seconds) else None
        self._banned: dict[str, Outcome] = {}
        self.workers = 1
        """The number of processes that did the fitting."""

    def run(self, tasks: Sequence[Task], deadline: float = math.inf) -> Generator[Batch, None, None]:
        """Raises `OutOfTime` once the monotonic clock has passed the deadline."""
        if tasks and not (self._pool or self._here):
            own = any(own_code(task.code) for task in tasks)
            try:
                cloudpickle.dumps(tasks[0] if own else None)
                self._pool = ProcessPool(self._setting, self._size, fresh=own)
            except Exception as error:
                self._here = Worker(self._setting)
                note = (
                    f"the fits ran in this process, since a step can't be sent to a worker: {one_line(error)}"
                )
                yield Batch(tasks[0].job.key, notes={note})
        if self._here:
            yield from _run_here(self._here, tasks, deadline)
        elif self._pool and tasks:
            yield from schedule(tasks, self._pool, self._banned, deadline)
            self.workers = max(self.workers, self._pool.size)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()


def _run_here(worker: Worker, tasks: Sequence[Task], deadline: float) -> Iterator[Batch]:
    queue = deque(tasks)
    while queue:
        task, finished = queue.popleft(), set[str]()
        with closing(worker.stream(task, _TURN_SECONDS)) as batches, _interrupts() as seen:
            for batch in batches:
                if seen:
                    raise KeyboardInterrupt
                finished.update(batch.outcomes)
                yield batch
                if time.monotonic() > deadline:
                    raise OutOfTime
        if len(finished) < len(task.members):
            queue.append(task.without(finished))


def _cluster(setting: Setting, client: Any) -> Pool:
    try:
        from declcv.engine.execution.cluster import ClusterPool
    except ImportError as error:
        hint = "install declcv with its extra 'dask'"
        raise SpecError(Problem("a cluster needs Dask distributed", hint)) from error
    return ClusterPool(setting, client)


@contextmanager
def _interrupts() -> Iterator[list[int]]:
    """Notes each Ctrl-C. Some estimators catch it and return half fitted, which must not be cached."""
    seen: list[int] = []
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield seen
        return

    def note(number: int, frame: FrameType | None) -> None:
        seen.append(number)
        handler(number, frame)

    signal.signal(signal.SIGINT, note)
    try:
        yield seen
    finally:
        signal.signal(signal.SIGINT, handler)
