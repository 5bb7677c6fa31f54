"""How far each test row, or cluster of rows, moves a metric: the terms of its standard error.

A score's error is about the sum of these terms, so its variance is about the sum of their squares.
The terms of two models on the same rows can be subtracted, which gives those of their difference.
"""

import numpy as np

from declcv.core.metric import Metric, Weights
from declcv.core.responses import Responses


def influence(
    metric: Metric,
    truth: np.ndarray,
    responses: Responses,
    weights: Weights = None,
    clusters: np.ndarray | None = None,
    blocks: int = 20,
) -> np.ndarray:
    """A term for each row, or for each cluster if `clusters` gives every row a code from 0. They sum to 0.

    A metric without a gradient is computed `blocks` times, without one block of clusters each. A block's
    term then stands on one of its clusters and the others have 0, so don't add such terms up by groups.
    """
    method = metric.method_in(responses)
    if metric.gradient is None:
        clusters = np.arange(len(truth)) if clusters is None else clusters
        return _jackknife(metric, truth, {method: responses[method]}, weights, clusters, blocks)
    terms = closed_form(metric, truth, responses[method], weights)
    return terms if clusters is None else np.bincount(clusters, terms)


def closed_form(metric: Metric, truth: np.ndarray, response: np.ndarray, weights: Weights) -> np.ndarray:
    """Each row's term, from the metric's gradient (the delta method). All are 0 if it is undefined here."""
    assert metric.gradient is not None
    with np.errstate(all="ignore"):
        shares = np.full(len(truth), 1 / len(truth)) if weights is None else weights / weights.sum()
        if not metric.reads_labels:
            response = response.astype(float, copy=False)
        slopes = metric.gradient(metric, truth, response, shares)
        if metric.negated:
            slopes = -slopes
        terms = shares * (slopes - (shares * slopes).sum())
    return terms if np.isfinite(terms).all() else np.zeros(len(truth))


def _jackknife(
    metric: Metric,
    truth: np.ndarray,
    responses: Responses,
    weights: Weights,
    clusters: np.ndarray,
    blocks: int,
) -> np.ndarray:
    """A term for each cluster, from the change in the score when its block of clusters is left out."""
    # The blocks are drawn at random, since blocks that followed the strata would hide the class shares' luck.
    present = np.random.default_rng(0).permutation(np.flatnonzero(np.bincount(clusters)))
    block_of_cluster = np.zeros(clusters.max() + 1, int)
    block_of_cluster[present] = np.arange(len(present)) % blocks
    block_of_row = block_of_cluster[clusters]
    scores = np.zeros(min(blocks, len(present)))
    for block in range(len(scores)):
        kept = block_of_row != block
        kept_responses = {method: response[kept] for method, response in responses.items()}
        scores[block] = metric.score_or_nan(
            truth[kept], kept_responses, None if weights is None else weights[kept]
        )
    terms = np.zeros(clusters.max() + 1)
    defined = np.flatnonzero(~np.isnan(scores))
    if len(defined) > 1:
        terms[present[defined]] = (scores[defined].mean() - scores[defined]) * (1 - 1 / len(scores))
    return terms
