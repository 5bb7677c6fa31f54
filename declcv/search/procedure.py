"""A search's settings, and its exploration: batches of candidates on each level, until time runs out."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress

from declcv.core.space import Space
from declcv.search.clock import Clock, TimeLimit
from declcv.search.levels import Level
from declcv.search.pending import Pending, finished_by, together
from declcv.search.race import LateRace, Race
from declcv.search.rounds import plan_rounds
from declcv.search.schedule import EveryFold, Schedule
from declcv.search.scoreboard import Scoreboard
from declcv.search.strategy import Batch, Listed, Strategy, growing_batches
from declcv.search.trials import Timeouts, Trials


@dataclass(frozen=True)
class Stops:
    """Where the clocks stopped a search or its fits. Given this, it can be replayed without them."""

    batches: int | None = None
    """The number of batches that were finished, if the time limit stopped the search."""
    reached: list[int] = field(default_factory=list)
    """The candidates that were finished, if the time limit stopped a search of listed candidates."""
    timed_out: dict[int, int] = field(default_factory=dict)
    """For each candidate with a fit that was too slow, the number of the search's call for that fit."""


@dataclass(frozen=True)
class Procedure:
    """How candidates are proposed, scored and selected."""

    seed: int = 0
    race: bool = False
    spaces: Sequence[Space] = ()
    """For a Bayesian search, each model's space. Otherwise the scoreboard lists the candidates."""
    n: int = 0
    """The candidates that a Bayesian search proposes for each model."""
    prefer: Mapping[str, str] = field(default_factory=dict)
    """For the one-standard-error rule: the simpler end of some grid keys."""
    limit: TimeLimit | None = None
    replay: Stops | None = None
    """An earlier run's stops, which are followed in place of the clocks."""

    @property
    def adapts(self) -> bool:
        """Whether what is fitted depends on the scores so far."""
        return self.race or bool(self.spaces)


def explore(
    scoreboard: Scoreboard, levels: Sequence[Level], procedure: Procedure
) -> Pending[tuple[list[Trials], Stops]]:
    """Score candidates on each level, all levels in step. Returns their trials, and where clocks stopped."""
    schedules = _schedules(scoreboard, levels, procedure)
    searched, stopped_after = yield from _run_batches(scoreboard, levels, schedules, procedure)
    pairs = list(zip(schedules, searched, strict=True))
    yield from together(schedule.finish(trials) for schedule, trials in pairs)

    if stopped_after and not procedure.adapts and not procedure.replay:
        # The abandoned batch may have finished some of its candidates.
        finished = _already_fitted(scoreboard, levels)
        yield from together(schedule.run(trials, finished) for schedule, trials in pairs)

    # Those that were dropped for a candidate that has failed since get another chance.
    while unfair := [(schedule, trials) for schedule, trials in pairs if trials.lost_a_leader]:
        yield from together(_run_again(schedule, trials) for schedule, trials in unfair)
    return searched, _stops(searched[0], stopped_after, procedure)


def _run_batches(
    scoreboard: Scoreboard, levels: Sequence[Level], schedules: list[Schedule], procedure: Procedure
) -> Pending[tuple[list[Trials], int | None]]:
    """Run the strategies' batches on all levels in step, until all are tried or the time limit ends them.

    Returns each level's trials and, if candidates were left out for want of time, the number of finished
    batches.
    """
    jobs = list(dict.fromkeys(job for level in levels for job in level.jobs))
    clock = Clock(procedure.limit, jobs) if procedure.limit and not procedure.replay else None
    replay = procedure.replay or Stops()
    searched = [Trials(scoreboard, level, Timeouts(replay.timed_out)) for level in levels]

    def choose(batch: Batch) -> list[int]:
        if replay.reached:
            return sorted(set(replay.reached).intersection(chain(*batch)))
        return clock.affordable(searched[0], batch) if clock else sorted(chain(*batch))

    strategies = _strategies(scoreboard, levels, procedure, choose)
    done = 0
    while done != replay.batches:
        batches = _next_batches(strategies, len(levels))
        if not any(batches):
            is_whole = bool(procedure.spaces) or len(searched[0].folds) == len(scoreboard.candidates)
            return searched, replay.batches if is_whole else done
        # A batch counts only once every level has finished it, so it runs on a copy.
        timeouts = searched[0].timeouts.copy()
        attempt = [trials.copy(timeouts) for trials in searched]
        work = together(s.run(t, batch) for s, t, batch in zip(schedules, attempt, batches, strict=True))
        # There must be something to report, however long that takes.
        can_stop = all(trials.finalists for trials in searched)
        deadline = clock.deadline(searched[0], batches[0]) if clock and can_stop else math.inf
        if not (yield from finished_by(deadline, work)):
            if procedure.spaces:
                break
            continue  # A cheaper model may still have time.
        searched = attempt
        done += 1
        for strategy, schedule, trials, batch in zip(strategies, schedules, searched, batches, strict=False):
            strategy.tell(schedule.feedback(trials, batch))
    return searched, done


def _next_batches(strategies: Sequence[Strategy], levels: int) -> list[list[int]]:
    """Each level's next batch. A single strategy serves all levels."""
    batches = [strategy.ask() for strategy in strategies]
    return batches * levels if len(batches) == 1 else batches


def _run_again(schedule: Schedule, trials: Trials) -> Pending[None]:
    """Start a level over without the candidates that have failed. The fits made so far still serve."""
    trials.leaders.clear()
    yield from schedule.run(trials, list(trials.folds))
    yield from schedule.finish(trials)


def _stops(trials: Trials, stopped_after: int | None, procedure: Procedure) -> Stops:
    """The record of where time limits stopped a search, from which `reproduce` replays it without clocks.

    `trials` are any one level's. `stopped_after` counts the finished batches, if the time limit ended the
    search.
    """
    timed_out = dict(sorted(trials.timeouts.first_call.items()))
    if procedure.adapts:
        is_listed_in_part = stopped_after is not None and not procedure.spaces
        return Stops(stopped_after, sorted(trials.folds) if is_listed_in_part else [], timed_out)
    # Where no fit depends on a score, a replay is one batch of the candidates that were reached.
    timed_out = dict.fromkeys(timed_out, 0)
    if stopped_after is None or len(trials.folds) == len(trials.scoreboard.candidates):
        return Stops(None, [], timed_out)
    return Stops(1, sorted(trials.folds), timed_out)


def _schedules(scoreboard: Scoreboard, levels: Sequence[Level], procedure: Procedure) -> list[Schedule]:
    """Each level's schedule: a race if the procedure has one, or else every fold for every candidate."""
    if not procedure.race:
        return [EveryFold() for _ in levels]
    # Under a time limit there must be a winner after every batch.
    race = LateRace if procedure.spaces and not procedure.limit else Race
    plans = plan_rounds(levels, scoreboard.table, scoreboard.metric, procedure.seed)
    return [race(rounds, procedure.prefer) for rounds in plans]


def _strategies(
    scoreboard: Scoreboard,
    levels: Sequence[Level],
    procedure: Procedure,
    choose: Callable[[Batch], list[int]],
) -> list[Strategy]:
    """What proposes the candidates: a Bayesian strategy for each level, or one list for all levels.

    Listed candidates are one batch, unless a clock may stop the search. `choose` picks those of a batch that
    there is time for.
    """
    candidates = scoreboard.candidates
    if procedure.spaces:
        from declcv.search.bayes import Bayes  # Optuna is an extra.

        timed = bool(procedure.limit)
        return [Bayes(candidates, procedure.spaces, procedure.n, procedure.seed, timed) for _ in levels]
    if not procedure.limit or (procedure.replay and not procedure.race):
        return [Listed([[list(range(len(candidates)))]], choose)]
    batches = growing_batches(candidates, procedure.seed)
    finished = [] if procedure.race else _already_fitted(scoreboard, levels)
    if finished:
        batches.insert(0, [finished])
    return [Listed(batches, choose)]


def _already_fitted(scoreboard: Scoreboard, levels: Sequence[Level]) -> list[int]:
    """The candidates that need no further fit on any level, as after an interrupted run."""
    found = list(range(len(scoreboard.candidates)))
    for job in dict.fromkeys(job for level in levels for job in level.jobs):
        found = list(compress(found, scoreboard.has_fitted(job, found)))
    return found
