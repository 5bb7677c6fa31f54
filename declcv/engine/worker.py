"""What runs inside a worker process."""

import threading

from threadpoolctl import ThreadpoolController

from declcv.engine.plan import Task
from declcv.engine.walk import Batch, Walk
from declcv.engine.work import Workload, fitting

PATIENCE = 1.0
"""Seconds after which a worker reports back, so that outcomes are stored and the rest can be shared out."""

# Thread limits and warning filters belong to the whole process, so it runs one task at a time.
_one_at_a_time = threading.Lock()


class Worker:
    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        self._native = ThreadpoolController()

    def run(self, task: Task) -> Batch:
        """Work on the task for a while, and return what was finished."""
        finished = Batch(task.job)
        with _one_at_a_time, fitting(self._workload.threads, self._workload.config, self._native):
            for batch in Walk(self._workload, task, PATIENCE):
                finished.extend(batch)
        return finished
