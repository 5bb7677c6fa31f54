"""The caller's end of a worker process, and the workers that are kept between runs."""

import math
import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
from joblib.externals.loky.backend.context import get_context

from declcv.engine.delivery import Delivery
from declcv.engine.execution import fork_server
from declcv.engine.execution.packed_setting import PackedSetting
from declcv.engine.execution.worker_loop import END_OF_RUN, CallerState, serve
from declcv.engine.plan import Task


class WorkerProcess:
    """A process that runs `worker_loop.serve`, with its task and what it has finished of that.

    Sending to a worker that has died raises nothing. Its death is noticed when its answer is read.
    """

    def __init__(self) -> None:
        self.pipe, worker_pipe = multiprocessing.Pipe()
        with worker_pipe:
            start = _start_forked if fork_server.IS_AVAILABLE else _start_spawned
            self.pid, self._kill = start(worker_pipe)
        self.has_setting = False
        self.is_reused = False

    def begin_run(self, caller: CallerState) -> None:
        """Start a run by sending the caller's directory and environment. The worker answers `READY`.

        The tables are sent only then, since a large message would block until it is, and hold up the others.
        """
        with suppress(OSError):
            self.pipe.send(caller)

    def send_setting(self, setting: PackedSetting) -> None:
        """Send a worker that has answered `READY` the run's setting, and the task that it was assigned."""
        self.has_setting = True
        with suppress(OSError):
            setting.send(self.pipe, self.pid)
        self.assign(self.task)

    def assign(self, task: Task) -> None:
        """Give the worker a task.

        It is sent now or, if the worker lacks the run's setting, right after that.
        """
        self.task = task
        self.finished = Delivery(task.job.key)
        self.fit_deadline = math.inf
        if self.has_setting:
            with suppress(OSError):
                self.pipe.send_bytes(cloudpickle.dumps(task))

    def keep(self) -> None:
        """End the worker's run, which frees its tables, and keep the process for the next run."""
        with suppress(OSError):
            self.pipe.send_bytes(END_OF_RUN)
        del self.task, self.finished
        self.has_setting = False
        self.is_reused = True
        _kept.append(self)

    def kill(self) -> None:
        self._kill()
        self.pipe.close()


_kept: list[WorkerProcess] = []


def available_worker() -> WorkerProcess:
    """A worker that was kept from an earlier run, and may have exited since, or else a new one."""
    return _kept.pop() if _kept else WorkerProcess()


def _leave_workers_to_parent() -> None:
    """After a fork, make the child forget the kept workers, or its tasks would mix with its parent's."""
    while _kept:
        _kept.pop().pipe.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_workers_to_parent)


def _start_forked(pipe: Connection) -> tuple[int, Callable[[], None]]:
    """Have the fork server start a worker. Returns its pid, and a function that kills it."""
    server = fork_server.shared_server()
    pid = server.start_worker(pipe)
    return pid, partial(server.kill_worker, pid)


def _start_spawned(pipe: Connection) -> tuple[int, Callable[[], None]]:
    """Start a worker in a new interpreter. Returns its pid, and a function that kills it."""
    # Unlike multiprocessing's own processes, loky's don't run the caller's script again.
    context: Any = get_context("loky")
    process = context.Process(target=serve, args=(pipe, os.getpid()), daemon=True)
    # A daemon, such as a Dask worker, may have no children lest it orphan them. These end with it.
    parent = multiprocessing.current_process()
    was_daemon = parent.daemon
    parent.daemon = False
    try:
        process.start()
    finally:
        parent.daemon = was_daemon

    def kill() -> None:
        if process.is_alive():
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        process.join()

    return process.pid, kill
