"""What runs tasks, in this process or in a worker process."""

import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from threadpoolctl import ThreadpoolController

from declcv.engine.plan import Task, Unit
from declcv.engine.walk import Batch, Walk
from declcv.engine.work import Setting, fitting, limited

PATIENCE = 1.0
"""Seconds after which a worker reports back, so that outcomes are stored and the rest can be shared out."""
_SECONDS_EACH = 0.001
"""A huge task is worked on for longer, or sending the rest of it again would take most of the time."""

# Thread limits and warning filters belong to the whole process, so it runs one task at a time.
_one_at_a_time = threading.Lock()


class Worker:
    """Runs tasks in the process that made it."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._native = ThreadpoolController()
        self._memory: dict[str, Any] = {}

    def limited(self) -> AbstractContextManager[Any]:
        """The native threads of its fits, for forked copies to inherit."""
        return limited(self._setting.threads, self._native)

    def stream(
        self, task: Task, patience: float, announce: Callable[[Sequence[Unit]], None] | None = None
    ) -> Generator[Batch, None, None]:
        patience = max(patience, _SECONDS_EACH * len(task.members))
        with fitting(self._setting.threads, self._setting.config, self._native):
            yield from Walk(self._setting, task, patience, self._memory, announce)

    def run(self, task: Task, watcher: Callable[[Batch], None] | None = None) -> Batch:
        """Work on the task for a while, and return what was finished.

        If fits have a time limit, the watcher is given the latest outcomes before each, and whose fit it is.
        """
        finished = latest = Batch(task.job.key)

        def announce(units: Sequence[Unit]) -> None:
            if watcher and self._setting.fit_seconds and task.job.timed:
                watcher(replace(latest, unfinished=[recipe.key for unit in units for recipe in unit]))

        with _one_at_a_time:
            started = time.perf_counter()
            for latest in self.stream(task, PATIENCE, announce):
                finished.extend(latest)
                if not finished.outcomes:
                    finished.setup_seconds = time.perf_counter() - started
            finished.seconds = time.perf_counter() - started - finished.setup_seconds
        return finished
