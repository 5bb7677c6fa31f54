"""`no-better-than-baseline`: an estimate that can't be told from guessing, or is worse."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from declcv.checks.base import Verdict, signed
from declcv.core.responses import PREDICT
from declcv.core.rows import Rows, Split
from declcv.search.scores import OutOfFold
from declcv.splits.schemes import definition_of
from declcv.statistics.baseline import baseline_of, scored
from declcv.statistics.comparisons import compare
from declcv.statistics.intervals import needs_rows
from declcv.study.search import Search


def check(search: Search, baseline: OutOfFold) -> Verdict:
    experiment, results = search.experiment, search.results
    metric = experiment.metrics[0]
    if not (guesses := dict(_guesses(search, baseline))):
        return Verdict("skip", f"{metric.name} isn't defined for a baseline.")
    scores = {name: guess.mean(metric) for name, guess in guesses.items()}
    name, score = max(scores, key=lambda name: round(signed(metric, scores[name]), 9)), results.mean(metric)
    evidence = f"{metric.name} is {score:.3g}, against {scores[name]:.3g} for {name}"
    ahead = signed(metric, score - scores[name]) > 0
    p_value = compare(("model", results), (name, guesses[name]), experiment).p_value
    if ahead and p_value < 0.05:
        return Verdict("pass", f"{evidence}.")
    finding = (
        "The model is worse" if p_value < 0.05 else f"The data can't tell them apart (p = {p_value:.2f})"
    )
    remedy = "Try other features or another model"
    if ahead:
        remedy += ", or get a surer estimate from more rows or more folds"
    return Verdict("warn", f"{evidence}. {finding}. {remedy}.")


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
        order = np.random.default_rng(0).permutation(len(search.results.rows))
        parts = np.split(order, np.cumsum([len(split.test) for split in level.splits])[:-1])
        said = [{method: own[part] for method, own in search.results.responses.items()} for part in parts]
        if (shuffled := scored(level, table, said)).level.metrics or shuffled.level.pooled:
            yield "its own predictions, shuffled", shuffled
