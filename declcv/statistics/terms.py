"""The terms of a cross-validated score's error: how far each cluster of rows moves the score."""

import numpy as np
from scipy.stats import rankdata

from declcv.core.influence import closed_form, influence
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions, divide_by_fold

BLOCKS = 50
"""A metric without a closed form is computed again without each of this many blocks of clusters."""


def terms_of(
    metric: Metric, predictions: Predictions, within: np.ndarray | None = None
) -> tuple[dict[str, np.ndarray], float]:
    """How far each cluster of rows moves a metric's score, by kind of cluster, and the score's bias.

    The bias is how far the folds' mean lies above the pooled score because the folds are small. With the mask
    `within`, the terms are those of the pooled score on the predictions that it marks.
    """
    kinds = predictions.clusters.items()
    if within is not None or len(predictions.scores(metric)) == 1:
        predictions = on_one_scale(metric, predictions)
        chosen = np.ones(len(predictions), bool) if within is None else within
        return {kind: _pooled_terms(metric, predictions, chosen, clusters) for kind, clusters in kinds}, 0
    if predictions.time is None and metric.gradient is not None:
        ((kind, clusters),) = kinds
        if not _is_one_cluster(predictions, clusters).all():
            terms, bias = _terms_across_folds(metric, predictions)
            return {kind: np.bincount(clusters, terms)}, bias
    # Folds that are periods or whole groups differ for a reason, so each is taken by itself.
    return {kind: _terms_fold_by_fold(metric, predictions, clusters) for kind, clusters in kinds}, 0


def on_one_scale(metric: Metric, predictions: Predictions) -> Predictions:
    """Predictions that a metric of ordered pairs, such as the C-index, can pool across folds.

    Each fold's model has its own scale, so its scores become ranks within the fold. For any other metric, the
    predictions stay as they are.
    """
    if metric.pair_counts is None or len(predictions.by_fold) == 1:
        return predictions
    ranks = {metric.needs[0]: _ranks(metric, predictions)}
    return predictions.with_responses(divide_by_fold(ranks, predictions.fold_sizes))


def _pooled_terms(
    metric: Metric, predictions: Predictions, chosen: np.ndarray, clusters: np.ndarray
) -> np.ndarray:
    """Each cluster's term in one score on the chosen predictions. A cluster that has none of them gets 0."""
    subset = predictions.subset(chosen)
    terms = influence(metric, subset.truth, subset.responses, subset.weights, clusters[chosen], BLOCKS)
    return np.pad(terms, (0, clusters.max() + 1 - len(terms)))


def _terms_across_folds(metric: Metric, predictions: Predictions) -> tuple[np.ndarray, float]:
    """How far each prediction moves the mean of the folds' scores, and that mean's bias from small folds.

    The terms are taken among all the rows, since a fold may have too few of a rare class to show any.
    """
    scores = predictions.scores(metric)
    method = metric.needs[0]
    response = _ranks(metric, predictions) if metric.ranks else predictions.responses[method]
    terms = closed_form(metric, predictions.truth, response, predictions.weights)
    weights = predictions.weights_or_ones
    fold_shares = np.bincount(predictions.fold_of, weights) / weights.sum()
    # Every fold counts the same in the mean, so a row of a small fold counts for more.
    factors = (1 / (len(scores) * fold_shares))[predictions.fold_of]
    terms *= factors
    terms -= terms.sum() * factors * weights / weights.sum()
    if metric.is_average:
        return terms, 0.0  # A mean over rows, or over pairs of them, has no such bias.
    pooled = metric.score_or_nan(predictions.truth, {method: response}, predictions.weights)
    return terms, float(np.nan_to_num((fold_shares * scores).sum() - pooled))


def _ranks(metric: Metric, predictions: Predictions) -> np.ndarray:
    """Each response's rank within its fold, since the folds' models may respond on different scales."""
    ranks = []
    for responses in predictions.by_fold:
        response = responses[metric.method_in(responses)]
        is_of_two_classes = response.shape[1:] == (2,) and predictions.truth.ndim == 1
        if is_of_two_classes and not metric.needs_training:
            response = response[:, 1]
        ranked = (rankdata(response, axis=0) - 0.5) / len(response)
        if metric.needs_training:  # Only the first column of a derived response is the model's.
            ranked[:, 1:] = response[:, 1:]
        ranks.append(ranked)
    return np.concatenate(ranks)


def _terms_fold_by_fold(metric: Metric, predictions: Predictions, clusters: np.ndarray) -> np.ndarray:
    """How far each cluster moves the mean of the folds' scores, where each fold is taken by itself.

    That is its term within its folds, plus its share of those folds' distance from the mean.
    """
    scores = predictions.scores(metric)
    if metric.gradient is None and not _is_one_cluster(predictions, clusters).all():
        clusters = _blocks(predictions, clusters)
    distance_per_row = (scores - scores.mean()) / predictions.fold_sizes
    terms = np.bincount(clusters, distance_per_row[predictions.fold_of])
    folds = zip(predictions.each_fold(), _is_one_cluster(predictions, clusters), strict=True)
    for (fold, responses), is_one_cluster in folds:
        if is_one_cluster:
            continue
        weights = predictions.weights_of(fold)
        fold_terms = influence(metric, predictions.truth[fold], responses, weights, clusters[fold], BLOCKS)
        terms[: len(fold_terms)] += fold_terms
    return terms / len(scores)


def _is_one_cluster(predictions: Predictions, clusters: np.ndarray) -> np.ndarray:
    """For each fold, whether all its predictions belong to the same cluster."""
    starts = np.cumsum(predictions.fold_sizes) - predictions.fold_sizes
    return np.minimum.reduceat(clusters, starts) == np.maximum.reduceat(clusters, starts)


def _blocks(predictions: Predictions, clusters: np.ndarray) -> np.ndarray:
    """Each prediction's block for the jackknife.

    Clusters are joined at random, but mostly within one fold, so that leaving a block out changes few scores.
    """
    count = clusters.max() + 1
    first_fold = np.full(count, len(predictions.fold_sizes))
    np.minimum.at(first_fold, clusters, predictions.fold_of)
    order = np.lexsort((np.random.default_rng(0).permutation(count), first_fold))
    block_of = np.empty(count, int)
    block_of[order] = np.arange(count) * min(BLOCKS, count) // count
    return block_of[clusters]
