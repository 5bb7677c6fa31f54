"""`rare-class`: a class that is too small for the folds."""

import numpy as np

from declcv.checks.base import Check, Context, Verdict
from declcv.core.rows import Split
from declcv.core.table import Table
from declcv.core.variable import Labels
from declcv.phrases import counted, joined
from declcv.splits.schemes import definition_of
from declcv.study.experiment import Experiment

_ROWS_PER_FOLD = 5
"""A class is rare if a test fold has fewer of its rows, or groups, on average."""


def check(context: Context) -> Verdict:
    """Warn of classes that are too small to be on both sides of every split."""
    experiment = context.experiment
    variables = [variable for variable in experiment.table.variables if isinstance(variable, Labels)]
    if not variables:
        return Verdict("skip", "The target has no classes.")
    scarcest = min(variables, key=lambda variable: _class_sizes(experiment.table, variable)[0].min())
    sizes, noun = _class_sizes(experiment.table, scarcest)
    rare = sizes < 2
    lack = "can't be in both the training and the test rows"
    if not (experiment.spec.validation.scheme or "").startswith("leave_one"):
        rare |= _small_and_missing(sizes, scarcest.values, experiment.folds.outer)
        lack = "is missing from the test or training rows of some fold"
    if not rare.any():
        return Verdict("pass", f"The smallest class has {counted(sizes.min(), noun)}.")
    labels = scarcest.labels.tolist()
    smallest_first = np.argsort(sizes, kind="stable")
    found = [f"{labels[c]!r} ({counted(sizes[c], noun)})" for c in smallest_first if rare[c]]
    subject = f"The class {found[0]}" if len(found) == 1 else f"Each of the classes {joined(found, 3)}"
    if len(experiment.table.variables) > 1:
        subject += f" of {scarcest.name!r}"
    return Verdict("warn", f"{subject} {lack}. {_remedy(experiment, scarcest, sizes)}.")


def _class_sizes(table: Table, variable: Labels) -> tuple[np.ndarray, str]:
    """Each class's size, and what that counts: its groups if the folds keep them whole, or else its rows."""
    classes = len(variable.labels)
    if table.groups is None or table.time is not None:
        return np.bincount(variable.values, minlength=classes), "row"
    group_and_class = np.unique(table.groups * classes + variable.values)
    return np.bincount(group_and_class % classes, minlength=classes), "group"


def _small_and_missing(sizes: np.ndarray, truth: np.ndarray, splits: list[Split]) -> np.ndarray:
    """Whether each class is small, and missing from a side of some split.

    A large class that a fold lacks is a matter of order, not of size. `sizes` has each class's number of rows
    or groups.
    """
    tested = sum(len(split.test) for split in splits)
    small = sizes * tested < _ROWS_PER_FOLD * len(splits) * len(truth)
    missing = np.zeros(len(sizes), bool)
    if small.any():
        for split in splits:
            for side in (split.test, split.train):
                missing |= np.bincount(truth[side.index], minlength=len(sizes)) == 0
    return small & missing


def _remedy(experiment: Experiment, variable: Labels, sizes: np.ndarray) -> str:
    """What to change in the data or the spec, given the classes' sizes."""
    validation = experiment.spec.validation
    definition = definition_of(validation)
    fewest = sizes.min()
    remedy = "Merge or remove rare classes"
    if definition.is_kfold and fewest >= 2:
        changes = []
        if fewest < (validation.n_splits or 0):
            changes.append(f"n_splits: {fewest}")
        if not definition.stratified:
            changes.append(f"scheme: stratified_{validation.scheme}")
        return f"{remedy}, or under validation set {joined(changes or ['a lower n_splits'])}"
    if variable.labels.dtype.kind in "iuf" and len(sizes) > 10:
        return f"{remedy}, or use a regressor if the target is a quantity"
    return remedy


CHECK = Check(check)
