"""The fits that the analyses will need, counted before any is made."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from declcv.analyses.coefficients import MOST_FOLDS, is_linear
from declcv.analyses.importance import batches_of
from declcv.analyses.learning_curve import smaller_training_sets
from declcv.phrases import counted, joined
from declcv.spec.models.analyses import Analyses
from declcv.study.experiment import Experiment
from declcv.study.search import fit_range


class AnalysisCost(NamedTuple):
    name: str
    fits: int
    """The most model fits that it adds to the search's."""
    work: str


def costs(experiment: Experiment) -> Iterator[AnalysisCost]:
    wanted, levels = experiment.spec.analyses or Analyses(), experiment.levels
    recipes, folds = [candidate.recipe for candidate in experiment.candidates], len(experiment.folds.outer)
    if test := experiment.data.test:
        yield AnalysisCost("test", 1, f"the winner on {counted(test.rows, 'row')}")
    tuning = 0
    if experiment.tuning_folds:
        tuning = sum(map(len, experiment.tuning_folds.inner))
        if len(recipes) == 1:
            tuning = len({split.train.key for splits in experiment.tuning_folds.inner for split in splits})
        models = len({candidate.model for candidate in experiment.candidates})
        yield AnalysisCost("threshold", tuning * models, "each winner on its inner folds")
    if wanted.subgroups:
        yield AnalysisCost("subgroups", 0, counted(len(wanted.subgroups), "column"))
    if wanted.importance:
        repeats = wanted.importance.repeats
        fits = folds * len(batches_of(experiment, repeats))
        if any(is_linear(recipe, experiment.table.classes) for recipe in recipes):
            fits += 1 + min(folds, MOST_FOLDS) * bool(levels.inner)  # A fold may have chosen another.
        work = f"{counted(len(experiment.features_used), 'feature')}, {counted(repeats, 'shuffle')} each"
        yield AnalysisCost("importance", fits, work)
    if wanted.learning_curve:
        sizes = smaller_training_sets(experiment, wanted.learning_curve)
        work = f"on {joined(f'{size:,}' for size in sizes)} rows" if sizes else "no smaller size"
        yield AnalysisCost("learning curve", folds * len(sizes), work)
    if n := wanted.permutation_test:
        # A nested estimate needs the outer folds only for their winners.
        needed = replace(levels, outer=levels.outer.part([])) if len(levels.inner) > 1 else levels
        each = fit_range(replace(experiment, levels=needed))[1] + folds * bool(levels.inner)
        if experiment.for_first_metric().tuning_folds:
            each += tuning
        yield AnalysisCost("permutation test", n * each, f"{counted(n, 'more run')} of the whole procedure")
