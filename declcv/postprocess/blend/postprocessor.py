"""The post-processor that turns the best candidate of a level into a blend of several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from declcv.core.blending import Blending
from declcv.core.metric import Metric
from declcv.core.responses import Responses, concatenate
from declcv.postprocess.blend.greedy import greedy_weights, is_better
from declcv.postprocess.blend.judge import Judge
from declcv.search.blend_results import blend_results
from declcv.search.outcomes import first_failure
from declcv.search.postprocessor import PostProcessor, fixed_threshold_of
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
        """The finalists that may join, the best first.

        Each model's best have a place before any others, since a weak model may err on other rows.
        """
        scores = trials.finalists
        ranked = sorted(eligible, key=lambda candidate: -scores[candidate])
        by_model = trials.scoreboard.candidates.by_model(ranked).values()
        place = {c: min(i, _PLACES_PER_MODEL) for of_model in by_model for i, c in enumerate(of_model)}
        admitted = set(sorted(ranked, key=place.__getitem__)[: max(SHORTLIST, len(by_model))])
        return [candidate for candidate in ranked if candidate in admitted]

    def select(self, members: dict[int, float], trials: Trials, eligible: list[int]) -> dict[int, float]:
        """The blend, unless the best single candidate scores better. That may be one that can't join it."""
        (best,) = members
        scoreboard = trials.scoreboard
        pool = self._pool(trials, self.shortlist(trials, eligible))
        if len(pool) < 2:
            return members
        predictions = scoreboard.raw_results(trials.level, next(iter(pool))).predictions
        judge = Judge(
            predictions, self.criteria, self.blending, fixed_threshold_of(scoreboard.postprocessors)
        )
        weights = greedy_weights(pool, judge.rate)
        if len(weights) == 1:
            return members
        results = blend_results(scoreboard, trials.level, weights)
        metric = scoreboard.metric
        if results.failure(metric):
            return members
        is_beaten = is_better((trials.finalists[best],), (metric.signed(results.mean(metric)),))
        return members if is_beaten else weights

    def _pool(self, trials: Trials, shortlist: list[int]) -> dict[int, Responses]:
        """The responses to average, fold after fold, of those candidates that have them for every row."""
        pool = {}
        for candidate in shortlist:
            results = trials.scoreboard.raw_results(trials.level, candidate)
            if first_failure(results.outcomes):
                continue
            by_fold = results.by_fold
            if not all(self.blending.source in responses for responses in by_fold):
                continue
            joined = concatenate([self.blending.averaged(responses) for responses in by_fold])
            responses = {method: np.asarray(response, np.float64) for method, response in joined.items()}
            if all(np.isfinite(response).all() for response in responses.values()):
                pool[candidate] = responses
        return pool
