"""The post-processor that turns the best candidate of a level into a blend of several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from declcv.core.blending import Blending
from declcv.core.metric import Metric
from declcv.core.responses import Responses, concatenate
from declcv.postprocess.blend.greedy import greedy_weights, is_better
from declcv.postprocess.blend.judge import Judge
from declcv.postprocess.blend.sample import sample_of, sampled_rows
from declcv.search.blend_results import blend_results
from declcv.search.outcomes import first_failure
from declcv.search.postprocessor import PostProcessor, fixed_threshold_of
from declcv.search.scores import LevelScores
from declcv.search.trials import Trials

KEY = ("search", "select")
SHORTLIST = 32
"""The most finalists that may join a blend, unless there are more models than that."""
_PLACES_PER_MODEL = 2


@dataclass(frozen=True)
class Blend(PostProcessor):
    """Weighs a level's best finalists by greedy selection on their out-of-fold predictions."""

    key = KEY
    blending: Blending
    criteria: Sequence[Metric]
    """The metric on which members are chosen, and then any that settle a tie."""
    left_out: Sequence[str] = ()
    """The models that lack the response which is averaged."""

    def shortlist(self, trials: Trials, eligible: list[int]) -> list[int]:
        """Those of a level's `eligible` finalists that may join the blend, the best first.

        They are limited to `SHORTLIST`. Each model's two best are admitted before any others, since a weak
        model may err on other rows.
        """
        scores = trials.finalists
        ranked = sorted(eligible, key=lambda candidate: -scores[candidate])
        by_model = trials.scoreboard.candidates.by_model(ranked).values()
        place = {c: min(i, _PLACES_PER_MODEL) for of_model in by_model for i, c in enumerate(of_model)}
        admitted = set(sorted(ranked, key=place.__getitem__)[: max(SHORTLIST, len(by_model))])
        return [candidate for candidate in ranked if candidate in admitted]

    def select(self, members: dict[int, float], trials: Trials, eligible: list[int]) -> dict[int, float]:
        """The weight of each member of a level's blend, given `members`, which is its best candidate alone.

        That candidate stays the winner if no blend is found or if it scores better, as one that can't be
        averaged may.
        """
        (best,) = members
        scoreboard = trials.scoreboard
        weights = self._weights(trials, self.shortlist(trials, eligible))
        if len(weights) < 2:
            return members
        results = blend_results(scoreboard, trials.level, weights)
        metric = scoreboard.metric
        if results.failure(metric):
            return members
        is_beaten = is_better((trials.finalists[best],), (metric.signed(results.mean(metric)),))
        return members if is_beaten else weights

    def _weights(self, trials: Trials, shortlist: list[int]) -> dict[int, float]:
        """Each member's weight by greedy selection from the shortlist. Empty unless two can be averaged."""
        scoreboard = trials.scoreboard
        results = {candidate: scoreboard.raw_results(trials.level, candidate) for candidate in shortlist}
        usable = [candidate for candidate in shortlist if self._can_be_averaged(results[candidate])]
        if len(usable) < 2:
            return {}
        predictions = results[usable[0]].predictions
        rows = sampled_rows(predictions, scoreboard.table.target.strata(predictions.truth), self.criteria[0])
        pool = {candidate: self._to_average(results[candidate], rows) for candidate in usable}
        threshold = fixed_threshold_of(scoreboard.postprocessors)
        judge = Judge(sample_of(predictions, rows), self.criteria, self.blending, threshold)
        return greedy_weights(pool, judge.rate)

    def _can_be_averaged(self, results: LevelScores) -> bool:
        """Whether a candidate has given the response that is averaged, and a finite one, for every row."""
        if first_failure(results.outcomes):
            return False
        source = self.blending.source
        return all(source in fold and np.isfinite(fold[source]).all() for fold in results.by_fold)

    def _to_average(self, results: LevelScores, mask: np.ndarray) -> Responses:
        """A candidate's responses that a blend averages, in double precision, for the masked predictions."""
        joined = concatenate([self.blending.averaged(responses) for responses in results.by_fold])
        return {method: np.asarray(response[mask], np.float64) for method, response in joined.items()}
