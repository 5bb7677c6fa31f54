"""The main loop of a worker process, which serves one run after another through a pipe.

| the caller sends | the worker answers |
| --- | --- |
| a `CallerState`, to begin a run | `READY` |
| a `PackedSetting` | |
| any number of tasks, one at a time | a `Delivery` for each, or the text of an error |
| `END_OF_RUN` | |
"""

import gc
import multiprocessing
import os
import pickle
import signal
import site
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import ORIGINAL_DIR  # type: ignore[attr-defined]
from typing import Self

import numpy as np

from declcv.core.fit_warnings import one_line
from declcv.engine.execution.packed_setting import receive_setting
from declcv.engine.execution.worker import Worker

READY = b"ready"
END_OF_RUN = b"end"
_IDLE_SECONDS = 300
"""A worker exits when it has waited this long for another run."""


@dataclass(frozen=True)
class CallerState:
    """What the caller may have changed since a worker started, and imports and fits depend on."""

    directory: str | None
    import_path: list[str]
    environment: dict[str, str]

    @classmethod
    def current(cls) -> Self:
        """The state of this process."""
        try:
            directory = os.getcwd()
        except FileNotFoundError:  # It was deleted, so no fit can depend on it.
            directory = None
        import_path = list(map(str, sys.path))
        if "" in import_path and ORIGINAL_DIR:  # Modules may have been imported before a change of directory.
            import_path.insert(import_path.index("") + 1, ORIGINAL_DIR)
        return cls(directory, import_path, dict(os.environ))

    def adopt(self) -> None:
        """Give this process the caller's working directory, `sys.path` and environment variables."""
        if self.directory:
            os.chdir(self.directory)
        sys.path[:] = self.import_path
        sys.path_importer_cache.clear()
        os.environ.clear()
        os.environ.update(self.environment)


def serve(pipe: Connection, parent_pid: int) -> None:
    """A worker process's main loop: serve one run after another through the pipe.

    It ends once the caller has gone, no run comes for a while, or a run has imported code that the user may
    edit.
    """
    # A daemon may have no children, and a fit may want some.
    multiprocessing.current_process().daemon = False
    gc.freeze()  # A collection would copy every page that is shared with the fork server.
    gc.enable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to handle.
    # Forked workers would all draw the same numbers.
    np.random.set_bit_generator(np.random.MT19937())  # type: ignore[attr-defined]
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()
    checked_modules = set(sys.modules)
    with suppress(EOFError, OSError):  # The caller has gone.
        while pipe.poll(_IDLE_SECONDS):
            pipe.recv().adopt()
            pipe.send(READY)
            _serve_run(pipe)
            # By the next run, such a module may have been edited, or its name may mean another file.
            if _any_is_editable(sys.modules.keys() - checked_modules):
                return
            checked_modules = set(sys.modules)


def _serve_run(pipe: Connection) -> None:
    """Answer the tasks of one run. An error that isn't a candidate's failure ends the run and the worker."""
    try:
        worker = Worker(receive_setting(pipe))
        while (message := pipe.recv_bytes()) != END_OF_RUN:
            delivery = worker.run(pickle.loads(message), pipe.send)
            if sys.stdout:
                sys.stdout.flush()  # What a fit printed would be lost when this process is killed.
            pipe.send(delivery)
    except Exception as error:
        pipe.send(one_line(error))
        while True:  # The caller may still be sending. It kills this process once it has read the error.
            pipe.recv_bytes()


def _any_is_editable(module_names: Iterable[str]) -> bool:
    """Whether any of these modules is a file outside Python, the installed packages and declcv."""
    folders = (os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages())
    for name in module_names:
        file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
        if file and not file.startswith(folders) and name.partition(".")[0] != "declcv":
            return True
    return False


def _exit_with_parent(parent_pid: int) -> None:
    """In a thread of a worker: end the process once its parent has died, so that no worker is orphaned."""
    while os.name != "posix" or os.getppid() == parent_pid:
        time.sleep(0.2)
    os._exit(1)
