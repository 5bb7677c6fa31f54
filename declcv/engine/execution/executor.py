"""Where tasks run: in this process, in worker processes when that pays, or on a given pool."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from types import FrameType
from typing import Any

import joblib

from declcv.engine.execution.processes import ProcessPool, can_fork
from declcv.engine.execution.scheduler import Pool, schedule
from declcv.engine.execution.worker import Worker
from declcv.engine.plan import Task
from declcv.engine.provenance import own_code
from declcv.engine.walk import Batch
from declcv.engine.work import Setting
from declcv.errors import Problem, SpecError

# The seconds of work left that pay for starting workers, as copies of this process or afresh.
_WORTH_FORKING, _WORTH_SPAWNING = 0.3, 6.0
# With this many cells times fits, a search is taken to be worth forking for without a trial.
_LARGE = 2_000_000
# So is one with models from these packages, which take longer than a fork on even the smallest table.
_SLOW = ("sklearn.ensemble.", "sklearn.gaussian_process.", "sklearn.neural_network.", "lightgbm.", "xgboost.")


class Executor:
    """Streams tasks to outcomes. With `jobs=None`, it uses all cores once that looks worth it."""

    def __init__(self, setting: Setting, jobs: int | None = None, client: Any = None) -> None:
        self._setting, self._automatic = setting, jobs is None
        self._pool = None if client is None else _cluster(setting, client)
        self._size = jobs if jobs and jobs > 0 else max(1, joblib.cpu_count() // setting.threads)
        if multiprocessing.current_process().daemon:  # Such a process may not have children.
            self._size = 1
        self.workers = 1
        """The number of processes that did the fitting."""
        self._worker = Worker(setting)

    def run(self, tasks: Sequence[Task]) -> Generator[Batch, None, None]:
        if tasks and self._pool is None:
            self._own_code = any(own_code(task.code) for task in tasks)
            self._fork = can_fork(self._setting) and not self._own_code
            if not self._starts_in_workers(tasks):
                tasks = yield from self._run_here(tasks)
        if tasks:
            units = sum(len(task.units) for task in tasks)
            origin = self._worker if self._fork else self._setting
            self._pool = self._pool or ProcessPool(origin, min(self._size, units))
            self.workers = self._pool.size
            yield from schedule(tasks, self._pool)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()

    def _starts_in_workers(self, tasks: Sequence[Task]) -> bool:
        if self._size == 1 or not self._automatic:
            return self._size > 1
        # The user's own code might crash, and only a worker can be lost without losing the run.
        cells = getattr(self._setting.tables[tasks[0].job.train.table].X, "size", _LARGE) * sum(
            len(task.members) for task in tasks
        )
        models = (unit[0].chain[-1] for unit in tasks[0].units)
        slow = len(tasks) > 1 and any(model.cls.__module__.startswith(_SLOW) for model in models)
        return self._own_code or (self._fork and (cells > _LARGE or slow))

    def _run_here(self, tasks: Sequence[Task]) -> Generator[Batch, None, list[Task]]:
        """Run tasks in this process, and return those left once workers would pay."""
        threshold = _WORTH_FORKING if self._fork else _WORTH_SPAWNING
        total, done, started = sum(len(task.members) for task in tasks), 0, time.perf_counter()
        patience = threshold if self._size > 1 else float("inf")
        for position, task in enumerate(tasks):
            finished: set[str] = set()
            # Going on here would keep every other core waiting, which costs more than a second fit.
            with (
                closing(self._worker.stream(task, patience, keeps_shared_work=False)) as batches,
                _interrupts() as seen,
            ):
                for batch in batches:
                    if seen:
                        raise KeyboardInterrupt
                    finished.update(batch.outcomes)
                    done += len(batch.outcomes)
                    yield batch
            spent = time.perf_counter() - started
            if len(finished) < len(task.members) or (
                spent > patience / 10 and spent * (total - done) / done > patience
            ):
                return [rest for rest in (task.without(finished), *tasks[position + 1 :]) if rest.units]
        return []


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
