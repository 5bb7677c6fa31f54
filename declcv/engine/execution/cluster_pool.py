"""A pool of workers on a Dask cluster."""

import hashlib
import pickle
import sys
import threading
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import distributed
from cloudpickle import dumps

from declcv.core.locks import ProcessLock
from declcv.engine.execution.process_pool import ProcessPool
from declcv.engine.execution.worker import Worker
from declcv.engine.plan import Task
from declcv.engine.provenance import own_code, packages, versions
from declcv.engine.walk import Batch
from declcv.engine.work import Setting
from declcv.errors import DeclcvError, Problem, RunError, SpecError

CONNECT_SECONDS = 4
WORKER_SECONDS = 600
"""How long to wait while the cluster has no workers, as when they are queued in a batch system."""

_unpacked: dict[str, Worker | ProcessPool] = {}
_unpacking = ProcessLock()


class ClusterPool:
    """Runs tasks through a Dask client, or through one of its own if given the scheduler's address."""

    def __init__(self, setting: Setting, client: Any) -> None:
        self._owned = isinstance(client, str)
        self._client = _connect(client) if self._owned else client
        self._setting, self._token, self._packed = setting, uuid.uuid4().hex, None
        self._running: dict[Any, str] = {}
        self._news = threading.Semaphore(0)
        self._workers: list[str] = []
        self._counted, self._manned = 0.0, time.monotonic()

    @property
    def size(self) -> int:
        """The number of worker processes, which may change during a run."""
        while not self._live_workers():
            time.sleep(0.2)
        return len(self._workers)

    def submit(self, task: Task) -> Any:
        if self._packed is None:
            # As a task's result, the data reaches each worker once, and outlives any of them.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._packed = self._client.submit(bytes, dumps(self._setting), pure=False)
        load = Counter(self._running.values())
        idle = min(self._workers, key=load.__getitem__)
        own = {thing.__module__ for thing in own_code(task.code)}.intersection(sys.modules) - {"__main__"}
        names = tuple(packages(task.code)), tuple(sorted(own))
        arguments = self._token, (*names, _environment(*names)), self._packed, dumps(task)
        future = self._client.submit(_run, *arguments, pure=False, workers=[idle], allow_other_workers=True)
        self._running[future] = idle
        future.add_done_callback(lambda _: self._news.release())
        return future

    def wait(self, running: Iterable[Any]) -> list[tuple[Hashable, Batch | None]]:
        futures = list(running)
        if not any(future.done() for future in futures):
            self._news.acquire(timeout=0.5)
            self._live_workers()
        return [(future, self._result(future)) for future in futures if future.done()]

    def abort(self) -> None:
        self._client.cancel(list(self._running))
        self._running.clear()

    def close(self) -> None:
        with suppress(Exception):
            if self._client.status == "running":
                self.abort()
                self._client.run(_forget, self._token, on_error="ignore", callback_timeout=CONNECT_SECONDS)
        self._packed = None
        if self._owned:
            self._client.close()

    def _result(self, future: Any) -> Batch | None:
        del self._running[future]
        try:
            return future.result()
        except distributed.KilledWorker:
            return None
        except DeclcvError:
            raise
        except (Exception, CancelledError) as error:
            raise _lost(error) from error

    def _live_workers(self) -> list[str]:
        if self._workers and time.monotonic() - self._counted < 1:
            return self._workers
        try:
            workers = sorted(self._client.nthreads())
        except Exception as error:
            raise _lost(error) from error
        self._workers, self._counted = workers, time.monotonic()
        if workers:
            self._manned = self._counted
        elif self._counted - self._manned > WORKER_SECONDS:
            raise RunError(
                Problem(
                    f"the cluster has had no workers for {WORKER_SECONDS} s",
                    "start some: dask worker ADDRESS",
                )
            )
        return workers


def _environment(names: tuple[str, ...], modules: tuple[str, ...]) -> dict[str, str]:
    """The versions of these packages in this process, and a hash of each of the user's modules."""
    found = versions(names) | {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for name in modules:
        if file := getattr(import_module(name), "__file__", None):
            found[f"the source of {name}"] = hashlib.sha256(Path(file).read_bytes()).hexdigest()[:12]
    return found


def _check_environment(names: tuple[str, ...], modules: tuple[str, ...], expected: dict[str, str]) -> None:
    try:
        found = _environment(names, modules)
        why = [f"{k} is {found.get(k)} there and {v} here" for k, v in expected.items() if found.get(k) != v]
    except ImportError as error:
        why = [str(error)]
    if why:
        message = (
            f"the worker at {distributed.get_worker().address} might give other scores: {'; '.join(why)}"
        )
        raise SpecError(Problem(message, "install the same packages on every worker"))


def _lost(error: BaseException) -> RunError:
    hint = "finished fits are cached, so the same command resumes"
    return RunError(Problem(f"the Dask cluster failed: {type(error).__name__}: {error}", hint))


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        raise SpecError(Problem(f"no Dask scheduler answers at {address}", hint)) from error


def _run(token: str, environment: Any, packed: bytes, task: bytes) -> Batch | None:
    _check_environment(*environment)  # With every task, since Dask may hand it to a worker that just joined.
    with _unpacking.held():
        if token not in _unpacked:
            # A Dask worker can't stop its own thread, so fits with a time limit run in a child process.
            setting = pickle.loads(packed)
            _unpacked[token] = ProcessPool(setting, 1) if setting.fit_seconds else Worker(setting)
        if isinstance(worker := _unpacked[token], ProcessPool):
            running = [worker.submit(pickle.loads(task))]
            while not (ended := worker.wait(running)):
                pass
            return ended[0][1]
    return worker.run(pickle.loads(task))


def _forget(token: str) -> None:
    if isinstance(worker := _unpacked.pop(token, None), ProcessPool):
        worker.close()
