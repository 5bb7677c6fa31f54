"""A pool of workers on a Dask cluster."""

import pickle
import threading
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import distributed
from joblib.externals.loky.backend.reduction import dumps

from declcv.engine.cache.provenance import code_of, own_code, packages, versions
from declcv.engine.cache.sources import source_digest
from declcv.engine.execution.worker import Worker
from declcv.engine.plan import Task
from declcv.engine.walk import Batch
from declcv.engine.work import Workload
from declcv.errors import DeclcvError, Problem, RunError, SpecError

CONNECT_SECONDS = 4
WORKER_SECONDS = 600
"""How long to wait while the cluster has no workers, as when they are queued in a batch system."""

_unpacked: dict[str, Worker] = {}
_unpacking = threading.Lock()


class ClusterPool:
    """Runs tasks through a Dask client, or through one of its own if given the scheduler's address."""

    def __init__(self, workload: Workload, client: Any) -> None:
        self._owned = isinstance(client, str)
        self._client = _connect(client) if self._owned else client
        self._workload, self._token, self._packed = workload, uuid.uuid4().hex, None
        code = code_of(workload)
        own = own_code(code)
        self._expected = _Environment(packages(code), bytes(dumps(own)) if source_digest(own) else None)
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
            # As a task's result, the workload reaches each worker once, and outlives any of them.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._packed = self._client.submit(bytes, bytes(dumps(self._workload)), pure=False)
        load = Counter(self._running.values())
        idle = min(self._workers, key=load.__getitem__)
        arguments = self._token, self._expected, self._packed, task
        future = self._client.submit(_run, *arguments, pure=False, workers=[idle], allow_other_workers=True)
        self._running[future] = idle
        future.add_done_callback(lambda _: self._news.release())
        return future

    def wait(self, running: Iterable[Any]) -> list[tuple[Hashable, Batch | None]]:
        futures = list(running)
        while not (done := [future for future in futures if future.done()]):
            self._news.acquire(timeout=1)
            self._live_workers()
        return [(future, self._result(future)) for future in done]

    def close(self) -> None:
        with suppress(Exception):
            if self._client.status == "running":
                self._client.cancel(list(self._running))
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
        if new := sorted(set(workers).difference(self._workers)):
            for address, answer in self._client.run(
                _differences, self._expected, workers=new, on_error="return"
            ).items():
                if answer and not isinstance(answer, OSError):
                    raise _refusal(f"the worker at {address}", str(answer))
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


class _Environment:
    """The versions and the source that this process runs, for a worker to compare with its own."""

    def __init__(self, names: list[str], own: bytes | None) -> None:
        self.names, self.own = names, own
        self.found = versions(names)
        self.found["python"] = self.found["python"].rpartition(".")[0]
        if own:
            self.found["a fingerprint of your modules"] = str(source_digest(pickle.loads(own)))


def _differences(expected: _Environment) -> str:
    found = _Environment(expected.names, expected.own).found
    return "; ".join(
        f"{name} is {found.get(name)} there and {version} here"
        for name, version in expected.found.items()
        if found.get(name) != version
    )


def _refusal(who: str, why: str) -> SpecError:
    return SpecError(
        Problem(f"{who} might give other scores: {why}", "install the same packages on every worker")
    )


def _lost(error: BaseException) -> RunError:
    hint = "finished fits are cached, so the same command resumes"
    return RunError(Problem(f"the Dask cluster failed: {type(error).__name__}: {error}", hint))


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        raise SpecError(Problem(f"no Dask scheduler answers at {address}", hint)) from error


def _run(token: str, expected: _Environment, packed: bytes, task: Task) -> Batch:
    with _unpacking:
        if token not in _unpacked:
            if why := _differences(expected):  # Dask may hand a task to a worker that has only just joined.
                raise _refusal("a worker", why)
            _unpacked[token] = Worker(pickle.loads(packed))
        worker = _unpacked[token]
    return worker.run(task)


def _forget(token: str) -> None:
    _unpacked.pop(token, None)
