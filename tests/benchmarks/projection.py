"""A projection of the speed-up on many workers: the real scheduler, on measured times and a simulated clock.

    python -m tests.benchmarks.projection

Each task pays its prefix again, and a fixed delay for the cluster. Start-up and the report are not counted.
"""

import heapq
import time
from itertools import count

from declcv.engine.delivery import Delivery
from declcv.engine.execution.scheduler import Scheduler
from declcv.engine.execution.worker import PATIENCE, Worker
from declcv.engine.outcome import Outcome
from declcv.engine.plan import Task, plan_bundles
from declcv.engine.walk import REFIT_SHARE
from declcv.loader import loaded_from
from declcv.study.experiment import prepare
from tests.benchmarks.searches import SEARCHES, logspace
from tests.benchmarks.speed import print_header, print_row

DELAY = 0.02


def measure(worker, task):
    """The seconds that the task's one prefix takes, and that each bundle takes."""
    prefix, bundles, last = 0.0, {}, time.perf_counter()
    for delivery in worker.stream(task, float("inf")):
        seconds, last = time.perf_counter() - last, time.perf_counter()
        if delivery.outcomes:
            bundles[tuple(delivery.outcomes)] = seconds
        else:
            prefix += seconds
    return prefix, bundles


class SimulatedPool:
    def __init__(self, size, times):
        self.size, self.times, self.now = size, times, 0.0
        self.free, self.ends, self.handles = [0.0] * size, [], count()

    def submit(self, task):
        (prefix, bundles), delivery = self.times[task.job.key], Delivery(task.job.key)
        spent = prefix
        for (recipe,) in task.bundles:
            bundle = (recipe.key,)
            spent += bundles[bundle]
            delivery.outcomes |= dict.fromkeys(bundle, Outcome())
            if spent > max(PATIENCE, prefix / REFIT_SHARE):
                break
        delivery.setup_seconds, delivery.seconds = prefix, spent - prefix
        end = max(heapq.heappop(self.free), self.now) + DELAY + spent
        heapq.heappush(self.free, end)
        heapq.heappush(self.ends, (end, handle := next(self.handles), delivery))
        return handle

    def wait(self, running):
        self.now, handle, delivery = heapq.heappop(self.ends)
        return [(handle, delivery)]


def main():
    search = SEARCHES["logistic regression"]
    spec = {**search.spec(True), "grid": {"model.C": logspace(-3, 2, 1000)}}
    experiment = prepare(loaded_from(spec), search.frame())
    bundles = plan_bundles(candidate.recipe for candidate in experiment.candidates)
    jobs = dict.fromkeys(job for level in experiment.levels.searched for job in level.jobs)
    tasks, worker = [Task(job, bundles) for job in jobs], Worker(experiment.setting)
    times = {task.job.key: measure(worker, task) for task in tasks}
    alone = sum(prefix + sum(bundles.values()) for prefix, bundles in times.values())
    print(f"one process, measured: {alone:.0f} s")
    print_header("workers", "projected time", "speed-up", "efficiency")
    for size in (8, 64, 256):
        pool = SimulatedPool(size, times)
        assert sum(len(delivery.outcomes) for delivery in Scheduler(tasks, pool, {}).run()) == len(
            tasks
        ) * len(bundles)
        print_row(size, f"{pool.now:.1f} s", f"{alone / pool.now:.0f}x", f"{alone / pool.now / size:.0%}")


if __name__ == "__main__":
    main()
