"""`rare-class`: a class that is too small for the folds."""

import numpy as np

from declcv.checks.base import Case, Verdict
from declcv.phrases import counted, joined
from declcv.splits.schemes import definition_of

_ROWS_PER_FOLD = 5
"""A class is rare if a test fold has fewer of its rows, or groups, on average."""


def check(case: Case) -> Verdict:
    experiment = case.experiment
    table, splits, validation = experiment.table, experiment.folds.outer, experiment.spec.validation
    if table.classes is None:
        return Verdict("skip", "The target has no classes.")
    y, count = table.truth, len(table.classes)
    sizes, unit = np.bincount(y, minlength=count), "row"
    if table.groups is not None and experiment.data.time is None:
        sizes, unit = np.bincount(np.unique(table.groups * count + y) % count, minlength=count), "group"
    rare, lack = sizes < 2, "can't be in both the training and the test rows"
    if not (validation.scheme or "").startswith("leave_one"):
        # A large class that a fold lacks is a matter of order, not of size.
        small = sizes * sum(len(split.test) for split in splits) < _ROWS_PER_FOLD * len(splits) * len(y)
        sides = (side for split in splits for side in (split.test, split.train)) if small.any() else ()
        for side in sides:
            rare |= small & (np.bincount(y[side.index], minlength=count) == 0)
        lack = "is missing from the test or training rows of some fold"
    if not rare.any():
        return Verdict("pass", f"The smallest class has {counted(sizes.min(), unit)}.")
    labels = table.classes.tolist()
    found = [
        f"{labels[c]!r} ({counted(sizes[c], unit)})" for c in np.argsort(sizes, kind="stable") if rare[c]
    ]
    who = f"The class {found[0]}" if len(found) == 1 else f"Each of the classes {joined(found, 3)}"
    remedy, fewest, definition = "Merge or remove rare classes", sizes.min(), definition_of(validation)
    if definition.is_kfold and fewest >= 2:
        changes = [f"n_splits: {fewest}"] * int(fewest < (validation.n_splits or 0))
        changes += [f"scheme: stratified_{validation.scheme}"] * (not definition.stratified)
        remedy += f", or under validation set {joined(changes or ['a lower n_splits'])}"
    elif table.y.dtype.kind in "iuf" and count > 10:
        remedy += ", or use a regressor if the target is a quantity"
    return Verdict("warn", f"{who} {lack}. {remedy}.")
