"""`duplicate-rows`: test rows that have a copy among the training rows."""

import math

from declcv.checks.base import Check, Context, Verdict
from declcv.phrases import number

_HARMLESS = 0.01
"""A smaller share of the test rows can't move the score much."""
_NO_DUPLICATES = Verdict("pass", "No test row has an identical row in training.")


def check(context: Context) -> Verdict:
    """Warn if test rows have copies in training, and more of them than chance explains."""
    duplicates = context.duplicates
    experiment = context.experiment
    if duplicates.count == experiment.data.rows:
        return _NO_DUPLICATES
    seen = context.seen_in_training(duplicates.codes)
    if not seen.any():
        return _NO_DUPLICATES
    evidence = f"{seen.sum():,} of {len(seen):,} test rows ({seen.mean():.0%}) have a duplicate in training"
    if seen.mean() < _HARMLESS:
        return Verdict("pass", f"Under {_HARMLESS:.0%} of the test rows have a duplicate in training.")
    if not duplicates.are_copies:
        return Verdict("pass", f"{evidence}, which chance can explain.")
    scores = ""
    metric = experiment.metrics[0]
    if context.has_results and not seen.all():
        on_all_rows = context.estimates.predictions.subset().mean(metric)
        on_unseen_rows = context.estimates.predictions.subset(~seen).mean(metric)
        if math.isfinite(on_all_rows + on_unseen_rows):
            scores = (
                f" Pooled {metric.name} is {number(on_all_rows)} with them "
                f"and {number(on_unseen_rows)} without."
            )
    return Verdict("warn", f"{evidence}.{scores} {_remedy(context)}")


def _remedy(context: Context) -> str:
    """How this spec can keep duplicates on one side of each split."""
    experiment = context.experiment
    scheme = experiment.spec.validation.scheme
    if experiment.data.time is not None or scheme == "predefined":
        return "These folds can't keep duplicates together, so remove the copies from the data."
    remedy = "Set data.group_duplicates: true"
    if len(context.features) < len(experiment.data.kinds):
        remedy += ", drop the features that the pipeline doesn't use"
    return f"{remedy}, and leave validation.scheme unset or grouped."


CHECK = Check(check)
