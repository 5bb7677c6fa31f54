"""The fork server: a process that has imported the libraries, fits nothing, and forks workers on request.

A forked process has none of its parent's other threads, and waits for ever on a pool of them that OpenMP or
Polars had started. So workers are never forked from a process that has read data or fitted a model. From
Python the server is a new interpreter. The command line saves its imports by forking it from itself, early.
"""

import atexit
import os
import signal
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing import Pipe, reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

from threadpoolctl import threadpool_limits

from declcv.engine.execution.worker_loop import READY, CallerState, serve

IS_AVAILABLE = sys.platform == "linux"
"""Windows can't fork, and the system's libraries on macOS don't survive it."""

# The requests to a server. Any other is the pid of a worker to kill.
_START_WORKER = "start"
_STOP = "stop"

_PROGRAM = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = {import_path!r}
from declcv.engine.execution.fork_server import main
main({descriptor}, {modules!r})
"""


class ForkServer:
    """The caller's end of a fork server. `wait` waits for the server's process to end."""

    def __init__(self, pipe: Connection, pid: int, wait: Callable[[], object]) -> None:
        self._pipe = pipe
        self._pid = pid
        self._wait = wait
        self._has_started = False
        self._lock = threading.Lock()

    @classmethod
    def spawned(cls, modules: Iterable[str]) -> Self:
        """A server in a new interpreter, which is ready once it has imported these modules."""
        pipe, server_pipe = Pipe()
        with server_pipe:
            descriptor = server_pipe.fileno()
            import_path = [*CallerState.current().import_path, str(Path(__file__).parents[3])]
            program = _PROGRAM.format(import_path=import_path, descriptor=descriptor, modules=sorted(modules))
            command = [sys.executable, "-P", "-c", program]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[descriptor])
        return cls(pipe, process.pid, process.wait)

    @classmethod
    def forked(cls) -> Self:
        """A server that is a copy of this process."""
        pipe, server_pipe = Pipe()
        with server_pipe:
            pid = _fork(partial(_answer_requests, server_pipe), closing=pipe)
        return cls(pipe, pid, partial(os.waitpid, pid, 0))

    def is_starting(self) -> bool:
        """Whether a request would have to wait for the server's imports."""
        return not (self._has_started or self._pipe.poll())

    def wait_until_started(self) -> None:
        """Wait for the server's imports. Raises `EOFError` if they ended it."""
        if not self._has_started:
            self._pipe.poll(None)
            self._has_started = True
            self._pipe.recv()

    def has_died(self) -> bool:
        """Whether the server has ended. Once started it writes only when asked, so any input means that."""
        with self._lock:
            if self.is_starting():
                return False
            with suppress(EOFError):
                self.wait_until_started()
            return self._pipe.poll()

    def start_worker(self, worker_pipe: Connection) -> int:
        """Fork a worker that serves this pipe, and return its pid. Raises `OSError` or `EOFError`."""
        with self._lock:
            self.wait_until_started()
            try:
                self._pipe.send(_START_WORKER)
                reduction.send_handle(self._pipe, worker_pipe.fileno(), self._pid)
                pid: int = self._pipe.recv()
            except BaseException:  # After Ctrl-C, the next request would get the answer to this one.
                os.kill(self._pid, signal.SIGKILL)
                raise
        return pid

    def kill_worker(self, pid: int) -> None:
        with self._lock, suppress(OSError):  # The workers of a server that has died exit by themselves.
            self._pipe.send(pid)

    def disconnect(self) -> None:
        """Close this process's end of the pipe. Once all have, the server kills its workers and exits."""
        self._pipe.close()

    def stop(self) -> None:
        """End the server and its workers, and wait until they have gone."""
        if not self._has_started:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        with suppress(OSError):  # Closing isn't enough if native code has forked a child that holds the pipe.
            self._pipe.send(_STOP)
        self.disconnect()
        with suppress(ChildProcessError):
            self._wait()


_server: ForkServer | None = None


def shared_server(modules: Iterable[str] = ()) -> ForkServer:
    """This process's fork server. If there is none, a new one is started, and imports the modules."""
    global _server
    if _server and _server.has_died():
        _stop_server()
    if _server is None:
        _server = ForkServer.spawned(modules)
    return _server


def is_ready() -> bool:
    """Whether this process has a fork server that has done its imports."""
    return _server is not None and not _server.is_starting()


def fork_server_from_this_process() -> None:
    """Make the fork server as a copy of this process, which saves importing the libraries again.

    Only for a process that is declcv's own, before it has read data, fitted or imported a user's code.
    """
    global _server
    if IS_AVAILABLE and _server is None:
        _server = ForkServer.forked()
        _server.wait_until_started()


@atexit.register
def _stop_server() -> None:
    global _server
    if _server:
        _server.stop()
    _server = None


def _leave_server_to_parent() -> None:
    """After a fork, make the child forget the fork server, or its requests would mix with its parent's."""
    global _server
    if _server:
        _server.disconnect()
    _server = None


if IS_AVAILABLE:
    os.register_at_fork(after_in_child=_leave_server_to_parent)


def main(descriptor: int, modules: list[str]) -> None:
    """Run a fork server in a new interpreter: import the modules, then serve the pipe `descriptor`."""
    for module in modules:
        with suppress(ImportError):  # The worker that needs it will report that.
            import_module(module)
    _answer_requests(Connection(descriptor))
    os._exit(0)  # The caller is waiting, and unloading the libraries would take a while.


def _answer_requests(pipe: Connection) -> None:
    """Fork and kill workers on request, until the caller says stop or has gone. Then kill the rest."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    workers: set[int] = set()
    is_limited = False
    with suppress(EOFError, OSError):
        pipe.send(READY)
        for request in iter(pipe.recv, _STOP):
            if request != _START_WORKER:
                workers.remove(request)
                _kill([request])
                continue
            if not is_limited:
                # Most fits have one thread. Setting that in each worker would make OpenBLAS start the others.
                threadpool_limits(1)
                is_limited = True
            with Connection(reduction.recv_handle(pipe)) as worker_pipe:
                pid = _fork(partial(serve, worker_pipe, os.getpid()), closing=pipe)
            workers.add(pid)
            pipe.send(pid)
    _kill(workers)


def _kill(children: Collection[int]) -> None:
    for pid in children:
        os.kill(pid, signal.SIGKILL)
    for pid in children:
        os.waitpid(pid, 0)


def _fork(program: Callable[[], None], closing: Connection) -> int:
    """Run a program in a child process, which first closes the parent's pipe. Returns the child's pid."""
    # Python counts the idle threads that BLAS starts when it is imported, though BLAS handles a fork.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pid = os.fork()
    if pid:
        return pid
    try:
        closing.close()
        program()
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
