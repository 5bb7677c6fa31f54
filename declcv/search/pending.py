"""Results that wait for fits.

Code that needs fits is a generator: it yields its requests, and goes on once the evaluator has answered
them. So several searches can run in step and share their fits, while each reads from top to bottom.
"""

import math
from collections.abc import Generator, Iterable
from typing import NamedTuple, TypeVar

from declcv.engine.evaluator import Evaluator, Request
from declcv.engine.execution.scheduler import OutOfTime

_T = TypeVar("_T")


class Requests(NamedTuple):
    """What a pending result waits for, and the time on the monotonic clock at which it stops waiting."""

    requests: list[Request]
    deadline: float = math.inf


Pending = Generator[Requests, None, _T]
"""A result of type `_T` that needs fits. Get it with `yield from`, or at the top with `resolve`."""


def resolve(pending: Pending[_T], evaluator: Evaluator) -> _T:
    """Have the evaluator answer all that a pending result asks for, and return the result."""
    try:
        wanted = next(pending)
        while True:
            try:
                evaluator.evaluate(wanted.requests, wanted.deadline)
            except OutOfTime as late:
                wanted = pending.throw(late)
            else:
                wanted = next(pending)
    except StopIteration as end:
        return end.value


def together(parts: Iterable[Pending[_T]]) -> Pending[list[_T]]:
    """The results of several pending computations, whose requests for fits are merged at each step.

    So one fit serves all that need it. Their own deadlines are ignored.
    """
    running = dict(enumerate(parts))
    results = {}
    while running:
        requests = []
        for position, part in list(running.items()):
            try:
                requests += next(part).requests
            except StopIteration as end:
                results[position] = end.value
                del running[position]
        if requests:
            yield Requests(requests)
    return [results[position] for position in sorted(results)]


def finished_by(deadline: float, pending: Pending[_T]) -> Pending[bool]:
    """Run pending work, or abandon it once the deadline has passed. Returns whether it was finished."""
    for wanted in pending:
        try:
            yield Requests(wanted.requests, deadline)
        except OutOfTime:
            return False
    return True
