"""The search from top to bottom: explore every level, select and post-process the winners, and test them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from declcv.core.fit_warnings import quietly
from declcv.core.predictions import Predictions
from declcv.core.table import Table
from declcv.engine.evaluator import Detail
from declcv.errors import Problem
from declcv.phrases import settings
from declcv.search.candidates import Candidates
from declcv.search.failures import SearchFailed, all_failed, remedy_for
from declcv.search.levels import Level, Levels
from declcv.search.outcomes import first_failure, winner_outcomes
from declcv.search.pending import Pending, together
from declcv.search.procedure import Procedure, explore
from declcv.search.result import Estimate, SearchResult
from declcv.search.scoreboard import Scoreboard
from declcv.search.scores import LevelScores
from declcv.search.selection import select
from declcv.search.trials import Trials
from declcv.search.winner import Winner


@dataclass(frozen=True, eq=False)
class NestedSearch:
    """A search on every level at once. Each outer fold's winner is settled before it sees its test rows."""

    scoreboard: Scoreboard
    levels: Levels
    procedure: Procedure
    tables: Mapping[str, Table]
    """The evaluator's tables, by key."""
    tuning_levels: Sequence[Level] = ()
    """If post-processors learn: the inner level of each outer fold, even where the search isn't nested."""

    def run(self) -> Pending[SearchResult]:
        """Search every level, pick and post-process the winners, and test them on the outer folds.

        Raises `SearchFailed` if there is no estimate.
        """
        searched, stops = yield from explore(self.scoreboard, self.levels.searched, self.procedure)
        self._require_finalists(searched)
        ranking = searched[0]
        # The levels that pick the outer folds' winners. Without nesting, the ranking level picks for all.
        choosers = searched[-len(self.levels.inner) :] if self.levels.inner else [ranking]

        winners = yield from self._winners_of([ranking, *choosers])
        overall = self._for_each_fold([winners[trials] for trials in choosers])
        singles = self._best_candidates(choosers)
        by_model = {
            name: self._best_candidates(choosers, name) for name in self._models_with_finalists(searched)
        }
        estimate, single, *of_models = yield from self._estimates([overall, singles, *by_model.values()])
        if isinstance(estimate, SearchFailed):
            raise estimate
        estimates = dict(zip(by_model, of_models, strict=True))

        winner = yield from self._final_winner(winners[ranking])
        in_grid_order = not self.procedure.spaces
        return SearchResult.of(
            self.levels, searched, stops, winner, estimate, single, estimates, in_grid_order
        )

    def run_for_estimate(self) -> Pending[LevelScores | None]:
        """Run the search only as far as its results on the outer test rows, as a permutation test needs.

        It gives `None` if the search fails.
        """
        levels = self.levels.inner or [self.levels.outer]
        searched, _ = yield from explore(self.scoreboard, levels, self.procedure)
        if not all(trials.finalists for trials in searched):
            return None
        winners = yield from self._winners_of(searched)
        estimate = yield from self._estimate(self._for_each_fold(list(winners.values())), Detail.SCORES)
        return None if isinstance(estimate, SearchFailed) else estimate.results

    @property
    def _candidates(self) -> Candidates:
        return self.scoreboard.candidates

    def _require_finalists(self, searched: Sequence[Trials]) -> None:
        for trials in searched:
            if not trials.finalists:
                raise all_failed(trials.errors, self._candidates)

    def _models_with_finalists(self, searched: Sequence[Trials]) -> list[str]:
        """The names of the models with a finalist on every level, which can each get an estimate of their
        own.
        """
        first, *others = (
            self._candidates.by_model(self._finalists_in_tie_order(trials)) for trials in searched
        )
        return [model for model in first if all(model in models for models in others)]

    def _finalists_in_tie_order(self, trials: Trials) -> dict[int, float]:
        """A level's finalists in the order that settles a tie: the grid's, or that of its own proposals."""
        return trials.finalists if self.procedure.spaces else dict(sorted(trials.finalists.items()))

    def _for_each_fold(self, winners: list[Winner]) -> list[Winner]:
        """Each outer fold's winner, given those of the levels that choose. One level may choose for all."""
        return winners * len(self.levels.outer.splits) if len(winners) == 1 else winners

    def _best_candidates(self, choosers: Sequence[Trials], model: str | None = None) -> list[Winner]:
        """Each outer fold's best single candidate, unblended, among all models or among one `model`'s.

        `choosers` are the trials of the levels that pick the folds' winners.
        """
        return self._for_each_fold(
            [Winner({self._best_candidate_on(trials, model): 1.0}) for trials in choosers]
        )

    def _best_candidate_on(self, trials: Trials, model: str | None = None) -> int:
        """The finalist that a level selects, among all models or among one `model`'s."""
        finalists = self._finalists_in_tie_order(trials)
        eligible = {c: score for c, score in finalists.items() if model in (None, self._candidates[c].model)}
        return select(trials, eligible, self.procedure.prefer)

    def _winners_of(self, searched: Sequence[Trials]) -> Pending[dict[Trials, Winner]]:
        """The winner of each level, before post-processing. A level that is listed twice selects once."""
        distinct = list(dict.fromkeys(searched))
        winners = yield from together(map(self._winner_of, distinct))
        return dict(zip(distinct, winners, strict=True))

    def _winner_of(self, trials: Trials) -> Pending[Winner]:
        """A level's best candidate, or the blend that a post-processor puts in its place."""
        members = {self._best_candidate_on(trials): 1.0}
        eligible = list(self._finalists_in_tie_order(trials))
        for postprocessor in self.scoreboard.postprocessors:
            if shortlist := postprocessor.shortlist(trials, eligible):
                yield from self.scoreboard.fit(trials.level.untimed(), shortlist, complete=True)
            members = postprocessor.select(members, trials, eligible)
        blending = self.scoreboard.table.target.blending if len(members) > 1 else None
        return Winner(members, blending=blending)

    def _estimates(self, choices: Sequence[list[Winner]]) -> Pending[list[Estimate | SearchFailed]]:
        """Test several choices of a winner for each outer fold, such as the overall ones and each model's.

        Equal choices are tested once, and have the very same estimate.
        """
        distinct = [winners for i, winners in enumerate(choices) if choices.index(winners) == i]
        found = yield from together(self._estimate(winners, Detail.COMPLETE) for winners in distinct)
        return [found[distinct.index(winners)] for winners in choices]

    def _estimate(self, winners: list[Winner], detail: Detail) -> Pending[Estimate | SearchFailed]:
        """Post-process each outer fold's winner within its training rows, and test it.

        No other candidate takes the place of one that fails now, since the test rows would have chosen it.
        """
        outer = self.levels.outer
        levels: list[Level | None] = [*self.tuning_levels] or [None for _ in winners]
        tuned = yield from together(map(self._postprocess, winners, levels))
        for winner in tuned:
            if isinstance(winner, SearchFailed):
                return winner
        winners = [winner for winner in tuned if isinstance(winner, Winner)]
        fits = list(zip(outer.jobs, winners, strict=True))
        outcomes = yield from winner_outcomes(self.scoreboard, self.tables, fits, detail)
        estimate = Estimate(winners, LevelScores(outer, self.scoreboard.table, outcomes))
        cause = estimate.results.failure(self.scoreboard.metric)
        return self._failed_on_test_rows(estimate, cause) if cause else estimate

    def _final_winner(self, chosen: Winner) -> Pending[Winner]:
        """The winner that is refitted on all rows, post-processed on the outer folds."""
        # A hold-out's estimate speaks for what was learned within its training rows, so that is kept.
        level = self.tuning_levels[0] if len(self.tuning_levels) == 1 else self.levels.outer
        winner = yield from self._postprocess(chosen, level)
        if isinstance(winner, SearchFailed):
            raise winner
        return winner

    def _postprocess(self, winner: Winner, level: Level | None) -> Pending[Winner | SearchFailed]:
        """The winner with each post-processor's adjustment, learned from its predictions on the level."""
        for postprocessor in self.scoreboard.postprocessors:
            if postprocessor.fixed_threshold:
                winner = winner.adjusted(postprocessor.fixed_threshold)
            if not postprocessor.learns or level is None:
                continue
            yield from self.scoreboard.fit(level.untimed(), list(winner.members), complete=True)
            try:
                with quietly():
                    winner = winner.adjusted(postprocessor.fit(self._predictions(winner, level)))
            except ValueError as error:
                hint = "remove it, or give other inner folds under validation.nested"
                message = f"the {postprocessor.key[-1]} can't be tuned: {error}"
                return SearchFailed(Problem(message, hint, postprocessor.key))
        return winner

    def _predictions(self, winner: Winner, level: Level) -> Predictions:
        """A winner's predictions on a level where it is fitted. Raises `ValueError` if a fit failed."""
        by_member = [self.scoreboard.raw_results(level, member) for member in winner.members]
        for results in by_member:
            if cause := first_failure(results.outcomes):
                raise ValueError(cause)
        by_fold = [winner.respond(parts) for parts in zip(*(r.by_fold for r in by_member), strict=True)]
        return Predictions.of_splits(
            self.scoreboard.table, level.splits, by_fold, level.pooled, level.partial
        )

    def _failed_member(self, winner: Winner, fold: int) -> int:
        """The candidate to blame for a winner's failure on an outer fold: one that failed, or its best."""
        job = self.levels.outer.jobs[fold]
        evaluator = self.scoreboard.evaluator
        for member, recipe in zip(winner.members, self._candidates.recipes(winner.members), strict=True):
            outcomes = [evaluator.outcome(job, recipe)] if evaluator.has(job, recipe) else []
            if first_failure(outcomes, self.scoreboard.metric.name):
                return member
        return winner.candidate

    def _failed_on_test_rows(self, estimate: Estimate, cause: str) -> SearchFailed:
        """The error for winners that have no score on the outer folds, naming the first that failed."""
        metric = self.scoreboard.metric.name
        outcomes = estimate.results.outcomes
        failed = [fold for fold, outcome in enumerate(outcomes) if first_failure([outcome], metric)]
        fold = failed[0] if failed else 0
        winner = estimate.winners[fold]
        candidate = self._candidates[self._failed_member(winner, fold)]
        name = candidate.model
        if candidate.params:
            name += f" with {settings(candidate.params, candidate.model)}"
        if winner.is_blend:
            name = f"a blend that has {name}"
        if len(outcomes) == 1:
            subject = f"the winner ({name}) failed on the held-out split"
        elif failed:
            subject = f"the winner of fold {fold + 1} ({name}) failed on that fold"
        else:
            subject = "the folds' winners failed on their pooled test rows"
        hint = remedy_for(cause) or "mend the pipeline or the metric: test rows may not choose another winner"
        return SearchFailed(Problem(f"{subject}: {cause}", hint), recipes={cause: candidate.recipe})
