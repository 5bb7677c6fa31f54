"""The executor, which decides where tasks run: in worker processes, on a cluster, or in this process."""

import math
import multiprocessing
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any

import cloudpickle
import joblib

from declcv.core.fit_warnings import one_line
from declcv.core.recipe import LIBRARIES, package_of
from declcv.engine.delivery import Delivery
from declcv.engine.execution.caller import run_in_caller, run_until_pool_is_warm
from declcv.engine.execution.process_pool import ProcessPool
from declcv.engine.execution.scheduler import OutOfTime, Pool, Scheduler
from declcv.engine.execution.worker import Worker
from declcv.engine.outcome import Outcome
from declcv.engine.plan import Task
from declcv.engine.provenance import user_code
from declcv.engine.setting import Setting
from declcv.errors import DeclcvError, Problem, SpecError


class Executor:
    """Runs tasks and yields their outcomes.

    With a Dask `client` they run on its cluster. With `jobs=1` they run in this process, unless a fit may
    have to be stopped. Otherwise they run in worker processes, which can crash without ending the run. With
    `head_start`, which the default `jobs` implies, this process fits until the first workers have started.
    """

    def __init__(
        self, setting: Setting, jobs: int | None = None, client: Any = None, head_start: bool = False
    ) -> None:
        if jobs is None and multiprocessing.current_process().daemon:  # It is someone's worker already.
            jobs = 1
        self._setting = setting
        self._max_workers = (
            jobs if jobs and jobs > 0 else max(1, joblib.cpu_count() // (setting.threads or 1))
        )
        self._pool = None if client is None else _cluster_pool(setting, client)
        self._uses_pool = jobs != 1 or client is not None or bool(setting.fit_seconds)
        self._head_start = (head_start or jobs is None) and not setting.fit_seconds
        self._caller = Worker(setting)
        self._banned: dict[str, Outcome] = {}
        self.workers = 1
        """The number of processes that did the fitting."""

    def run(self, tasks: Sequence[Task], deadline: float = math.inf) -> Generator[Delivery, None, None]:
        """Run the tasks to the end. Raises `OutOfTime` once the monotonic clock has passed the deadline."""
        if not tasks:
            return
        if self._uses_pool and self._pool is None:
            try:
                self._pool = self._process_pool(tasks)
            except DeclcvError:
                raise
            except Exception as error:
                self._uses_pool = False
                note = (
                    f"the fits ran in this process, since a step can't be sent to a worker: {one_line(error)}"
                )
                yield Delivery(tasks[0].job.key, notes={note})
        if self._pool is None:
            yield from self._run_in_caller(tasks, deadline)
        else:
            yield from self._run_on_pool(self._pool, tasks, deadline)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()

    def _process_pool(self, tasks: Sequence[Task]) -> ProcessPool:
        """A pool of worker processes for these tasks and later ones. It raises if they can't be pickled."""
        if _have_user_code(tasks):
            cloudpickle.dumps(tasks[0])
        return ProcessPool(self._setting, self._max_workers, _library_modules(self._setting, tasks[0]))

    def _run_in_caller(self, tasks: Sequence[Task], deadline: float) -> Iterator[Delivery]:
        with closing(run_in_caller(self._caller, tasks)) as deliveries:
            for delivery in deliveries:
                yield delivery
                if time.monotonic() > deadline:
                    raise OutOfTime

    def _run_on_pool(self, pool: Pool, tasks: Sequence[Task], deadline: float) -> Iterator[Delivery]:
        """Run the tasks on the pool's workers, after a head start in this process if that is allowed."""
        scheduler = Scheduler(tasks, pool, self._banned)
        if isinstance(pool, ProcessPool) and pool.is_cold() and self._may_fit_here(tasks, deadline):
            yield from run_until_pool_is_warm(self._caller, scheduler, pool)
            if scheduler.is_finished and pool.is_cold():  # No worker took part.
                return
        yield from scheduler.run(deadline)
        self.workers = max(self.workers, pool.size)

    def _may_fit_here(self, tasks: Sequence[Task], deadline: float) -> bool:
        """Whether this process may start on the tasks itself while the workers start up."""
        # A fit in this process can't be stopped at a deadline, and a user's code is the likeliest to crash.
        return self._head_start and deadline == math.inf and not _have_user_code(tasks)


def _have_user_code(tasks: Sequence[Task]) -> bool:
    return any(user_code(task.code) for task in tasks)


def _library_modules(setting: Setting, task: Task) -> set[str]:
    """The modules of declcv and of the libraries that it knows, which a worker imports for this task."""
    classes = map(type, [*setting.tables.values(), *task.job.metrics])
    packages = {"declcv", *LIBRARIES}
    return {code.__module__ for code in {*classes, *task.code} if package_of(code) in packages}


def _cluster_pool(setting: Setting, client: Any) -> Pool:
    """A pool on a Dask client or address. Dask is an extra, so it is imported only now."""
    try:
        from declcv.engine.execution.cluster_pool import ClusterPool
    except ImportError as error:
        hint = "install declcv with its extra 'dask'"
        raise SpecError(Problem("a cluster needs Dask distributed", hint)) from error
    return ClusterPool(setting, client)
