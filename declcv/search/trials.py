"""The trials of one level: which candidates have run which folds, with their scores and failures."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from declcv.engine.execution.scheduler import TOO_SLOW
from declcv.search.levels import Level
from declcv.search.outcomes import first_failure
from declcv.search.pending import Pending
from declcv.search.scoreboard import Scoreboard
from declcv.search.scores import LevelScores


@dataclass
class Timeouts:
    """The candidates that took longer than `fit_time_limit`. Unlike other failures, this holds on all levels.

    The search's calls for fits are numbered, so that a replay can fail each candidate at the same point.
    """

    replayed: Mapping[int, int] = field(default_factory=dict)
    """`first_call` of an earlier run. These candidates fail there again, without a fit."""
    first_call: dict[int, int] = field(default_factory=dict)
    """For each candidate that was too slow, the number of the call in which it was."""
    calls: int = 0

    def copy(self) -> "Timeouts":
        return replace(self, first_call=dict(self.first_call))

    def start_call(self, candidates: Iterable[int]) -> int:
        """Number the search's next call for fits, which is for these candidates.

        In a replay, those that were too slow by this call in the earlier run are marked as such, without a
        fit.
        """
        call = self.calls
        self.calls += 1
        for candidate in candidates:
            if self.replayed.get(candidate, call + 1) <= call:
                self.first_call.setdefault(candidate, call)
        return call


@dataclass(eq=False)
class Trials:
    """All that a search knows on one level. Nothing here depends on rows outside the level's splits."""

    scoreboard: Scoreboard
    level: Level
    timeouts: Timeouts
    folds: dict[int, Sequence[int]] = field(default_factory=dict)
    """The folds that each candidate has run, in the order in which the candidates entered."""
    leaders: set[int] = field(default_factory=set)
    """The candidates on whose account a race dropped others."""
    screening_rows: int | None = None
    """The training rows of a race's first round, if it had one on part of the rows."""
    _errors: dict[int, str] = field(default_factory=dict)
    _scores: dict[int, float] = field(default_factory=dict)

    def copy(self, timeouts: Timeouts) -> "Trials":
        """Trials that can go on without changing these."""
        return replace(
            self,
            timeouts=timeouts,
            folds=dict(self.folds),
            leaders=set(self.leaders),
            _errors=dict(self._errors),
            _scores=dict(self._scores),
        )

    @property
    def all_folds(self) -> list[int]:
        return list(range(len(self.level.splits)))

    @property
    def errors(self) -> dict[int, str]:
        """Why each of the level's candidates that can't win there failed."""
        too_slow = self.timeouts.first_call.keys() & self.folds.keys()
        return self._errors | dict.fromkeys(too_slow, str(TOO_SLOW.error))

    @property
    def finalists(self) -> dict[int, float]:
        """The candidates that ran every fold, with their scores, signed so that greater is better."""
        total = len(self.level.splits)
        complete = [candidate for candidate, folds in self.folds.items() if len(folds) == total]
        return {candidate: self._scores[candidate] for candidate in self.working(complete)}

    @property
    def lost_a_leader(self) -> bool:
        """Whether a candidate has failed since a race dropped others on its account."""
        return len(self.working(self.leaders)) < len(self.leaders)

    def working(self, candidates: Iterable[int]) -> list[int]:
        """Those of the candidates that haven't failed."""
        too_slow = self.timeouts.first_call
        return [c for c in candidates if c not in self._errors and c not in too_slow]

    def results(self, candidate: int, folds: Sequence[int]) -> LevelScores:
        """A candidate's results on some of the folds that it has run."""
        return self.scoreboard.results(self.level.part(folds), candidate)

    def scores_on(self, folds: Sequence[int], candidates: Iterable[int]) -> Mapping[int, float]:
        """The signed scores on some folds, of those candidates that have one. A pooled metric may not."""
        return self.scoreboard.signed_scores(self.level.part(folds), self.working(candidates))

    def run(self, candidates: Sequence[int], folds: Sequence[int]) -> Pending[None]:
        """Fit candidates on some folds. One whose fit or selecting metric fails is out, on this level."""
        troubled = yield from self.fit(candidates, self.level.part(folds))
        for candidate, results in troubled.items():
            if error := first_failure(results.outcomes, self.scoreboard.metric.name):
                self._errors.setdefault(candidate, error)
        self.folds |= dict.fromkeys(candidates, folds)
        if len(folds) == len(self.level.splits):
            self._record_scores(self.working(candidates), troubled.keys())

    def fit(self, candidates: Sequence[int], level: Level) -> Pending[dict[int, LevelScores]]:
        """Fit the candidates that haven't failed on a level's splits, and note those that are too slow.

        Returns the raw results of those with a failure of any kind in some job.
        """
        call = self.timeouts.start_call(self.working(candidates))
        troubled = yield from self.scoreboard.fit(level, self.working(candidates))
        found = {candidate: self.scoreboard.raw_results(level, candidate) for candidate in troubled}
        for candidate, results in found.items():
            if any(outcome is TOO_SLOW for outcome in results.outcomes):
                self.timeouts.first_call.setdefault(candidate, call)
        return found

    def _record_scores(self, candidates: list[int], troubled: Collection[int]) -> None:
        """Note the signed scores of candidates that have run every fold. A pooled metric may only fail now.

        `troubled` are those with a failure in some job, perhaps on another level's test rows.
        """
        scoreboard = self.scoreboard
        means = scoreboard.signed_fold_means(self.level, [c for c in candidates if c not in troubled])
        self._scores.update(means)
        for candidate in candidates:
            if candidate in means:
                continue
            results = scoreboard.results(self.level, candidate)
            if error := results.failure(scoreboard.metric):
                self._errors[candidate] = error
            else:
                self._scores[candidate] = scoreboard.metric.signed(results.mean(scoreboard.metric))
