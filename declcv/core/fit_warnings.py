"""The warnings and errors of a fit, as lines that can be counted and compared."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# Addresses, and XGBoost's clock and stack trace, differ from one run to the next.
_VOLATILE = re.compile(r" at 0x[0-9a-fA-F]+|\[\d\d:\d\d:\d\d\] |Stack trace:.*", re.DOTALL)


def one_line(error: BaseException) -> str:
    """An error or a warning in words that are the same in every run."""
    return " ".join(_VOLATILE.sub("", f"{type(error).__name__}: {error}").split())[:600]


@contextmanager
def caught_warnings() -> Iterator[list[str]]:
    """A list that gathers the distinct warnings of the block. Those of other threads are shown as usual."""
    texts: list[str] = []
    thread = threading.get_ident()
    show = warnings.showwarning

    def note(message: Warning, *origin: object) -> None:
        """Takes the place of `warnings.showwarning`: keeps this thread's warnings, and shows the others'."""
        if threading.get_ident() != thread:
            show(message, *origin)  # type: ignore[arg-type]
            return
        text = one_line(message)
        if text not in texts:
            texts.append(text)

    with warnings.catch_warnings(action="always"):
        warnings.showwarning = note  # type: ignore[assignment]
        yield texts


@contextmanager
def quietly() -> Iterator[None]:
    """Hide warnings, while estimators are built only to be inspected. Their fits' warnings still count."""
    with warnings.catch_warnings(action="ignore"):
        yield
