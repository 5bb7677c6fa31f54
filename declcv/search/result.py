"""What a search found."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from declcv.core.metric import Metric
from declcv.core.table import Table
from declcv.engine.evaluator import Evaluator
from declcv.phrases import counted
from declcv.search.blend_results import blend_results
from declcv.search.candidates import Candidates
from declcv.search.failures import SearchFailed
from declcv.search.levels import Levels
from declcv.search.procedure import Stops
from declcv.search.scoreboard import Scoreboard
from declcv.search.scores import LevelScores
from declcv.search.trials import Trials
from declcv.search.winner import Winner


class Estimate(NamedTuple):
    """Each outer fold's winner, and their results on the outer test rows."""

    winners: list[Winner]
    results: LevelScores


@dataclass(frozen=True, eq=False)
class SearchResult:
    """What a search found. A candidate is given by its position in `candidates`.

    `folds`, `scores` and `errors` are those of the level that ranks the candidates and picks `winner`.
    """

    scoreboard: Scoreboard
    levels: Levels
    winner: Winner
    """The final model, to be fitted on all rows."""
    fold_winners: list[Winner]
    """The model that each outer fold chose within its training rows."""
    results: LevelScores
    """The results of `fold_winners` on the outer test rows: the estimate."""
    single: LevelScores | None
    """The same if each fold takes its best candidate, unless that fails. It differs only from a blend's."""
    models: dict[str, LevelScores]
    """The same for each model's best candidate, if the model has an estimate."""
    folds: dict[int, Sequence[int]]
    """The folds that each candidate ran."""
    scores: dict[int, float]
    """The score of each candidate that ran every fold, signed so that greater is better."""
    errors: dict[int, str]
    """Why each candidate that failed did."""
    stops: Stops
    screening_rows: int | None
    """The training rows of a race's first round, if it had one on part of the rows."""
    notes: list[str]
    """Sentences on the failures that `errors` doesn't show."""

    @classmethod
    def of(
        cls,
        levels: Levels,
        searched: Sequence[Trials],
        stops: Stops,
        winner: Winner,
        estimate: Estimate,
        single: Estimate | SearchFailed,
        by_model: Mapping[str, Estimate | SearchFailed],
        in_grid_order: bool,
    ) -> "SearchResult":
        """A finished search's result, with its candidates renumbered to those that a report lists.

        They are the ranking level's, which is the first of `searched`, and the folds' winners. `single` is
        the estimate without blending, and `by_model` that of each model's best candidates.
        """
        ranking = searched[0]
        ranked = sorted(ranking.folds) if in_grid_order else list(ranking.folds)
        chosen = [member for fold_winner in estimate.winners for member in fold_winner.members]
        position = {candidate: i for i, candidate in enumerate(dict.fromkeys([*ranked, *chosen]))}
        listed = Candidates(ranking.scoreboard.candidates[candidate] for candidate in position)
        finalists = ranking.finalists
        return cls(
            scoreboard=replace(ranking.scoreboard, candidates=listed),
            levels=levels,
            winner=winner.renumbered(position),
            fold_winners=[fold_winner.renumbered(position) for fold_winner in estimate.winners],
            results=estimate.results,
            single=single.results if isinstance(single, Estimate) else None,
            models={model: found.results for model, found in by_model.items() if isinstance(found, Estimate)},
            folds={position[c]: ranking.folds[c] for c in ranked},
            scores={position[c]: finalists[c] for c in ranked if c in finalists},
            errors={position[c]: cause for c, cause in ranking.errors.items()},
            stops=stops,
            screening_rows=ranking.screening_rows,
            notes=[*_inner_failures(searched), *_missing_estimates(by_model)],
        )

    @property
    def candidates(self) -> Candidates:
        return self.scoreboard.candidates

    @property
    def evaluator(self) -> Evaluator:
        return self.scoreboard.evaluator

    @property
    def table(self) -> Table:
        return self.scoreboard.table

    @property
    def metric(self) -> Metric:
        """The metric that selects."""
        return self.scoreboard.metric

    @property
    def kind(self) -> Literal["plain", "nested", "selection"]:
        """Whether the estimate is one candidate's, a nested search's, or the best of several scores."""
        if self.levels.inner:
            return "nested"
        return "selection" if len(self.candidates) > 1 else "plain"

    @cached_property
    def selection_score(self) -> float:
        """The winner's score on the level that chose it, which is therefore optimistic."""
        if self.winner.is_blend:
            return blend_results(self.scoreboard, self.levels.ranking, self.winner.members).mean(self.metric)
        return self.ranked(self.winner.candidate).mean(self.metric)

    def ranked(self, candidate: int) -> LevelScores:
        """A candidate's results on the folds that it ran of the level that ranks the candidates."""
        if len(self.candidates) == 1 and not self.levels.inner:
            return self.results  # Nothing was chosen, so its scores are those of the estimate.
        return self.scoreboard.results(self.levels.ranking.part(self.folds[candidate]), candidate)


def _inner_failures(searched: Sequence[Trials]) -> list[str]:
    """A sentence on the candidates that failed only within outer folds, if any did."""
    ranking, *inner = searched
    shown = ranking.errors
    causes = {c: cause for trials in inner for c, cause in trials.errors.items() if c not in shown}
    if not causes:
        return []
    ((commonest, _),) = Counter(causes[candidate] for candidate in sorted(causes)).most_common(1)
    subject = counted(len(causes), "candidate")
    return [f"{subject} failed only on inner folds, and could not be chosen there: {commonest}"]


def _missing_estimates(by_model: Mapping[str, Estimate | SearchFailed]) -> list[str]:
    """A sentence for each model whose own winners failed after they had been chosen."""
    return [
        f"{model} has no estimate, since {found.problems[0].message}"
        for model, found in by_model.items()
        if isinstance(found, SearchFailed)
    ]
