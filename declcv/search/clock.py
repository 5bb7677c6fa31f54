"""The clock of a search with a time limit: which candidates there is still time for, and when to stop."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

from declcv.engine.job import Job
from declcv.search.trials import Trials

_RESERVE = 0.05
"""The share of a time limit that is kept for selecting, the statistics and the checks."""
_LIKELY_MEMBERS = 4
"""A blend is expected to have each model's best candidate, and this many of the best of all."""


@dataclass(frozen=True)
class TimeLimit:
    """The time for a whole run, and what it has to cover beside the search."""

    seconds: float
    spent: float = 0
    """The seconds that went into reading and checking the data."""
    winner_rows: int = 0
    """The training rows of the fits that each model's winner has yet to make: those of a hold-out."""
    blends: bool = False
    """Whether the final model, which is refitted on all rows, is a blend."""


class Clock:
    """Plans a search with the time that its fits have taken so far.

    Closing fits are those that follow the search: of the winners on a hold-out's training rows, and of the
    final model on all rows. The methods take the trials of the level that ranks the candidates.
    """

    def __init__(self, limit: TimeLimit, jobs: Sequence[Job]) -> None:
        """`jobs` are the distinct ones on which a candidate is fitted if it runs every fold."""
        self._limit = limit
        self._jobs = len(jobs)
        self._searched_rows = sum(len(job.train.rows) for job in jobs)
        # The statistics and the checks grow with the table, much as reading it does.
        self._end = time.monotonic() + (1 - _RESERVE) * limit.seconds - 2 * limit.spent

    def deadline(self, trials: Trials, batch: Sequence[int]) -> float:
        """The time on the monotonic clock at which to give up a batch."""
        seconds = self._seconds_for(trials, batch)
        return time.monotonic() + seconds

    def affordable(self, trials: Trials, bundles: Sequence[list[int]]) -> list[int]:
        """The candidates of those bundles that can be expected to finish in time. Earlier ones come first."""
        batch = sorted(chain(*bundles))
        if not trials.finalists:
            return batch
        candidates = trials.scoreboard.candidates
        by_model = candidates.by_model(trials.finalists)
        per_row = {model: _seconds_per_row(trials, finalists) for model, finalists in by_model.items()}
        workers = trials.scoreboard.evaluator.workers
        left = self._seconds_for(trials, batch)
        chosen = []
        for bundle in bundles:
            expected = len(bundle) * per_row.get(candidates[bundle[0]].model, 0) * self._searched_rows
            if expected / min(workers, self._jobs) < left:
                chosen += bundle
                left -= expected / workers
        return sorted(chosen)

    def _seconds_for(self, trials: Trials, batch: Sequence[int]) -> float:
        """How long a batch may take, if the closing fits are to end in time."""
        left = self._end - time.monotonic() - self._closing_seconds(trials)
        candidates = trials.scoreboard.candidates
        has_new_model = candidates.by_model(batch).keys() - candidates.by_model(trials.finalists).keys()
        if has_new_model or self._limit.blends:
            # The batch may add to the closing fits, which take as long for each row.
            closing_rows = self._limit.winner_rows + len(trials.scoreboard.table.order)
            left /= 1 + closing_rows / self._searched_rows
        return left

    def _closing_seconds(self, trials: Trials) -> float:
        """The time for the closing fits, if the search ended now."""
        finalists = trials.finalists
        ranked = sorted(finalists, key=finalists.__getitem__, reverse=True)
        winners = {of_model[0] for of_model in trials.scoreboard.candidates.by_model(ranked).values()}
        members = set(ranked[:1])
        if self._limit.blends:
            members = winners.union(ranked[:_LIKELY_MEMBERS])
        held_out = sum(_seconds_per_row(trials, [candidate]) for candidate in winners | members)
        refit = sum(_seconds_per_row(trials, [member]) for member in members)
        return held_out * self._limit.winner_rows + refit * len(trials.scoreboard.table.order)


def _seconds_per_row(trials: Trials, finalists: Sequence[int]) -> float:
    """The mean time for each training row that some finalists took on their level's last split."""
    job, _ = trials.level.slots[-1]  # The first fit of a kind also pays for imports.
    scoreboard = trials.scoreboard
    recipes = scoreboard.candidates.recipes(finalists)
    return fmean(scoreboard.evaluator.outcome(job, recipe).seconds for recipe in recipes) / len(
        job.train.rows
    )
