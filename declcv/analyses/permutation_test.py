"""The whole procedure, search included, on shuffled targets."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from declcv.analyses.records import PermutationTest
from declcv.analyses.shuffles import Shuffles
from declcv.errors import SpecError
from declcv.search.levels import lay_out
from declcv.splits.folds import Folds, make_folds
from declcv.statistics.records import rounded
from declcv.study.experiment import Experiment, layout_of
from declcv.study.search import Search, estimates
from declcv.study.tuning import tuning_folds_for

_BATCH, _BATCH_ROWS = 25, 1_000_000
"""This many searches go to the workers at once, or fewer if their targets have more rows than this."""


def permutation_test(search: Search, n: int, notes: list[str]) -> PermutationTest | None:
    """A shuffle that gives no score, as when it leaves a fold one class, is replaced by another."""
    experiment = search.experiment.for_first_metric()
    metric = search.metric
    shuffles = Shuffles(experiment.table, _deepest(experiment), experiment.spec.seed)
    drawn, scores = _shuffled(experiment, shuffles, 5 * n), list[float]()
    size = min(_BATCH, 1 + _BATCH_ROWS // experiment.data.rows)
    while batch := list(islice(drawn, min(size, n - len(scores)))):
        with search.evaluator.scratch():
            scores += [results.mean(metric) for results in estimates(batch, search) if results]
    if len(scores) < n:
        notes.append(f"The roles and folds allowed only {len(scores):,} of the {n:,} shuffles of the target.")
    if not scores:
        return None
    sign, observed = 1 if metric.higher_is_better else -1, rounded(search.results.mean(metric))
    as_good = sum(sign * rounded(score) >= sign * observed for score in scores)
    p_value = (1 + as_good) / (1 + len(scores))
    return PermutationTest(n=len(scores), p_value=p_value, shuffle=shuffles.words, scores=scores)


def _shuffled(experiment: Experiment, shuffles: Shuffles, most: int) -> Iterator[Experiment]:
    """The experiment on each shuffled target that its folds can score, with the first metric alone."""
    metrics, follow = experiment.metrics[:1], not shuffles.keeps_folds and _folds_follow_target(experiment)
    for donors in islice(shuffles, most):
        own = replace(experiment, table=experiment.table.shuffled(donors), metrics=metrics)
        try:
            own = _with_new_folds(own, donors) if follow else own
            levels = lay_out(own.folds, own.table, metrics, False, own.fixed_threshold, own.spec.search.race)
        except SpecError:
            continue
        yield replace(own, levels=levels)


def _with_new_folds(experiment: Experiment, donors: np.ndarray) -> Experiment:
    """The experiment, whose target was shuffled by `donors`, with the folds that its scheme now gives."""
    spec = experiment.spec
    table = experiment.table
    layout = layout_of(experiment.data, table, spec.validation.stratify_by)
    if _stratifies_by_target(experiment) and layout.labels is not None:
        layout = replace(layout, labels=layout.labels[donors])
    folds = make_folds(spec.validation, layout, spec.seed, 2 if experiment.folds.inner else 1)
    tuning_folds = tuning_folds_for(
        experiment.postprocessors, folds, spec.validation, layout, table, spec.seed
    )
    return replace(experiment, folds=folds, tuning_folds=tuning_folds)


def _stratifies_by_target(experiment: Experiment) -> bool:
    """Whether `validation.stratify_by` names the target's own column."""
    name = experiment.spec.validation.stratify_by
    column = experiment.data.column(name) if name else None
    return column is not None and column.name == experiment.data.target


def _folds_follow_target(experiment: Experiment) -> bool:
    """Whether other targets get other folds. Keeping folds that balance the real one would favour it."""
    if experiment.table.time is not None:
        return False
    if experiment.table.classes is None and not _stratifies_by_target(experiment):
        return False
    donors = np.random.default_rng(0).permutation(experiment.data.rows)
    try:
        other = _with_new_folds(replace(experiment, table=experiment.table.shuffled(donors)), donors)
    except SpecError:
        return True
    return _keys(other) != _keys(experiment)


def _deepest(experiment: Experiment) -> Folds:
    """The folds, with the inner ones of a search or of a tuned threshold."""
    return experiment.tuning_folds or experiment.folds


def _keys(experiment: Experiment) -> list[str]:
    folds = _deepest(experiment)
    return [split.key for splits in (folds.outer, *folds.inner) for split in splits]
