"""Schedules: which folds of a level the candidates of a batch run."""

from collections.abc import Mapping
from typing import Protocol

from declcv.search.pending import Pending
from declcv.search.trials import Trials


class Schedule(Protocol):
    """Takes batches of candidates through a level's folds. All that it learns is kept in the trials."""

    def run(self, trials: Trials, batch: list[int]) -> Pending[None]:
        """Fit a batch's candidates on the folds that they are to run now."""

    def feedback(self, trials: Trials, batch: list[int]) -> Mapping[int, float]:
        """The signed scores that a strategy is told of a batch that has run."""

    def finish(self, trials: Trials) -> Pending[None]:
        """Make the fits that were put off until after the last batch."""


class EveryFold:
    """The schedule without a race: every candidate runs every fold."""

    def run(self, trials: Trials, batch: list[int]) -> Pending[None]:
        yield from trials.run(batch, trials.all_folds)

    def feedback(self, trials: Trials, batch: list[int]) -> Mapping[int, float]:
        finalists = trials.finalists
        return {candidate: finalists[candidate] for candidate in batch if candidate in finalists}

    def finish(self, trials: Trials) -> Pending[None]:
        """Nothing: this schedule puts no fits off."""
        yield from ()
