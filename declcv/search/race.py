"""Racing: candidates that are clearly behind on the first folds get no further ones.

A candidate races only against those of its own model, since each model gets an estimate.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from declcv.engine.plan import cost_of, plan_bundles
from declcv.search.candidates import Candidates
from declcv.search.elimination import survivors
from declcv.search.levels import Level
from declcv.search.pending import Pending, together
from declcv.search.rounds import Rounds
from declcv.search.trials import Trials

FEWEST_SCREENED = 12
"""A batch that takes this many fits on a training set is first ranked on part of the rows."""
FIRST_SHARE = 0.2
"""The share of the candidates so ranked that start on the folds."""
FEWEST_ADMITTED = 3


@dataclass(frozen=True, eq=False)
class Race:
    """The schedule that takes each batch through rounds, against the best finalist of the earlier ones."""

    rounds: Rounds
    prefer: Mapping[str, str]
    """For the one-standard-error rule: the simpler end of some grid keys."""

    def run(self, trials: Trials, batch: list[int]) -> Pending[None]:
        """Race the batch's candidates of each model, all models in step."""
        candidates = trials.scoreboard.candidates
        entering = set(batch)
        earlier = {c: score for c, score in trials.finalists.items() if c not in entering}
        best_so_far = {
            model: max(finalists, key=earlier.__getitem__)
            for model, finalists in candidates.by_model(earlier).items()
        }
        for candidate in batch:
            trials.folds.setdefault(candidate, ())
        yield from together(
            self._race(trials, entrants, best_so_far.get(model))
            for model, entrants in candidates.by_model(trials.working(batch)).items()
        )

    def feedback(self, trials: Trials, batch: list[int]) -> Mapping[int, float]:
        """The signed scores that a strategy is told of a raced batch.

        A dropped candidate counts as far behind the best finalist as it was on the folds that it ran.
        """
        finalists = trials.finalists
        if not finalists:
            return {}
        best = max(finalists, key=finalists.__getitem__)
        scores = {}
        for candidate in trials.working(batch):
            if candidate in finalists:
                scores[candidate] = finalists[candidate]
            elif trials.folds[candidate]:
                so_far = trials.scores_on(trials.folds[candidate], [candidate, best])
                if len(so_far) == 2:
                    scores[candidate] = finalists[best] + so_far[candidate] - so_far[best]
        return scores

    def finish(self, trials: Trials) -> Pending[None]:
        """Nothing: this race puts no fits off."""
        yield from ()

    def _race(self, trials: Trials, entrants: list[int], best_so_far: int | None) -> Pending[None]:
        """Take one model's new candidates through the rounds, dropping some after each.

        `best_so_far` is that model's best finalist of earlier batches, which they must keep up with.
        """
        candidates = trials.scoreboard.candidates
        rivals = [] if best_so_far is None else [best_so_far]
        if self.rounds.screening and self._is_worth_screening(trials, entrants):
            entrants = yield from self._screen(trials, entrants, self.rounds.screening)
        for folds in self.rounds.folds[:-1]:
            # The values of one sweep come almost free, so dropping some of them would save nothing.
            if not rivals and candidates.model_fits(entrants) < 2:
                break
            yield from trials.run(entrants, folds)
            entrants = trials.working(entrants)
            if not entrants:
                return
            left = survivors(trials, trials.working(rivals) + entrants, folds, self.prefer)
            entrants = [candidate for candidate in left if candidate not in rivals]
        yield from trials.run(entrants, self.rounds.folds[-1])

    def _is_worth_screening(self, trials: Trials, entrants: list[int]) -> bool:
        """Whether to rank the entrants on part of the rows first: only if they are many and all new.

        Never under the one-standard-error rule, whose pick needn't be among the best.
        """
        if self.prefer or any(trials.folds[candidate] for candidate in entrants):
            return False
        return trials.scoreboard.candidates.model_fits(entrants) >= FEWEST_SCREENED

    def _screen(self, trials: Trials, entrants: list[int], screening: Level) -> Pending[list[int]]:
        """Rank the entrants on small fits, run the best on the first round's folds, and return those.

        Where the small fits prove a poor guide, more are let in: twice as many as the place of the best.
        """
        trials.screening_rows = len(screening.splits[0].train)
        yield from trials.fit(entrants, screening)
        scores = trials.scoreboard.signed_scores(screening, trials.working(entrants))
        ranked = _best_first(scores)
        # One that fails on few rows may well work on all of them.
        unranked = [candidate for candidate in entrants if candidate not in scores]
        first_folds = self.rounds.folds[0]
        count = 0
        wanted = max(1, math.ceil(FIRST_SHARE * len(ranked)))
        while wanted > count:
            count = wanted
            admitted = _with_shared_fits(ranked[:count] + unranked, entrants, trials.scoreboard.candidates)
            yield from trials.run(admitted, first_folds)
            on_folds = _best_first(trials.scores_on(first_folds, ranked[:count]))
            place = ranked.index(on_folds[0]) + 1 if on_folds else count
            wanted = min(2 * place, len(ranked))
        trials.leaders.update(ranked[:count])
        return admitted


class LateRace(Race):
    """For a strategy that follows the scores: every batch runs only the first round, and the best race last.

    Such a strategy's leader changes often, and taking each one through all folds would be most of the work.
    """

    def run(self, trials: Trials, batch: list[int]) -> Pending[None]:
        yield from trials.run(batch, self.rounds.folds[0])

    def feedback(self, trials: Trials, batch: list[int]) -> Mapping[int, float]:
        return trials.scores_on(self.rounds.folds[0], batch)

    def finish(self, trials: Trials) -> Pending[None]:
        """Race those of each model's candidates that did best in the first round."""
        entrants = []
        for tried in trials.scoreboard.candidates.by_model(trials.working(trials.folds)).values():
            ranked = _best_first(self.feedback(trials, tried))
            admitted = max(FEWEST_ADMITTED, math.ceil(FIRST_SHARE * len(tried)))
            left_out = set() if self.prefer else set(ranked[admitted:])
            entrants += [candidate for candidate in tried if candidate not in left_out]
        trials.leaders.update(entrants)
        yield from super().run(trials, entrants)


def _best_first(scores: Mapping[int, float]) -> list[int]:
    """The candidates by their signed scores. A tie keeps its order."""
    return sorted(scores, key=lambda candidate: -scores[candidate])


def _with_shared_fits(chosen: Sequence[int], entrants: Sequence[int], candidates: Candidates) -> list[int]:
    """The chosen entrants, and the others whose models come from the same fits."""
    keys = {recipe.key for recipe in candidates.recipes(chosen)}
    for bundle in plan_bundles(candidates.recipes(entrants)):
        if cost_of([bundle]).model == 1 and any(recipe.key in keys for recipe in bundle):
            keys.update(recipe.key for recipe in bundle)
    return [candidate for candidate in entrants if candidates[candidate].recipe.key in keys]
