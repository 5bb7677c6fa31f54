"""`no-better-than-baseline`: an estimate that can't be told from guessing, or is worse."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from declcv.checks.base import Verdict, signed
from declcv.core.responses import PREDICT
from declcv.core.rows import Rows, Split
from declcv.engine.work import Outcome
from declcv.search.scores import OutOfFold
from declcv.splits.schemes import definition_of
from declcv.statistics.baseline import baseline_of
from declcv.statistics.comparisons import compare
from declcv.statistics.intervals import needs_rows
from declcv.study.search import Search

_BATCHES = 10


def check(search: Search, baseline: OutOfFold) -> Verdict:
    experiment, results = search.experiment, search.results
    metric = experiment.metrics[0]
    if not (guesses := dict(_guesses(search, baseline))):
        return Verdict("skip", f"{metric.name} isn't defined for a baseline.")
    scores = {name: guess.mean(metric) for name, guess in guesses.items()}
    name, score = max(scores, key=lambda name: round(signed(metric, scores[name]), 9)), results.mean(metric)
    evidence = f"{metric.name} is {score:.3g}, against {scores[name]:.3g} for {name}"
    ahead = signed(metric, score - scores[name]) > 0
    if ahead and _plainly_ahead(search, guesses[name]):
        return Verdict("pass", f"{evidence}.")
    p_value = compare(("model", results), (name, guesses[name]), experiment).p_value
    if ahead and p_value < 0.05:
        return Verdict("pass", f"{evidence}.")
    finding = (
        "The model is worse" if p_value < 0.05 else f"The data can't tell them apart (p = {p_value:.2f})"
    )
    mend = "Try other features or another model"
    if ahead:
        mend += ", or get a surer estimate from more rows or more folds"
    return Verdict("warn", f"{evidence}. {finding}. {mend}.")


def _guesses(search: Search, baseline: OutOfFold) -> Iterator[tuple[str, OutOfFold]]:
    """The ways to score without using the features, of which the model must beat the best."""
    experiment, level = search.experiment, search.results.level
    metric, table, scheme = experiment.metrics[0], experiment.table, definition_of(experiment.spec.validation)
    defined = metric in baseline.level.metrics + baseline.level.pooled
    level = replace(
        level,
        metrics=(metric,) * (metric in level.metrics),
        pooled=(metric,) * (metric in level.pooled),
    )
    if defined:
        yield "the baseline", baseline
    # What a test fold has too much of, its training rows lack, so their constant does worse than chance.
    balanced = table.classes is None or scheme.stratified or metric.traits.ranks
    biased = (needs_rows(level, metric) or not balanced) and len(level.splits) > 1
    if defined and biased and experiment.data.time is None:
        everything = Rows(np.arange(len(table.y)))
        fair = baseline_of(replace(level, splits=[Split(everything, s.test) for s in level.splits]), table)
        if fair.level.metrics or fair.level.pooled:
            yield "one constant for all rows", fair
    # On a metric such as F1, random labels beat a constant one.
    labels = table.classes is not None and metric.traits.needs == (PREDICT,)
    if not defined or (labels and metric.name not in ("accuracy", "balanced_accuracy")):
        with suppress(Exception):  # A user's function may raise anything.
            yield "its own predictions, shuffled", _shuffled(replace(search.results, level=level), search)


def _shuffled(results: OutOfFold, search: Search) -> OutOfFold:
    order, outcomes = np.random.default_rng(0).permutation(len(results.rows)), []
    parts = np.split(order, np.cumsum([len(split.test) for split in results.level.splits])[:-1])
    for split, part in zip(results.level.splits, parts, strict=True):
        said = {method: values[part] for method, values in search.results.responses.items()}
        y, weights = results.table.target(split.test.index)
        scores = tuple(metric.score(y, said, weights) for metric in results.level.metrics)
        outcomes.append(Outcome((scores,), responses=(said,)))
    shuffled = replace(results, outcomes=outcomes)
    shuffled.mean(search.experiment.metrics[0])
    return shuffled


def _plainly_ahead(search: Search, guess: OutOfFold) -> bool:
    """Whether the model wins in each of ten parts of the test rows, which spares the bootstrap."""
    experiment, results = search.experiment, search.results
    metric, data = experiment.metrics[0], experiment.data
    if not needs_rows(results.level, metric) or data.time is not None:
        return False
    units = results.rows if data.groups is None else data.groups[results.rows]
    batch = np.unique(units, return_inverse=True)[1] % _BATCHES
    with suppress(Exception):  # A part may not define the metric.
        return batch.max() == _BATCHES - 1 and all(
            signed(metric, results.score_on(metric, batch == b) - guess.score_on(metric, batch == b)) > 0
            for b in range(_BATCHES)
        )
    return False
