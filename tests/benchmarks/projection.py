"""A projection of the speed-up on many workers: the real scheduler, on measured times and a simulated clock.

    python -m tests.benchmarks.projection

Each task pays its prefix again, and a fixed delay for the cluster. Start-up and the report are not counted.
"""

import heapq
import time
from itertools import count

from declcv.engine.execution.scheduler import Scheduler
from declcv.engine.execution.worker import PATIENCE, Worker
from declcv.engine.plan import Task, plan_units
from declcv.engine.walk import REFIT_SHARE, Batch
from declcv.engine.work import Outcome
from declcv.loader import loaded_from
from declcv.study.experiment import prepare
from tests.benchmarks.searches import SEARCHES, logspace
from tests.benchmarks.speed import print_header, print_row

DELAY = 0.02


def measure(worker, task):
    """The seconds that the task's one prefix takes, and that each unit takes."""
    prefix, units, last = 0.0, {}, time.perf_counter()
    for batch in worker.stream(task, float("inf")):
        seconds, last = time.perf_counter() - last, time.perf_counter()
        if batch.outcomes:
            units[tuple(batch.outcomes)] = seconds
        else:
            prefix += seconds
    return prefix, units


class SimulatedPool:
    def __init__(self, size, times):
        self.size, self.times, self.now = size, times, 0.0
        self.free, self.ends, self.handles = [0.0] * size, [], count()

    def submit(self, task):
        (prefix, units), batch = self.times[task.job.key], Batch(task.job.key)
        spent = prefix
        for (recipe,) in task.units:
            unit = (recipe.key,)
            spent += units[unit]
            batch.outcomes |= dict.fromkeys(unit, Outcome())
            if spent > max(PATIENCE, prefix / REFIT_SHARE):
                break
        batch.setup_seconds, batch.seconds = prefix, spent - prefix
        end = max(heapq.heappop(self.free), self.now) + DELAY + spent
        heapq.heappush(self.free, end)
        heapq.heappush(self.ends, (end, handle := next(self.handles), batch))
        return handle

    def wait(self, running):
        self.now, handle, batch = heapq.heappop(self.ends)
        return [(handle, batch)]


def main():
    search = SEARCHES["logistic regression"]
    spec = {**search.spec(True), "grid": {"model.C": logspace(-3, 2, 1000)}}
    experiment = prepare(loaded_from(spec), search.frame())
    units = plan_units(candidate.recipe for candidate in experiment.candidates)
    jobs = dict.fromkeys(job for level in experiment.levels.searched for job in level.jobs)
    tasks, worker = [Task(job, units) for job in jobs], Worker(experiment.setting)
    times = {task.job.key: measure(worker, task) for task in tasks}
    alone = sum(prefix + sum(units.values()) for prefix, units in times.values())
    print(f"one process, measured: {alone:.0f} s")
    print_header("workers", "projected time", "speed-up", "efficiency")
    for size in (8, 64, 256):
        pool = SimulatedPool(size, times)
        assert sum(len(batch.outcomes) for batch in Scheduler(tasks, pool, {}).run()) == len(tasks) * len(
            units
        )
        print_row(size, f"{pool.now:.1f} s", f"{alone / pool.now:.0f}x", f"{alone / pool.now / size:.0%}")


if __name__ == "__main__":
    main()
