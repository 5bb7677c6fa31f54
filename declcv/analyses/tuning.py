"""The fits that post-processors need in order to learn. All of a spec's post-processors share them."""

from declcv.analyses.base import Cost
from declcv.study.experiment import Experiment


def tuning_fits(experiment: Experiment) -> int:
    """The most fits that post-processing one model's winner of every fold takes."""
    if not experiment.tuning_folds:
        return 0
    splits = [split for inner in experiment.tuning_folds.inner for split in inner]
    if len(experiment.candidates) > 1:
        return len(splits)
    # With one candidate, splits that have the same training rows share a fit.
    return len({split.train.key for split in splits})


def tuning_cost(experiment: Experiment) -> Cost:
    """The cost of the first post-processor that learns."""
    models = len({candidate.model for candidate in experiment.candidates})
    return Cost(models * tuning_fits(experiment), "each winner on its inner folds")
