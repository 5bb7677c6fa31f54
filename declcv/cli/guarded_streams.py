"""Standard streams that let a command finish its files despite a closed pipe or a full disk."""

import io
import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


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
