"""The command line's process: how it starts workers, collects garbage and ends at a second Ctrl-C."""

import _thread
import gc
import os
import signal
import socket
import time
from contextlib import suppress
from importlib import import_module

_is_command_line = False


def become_command_line() -> None:
    """Note that this process is declcv's own, unlike one that runs a command as a test does."""
    global _is_command_line
    _is_command_line = True


def is_command_line() -> bool:
    """Whether `main` started this process, so that declcv may fork it and set up its signals."""
    return _is_command_line


def start_fork_server() -> None:
    """Fork the process that will fork all the workers, once. Call it before data or a user's code is read."""
    if _is_command_line:
        from declcv.engine.execution.fork_server import fork_server_from_this_process

        import_module("declcv.api")  # Or each worker would import the parts that its tasks name.
        fork_server_from_this_process()


def resume_collecting() -> None:
    """Collect garbage again once the libraries are imported, but never search their objects for it."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


def exit_at_second_interrupt() -> None:
    """Watch for Ctrl-C in a thread, since Python's handler waits until a fit in native code returns."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))

    def interrupted_at() -> float:
        """Wait for the next Ctrl-C, and give its time."""
        while signal.SIGINT not in receiver.recv(64):
            pass
        return time.monotonic()

    def watch() -> None:
        """Leave the first Ctrl-C to Python's own handler, and end the process at the second."""
        first = interrupted_at()
        while interrupted_at() < first + 0.05:  # Launchers such as `timeout` pass on one signal twice.
            pass
        if os.isatty(2):
            with suppress(OSError):
                os.write(2, b"\x1b[?25h\n")  # This shows the cursor, which the progress bar hides.
        os._exit(130)

    # It holds no lock, so this process can still be forked.
    _thread.start_new_thread(watch, ())
