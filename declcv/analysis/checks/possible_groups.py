"""`possible-groups`: a subject that the spec doesn't declare, whose rows are on both sides of a split."""

import numpy as np

from declcv.analysis.checks.base import FEWEST_ROWS, TOO_SMALL, Case, Verdict
from declcv.analysis.checks.neighbours import Clumps, find_clumps
from declcv.analysis.checks.sample import ranked
from declcv.analysis.checks.subjects import find_subjects

_CROSSING = 0.1


def check(case: Case) -> Verdict:
    data, declared = case.experiment.data, case.experiment.spec.data.groups
    if data.time is not None:
        return Verdict("skip", "The folds follow time, where a subject may recur.")
    if data.rows < FEWEST_ROWS:
        return TOO_SMALL
    for subject, codes in find_subjects(case):
        if declared and not (subject.named and _holds_whole(codes, data.groups)):
            continue
        if (share := case.crossing(codes).mean()) >= _CROSSING:
            return Verdict(
                "warn",
                f"{subject.name!r} looks like a subject: its {subject.values:,} values have "
                f"{subject.size:,.1f} rows each, which are alike. "
                f"{share:.0%} of the test rows have their subject in training. "
                f"To score on new subjects, set data.groups: {subject.name}.",
            )
    if not declared and (clumps := find_clumps(case)) and _matter(clumps, case):
        return Verdict(
            "warn",
            f"{len(clumps.rows)} of {clumps.tried} sampled rows have near-identical rows, as repeated "
            "measurements of one subject do, and the folds part them. "
            "Name the column that says which rows belong together in data.groups.",
        )
    return Verdict("pass", "No undeclared subject was found on both sides of a split.")


def _holds_whole(codes: np.ndarray, groups: np.ndarray | None) -> bool:
    """Whether each declared group lies within one subject."""
    assert groups is not None
    subject_of = np.zeros(groups.max() + 1, codes.dtype)
    subject_of[groups] = codes
    return bool((subject_of[groups] == codes).all())


def _matter(clumps: Clumps, case: Case) -> bool:
    """Whether the clumps are common, are very tight or share their target, and are split."""
    if len(clumps.rows) < max(8, 0.15 * clumps.tried):
        return False
    table = case.experiment.table
    own, *others = ranked(table.truth[np.r_[clumps.rows, clumps.inside, clumps.outside]]).reshape(3, -1)
    inside, outside = (np.abs(own - y) if table.classes is None else 1.0 * (own != y) for y in others)
    gain = outside - inside
    telling = gain.mean() > max(0.3 * outside.mean(), 2.5 * gain.std() / np.sqrt(len(gain)))
    if not telling and (clumps.ratios < 0.3).sum() < 0.3 * clumps.tried:
        return False
    pairs = np.arange(len(table.y))
    pairs[clumps.rows] = pairs[clumps.inside] = np.minimum(clumps.rows, clumps.inside)
    return bool(case.crossing(pairs).sum() >= _CROSSING * len(clumps.rows))
