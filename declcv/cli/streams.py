"""Standard output, which takes a command's result, and standard error, which takes the rest."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from declcv.errors import printable


def say(line: str) -> None:
    """Print a line on standard error, which takes all that is not a command's result."""
    print(printable(line), file=sys.stderr)


def note(texts: Iterable[str]) -> None:
    """Print each text as a note on standard error."""
    for text in texts:
        say(f"Note: {text}")


def show(renderable: Any) -> None:
    """Print a Rich renderable on standard output."""
    from rich.console import Console

    console = Console(highlight=False, markup=False, emoji=False)
    console.print(renderable, width=min(console.width, 100))


def emit(text: str) -> None:
    """Print the content of a file on standard output, as UTF-8 whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    sys.stdout.buffer.flush()


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Keep what estimators print, from native code and from workers too, out of standard output."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
