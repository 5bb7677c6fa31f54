"""`duplicate-rows`: test rows that have a copy among the training rows."""

import math

from declcv.checks.base import Case, Verdict
from declcv.statistics.estimates import Estimates

_HARMLESS = 0.01
"""A smaller share of the test rows can't move the score much."""


def check(case: Case, estimates: Estimates | None = None) -> Verdict:
    duplicates, experiment = case.duplicates, case.experiment
    if duplicates.count == experiment.data.rows or not (seen := case.crossing(duplicates.codes)).any():
        return Verdict("pass", "No test row has an identical row in training.")
    evidence = f"{seen.sum():,} of {len(seen):,} test rows ({seen.mean():.0%}) have a duplicate in training"
    if seen.mean() < _HARMLESS:
        return Verdict("pass", f"Under {_HARMLESS:.0%} of the test rows have a duplicate in training.")
    if not duplicates.are_copies:
        return Verdict("pass", f"{evidence}, which chance can explain.")
    scores, metric = "", experiment.metrics[0]
    if estimates is not None and not seen.all():
        every, fresh = (estimates.predictions.subset(rows).mean(metric) for rows in (slice(None), ~seen))
        if math.isfinite(every + fresh):
            scores = f" Pooled {metric.name} is {every:.3g} with them and {fresh:.3g} without."
    return Verdict("warn", f"{evidence}.{scores} {_remedy(case)}")


def _remedy(case: Case) -> str:
    experiment = case.experiment
    scheme = experiment.spec.validation.scheme
    if experiment.data.time is not None or scheme == "predefined":
        return "These folds can't keep duplicates together, so remove the copies from the data."
    remedy = "Set data.group_duplicates: true"
    if len(case.features) < len(experiment.data.kinds):
        remedy += ", drop the features that the pipeline doesn't use"
    return f"{remedy}, and leave validation.scheme unset or grouped."
