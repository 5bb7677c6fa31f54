"""The clock of a search with a time limit: which candidates there is still time for, and when to stop."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from declcv.engine.job import Job
from declcv.search.trials import Trials

_RESERVE = 0.05
"""The share of a time limit that is kept for selecting, the statistics and the checks."""


@dataclass(frozen=True)
class TimeLimit:
    """The time for a whole run, and what it has to cover beside the search."""

    seconds: float
    spent: float = 0
    """The seconds that went into reading and checking the data."""
    winner_rows: int = 0
    """The training rows of the fits that each model's winner has yet to make: those of a hold-out."""
    blends: bool = False
    """Whether the final model, which is refitted on all rows, may have a member of every model."""


class Clock:
    """Plans with the time that fits have taken so far. Without a limit, there is time for everything."""

    def __init__(self, limit: TimeLimit | None, jobs: Sequence[Job]) -> None:
        """`jobs` are the distinct ones on which a candidate is fitted if it runs every fold."""
        self._limit = limit
        self._jobs = len(jobs)
        self._searched_rows = sum(len(job.train.rows) for job in jobs)
        self._end = math.inf
        if limit:
            # The statistics and the checks grow with the table, much as reading it does.
            self._end = time.monotonic() + (1 - _RESERVE) * limit.seconds - 2 * limit.spent

    def deadline(self, trials: Trials, batch: Sequence[int]) -> float:
        """The time on the monotonic clock at which to give up a batch, given the ranking level's trials."""
        if self._limit is None:
            return math.inf
        now = time.monotonic()
        left = self._end - now - self._closing_seconds(trials)
        candidates = trials.scoreboard.candidates
        if candidates.by_model(batch).keys() - candidates.by_model(trials.finalists).keys():
            # A new model brings closing fits of its own, which take as long for each row.
            left /= 1 + self._closing_rows(trials) / self._searched_rows
        return now + left

    def affordable(self, trials: Trials, bundles: Sequence[list[int]]) -> list[int]:
        """The candidates of those bundles that can be expected to finish in time. Earlier ones come first."""
        candidates = trials.scoreboard.candidates
        left = math.inf
        if self._limit and trials.finalists:
            left = self._end - time.monotonic() - self._closing_seconds(trials)
        by_model = candidates.by_model(trials.finalists)
        per_row = {model: _seconds_per_row(trials, finalists) for model, finalists in by_model.items()}
        workers = trials.scoreboard.evaluator.workers
        chosen = []
        for bundle in bundles:
            expected = len(bundle) * per_row.get(candidates[bundle[0]].model, 0) * self._searched_rows
            if expected / min(workers, self._jobs) < left:
                chosen += bundle
                left -= expected / workers
        return sorted(chosen)

    def _closing_rows(self, trials: Trials) -> int:
        """The training rows of the fits that follow the search, for a candidate that has to make them all."""
        assert self._limit is not None
        return self._limit.winner_rows + len(trials.scoreboard.table.order)

    def _closing_seconds(self, trials: Trials) -> float:
        """The time for the fits that follow the search, if it ended now."""
        assert self._limit is not None
        finalists = trials.finalists
        if not finalists:
            return 0
        by_model = trials.scoreboard.candidates.by_model(finalists)
        winners = [max(of_model, key=finalists.__getitem__) for of_model in by_model.values()]
        members = winners if self._limit.blends else [max(winners, key=finalists.__getitem__)]
        held_out = sum(_seconds_per_row(trials, [winner]) for winner in winners) * self._limit.winner_rows
        refit = sum(_seconds_per_row(trials, [member]) for member in members)
        return held_out + refit * len(trials.scoreboard.table.order)


def _seconds_per_row(trials: Trials, finalists: Sequence[int]) -> float:
    """The mean time for each training row that some finalists took on their level's last split."""
    job, _ = trials.level.slots[-1]  # The first fit of a kind also pays for imports.
    scoreboard = trials.scoreboard
    recipes = scoreboard.candidates.recipes(finalists)
    return fmean(scoreboard.evaluator.outcome(job, recipe).seconds for recipe in recipes) / len(
        job.train.rows
    )
