"""The command line's process: how it starts workers, and meets a closed pipe, a full disk and Ctrl-C."""

import _thread
import gc
import io
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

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


class _GuardedStream(io.RawIOBase):
    """A standard stream that notes its first error and then discards, so that the command can finish."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream or open(os.devnull, "w")  # noqa: SIM115
        self._raw: Any = getattr(self._stream.buffer, "raw", self._stream.buffer)
        self.error: OSError | None = None

    def as_text(self) -> io.TextIOWrapper:
        """The stream in a form that can stand in for `sys.stdout`."""
        # Unlike the raw stream that PYTHONUNBUFFERED leaves, a buffer repeats a write that fell short.
        buffer = io.BufferedWriter(self)
        return io.TextIOWrapper(buffer, self._stream.encoding, "replace", line_buffering=True)

    def write(self, data: Any) -> int:
        """Write as much as the stream takes, or discard it all after an error. Returns that many bytes."""
        try:
            while self.error is None:
                if (count := self._raw.write(data)) is not None:
                    return int(count)
                select.select([], [self], [])  # The stream is non-blocking, and full.
        except OSError as error:
            self.error = error
        return len(data)

    def writable(self) -> bool:
        """Always, even after an error. `io.BufferedWriter` asks this of the stream that it wraps."""
        return True

    def fileno(self) -> int:
        """The wrapped stream's file descriptor, for `select` and for libraries that ask for it."""
        return self._raw.fileno()

    def isatty(self) -> bool:
        """Whether the wrapped stream is a terminal, which decides on colours and the progress bar."""
        return self._raw.isatty()


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Let the block write its files whatever happens to its output, but not exit with 0 if that was lost."""
    original_streams = (sys.stdout, sys.stderr)
    output = _GuardedStream(sys.stdout)
    sys.stdout = output.as_text()
    sys.stderr = _GuardedStream(sys.stderr).as_text()
    try:
        yield
    except SystemExit as ending:
        sys.stdout.flush()
        if isinstance(output.error, BrokenPipeError):
            raise SystemExit(ending.code or 141) from None  # As a shell reports SIGPIPE.
        if output.error:
            print(f"can't write to standard output: {output.error.strerror}", file=sys.stderr)
            raise SystemExit(ending.code or 3) from None
        raise
    finally:
        sys.stdout, sys.stderr = original_streams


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
