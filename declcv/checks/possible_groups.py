"""`possible-groups`: a subject that the spec doesn't declare, whose rows are on both sides of a split."""

import numpy as np

from declcv.checks.base import FEWEST_ROWS, TOO_SMALL, Check, Context, Verdict, for_each_target, role_advice
from declcv.checks.neighbours import Pairs, find_pairs
from declcv.checks.subjects import find_subjects

_SEEN_SHARE = 0.1
"""The share of the test rows, or of the near-identical pairs, whose subject must be in training."""


def check(context: Context) -> Verdict:
    """Warn of a column of subjects, or of near-identical rows, that the folds divide."""
    data = context.experiment.data
    spec = context.experiment.spec.data
    if data.time is not None:
        return Verdict("skip", "The folds follow time, where a subject may recur.")
    if data.rows < FEWEST_ROWS:
        return TOO_SMALL
    for subject, codes in find_subjects(context):
        if spec.groups and not (subject.named and _contains_whole_groups(codes, data.groups)):
            continue
        if (share := context.seen_in_training(codes).mean()) >= _SEEN_SHARE:
            also = role_advice(context, subject.name)
            return Verdict(
                "warn",
                f"{subject.name!r} looks like a subject: its {subject.value_count:,} values have "
                f"{subject.mean_rows:,.1f} rows each, which are alike. "
                f"{share:.0%} of the test rows have their subject in training. "
                f"To score on new subjects, set data.groups: {subject.name}{also}.",
            )
    if not spec.groups and (pairs := find_pairs(context)) and _are_parted(pairs, context):
        return Verdict(
            "warn",
            f"{pairs.evidence}, as with repeated measurements of one subject. The folds part such rows. "
            "Name the column that says which rows belong together in data.groups.",
        )
    return Verdict("pass", "No undeclared subject was found on both sides of a split.")


def _contains_whole_groups(subjects: np.ndarray, groups: np.ndarray | None) -> bool:
    """Whether each declared group lies within one suspected subject. Both have a code for each row."""
    assert groups is not None
    subject_of = np.zeros(groups.max() + 1, subjects.dtype)
    subject_of[groups] = subjects
    return bool((subject_of[groups] == subjects).all())


def _are_parted(pairs: Pairs, context: Context) -> bool:
    """Whether the folds put enough of the pairs of near-identical rows on both sides of a split."""
    codes = np.arange(context.experiment.data.rows)
    codes[pairs.rows] = codes[pairs.nearest] = np.minimum(pairs.rows, pairs.nearest)
    return bool(context.seen_in_training(codes).sum() >= _SEEN_SHARE * len(pairs.rows))


CHECK = Check(for_each_target(check))
