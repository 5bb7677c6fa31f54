"""`possible-groups`: a subject that the spec doesn't declare, whose rows are on both sides of a split."""

import numpy as np

from declcv.checks.base import FEWEST_ROWS, TOO_SMALL, Case, Verdict
from declcv.checks.neighbours import Pairs, find_pairs
from declcv.checks.subjects import find_subjects

_CROSSING = 0.1
"""The share of the test rows, or of the near-identical pairs, whose subject must be in training."""


def check(case: Case) -> Verdict:
    data, spec = case.experiment.data, case.experiment.spec.data
    if data.time is not None:
        return Verdict("skip", "The folds follow time, where a subject may recur.")
    if data.rows < FEWEST_ROWS:
        return TOO_SMALL
    for subject, codes in find_subjects(case):
        if spec.groups and not (subject.named and _holds_whole(codes, data.groups)):
            continue
        if (share := case.crossing(codes).mean()) >= _CROSSING:
            also = " and remove it from data.features" * (subject.name in (spec.features or ()))
            return Verdict(
                "warn",
                f"{subject.name!r} looks like a subject: its {subject.values:,} values have "
                f"{subject.size:,.1f} rows each, which are alike. "
                f"{share:.0%} of the test rows have their subject in training. "
                f"To score on new subjects, set data.groups: {subject.name}{also}.",
            )
    if not spec.groups and (pairs := find_pairs(case)) and _are_parted(pairs, case):
        return Verdict(
            "warn",
            f"{pairs.evidence}, as with repeated measurements of one subject. The folds part such rows. "
            "Name the column that says which rows belong together in data.groups.",
        )
    return Verdict("pass", "No undeclared subject was found on both sides of a split.")


def _holds_whole(codes: np.ndarray, groups: np.ndarray | None) -> bool:
    """Whether each declared group lies within one subject."""
    assert groups is not None
    subject_of = np.zeros(groups.max() + 1, codes.dtype)
    subject_of[groups] = codes
    return bool((subject_of[groups] == codes).all())


def _are_parted(pairs: Pairs, case: Case) -> bool:
    codes = np.arange(case.experiment.data.rows)
    codes[pairs.rows] = codes[pairs.nearest] = np.minimum(pairs.rows, pairs.nearest)
    return bool(case.crossing(codes).sum() >= _CROSSING * len(pairs.rows))
