"""A pool of worker processes on this machine.

Each worker has a pipe of its own, so that one can crash, or be stopped in an endless fit, without the others.
"""

import gc
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Hashable, Iterable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from typing import Any

import cloudpickle
from joblib.externals.loky.backend.context import get_context

from declcv.core.fit_warnings import one_line
from declcv.engine.execution.worker import Worker
from declcv.engine.plan import Task
from declcv.engine.walk import Batch
from declcv.engine.work import Setting
from declcv.errors import Problem, RunError

_FIRST_WORKERS, _GROWTH_SECONDS = 2, 0.3
"""A pool starts small, and takes its other workers only if the work lasts."""
_SPARE_SECONDS = 300

_spares: list["_Process"] = []
"""Workers that outlive their run. Where they can't be forked, as in a notebook, each costs seconds."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_spares.clear)


def _can_fork(setting: Setting) -> bool:
    """A copy of this process has none of its other threads, so it would hang on their locks."""
    return sys.platform == "linux" and setting.threads == 1 and threading.active_count() == 1


class _Process:
    """The parent's end of one worker: its task, and what it has finished of that."""

    def __init__(self, inherited: Worker | None) -> None:
        self.forked, self.idle_since = inherited is not None, math.inf
        # A large message would block until the worker has done its imports, and so hold up the next one.
        self.unsent: list[Task | Setting | None] | None = None if inherited else []
        context: Any = multiprocessing.get_context("fork") if inherited else get_context("loky")
        self.pipe, theirs = multiprocessing.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, inherited, os.getpid()), daemon=True)
        with theirs, ExitStack() as stack, warnings.catch_warnings():
            # Python counts the idle native threads of BLAS and Arrow, which both handle a fork.
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
            # A daemon, such as a Dask worker, may have no children lest it orphan them. These end with it.
            if (parent := multiprocessing.current_process()).daemon:
                parent.daemon = False
                stack.callback(setattr, parent, "daemon", True)
            self._process.start()

    def begin(self, task: Task) -> None:
        self.task, self.finished, self.due = task, Batch(task.job.key), math.inf
        self.send(task)

    def send(self, message: Task | Setting | None) -> None:
        if self.unsent is not None:
            self.unsent.append(message)
            return
        with suppress(OSError):  # A worker that has died is noticed when its answer is read.
            self.pipe.send_bytes(cloudpickle.dumps(message))

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.join()
        self.pipe.close()


class ProcessPool:
    """With `fresh`, as for the user's own code, a worker is neither forked nor left from an earlier run."""

    def __init__(self, setting: Setting, most: int, fresh: bool) -> None:
        self._setting, self._most, self._fresh = setting, most, fresh
        self._idle: list[_Process] = []
        self._busy: dict[Connection, _Process] = {}
        self._waiting: deque[Task] = deque()
        self._worked = 0.0
        self._inherited: Worker | None = None
        self._while_open = ExitStack()

    @property
    def size(self) -> int:
        return self._most if self._worked > _GROWTH_SECONDS else min(self._most, _FIRST_WORKERS)

    def submit(self, task: Task) -> Task:
        self._waiting.append(task)
        self._dispatch()
        return task

    def wait(self, running: Iterable[Any]) -> list[tuple[Hashable, Batch | None]]:
        started = time.monotonic()
        ready, ended = wait(list(self._busy), timeout=0.1), list[tuple[Hashable, Batch | None]]()
        self._worked += time.monotonic() - started
        for pipe, process in list(self._busy.items()):
            if pipe in ready:
                ended += self._read(process)
            elif time.monotonic() > process.due:
                self._busy.pop(pipe).kill()
                ended.append((process.task, process.finished))
        self._dispatch()
        return ended

    def abort(self) -> None:
        self._waiting.clear()
        while self._busy:
            self._busy.popitem()[1].kill()

    def close(self) -> None:
        self.abort()
        while self._idle:
            if (process := self._idle.pop()).forked or self._fresh:
                process.kill()
            else:
                process.send(None)
                process.idle_since = time.monotonic()
                _spares.append(process)
        self._while_open.close()

    def _read(self, process: _Process) -> list[tuple[Hashable, Batch | None]]:
        try:
            message = process.pipe.recv()
        except (EOFError, OSError) as error:
            self._busy.pop(process.pipe).kill()
            if process.unsent is not None:
                raise _unusable("didn't start") from error
            return [(process.task, None)]
        if isinstance(message, str):
            raise _unusable(f"failed: {message}")
        if process.unsent is not None:
            unsent, process.unsent = process.unsent, None
            for item in unsent:
                process.send(item)
        elif message.unfinished:
            process.finished.extend(message)
            process.finished.unfinished = message.unfinished
            process.due = time.monotonic() + (self._setting.fit_seconds or math.inf)
        else:
            self._idle.append(self._busy.pop(process.pipe))
            return [(process.task, message)]
        return []

    def _dispatch(self) -> None:
        while self._waiting and len(self._busy) < self.size:
            process = self._idle.pop() if self._idle else self._start()
            self._busy[process.pipe] = process
            process.begin(self._waiting.popleft())

    def _start(self) -> _Process:
        try:
            if _can_fork(self._setting) and not self._fresh:
                if self._inherited is None:
                    self._inherited = Worker(self._setting)
                    self._while_open.enter_context(self._inherited.limited())
                return _Process(self._inherited)
            while _spares and time.monotonic() - _spares[0].idle_since > _SPARE_SECONDS - 10:
                _spares.pop(0).kill()
            process = _spares.pop() if _spares and not self._fresh else _Process(None)
        except OSError as error:
            raise _unusable(f"didn't start: {error}") from error
        process.send(self._setting)
        return process


def _unusable(what: str) -> RunError:
    return RunError(Problem(f"a worker process {what}", "--jobs 1 runs without workers"))


def _serve(pipe: Connection, worker: Worker | None, parent: int) -> None:
    multiprocessing.current_process().daemon = False  # To its parent it is one, and is ended at exit.
    gc.freeze()  # A collection would copy every page of a forked parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, OSError):  # The parent has gone.
        if worker is None:
            pipe.send(None)
        while pipe.poll(None if worker else _SPARE_SECONDS):
            content = pipe.recv_bytes()
            try:
                if isinstance(message := pickle.loads(content), Task) and worker:
                    pipe.send(worker.run(message, pipe.send))
                else:
                    worker = message and Worker(message)
            except Exception as error:
                pipe.send(one_line(error))


def _end_with(parent: int) -> None:
    """Don't outlive a parent that was killed."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
