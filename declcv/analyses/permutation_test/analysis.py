"""Running the whole procedure on shuffled targets, and counting how often it does as well."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated

import numpy as np
from pydantic import Field

from declcv.analyses.base import Analysis, Cost, switch
from declcv.analyses.permutation_test.record import PermutationRecord, PermutationTest
from declcv.analyses.permutation_test.report import PermutationPart
from declcv.analyses.permutation_test.shuffles import Shuffles
from declcv.analyses.tuning import tuning_fits
from declcv.data import Expressions
from declcv.errors import Problem, SpecError
from declcv.phrases import counted
from declcv.search.levels import lay_out
from declcv.spec import limits
from declcv.spec.models.base import Count
from declcv.splits.folds import Folds, make_folds
from declcv.statistics.records import rounded
from declcv.study.experiment import Experiment, layout_of
from declcv.study.search import Search, estimates, fit_range
from declcv.study.setup import Setup
from declcv.study.tuning import tuning_folds_for

_MOST_SEARCHES = 25
"""The most searches that go to the workers at once."""
_MOST_ROWS = 1_000_000
"""Fewer searches go at once if their targets would have more rows than this between them."""
_DRAWS_PER_SHUFFLE = 5
"""A shuffle that gives no score, as when it leaves a fold one class, is replaced, up to so many times."""

Permutations = Annotated[Count, Field(le=limits.PERMUTATIONS)]


class PermutationAnalysis(Analysis[int, PermutationRecord]):
    name = "permutation_test"
    option = Annotated[
        Permutations | None,
        switch(200, Permutations, f"a count up to {limits.PERMUTATIONS}"),
        Field(
            default=None,
            description="How many times the whole procedure, search included, is run on a shuffled target. "
            "`true` is 200.",
        ),
    ]
    part = PermutationPart

    def refusals(self, setup: Setup) -> Iterator[Problem]:
        """A problem if the features hold lags of the target.

        They would keep the real target's past, and after some rotations hold the very target.
        """
        data = setup.data
        if data.forecast and (data.handmade_lags or Expressions(setup.spec.data).lag_target(data.kinds)):
            message = "a shuffled target would no longer be the series that its lags are taken from"
            hint = "remove it: the comparison with the naive baseline is the test of a forecast"
            yield Problem(message, hint, ("analyses", self.name), on_key=True)

    def cost(self, experiment: Experiment) -> Cost:
        """The fits of one estimate, for each shuffle."""
        levels = experiment.levels
        if len(levels.inner) > 1:  # A nested estimate needs the outer folds only for their winners.
            levels = replace(levels, outer=levels.outer.part([]))
        _, fits = fit_range(replace(experiment, levels=levels))
        if levels.inner:
            fits += len(experiment.folds.outer)
        fits += tuning_fits(experiment.for_first_metric())
        return Cost(self.options * fits, f"{counted(self.options, 'more run')} of the whole procedure")

    def run(self, search: Search) -> PermutationRecord:
        """Run the procedure on shuffled targets, and count how often it does as well as it really did.

        The p-value is that share, with the real target counted among them.
        """
        experiment = search.experiment.for_first_metric()
        metric = search.metric
        shuffles = Shuffles(experiment.table, _all_folds(experiment), experiment.spec.seed)
        scores = _shuffled_scores(search, experiment, shuffles, self.options)
        if len(scores) < self.options:
            self.notes.append(
                f"The roles and folds allowed only {len(scores):,} of the {self.options:,} shuffles of the "
                "target."
            )
        if not scores:
            return PermutationRecord()
        observed = rounded(search.results.mean(metric))
        as_good = sum(metric.signed(rounded(score) - observed) >= 0 for score in scores)
        p_value = (1 + as_good) / (1 + len(scores))
        test = PermutationTest(n=len(scores), p_value=p_value, shuffle=shuffles.words, scores=scores)
        return PermutationRecord(permutation_test=test)


def _shuffled_scores(search: Search, experiment: Experiment, shuffles: Shuffles, count: int) -> list[float]:
    """The estimate of the first metric on each of `count` shuffled targets, or on as many as give one."""
    experiments = _shuffled_experiments(experiment, shuffles, _DRAWS_PER_SHUFFLE * count)
    at_once = min(_MOST_SEARCHES, 1 + _MOST_ROWS // experiment.data.rows)
    scores: list[float] = []
    while batch := list(islice(experiments, min(at_once, count - len(scores)))):
        with search.evaluator.scratch():
            scores += [results.mean(search.metric) for results in estimates(batch, search) if results]
    return scores


def _shuffled_experiments(experiment: Experiment, shuffles: Shuffles, most: int) -> Iterator[Experiment]:
    """The experiment on each shuffled target that its folds can score, with the first metric alone."""
    metrics = experiment.metrics[:1]
    race = experiment.spec.search.race
    needs_new_folds = not shuffles.keeps_folds and _folds_follow_target(experiment)
    for donors in islice(shuffles, most):
        shuffled = replace(experiment, table=experiment.table.shuffled(donors), metrics=metrics)
        try:
            if needs_new_folds:
                shuffled = _with_new_folds(shuffled, donors)
            levels = lay_out(
                shuffled.folds,
                shuffled.table,
                metrics,
                False,
                shuffled.fixed_threshold,
                race,
                shuffled.calibration_inputs,
            )
        except SpecError:  # Some fold now lacks a class, say. `run` notes it if too few shuffles are left.
            continue
        yield replace(shuffled, levels=levels)


def _with_new_folds(experiment: Experiment, donors: np.ndarray) -> Experiment:
    """The experiment, whose target was shuffled by `donors`, with the folds that its scheme now gives.

    `donors` has, for each row, the row from which it took its target.
    """
    spec = experiment.spec
    table = experiment.table
    layout = layout_of(experiment.data, table, spec.validation.stratify_by)
    if _stratifies_by_target(experiment) and layout.labels is not None:
        layout = replace(layout, labels=layout.labels[donors])
    folds = make_folds(spec.validation, layout, spec.seed, candidates=2 if experiment.folds.inner else 1)
    tuning_folds = tuning_folds_for(
        experiment.postprocessors, folds, spec.validation, layout, table, spec.seed
    )
    return replace(experiment, folds=folds, tuning_folds=tuning_folds)


def _stratifies_by_target(experiment: Experiment) -> bool:
    """Whether `validation.stratify_by` names the target's own column."""
    name = experiment.spec.validation.stratify_by
    column = experiment.data.column(name) if name else None
    return column is not None and column.name in (variable.name for variable in experiment.table.variables)


def _folds_follow_target(experiment: Experiment) -> bool:
    """Whether other targets get other folds. Keeping folds that balance the real one would favour it."""
    if experiment.table.time is not None:
        return False
    if experiment.table.strata is None and not _stratifies_by_target(experiment):
        return False
    donors = np.random.default_rng(0).permutation(experiment.data.rows)
    try:
        shuffled = _with_new_folds(replace(experiment, table=experiment.table.shuffled(donors)), donors)
    except SpecError:
        return True
    return _split_keys(shuffled) != _split_keys(experiment)


def _all_folds(experiment: Experiment) -> Folds:
    """The outer folds, with the inner ones of a search or of a post-processor that learns."""
    return experiment.tuning_folds or experiment.folds


def _split_keys(experiment: Experiment) -> list[str]:
    """The hash of every outer and inner split."""
    folds = _all_folds(experiment)
    return [split.key for splits in (folds.outer, *folds.inner) for split in splits]
