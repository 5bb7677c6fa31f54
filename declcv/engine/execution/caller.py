"""The caller's process as a worker: for a whole run, or only until the worker processes have started."""

import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import FrameType

import cloudpickle

from declcv.engine.delivery import Delivery
from declcv.engine.execution.process_pool import ProcessPool
from declcv.engine.execution.scheduler import Scheduler
from declcv.engine.execution.worker import Worker
from declcv.engine.plan import Task

_TURN_SECONDS = 60
"""Jobs take turns this long, so that an interrupted search has some candidates finished."""
_SECONDS_BEFORE_WORKERS = 0.5
"""A program that fits for less than this in all would only be slowed by starting other processes."""

_seconds_fitted = 0.0
"""How long this process has fitted in its workers' stead, over all runs."""


def run_in_caller(worker: Worker, tasks: Sequence[Task]) -> Generator[Delivery, None, None]:
    """Run all the tasks in this process, and yield after each fit."""
    queue = deque(tasks)
    while queue:
        task = queue.popleft()
        finished: set[str] = set()
        with closing(worker.stream(task, _TURN_SECONDS)) as deliveries, _recorded_interrupts() as interrupts:
            for delivery in deliveries:
                if interrupts:
                    raise KeyboardInterrupt
                finished.update(delivery.outcomes)
                yield delivery
        if len(finished) < len(task.members):
            queue.append(task.without(finished))


def run_until_pool_is_warm(worker: Worker, scheduler: Scheduler, pool: ProcessPool) -> Iterator[Delivery]:
    """Run the scheduler's queued tasks here, one by one, until the pool can take over."""
    while scheduler.queue and pool.is_cold():
        task = scheduler.queue.popleft()
        # A fit fills the caches of objects that the task shares with those that the thread may be pickling.
        private_task = pickle.loads(cloudpickle.dumps(task))
        caller_is_free = threading.Event()
        with ThreadPoolExecutor(1) as thread, _recorded_interrupts() as interrupts:
            try:
                from_workers = thread.submit(_schedule_until, caller_is_free, scheduler, pool)
                delivery = worker.run(private_task)
            finally:
                caller_is_free.set()
        if interrupts:
            raise KeyboardInterrupt
        scheduler.queue_rest(task, delivery)
        yield delivery
        yield from from_workers.result()


def _schedule_until(
    caller_is_free: threading.Event, scheduler: Scheduler, pool: ProcessPool
) -> list[Delivery]:
    """In a thread, while the caller's process makes a fit: start the workers once that pays, and feed them.

    It ends when `caller_is_free` is set, and returns what the workers have delivered.
    """
    global _seconds_fitted
    started = time.monotonic()
    caller_is_free.wait(max(0, _SECONDS_BEFORE_WORKERS - _seconds_fitted))
    _seconds_fitted += time.monotonic() - started
    if _seconds_fitted < _SECONDS_BEFORE_WORKERS:
        return []
    pool.warm_up()
    deliveries: list[Delivery] = []
    while not (caller_is_free.is_set() or scheduler.is_finished):
        if pool.is_cold():
            caller_is_free.wait(0.05)
        else:
            deliveries += scheduler.step()
    return deliveries


@contextmanager
def _recorded_interrupts() -> Iterator[list[int]]:
    """A block whose list records each Ctrl-C. Some estimators catch one and return half fitted."""
    interrupts: list[int] = []
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield interrupts
        return

    def record(number: int, frame: FrameType | None) -> None:
        interrupts.append(number)
        handler(number, frame)

    signal.signal(signal.SIGINT, record)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, handler)
