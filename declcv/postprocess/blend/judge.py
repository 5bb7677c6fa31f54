"""Rating the blends that are tried on one level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

from declcv.core.blending import Blending
from declcv.core.metric import Metric
from declcv.core.predictions import EVERY, Predictions
from declcv.core.responses import Responses
from declcv.core.threshold import Threshold
from declcv.postprocess.blend.greedy import Rating


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores any responses for the rows of some out-of-fold predictions, which run fold after fold."""

    predictions: Predictions
    metrics: Sequence[Metric]
    """The one that selects, and then any that settle a tie."""
    blending: Blending
    threshold: Threshold | None = None
    """The fixed threshold by which rows are labelled, if there is one."""

    def rate(self, means: Responses) -> Rating:
        """Each metric's signed score for a trial blend, given the mean of its members' responses.

        Labels can't be averaged, so for a metric that needs them they are made from the mean.
        """
        responses = means
        if not all(means.keys() & metric.needs for metric in self.metrics):
            responses = self.threshold.apply(means) if self.threshold else self.blending.completed(means)
        return tuple(self._signed_score(metric, responses) for metric in self.metrics)

    def _signed_score(self, metric: Metric, responses: Responses) -> float:
        """A metric's signed score, or the worst one if these responses don't define it."""
        predictions = self.predictions
        # Ranks mean nothing across the folds' models, and a user's function may be of ranks. Any other
        # metric is computed once on all rows, which takes a fraction of the calls.
        by_fold = (metric.ranks or metric.function) and metric not in predictions.pooled
        parts = self._folds if by_fold else [EVERY]
        if metric in predictions.partial:
            parts = self._estimable_folds[metric]
        scores = [
            metric.score_or_nan(
                predictions.truth[rows],
                {method: response[rows] for method, response in responses.items()},
                predictions.weights_of(rows),
            )
            for rows in parts
        ]
        score = sum(scores) / len(scores)
        return -math.inf if math.isnan(score) else metric.signed(score)

    @cached_property
    def _estimable_folds(self) -> dict[Metric, list[slice]]:
        predictions = self.predictions
        return {
            metric: list(compress(self._folds, predictions.estimable(metric)))
            for metric in predictions.partial
        }

    @cached_property
    def _folds(self) -> list[slice]:
        """Each fold's slice of the predictions, kept because hundreds of blends are scored on them."""
        return [rows for rows, _ in self.predictions.each_fold()]
