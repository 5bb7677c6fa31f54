"""A pool of worker processes on this machine.

Each worker has a pipe of its own, so that one can crash, or be stopped in an endless fit, without the others.
"""

import math
import time
from collections import deque
from collections.abc import Iterable
from multiprocessing.connection import Connection, wait
from typing import Any

from declcv.engine.execution import fork_server
from declcv.engine.execution.packed_setting import PackedSetting
from declcv.engine.execution.scheduler import EndedTask
from declcv.engine.execution.worker_loop import READY, CallerState
from declcv.engine.execution.worker_process import WorkerProcess, available_worker
from declcv.engine.plan import Task
from declcv.engine.setting import Setting
from declcv.errors import Problem, RunError

# A pool starts small, and takes its other workers only if the work lasts.
_FIRST_WORKERS = 2
_GROWTH_SECONDS = 0.3


class ProcessPool:
    """A `Pool` of at most `max_workers` processes. `modules` are worth importing once for all of them."""

    def __init__(self, setting: Setting, max_workers: int, modules: Iterable[str] = ()) -> None:
        self._modules = modules
        self._setting = PackedSetting(setting)
        self._caller = CallerState.current()
        self._fit_seconds = setting.fit_seconds or math.inf
        self._max_workers = max_workers
        self._idle: list[WorkerProcess] = []
        self._busy: dict[Connection, WorkerProcess] = {}
        self._queue: deque[Task] = deque()
        self._seconds_waited = 0.0

    @property
    def size(self) -> int:
        """How many workers may be busy now: a few at first, and all once the work has proved to last."""
        if self._seconds_waited > _GROWTH_SECONDS:
            return self._max_workers
        return min(self._max_workers, _FIRST_WORKERS)

    def is_cold(self) -> bool:
        """Whether a task would have to wait for a fork server to start and to do its imports."""
        return fork_server.IS_AVAILABLE and not fork_server.is_ready()

    def warm_up(self) -> None:
        """Start the fork server if there is none, without waiting for it."""
        try:
            if fork_server.IS_AVAILABLE:
                fork_server.shared_server(self._modules)
        except OSError as error:
            raise _worker_error(f"didn't start: {error}") from error

    def submit(self, task: Task) -> Task:
        """Queue a task for the next free worker. The task is its own handle."""
        self._queue.append(task)
        self._dispatch()
        return task

    def wait(self, running: Iterable[Any]) -> list[EndedTask]:
        """The tasks that end within a moment. A worker whose fit has passed its time limit is killed."""
        started = time.monotonic()
        readable = wait(list(self._busy), timeout=0.1)
        self._seconds_waited += time.monotonic() - started
        ended: list[EndedTask] = []
        for pipe, process in list(self._busy.items()):
            if pipe in readable:
                ended += self._read(process)
            elif time.monotonic() > process.fit_deadline:
                self._busy.pop(pipe).kill()
                ended.append((process.task, process.finished))
        self._dispatch()
        return ended

    def abort(self) -> None:
        self._queue.clear()
        while self._busy:
            _, process = self._busy.popitem()
            process.kill()

    def close(self) -> None:
        """End the run: kill the busy workers, and keep the idle ones for the next run."""
        self.abort()
        while self._idle:
            self._idle.pop().keep()
        self._setting.close()

    def _read(self, process: WorkerProcess) -> list[EndedTask]:
        """Act on a worker's next message. Returns its task if that has ended."""
        try:
            message = process.pipe.recv()
        except (EOFError, OSError):
            return self._remove_dead(process)
        if isinstance(message, str):
            raise _worker_error(f"failed: {message}")
        if message == READY:
            process.send_setting(self._setting)
            return []
        if message.unfinished:  # A fit with a time limit begins.
            process.finished.extend(message)
            process.finished.unfinished = message.unfinished
            process.fit_deadline = time.monotonic() + self._fit_seconds
            return []
        self._idle.append(self._busy.pop(process.pipe))
        return [(process.task, message)]

    def _remove_dead(self, process: WorkerProcess) -> list[EndedTask]:
        """Clear away a worker that has died. Returns its task if it had begun that."""
        self._busy.pop(process.pipe).kill()
        if process.has_setting:
            return [(process.task, None)]
        if not process.is_reused:
            raise _worker_error("didn't start")
        self._queue.appendleft(process.task)  # It exited between two runs, as workers may.
        return []

    def _dispatch(self) -> None:
        """Give the queued tasks to idle workers, or to new ones while the pool has room."""
        while self._queue and len(self._busy) < self.size:
            process = self._idle.pop() if self._idle else self._new_worker()
            self._busy[process.pipe] = process
            process.assign(self._queue.popleft())

    def _new_worker(self) -> WorkerProcess:
        self.warm_up()
        try:
            process = available_worker()
        except (OSError, EOFError) as error:
            raise _worker_error(f"didn't start: {str(error) or 'its fork server has died'}") from error
        process.begin_run(self._caller)
        return process


def _worker_error(what: str) -> RunError:
    return RunError(Problem(f"a worker process {what}", "--jobs 1 runs without workers"))
