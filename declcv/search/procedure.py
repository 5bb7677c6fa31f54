"""A search as plain data, and the part of it that runs before any winner is picked."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from declcv.core.space import Space
from declcv.engine.execution.scheduler import OutOfTime
from declcv.search.contest import Contest
from declcv.search.course import courses
from declcv.search.ledger import Ledger, Steps, together
from declcv.search.levels import Level
from declcv.search.race import LateRace, Race
from declcv.search.strategy import Listed, Strategy, growing_waves

_RESERVE = 0.1
"""The share of a time limit that is kept for the winners' last fits and the statistics."""


@dataclass(frozen=True)
class Cut:
    """What the clocks decided in a search. Given this, the search can be replayed without them."""

    waves: int | None = None
    """If the time limit stopped it: the number of waves that were finished."""
    reached: list[int] = field(default_factory=list)
    """And for a search of every fold of listed candidates: their positions."""
    timed_out: dict[int, int] = field(default_factory=dict)
    """As in `Ledger.timed_out`."""


@dataclass(frozen=True)
class Procedure:
    seed: int = 0
    race: bool = False
    spaces: Sequence[Space] = ()
    """For a Bayesian search, each model's space. Otherwise the candidates are those in the ledger."""
    n: int = 0
    prefer: Mapping[str, str] = field(default_factory=dict)
    seconds: float | None = None
    replay: Cut | None = None

    @property
    def adapts(self) -> bool:
        """Whether what is fitted depends on the scores so far."""
        return self.race or bool(self.spaces)


class Exploration:
    """Takes waves of candidates through a contest on each level, until they or the time run out."""

    def __init__(self, ledger: Ledger, levels: Sequence[Level], procedure: Procedure) -> None:
        self.ledger, self.procedure = ledger, procedure
        self.contests = [Contest(ledger, level) for level in levels]
        if procedure.race:
            laid = courses(levels, ledger.table, ledger.metric, procedure.seed)
            # Under a time limit there must be a winner after every wave.
            race = LateRace if procedure.spaces and not procedure.seconds else Race
            self.contests = [race(ledger, course, procedure.prefer) for course in laid]
        self.deadline = math.inf
        """For whoever answers the requests: when to throw `OutOfTime` into `run`."""
        self._stopped_after: int | None = None
        ledger.replayed = procedure.replay.timed_out if procedure.replay else {}

    @property
    def cut(self) -> Cut:
        if self.procedure.adapts:
            return Cut(self._stopped_after, [], dict(sorted(self.ledger.timed_out.items())))
        reached = [] if self._stopped_after is None else sorted(self.contests[0].folds)
        return Cut(1 if reached else None, reached, dict.fromkeys(sorted(self.ledger.timed_out), 0))

    def run(self) -> Steps[None]:
        ledger, procedure, started = self.ledger, self.procedure, time.monotonic()
        strategies, done = self._strategies(), 0
        last = procedure.replay.waves if procedure.replay else None
        while done != last and any(waves := [strategy.ask() for strategy in strategies]):
            # There must be something to report, however long that takes.
            if procedure.seconds and not procedure.replay and all(c.finalists for c in self.contests):
                self.deadline = started + (1 - _RESERVE) * procedure.seconds
            before = ledger.calls, dict(ledger.errors), dict(ledger.timed_out)
            states = [(dict(contest.folds), set(contest.leaders)) for contest in self.contests]
            try:
                yield from together(c.run(wave) for c, wave in zip(self.contests, waves, strict=True))
            except OutOfTime:
                ledger.calls, ledger.errors, ledger.timed_out = before
                for contest, state in zip(self.contests, states, strict=True):
                    contest.folds, contest.leaders = state
                last = done
            else:
                done += 1
                for strategy, contest, wave in zip(strategies, self.contests, waves, strict=True):
                    strategy.tell(contest.merits(wave))
        self.deadline, self._stopped_after = math.inf, last
        yield from together(contest.finish() for contest in self.contests)
        if last and not procedure.adapts and not procedure.replay:
            finished = self._finished()
            yield from together(contest.run(finished) for contest in self.contests)
            if len(self.contests[0].folds) == len(ledger.candidates):
                self._stopped_after = None

    def _strategies(self) -> list[Strategy]:
        ledger, procedure = self.ledger, self.procedure
        if procedure.spaces:
            from declcv.search.bayes import Bayes

            timed = bool(procedure.seconds)
            return [
                Bayes(ledger, procedure.spaces, procedure.n, procedure.seed, timed) for _ in self.contests
            ]
        waves = [list(range(len(ledger.candidates)))]
        if procedure.replay and not procedure.race:
            waves = [procedure.replay.reached or waves[0]]
        elif procedure.seconds:
            waves = growing_waves(ledger.candidates, procedure.seed)
            if not procedure.race and (finished := self._finished()):
                waves.insert(0, finished)
        return [Listed(waves) for _ in self.contests]

    def _finished(self) -> list[int]:
        """The candidates that need no further fit, as after an interrupted run. They cost no time."""
        found = list(range(len(self.ledger.candidates)))
        for job in dict.fromkeys(job for contest in self.contests for job in contest.level.jobs):
            known = self.ledger.evaluator.recall(job, [self.ledger.candidates[c].recipe for c in found])
            found = [c for c, yes in zip(found, known, strict=True) if yes]
        return found
