"""`sorted-rows`: unshuffled folds on rows that are in some order."""

import numpy as np

from declcv.checks.base import Check, Context, Verdict, for_each_target
from declcv.checks.variation import share_between, target_share
from declcv.core.rows import Split
from declcv.spec.models.validation import Scheme

_FEATURE_SHARE = 0.4
"""The fold must explain this much of a feature. Less is enough for the target."""


def check(context: Context) -> Verdict:
    """Warn if folds that are cut in the file's order differ in the target or in a feature."""
    validation = context.experiment.spec.validation
    folds = context.experiment.folds
    levels = [("validation", folds.outer)] if _in_file_order(validation) else []
    if folds.inner and isinstance(validation.nested, Scheme) and _in_file_order(validation.nested):
        levels.append(("validation.nested", folds.inner[0]))
    if not levels:
        return Verdict("skip", "The folds aren't cut from the rows in file order.")
    for key, splits in levels:
        if evidence := _difference_between_folds(context, splits):
            return Verdict(
                "warn",
                f"The folds aren't shuffled and the rows are in order: {evidence}. "
                f"Set {key}.shuffle: true, or use data.time if the order is that of time.",
            )
    return Verdict("pass", "The folds aren't shuffled, but they are alike.")


def _in_file_order(scheme: Scheme) -> bool:
    """Whether a scheme cuts its folds from the rows as they stand in the file, without shuffling."""
    return scheme.scheme in ("kfold", "stratified_kfold") and not scheme.shuffle


def _difference_between_folds(context: Context, splits: list[Split]) -> str | None:
    """Words on the target or the first feature that differs between the splits' test rows, if any does.

    Many small folds are joined into ten.
    """
    sample = context.sample
    table = context.experiment.table
    fold = np.full(len(table.y), -1)
    for i, split in enumerate(splits):
        fold[split.test.index] = i * min(10, len(splits)) // len(splits)
    fold = fold[sample.rows]
    if share := target_share(context.target.take(sample.rows), fold):
        return f"the fold explains {share:.0%} of the target's variation"
    # A row number follows the file's order even when nothing else does.
    serial = sample.whole & (sample.distinct == len(fold))
    for i in np.flatnonzero((sample.numeric | (sample.labels & (sample.distinct <= 20))) & ~serial).tolist():
        if share := share_between(sample.codes[i], fold, len(sample.names), _FEATURE_SHARE):
            return f"the fold explains {share:.0%} of the variation of {sample.names[i]!r}"
    return None


CHECK = Check(for_each_target(check))
