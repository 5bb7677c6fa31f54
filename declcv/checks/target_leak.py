"""`target-leak`: one feature that all but determines the target.

The rows are put in a feature's order, and neighbours are compared, with a numeric target ranked first.
That finds numbers in any smooth relation, labels, and patterns of missing cells.
"""

import numpy as np

from declcv.checks.base import FEWEST_ROWS, TOO_SMALL, Check, Context, Verdict, removal_advice
from declcv.checks.sample import Sample, as_floats, ranked
from declcv.data.identifiers import name_meaning
from declcv.phrases import joined

_SUSPECTS = 8
_CONFIRMING_ROWS = 10_000
_BLOCK = 128
_FEW = 20
"""A column with at most this many values is judged as a set of labels."""


def check(context: Context) -> Verdict:
    """Warn of features that each explain nearly all of the target's variation."""
    table = context.experiment.table
    if len(table.y) < FEWEST_ROWS:
        return TOO_SMALL
    classifies = table.classes is not None
    sample = context.sample
    if not _informative(table.truth[sample.rows], classifies, len(sample.names)):
        return Verdict("skip", "The target varies too little to tell a leak from chance.")
    shares, by_missing = _explained(sample, table.truth[sample.rows], classifies)
    if shares.max() >= 0.8 and len(sample.rows) < len(table.y):
        names = [sample.names[i] for i in np.argsort(-shares, kind="stable")[:_SUSPECTS]]
        sample = context.sample_of({name: context.features[name] for name in names}, _CONFIRMING_ROWS)
        shares, by_missing = _explained(sample, table.truth[sample.rows], classifies)

    found = _standing_out(context, sample, shares, by_missing)
    if found:
        best = found[0]
        who = f"The missingness of {sample.names[best]!r}" if by_missing[best] else repr(sample.names[best])
        evidence = f"{who} alone explains {shares[best]:.1%} of the target's variation"
    elif not classifies and (found := _bands_of_target(context.sample, table.truth[context.sample.rows])):
        sample = context.sample
        evidence = f"{sample.names[found[0]]!r} divides the rows just as ranges of the target do"
    else:
        return Verdict("pass", "No single feature determines the target.")
    if found[1:]:
        evidence += f", and it is much the same with {joined([repr(sample.names[i]) for i in found[1:]], 3)}"
    return Verdict(
        "warn",
        f"{evidence}. If that isn't known before the target is, {removal_advice(context, len(found))}.",
    )


def _standing_out(context: Context, sample: Sample, shares: np.ndarray, by_missing: np.ndarray) -> list[int]:
    """The leaks, strongest first. Honest strong features come in company, so a weaker leak must be alone.

    | target  | feature                                 | explains | and leaves at most             |
    | any     | any                                     | 99.9%    |                                |
    | classes | any                                     | 96%      | a third of the fourth best's   |
    | classes | any                                     | 92%      | a tenth of the second best's   |
    | classes | about one value per class               | 85%      | a quarter of the second best's |
    | classes | missing cells, or one very common value | 85%      | a quarter of the third best's  |
    | number  | any                                     | 98%      | a third of the fourth best's   |
    | number  | any                                     | 96.5%    | a quarter of the second best's |
    | number  | in the target's own units               | 93%      | a quarter of the second best's |
    """
    order = np.argsort(-shares, kind="stable").tolist()
    labels = context.experiment.data.classes
    classes = 0 if labels is None else len(labels)
    best = order[0]
    left = np.r_[1 - shares[order], 1, 1, 1]

    def leaving(most: float) -> list[int]:
        return order[: np.count_nonzero(left <= most)]

    if found := leaving(max(0.001, min(0.04 if classes else 0.02, left[3] / 3))):
        return found
    if not classes:
        return leaving(
            min(0.07 if _in_same_units(context, sample.names[best], sample.rows) else 0.035, left[1] / 4)
        )
    # One value in a measurement, such as a refund of 0, often stands for "doesn't apply".
    if by_missing[best] or (
        sample.numeric[best] and sample.distinct[best] > _FEW and sample.commonest(best) >= 0.15
    ):
        return leaving(min(0.15, left[2] / 4))
    if sample.distinct[best] <= classes + 1:
        return leaving(min(0.15, left[1] / 4))
    return leaving(min(0.08, left[1] / 10))


def _in_same_units(context: Context, name: str, rows: np.ndarray) -> bool:
    """Whether the feature is close to the target as it stands, and not only in its order."""
    y = context.experiment.data.y[rows]
    return bool(np.nanmean((as_floats(context.features[name], rows) - y) ** 2) < 0.1 * y.var())


def _informative(y: np.ndarray, classifies: bool, features: int) -> bool:
    """Whether the target has so many arrangements that no feature matches it by luck."""
    counts = np.unique(y, return_counts=True)[1]
    if classifies and 3 * len(counts) > len(y):
        return False
    return bool(-(counts * np.log(counts / len(y))).sum() >= 10 + np.log(features))


def _explained(sample: Sample, y: np.ndarray, classifies: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's share of the target's variation, and whether its missing cells give that."""
    y = y if classifies else ranked(y)
    shares = np.zeros(len(sample.names))
    for start in range(0, len(shares), _BLOCK):
        part = slice(start, start + _BLOCK)
        ordered = sample.numeric[part] & (sample.distinct[part] > _FEW)
        shares[part] = _smoothness(sample.codes[part], y, classifies, ordered)
    # A label with few rows for each value only tells rows or subjects apart.
    for i in np.flatnonzero(~sample.numeric & (sample.distinct > max(_FEW, 2 * classifies * y.max()))):
        if (
            not sample.labels[i]
            or 10 * sample.distinct[i] > len(y)
            or name_meaning(sample.names[i]) == "subject"
        ):
            shares[i] = 0
    missing = np.zeros(len(shares))
    incomplete = np.flatnonzero(sample.present < len(y))
    for start in range(0, len(incomplete), _BLOCK):
        some = incomplete[start : start + _BLOCK]
        missing[some] = _smoothness(sample.missing[some], y, classifies, np.zeros(len(some), bool))
    return np.maximum(shares, missing), (missing > 0) & (missing >= shares - 0.02)


def _smoothness(codes: np.ndarray, y: np.ndarray, classifies: bool, ordered: np.ndarray) -> np.ndarray:
    """One less the change of `y` between neighbours in each column's order, over that between any two rows.

    Labels have no order, so only rows with the same label are neighbours.
    """
    keys = np.sort((codes.astype(np.int32) << 16) | np.arange(len(y), dtype=np.int32), axis=1)
    values = keys >> 16
    path = y.take(keys & 0xFFFF)
    steps = values[:, 1:] != values[:, :-1]
    if classifies:
        counts = np.bincount(y)
        changes = path[:, 1:] != path[:, :-1]
        usual = 1 - ((counts / len(y)) ** 2).sum()
        free = int(np.count_nonzero(counts)) - 1
    else:
        changes = np.diff(path, axis=1) ** 2
        usual = 2 * y.var()
        free = 0
    count = steps.sum(axis=1)
    between = (changes * steps).sum(axis=1)
    within = changes.sum(axis=1) - between
    ties = len(y) - 1 - count
    between = np.maximum(between - free, 0)
    # A number that is constant for each subject matches the target within its ties, but not between them.
    change = np.where(ordered, (within + between) / (len(y) - 1), within / np.maximum(ties, 1))
    erratic = ordered & (between > 0.5 * usual * count) & (between > 4)
    return np.where(erratic | (~ordered & (2 * ties < len(y))), 0, 1 - change / usual)


def _bands_of_target(sample: Sample, y: np.ndarray) -> list[int]:
    """The features whose few values, or missing cells, are bands of a numeric target."""
    order = np.argsort(y, kind="stable")
    found = []
    for i in np.flatnonzero((sample.distinct <= _FEW) | (sample.present < len(y))):
        codings = [sample.missing[i]]
        if sample.distinct[i] <= _FEW:
            codings.append(sample.codes[i])
        for codes in codings:
            path = codes[order]
            counts = np.bincount(codes)
            changes = np.count_nonzero(path[1:] != path[:-1]) - (np.count_nonzero(counts) - 1)
            if len(y) - counts.max() >= 15 and changes <= 0.04 * (len(y) - (counts**2).sum() / len(y)):
                found.append(int(i))
                break
    return found


CHECK = Check(check)
