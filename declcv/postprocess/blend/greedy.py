"""Greedy selection with replacement (Caruana et al., 2004)."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from declcv.core.responses import Responses

STEPS = 25
"""The most times that a candidate is drawn, the first included."""
_FULL_STEPS = (2, 4, 8, 16)
"""The steps that try every candidate. One that does harm with half of the weight may help with an eighth."""
_RUNNERS_UP = 4
"""The other steps try only the members, and so many of the others that did best when all were tried."""
_LEAST_GAIN = 1e-9
"""A smaller relative gain is rounding, as between candidates with the same predictions."""

Rating = tuple[float, ...]
"""A blend's signed score, and then any scores that settle a tie. Greater is better."""


def greedy_weights(
    by_candidate: Mapping[int, Responses], rate: Callable[[Responses], Rating]
) -> dict[int, float]:
    """The candidates and weights of the best blend that greedy selection finds.

    `by_candidate` has each one's out-of-fold responses, the best candidate first, and the blend starts with
    that. `rate` scores a mean of responses. Each step adds the candidate with which the mean is rated best,
    even if it is a member already. A weight is the share of the steps that chose its candidate. Ties go to
    the earlier candidate and to the fewer steps.
    """
    first = next(iter(by_candidate))
    drawn = [first]
    sums = by_candidate[first]
    best_length = 1
    best_rating = rate(sums)
    promising = list(by_candidate)
    for step in range(2, STEPS + 1):
        tried = [c for c in by_candidate if step in _FULL_STEPS or c in drawn or c in promising]
        ratings = {candidate: rate(_mean_with(sums, by_candidate[candidate], step)) for candidate in tried}
        if step in _FULL_STEPS:
            others = [candidate for candidate in tried if candidate not in drawn]
            promising = sorted(others, key=ratings.__getitem__, reverse=True)[:_RUNNERS_UP]
        chosen = tried[0]
        for candidate in tried:
            if is_better(ratings[candidate], ratings[chosen]):
                chosen = candidate
        drawn.append(chosen)
        sums = {method: total + by_candidate[chosen][method] for method, total in sums.items()}
        if is_better(ratings[chosen], best_rating):
            best_length = step
            best_rating = ratings[chosen]
    return {candidate: count / best_length for candidate, count in Counter(drawn[:best_length]).items()}


def is_better(rating: Rating, other: Rating) -> bool:
    """Whether one blend's rating beats another's: the first score that differs beyond rounding decides."""
    for score, other_score in zip(rating, other, strict=True):
        rounding = _LEAST_GAIN * min(abs(score), abs(other_score))
        if score != other_score and abs(score - other_score) > rounding:
            return score > other_score
    return False


def _mean_with(sums: Responses, added: Responses, count: int) -> Responses:
    """The mean of `count` models' responses, given the sums of all but the one that is added."""
    means = {method: total + added[method] for method, total in sums.items()}
    for mean in means.values():
        np.divide(mean, count, out=mean)
    return means
