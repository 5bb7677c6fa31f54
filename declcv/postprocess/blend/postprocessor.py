"""The post-processor that turns the best candidate of a level into a blend of several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from declcv.core.blending import Blending
from declcv.core.metric import Metric
from declcv.core.responses import Responses, concatenate
from declcv.postprocess.blend.greedy import greedy_weights, is_better
from declcv.postprocess.blend.judge import Judge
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
    metrics: Sequence[Metric]
    """The metric on which members are chosen, and then any that settle a tie."""

    def needs_responses(self, metrics: Sequence[Metric]) -> bool:
        return True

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
        """The blend, if it beats the best single candidate. That may be one that no blend can take."""
        (best,) = members
        scoreboard = trials.scoreboard
        pool = self._pool(trials, self.shortlist(trials, eligible))
        if len(pool) < 2:
            return members
        single = scoreboard.raw_results(trials.level, best).predictions
        threshold = fixed_threshold_of(scoreboard.postprocessors)
        judge = Judge(single, self.metrics, self.blending, threshold)
        weights = greedy_weights(pool, judge.rate_means)
        if len(weights) == 1:
            return members
        blended = self.blending.mean([pool[member] for member in weights], list(weights.values()))
        if threshold:
            blended = threshold.apply(blended)
        return weights if is_better(judge.rate(blended), judge.rate(single.responses)) else members

    def _pool(self, trials: Trials, shortlist: list[int]) -> dict[int, Responses]:
        """The responses to average, fold after fold, of those candidates that have them for every row."""
        pool = {}
        for candidate in shortlist:
            by_fold = trials.scoreboard.raw_results(trials.level, candidate).by_fold
            if not all(self.blending.source in responses for responses in by_fold):
                continue
            joined = concatenate([self.blending.averaged(responses) for responses in by_fold])
            responses = {method: np.asarray(response, np.float64) for method, response in joined.items()}
            if all(np.isfinite(response).all() for response in responses.values()):
                pool[candidate] = responses
        return pool
