"""The terms of a cross-validated score's error: one for each row, group or stretch of time."""

import numpy as np
from scipy.stats import rankdata

from declcv.core.influence import closed_form, has_closed_form, influence, score_or_nan
from declcv.core.metrics import Metric, Requires
from declcv.statistics.held_out import HeldOut

BLOCKS = 50
"""A metric without a closed form is computed again without each of this many blocks of units."""


def terms_of(
    metric: Metric, held: HeldOut, within: np.ndarray | None = None
) -> tuple[dict[str, np.ndarray], float]:
    """The terms for each kind of unit, and the bias that the mean has from its folds being small.

    With the mask `within`, they are the terms of the score on those predictions, pooled.
    """
    if within is not None or len(held.scores(metric)) == 1:
        chosen = np.ones(len(held.y), bool) if within is None else within
        return {kind: _of_one_set(metric, held, chosen, units) for kind, units in held.units.items()}, 0
    (kind, units), *_ = held.units.items()
    # Folds that are periods or whole groups differ for a reason, so each is taken on its own.
    if held.time is None and has_closed_form(metric) and not _is_one_unit(held, units).all():
        terms, bias = _of_all_folds(metric, held)
        return {kind: np.bincount(units, terms)}, bias
    return {kind: _fold_by_fold(metric, held, units) for kind, units in held.units.items()}, 0


def _of_one_set(metric: Metric, held: HeldOut, chosen: np.ndarray, units: np.ndarray) -> np.ndarray:
    part = held.part(chosen)
    terms = influence(metric, part.y, part.responses, part.weights, units[chosen], BLOCKS)
    return np.pad(terms, (0, units.max() + 1 - len(terms)))


def _of_all_folds(metric: Metric, held: HeldOut) -> tuple[np.ndarray, float]:
    """Each row's term among all the rows, since a fold may have too few of a rare class to show any."""
    scores, method = held.scores(metric), metric.traits.needs[0]
    response = _ranks(metric, held) if metric.traits.ranks else held.responses[method]
    terms = closed_form(metric, held.y, response, held.weights)
    weights = np.ones(len(terms)) if held.weights is None else held.weights
    shares = np.bincount(held.fold_of, weights) / weights.sum()
    # Every fold counts the same in the mean, so a row of a small fold counts for more.
    stretch = (1 / (len(scores) * shares))[held.fold_of]
    terms *= stretch
    terms -= terms.sum() * stretch * weights / weights.sum()
    if metric.traits.requires is Requires.A_ROW or metric.name.startswith("roc_auc"):
        return terms, 0.0  # A mean over rows, or over pairs of them, has no such bias.
    pooled = score_or_nan(metric, held.y, {method: response}, held.weights)
    return terms, float(np.nan_to_num((shares * scores).sum() - pooled))


def _ranks(metric: Metric, held: HeldOut) -> np.ndarray:
    """Each prediction's rank within its fold, since the folds' models may score on different scales."""
    parts = [next(said[method] for method in metric.traits.needs if method in said) for said in held.by_fold]
    parts = [part[:, 1] if part.shape[1:] == (2,) else part for part in parts]
    return np.concatenate([(rankdata(part, axis=0) - 0.5) / len(part) for part in parts])


def _fold_by_fold(metric: Metric, held: HeldOut, units: np.ndarray) -> np.ndarray:
    """The terms within each fold, and each fold's distance from the mean, shared among its rows."""
    scores, alone = held.scores(metric), _is_one_unit(held, units)
    if not alone.all() and not has_closed_form(metric):
        units = _blocks(held, units)
        alone = _is_one_unit(held, units)
    terms = np.bincount(units, ((scores - scores.mean()) / held.counts)[held.fold_of])
    for (part, said), single in zip(held.each_fold(), alone, strict=True):
        if not single:
            own = influence(metric, held.y[part], said, held.weights_of(part), units[part], BLOCKS)
            terms[: len(own)] += own
    return terms / len(scores)


def _is_one_unit(held: HeldOut, units: np.ndarray) -> np.ndarray:
    starts = np.cumsum(held.counts) - held.counts
    return np.minimum.reduceat(units, starts) == np.maximum.reduceat(units, starts)


def _blocks(held: HeldOut, units: np.ndarray) -> np.ndarray:
    """Units joined at random, mostly within one fold, so that leaving out a block changes few scores."""
    count = units.max() + 1
    first = np.full(count, len(held.counts))
    np.minimum.at(first, units, held.fold_of)
    block = np.empty(count, int)
    order = np.lexsort((np.random.default_rng(0).permutation(count), first))
    block[order] = np.arange(count) * min(BLOCKS, count) // count
    return block[units]
