"""Locks that are free in a forked child, where the thread that held them doesn't exist."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property


class ProcessLock:
    """A re-entrant lock for a module's global, since it is never collected. A forked child gets a new one."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            yield

    def _renew(self) -> None:
        """In a child that was just forked, replace the lock, which a thread of the parent may have held."""
        was_in_use = not self._lock.acquire(blocking=False)
        self._lock = threading.RLock()
        if was_in_use and sys.version_info < (3, 12):
            _renew_property_locks()


_RUN_LOCK = ProcessLock()


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Makes runs in different threads take turns, since warning filters and thread limits are global."""
    with _RUN_LOCK.held():
        yield


def _renew_property_locks() -> None:
    """Free the lock that each of declcv's `cached_property`s has in Python 3.11, and holds as it computes."""
    modules = [module for name, module in sys.modules.copy().items() if name.startswith("declcv.")]
    classes = {value for module in modules for value in vars(module).values() if isinstance(value, type)}
    for cls in classes:
        for attribute in vars(cls).values():
            if isinstance(attribute, cached_property):
                vars(attribute)["lock"] = threading.RLock()
