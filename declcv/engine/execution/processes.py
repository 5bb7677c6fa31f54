"""A pool of worker processes on this machine."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Hashable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from declcv.engine.execution.worker import Worker
from declcv.engine.plan import Task
from declcv.engine.walk import Batch
from declcv.engine.work import Setting
from declcv.errors import Problem, RunError

_worker: Worker


def can_fork(setting: Setting) -> bool:
    """Whether workers can be copies of this process, which saves each the import of scikit-learn.

    A copy has none of the other threads, so it would hang on their locks, or in an OpenMP team.
    """
    return sys.platform == "linux" and setting.threads == 1 and threading.active_count() == 1


class ProcessPool:
    """Its workers are forked from a `Worker`, with all that it remembers, or start afresh on a `Setting`."""

    def __init__(self, origin: Worker | Setting, size: int) -> None:
        self.size, self._origin = size, origin
        self._executor: Any = None
        self._while_open = ExitStack()

    def submit(self, task: Task) -> Future[Batch]:
        if self._executor is None:
            self._start()
        try:
            return self._executor.submit(_run, task)
        except BrokenProcessPool as error:
            failed: Future[Batch] = Future()
            failed.set_exception(error)
            return failed

    def wait(self, running: Iterable[Any]) -> list[tuple[Hashable, Batch | None]]:
        done, rest = wait(running, return_when=FIRST_COMPLETED)
        if not any(map(_died, done)):
            return [(future, future.result()) for future in done]
        wait(rest)  # One death ends the whole executor.
        self.close()
        return [(future, None if _died(future) else future.result()) for future in done | rest]

    def close(self) -> None:
        self._executor = None
        self._while_open.close()

    def _start(self) -> None:
        context = None
        if isinstance(self._origin, Worker):
            context = multiprocessing.get_context("fork")
            self._while_open.enter_context(self._origin.limited())
        self._executor = ProcessPoolExecutor(
            self.size, context=context, initializer=_adopt, initargs=(self._origin, os.getpid())
        )
        self._while_open.callback(self._executor.shutdown, kill_workers=True)
        try:
            with warnings.catch_warnings():
                # Python counts the idle native threads of BLAS and Arrow, which both handle a fork.
                warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
                self._executor.submit(os.getpid).result()
        except Exception as error:
            hint = "--jobs 1 runs without them"
            raise RunError(Problem(f"the worker processes didn't start: {error}", hint)) from error


def _died(future: Future[Batch]) -> bool:
    return isinstance(future.exception(), BrokenProcessPool)


def _adopt(origin: Worker | Setting, parent: int) -> None:
    global _worker
    gc.freeze()  # loky collects garbage after the first task, which would copy every page of a forked parent.
    _worker = origin if isinstance(origin, Worker) else Worker(origin)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """Don't outlive a parent that was killed."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _run(task: Task) -> Batch:
    return _worker.run(task)
