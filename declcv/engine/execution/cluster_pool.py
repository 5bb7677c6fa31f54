"""A pool of workers on a Dask cluster."""

import hashlib
import pickle
import sys
import threading
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import distributed
from cloudpickle import dumps

from declcv.core.locks import ProcessLock
from declcv.engine.delivery import Delivery
from declcv.engine.execution.process_pool import ProcessPool
from declcv.engine.execution.scheduler import EndedTask
from declcv.engine.execution.worker import Worker
from declcv.engine.plan import Task
from declcv.engine.provenance import packages, user_code, versions
from declcv.engine.setting import Setting
from declcv.errors import DeclcvError, Problem, RunError, SpecError

CONNECT_SECONDS = 4
WORKER_SECONDS = 600
"""How long to wait while the cluster has no workers, as when they are queued in a batch system."""

_workers_by_run: dict[str, Worker | ProcessPool] = {}
"""On a Dask worker: what runs the tasks of each run, by the run's id."""
_workers_lock = ProcessLock()


class ClusterPool:
    """A `Pool` of the workers of a Dask client. Given an address, it opens and closes the client."""

    def __init__(self, setting: Setting, client: Any) -> None:
        self._closes_client = isinstance(client, str)
        self._client = _connect(client) if self._closes_client else client
        self._setting = setting
        self._run_id = uuid.uuid4().hex
        self._setting_future: Any = None
        self._running: dict[Any, str] = {}
        """The address of the worker that each running task was sent to, by its future."""
        self._task_ended = threading.Semaphore(0)
        self._addresses: list[str] = []
        self._listed_at = 0.0
        self._had_workers_at = time.monotonic()

    @property
    def size(self) -> int:
        """The number of worker processes, which may change during a run. It waits until there is one."""
        while not self._worker_addresses():
            time.sleep(0.2)
        return len(self._addresses)

    def submit(self, task: Task) -> Any:
        """Send a task to the worker that has the fewest, and return its future."""
        if self._setting_future is None:
            # As a task's result, the data reaches each worker once, and outlives any of them.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._setting_future = self._client.submit(bytes, dumps(self._setting), pure=False)
        tasks_by_address = Counter(self._running.values())
        address = min(self._addresses, key=tasks_by_address.__getitem__)
        arguments = self._run_id, _Requirements.of(task), self._setting_future, dumps(task)
        future = self._client.submit(
            _run_task, *arguments, pure=False, workers=[address], allow_other_workers=True
        )
        self._running[future] = address
        future.add_done_callback(lambda _: self._task_ended.release())
        return future

    def wait(self, running: Iterable[Any]) -> list[EndedTask]:
        """Those of the running tasks' futures that have ended, with their deliveries, after a short wait."""
        futures = list(running)
        if not any(future.done() for future in futures):
            self._task_ended.acquire(timeout=0.5)
            self._worker_addresses()  # This raises if the cluster is lost.
        return [(future, self._result(future)) for future in futures if future.done()]

    def abort(self) -> None:
        self._client.cancel(list(self._running))
        self._running.clear()

    def close(self) -> None:
        """Give up the running tasks, and have the workers free the tables, if they can still be reached."""
        with suppress(Exception):
            if self._client.status == "running":
                self.abort()
                self._client.run(_end_run, self._run_id, on_error="ignore", callback_timeout=CONNECT_SECONDS)
        self._setting_future = None
        if self._closes_client:
            self._client.close()

    def _result(self, future: Any) -> Delivery | None:
        """What was finished of a task that has ended, or `None` if its worker died."""
        del self._running[future]
        try:
            return future.result()
        except distributed.KilledWorker:
            return None
        except DeclcvError:
            raise
        except (Exception, CancelledError) as error:
            raise _cluster_error(error) from error

    def _worker_addresses(self) -> list[str]:
        """The cluster's workers, as of at most a second ago. Raises `RunError` if it has long had none."""
        if self._addresses and time.monotonic() - self._listed_at < 1:
            return self._addresses
        try:
            self._addresses = sorted(self._client.nthreads())
        except Exception as error:
            raise _cluster_error(error) from error
        self._listed_at = time.monotonic()
        if self._addresses:
            self._had_workers_at = self._listed_at
        elif self._listed_at - self._had_workers_at > WORKER_SECONDS:
            message = f"the cluster has had no workers for {WORKER_SECONDS} s"
            raise RunError(Problem(message, "start some: dask worker ADDRESS"))
        return self._addresses


@dataclass(frozen=True)
class _Requirements:
    """The code that a Dask worker must have in order to give the client's scores."""

    packages: list[str]
    user_modules: list[str]
    versions: dict[str, str]
    """What `_code_versions` gives for those on the client."""

    @classmethod
    def of(cls, task: Task) -> Self:
        """The libraries and the user's modules that a task needs, with their versions on the client."""
        modules = {code.__module__ for code in user_code(task.code)}
        user_modules = sorted(modules.intersection(sys.modules) - {"__main__"})
        package_names = packages(task.code)
        return cls(package_names, user_modules, _code_versions(package_names, user_modules))

    def check(self) -> None:
        """Raises `SpecError` if the Dask worker that calls this has other code."""
        try:
            found = _code_versions(self.packages, self.user_modules)
            differences = [
                f"{name} is {found.get(name)} there and {version} here"
                for name, version in self.versions.items()
                if found.get(name) != version
            ]
        except ImportError as error:
            differences = [str(error)]
        if differences:
            address = distributed.get_worker().address
            message = f"the worker at {address} might give other scores: {'; '.join(differences)}"
            raise SpecError(Problem(message, "install the same packages on every worker"))


def _code_versions(package_names: list[str], user_modules: list[str]) -> dict[str, str]:
    """The versions of Python and of these packages in this process, and a hash of each module's source."""
    found = versions(package_names) | {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for name in user_modules:
        if file := getattr(import_module(name), "__file__", None):
            found[f"the source of {name}"] = hashlib.sha256(Path(file).read_bytes()).hexdigest()[:12]
    return found


def _cluster_error(cause: BaseException) -> RunError:
    hint = "finished fits are cached, so the same command resumes"
    return RunError(Problem(f"the Dask cluster failed: {type(cause).__name__}: {cause}", hint))


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        raise SpecError(Problem(f"no Dask scheduler answers at {address}", hint)) from error


def _run_task(
    run_id: str, requirements: _Requirements, pickled_setting: bytes, pickled_task: bytes
) -> Delivery | None:
    """On a Dask worker: work on a task. Returns what was finished, or `None` if its child process died."""
    requirements.check()  # With every task, since Dask may hand it to a worker that just joined.
    with _workers_lock.held():
        if run_id not in _workers_by_run:
            # A Dask worker can't stop its own thread, so fits with a time limit run in a child process.
            setting = pickle.loads(pickled_setting)
            _workers_by_run[run_id] = ProcessPool(setting, 1) if setting.fit_seconds else Worker(setting)
        worker = _workers_by_run[run_id]
        if isinstance(worker, ProcessPool):
            return _run_in_child(worker, pickle.loads(pickled_task))
    return worker.run(pickle.loads(pickled_task))


def _run_in_child(pool: ProcessPool, task: Task) -> Delivery | None:
    """On a Dask worker: run a task in the pool's child process, where a slow fit can be killed."""
    running = [pool.submit(task)]
    while True:
        for _, delivery in pool.wait(running):
            return delivery


def _end_run(run_id: str) -> None:
    """On a Dask worker: free a run's tables."""
    worker = _workers_by_run.pop(run_id, None)
    if isinstance(worker, ProcessPool):
        worker.close()
