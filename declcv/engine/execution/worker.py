"""The worker: what runs tasks, in the caller's process, in a worker process or on a cluster."""

import sys
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

from declcv.core.locks import ProcessLock
from declcv.engine.delivery import Delivery
from declcv.engine.plan import Bundle, Task
from declcv.engine.setting import Setting, fitting
from declcv.engine.walk import Walk

PATIENCE = 1.0
"""Seconds after which a worker reports back, so that outcomes are stored and the rest can be shared out."""
_PATIENCE_PER_CANDIDATE = 0.001
"""A huge task is worked on for longer, or sending the rest of it again would take most of the time."""

# Thread limits and warning filters belong to the whole process, so it runs one task at a time.
_one_at_a_time = ProcessLock()


class Worker:
    """Runs tasks in the process that made it, and remembers the work that later tasks can reuse."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._memory: dict[str, Any] = {}

    def stream(
        self, task: Task, patience: float, announce: Callable[[Sequence[Bundle]], None] | None = None
    ) -> Generator[Delivery, None, None]:
        """Yield a task's outcomes for about `patience` seconds. `announce` is told whose fit comes next."""
        patience = max(patience, _PATIENCE_PER_CANDIDATE * len(task.members))
        with fitting(self._setting.threads, self._setting.config, _thread_pools(len(sys.modules))):
            yield from Walk(self._setting, task, patience, self._memory, announce)

    def run(self, task: Task, watcher: Callable[[Delivery], None] | None = None) -> Delivery:
        """Work on the task for a while, and return what was finished.

        If fits have a time limit, the watcher is given the latest outcomes before each, and whose fit it is.
        """
        finished = Delivery(task.job.key)
        latest = Delivery(task.job.key)

        def announce(bundles: Sequence[Bundle]) -> None:
            if watcher and self._setting.fit_seconds and task.job.timed:
                watcher(replace(latest, unfinished=[recipe.key for bundle in bundles for recipe in bundle]))

        with _one_at_a_time.held():
            started = time.perf_counter()
            for latest in self.stream(task, PATIENCE, announce):
                finished.extend(latest)
                if not finished.outcomes:
                    finished.setup_seconds = time.perf_counter() - started
            finished.seconds = time.perf_counter() - started - finished.setup_seconds
        return finished


@lru_cache(1)
def _thread_pools(module_count: int) -> ThreadpoolController:
    """A controller of the loaded native libraries' threads, which is slow to make and so is cached.

    `module_count` is only the cache's key: a further import may load another library.
    """
    return ThreadpoolController()
