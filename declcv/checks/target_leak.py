"""`target-leak`: one feature that all but determines the target.

The rows are put in a feature's order, and neighbours are compared, with a numeric target ranked first.
That finds numbers in any smooth relation, labels, and patterns of missing cells.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from declcv.checks.base import FEWEST_ROWS, TOO_SMALL, Check, Context, Verdict, removal_advice
from declcv.checks.lags import explained_features, lag_warnings
from declcv.checks.sample import Sample, as_floats
from declcv.core.variable import Labels, Variable
from declcv.data.follow_up_times import find_follow_up
from declcv.data.identifiers import name_meaning
from declcv.phrases import joined

_SUSPECTS = 8
_CONFIRMING_ROWS = 10_000
_BLOCK = 128
_FEW = 20
"""A column with at most this many values is judged as a set of labels."""


class _Rules(ABC):
    """How a leak shows in one variable of the target, given for the sampled rows."""

    def __init__(self, context: Context, sample: Sample, variable: Variable) -> None:
        self.context = context
        self.sample = sample
        self.variable = variable.take(sample.rows)
        self.y = self.variable.comparable()

    def is_informative(self) -> bool:
        """Whether the variable has so many arrangements that no feature matches it by luck."""
        counts = np.unique(self.y, return_counts=True)[1]
        return bool(-(counts * np.log(counts / len(self.y))).sum() >= 10 + np.log(len(self.sample.names)))

    @property
    def most_labels(self) -> int:
        """A feature with more labels than this may only be telling rows or subjects apart."""
        return _FEW

    @abstractmethod
    def changes(self, path: np.ndarray) -> tuple[np.ndarray, float, int]:
        """How the target changes from row to row along each `path`, which is `y` in one feature's order.

        It also gives the mean change between two random rows, and how many changes any order must have.
        """

    @abstractmethod
    def unexplained_limits(self, unexplained: np.ndarray, best: int, by_missing: bool) -> list[float]:
        """Limits on the share that a leak leaves unexplained. The first that some feature meets counts.

        `unexplained` has the features' shares in rising order. `best` is the position of the first one's
        feature, and `by_missing` whether its missing cells explain the target, and not its values.
        Honest strong features come in company, so a weaker leak must be alone.
        """

    def bands(self) -> list[int]:
        """The features that divide the rows just as ranges of the variable do."""
        return []


class _LabelRules(_Rules):
    """The rules for classes.

    | feature                                 | explains | and leaves at most             |
    | any                                     | 99.9%    |                                |
    | any                                     | 96%      | a third of the fourth best's   |
    | any                                     | 92%      | a tenth of the second best's   |
    | about one value per class               | 85%      | a quarter of the second best's |
    | missing cells, or one very common value | 85%      | a quarter of the third best's  |
    """

    variable: Labels

    def is_informative(self) -> bool:
        """Whether no feature could match the classes by luck, which takes three rows a class on average."""
        return 3 * len(np.unique(self.y)) <= len(self.y) and super().is_informative()

    @property
    def most_labels(self) -> int:
        """The most labels that a leaking feature may have, which grows with the number of classes."""
        return max(_FEW, 2 * self.y.max())

    def changes(self, path: np.ndarray) -> tuple[np.ndarray, float, int]:
        """Where the class changes along each `path`, which is `y` in one feature's order.

        It also gives the chance that two random rows differ, and the changes that even sorted classes have.
        """
        counts = np.bincount(self.y)
        usual = 1 - ((counts / len(self.y)) ** 2).sum()
        return path[:, 1:] != path[:, :-1], usual, int(np.count_nonzero(counts)) - 1

    def unexplained_limits(self, unexplained: np.ndarray, best: int, by_missing: bool) -> list[float]:
        """Two limits on the share of the target that the `best` feature leaves unexplained, if it leaks.

        `unexplained` has all the features' shares in rising order. Honest strong features come in company, so
        the limits fall as the runners-up get stronger. The class's docstring has them as a table.
        """
        sample = self.sample
        in_company = max(0.001, min(0.04, unexplained[3] / 3))
        # One value in a measurement, such as a refund of 0, often stands for "doesn't apply".
        is_measurement = sample.numeric[best] and sample.distinct[best] > _FEW
        if by_missing or (is_measurement and sample.commonest(best) >= 0.15):
            return [in_company, min(0.15, unexplained[2] / 4)]
        if sample.distinct[best] <= len(self.variable.labels) + 1:
            return [in_company, min(0.15, unexplained[1] / 4)]
        return [in_company, min(0.08, unexplained[1] / 10)]


class _AmountRules(_Rules):
    """The rules for a number.

    | feature                   | explains | and leaves at most             |
    | any                       | 99.9%    |                                |
    | any                       | 98%      | a third of the fourth best's   |
    | any                       | 96.5%    | a quarter of the second best's |
    | in the target's own units | 93%      | a quarter of the second best's |
    """

    def changes(self, path: np.ndarray) -> tuple[np.ndarray, float, int]:
        """The squared change of the target's rank along each `path`, which is `y` in one feature's order.

        It also gives the mean of that for two random rows, and 0 for the changes that any order must have.
        """
        return np.diff(path, axis=1) ** 2, 2 * self.y.var(), 0

    def unexplained_limits(self, unexplained: np.ndarray, best: int, by_missing: bool) -> list[float]:
        """Two limits on the share of the target that the `best` feature leaves unexplained, if it leaks.

        `unexplained` has all the features' shares in rising order. Honest strong features come in company, so
        the limits fall as the runners-up get stronger. The class's docstring has them as a table.
        """
        amounts = self.variable.values
        feature = as_floats(self.context.features[self.sample.names[best]], self.sample.rows)
        in_same_units = np.nanmean((feature - amounts) ** 2) < 0.1 * amounts.var()
        return [
            max(0.001, min(0.02, unexplained[3] / 3)),
            min(0.07 if in_same_units else 0.035, unexplained[1] / 4),
        ]

    def bands(self) -> list[int]:
        """The positions of the features that are just ranges of the target, as a grade is of a mark."""
        return _bands_of_target(self.sample, self.variable.values)


_RULES: dict[str, Callable[[Context, Sample, Variable], _Rules]] = {
    "categorical": _LabelRules,
    "numeric": _AmountRules,
}


def check(context: Context) -> Verdict:
    """Warn of features that give the target away, and of hand-made lags that have no stated horizon."""
    verdict = _determining_features(context)
    warnings = [verdict.message] if verdict.status == "warn" else []
    warnings += lag_warnings(context)
    return Verdict("warn", " ".join(warnings)) if warnings else verdict


def _determining_features(context: Context) -> Verdict:
    """Warn of features that each explain nearly all of the variation of one of the target's variables."""
    table = context.experiment.table
    if len(table.y) < FEWEST_ROWS:
        return TOO_SMALL
    if warning := _follow_up_warning(context):
        return warning
    verdict = Verdict("skip", "The target varies too little to tell a leak from chance.")
    for variable in table.variables:
        rules = _RULES[variable.column_type](context, context.sample, variable)
        if not rules.is_informative():
            continue
        subject = "the target" if len(table.variables) == 1 else f"the target {variable.name!r}"
        names, evidence = _leaks(rules, variable, subject)
        if names[1:]:
            evidence += f", and it is much the same with {joined(list(map(repr, names[1:])), 3)}"
        if names:
            advice = removal_advice(context, len(names))
            return Verdict("warn", f"{evidence}. If that isn't known before the target is, {advice}.")
        verdict = Verdict("pass", "No single feature determines the target.")
    return verdict


def _follow_up_warning(context: Context) -> Verdict | None:
    """A warning of a feature that looks like the time for which a yes-or-no outcome was awaited."""
    outcome = context.target
    if not isinstance(outcome, Labels) or len(outcome.labels) != 2:
        return None
    is_known = outcome.positive is not None
    event = outcome.labels.tolist().index(outcome.positive) if is_known else 1
    name = find_follow_up(context.features, outcome.name, outcome.values == event, is_known)
    if name is None:
        return None
    message = (
        f"{name!r} looks like a follow-up time, which the event in {outcome.name!r} cuts short. "
        f"If it isn't known before the target is, {removal_advice(context, 1)}"
    )
    if len(context.experiment.table.variables) == 1:
        message += (
            f", or better, predict the time to the event with target: {{duration: {name}, event: "
            f"{outcome.name}}} and a survival model"
        )
    return Verdict("warn", f"{message}.")


def _leaks(sampled: _Rules, variable: Variable, subject: str) -> tuple[list[str], str]:
    """The features that give a variable away, strongest first, and the evidence against the first.

    `sampled` holds the variable on a small sample, and suspects are confirmed on a larger one. `subject` is
    what the evidence calls the variable.
    """
    context = sampled.context
    rules = sampled
    shares, by_missing = _explained_shares(rules)
    if shares.max() >= 0.8 and len(rules.y) < len(variable.values):
        suspects = [rules.sample.names[i] for i in np.argsort(-shares, kind="stable")[:_SUSPECTS]]
        larger = context.sample_of({name: context.features[name] for name in suspects}, _CONFIRMING_ROWS)
        rules = type(rules)(context, larger, variable)
        shares, by_missing = _explained_shares(rules)
    order = np.argsort(-shares, kind="stable").tolist()
    best = order[0]
    unexplained = np.r_[1 - shares[order], 1, 1, 1]
    # An honest lag is never named, but it still counts as company for the other features.
    excused = explained_features(context)
    for limit in rules.unexplained_limits(unexplained, best, by_missing[best]):
        strong = [
            i for i in order[: np.count_nonzero(unexplained <= limit)] if rules.sample.names[i] not in excused
        ]
        if names := [rules.sample.names[i] for i in strong]:
            best = strong[0]
            who = f"The missingness of {names[0]!r}" if by_missing[best] else repr(names[0])
            return names, f"{who} alone explains {shares[best]:.1%} of {subject}'s variation"
    names = [sampled.sample.names[i] for i in sampled.bands() if sampled.sample.names[i] not in excused]
    return names, f"{names[0]!r} divides the rows just as ranges of {subject} do" if names else ""


def _explained_shares(rules: _Rules) -> tuple[np.ndarray, np.ndarray]:
    """The share of the target's variation that each sampled feature explains on its own.

    The second array says for each whether that comes from which of its cells are missing.
    """
    sample = rules.sample
    rows = len(sample.rows)
    shares = np.zeros(len(sample.names))
    for start in range(0, len(shares), _BLOCK):
        part = slice(start, start + _BLOCK)
        ordered = sample.numeric[part] & (sample.distinct[part] > _FEW)
        shares[part] = _smoothness(rules, sample.codes[part], ordered)
    # A label with few rows for each value only tells rows or subjects apart.
    for i in np.flatnonzero(~sample.numeric & (sample.distinct > rules.most_labels)):
        if (
            not sample.labels[i]
            or 10 * sample.distinct[i] > rows
            or name_meaning(sample.names[i]) == "subject"
        ):
            shares[i] = 0
    missing = np.zeros(len(shares))
    incomplete = np.flatnonzero(sample.present < rows)
    for start in range(0, len(incomplete), _BLOCK):
        some = incomplete[start : start + _BLOCK]
        missing[some] = _smoothness(rules, sample.missing[some], np.zeros(len(some), bool))
    return np.maximum(shares, missing), (missing > 0) & (missing >= shares - 0.02)


def _smoothness(rules: _Rules, codes: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """For each feature, how little the target changes between rows that are neighbours in that feature.

    It is 1 if the feature determines the target, and about 0 if neighbours differ as any two rows do. `codes`
    has a row of ranks for each feature. One that isn't `ordered` holds labels, so only rows with the same
    label are neighbours.
    """
    rows = len(rules.y)
    # A key has the code in its high bits and the row in its low ones, so that one sort gives both.
    keys = np.sort((codes.astype(np.int32) << 16) | np.arange(rows, dtype=np.int32), axis=1)
    values = keys >> 16
    is_new_value = values[:, 1:] != values[:, :-1]
    changes, usual, unavoidable = rules.changes(rules.y.take(keys & 0xFFFF))
    value_changes = is_new_value.sum(axis=1)
    between = (changes * is_new_value).sum(axis=1)
    within = changes.sum(axis=1) - between
    ties = rows - 1 - value_changes
    between = np.maximum(between - unavoidable, 0)
    # A number that is constant for each subject matches the target within its ties, but not between them.
    change = np.where(ordered, (within + between) / (rows - 1), within / np.maximum(ties, 1))
    erratic = ordered & (between > 0.5 * usual * value_changes) & (between > 4)
    return np.where(erratic | (~ordered & (2 * ties < rows)), 0, 1 - change / usual)


def _bands_of_target(sample: Sample, y: np.ndarray) -> list[int]:
    """The positions of the features whose few values, or missing cells, mark ranges of a numeric target.

    With the rows in the target's order, such a feature changes hardly more often than it has values.
    """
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
