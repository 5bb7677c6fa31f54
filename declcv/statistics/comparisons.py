"""The paired test, which compares models, a model with its baseline, and reports."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress

import numpy as np
from scipy import special

from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.statistics.records import Comparison, Fold
from declcv.statistics.spread import Spread, corrected_error, six_digits, t_quantile

BY_FOLDS = "corrected t over the folds"
_ALLOWANCE = 0.15
"""The share by which the error grows for the luck of the training sets, which no test row shows."""
_WIDENING = 0.25
"""The share by which an interval then widens, since the final models learn from more rows than the folds'.

That changes how large a difference is far more often than which model leads, so the test doesn't pay for it.
"""
_MOST_TOWARDS_ZERO = 0.75
"""The most that the widening moves an end of the interval, as a share of that end's distance from 0."""


@dataclass(frozen=True)
class Difference:
    """A t test of two scores' difference. Its interval excludes 0 just when the p-value is under 0.05."""

    value: float
    error: float
    degrees: float
    method: str
    most: float = math.inf
    """The largest difference that the metric allows."""
    multiple: float = 1
    """What the p-value is multiplied by, and the interval's 5% divided by, for other comparisons."""
    widening: float = 0
    """The share by which the interval's margins exceed the t test's, as far as 0 stays on the same side."""

    @property
    def p_value(self) -> float:
        if not self.error:
            return float(self.value == 0)
        return min(1.0, self.multiple * 2 * float(special.stdtr(self.degrees, -abs(self.value) / self.error)))

    @property
    def distinct(self) -> bool:
        """Whether the difference is more than noise, at the 5% level."""
        return self.p_value < 0.05

    @property
    def interval(self) -> tuple[float, float]:
        margin = t_quantile(self.degrees, 1 - 0.05 / self.multiple) * self.error
        low = self.value - margin
        high = self.value + margin
        low -= min(self.widening * margin, _MOST_TOWARDS_ZERO * abs(low))
        high += min(self.widening * margin, _MOST_TOWARDS_ZERO * abs(high))
        return max(low, -self.most), min(high, self.most)

    def among(self, comparisons: int) -> "Difference":
        """This test as one of so many, with Bonferroni's adjustment."""
        return replace(self, multiple=max(comparisons, 1))


def difference(a: Spread, b: Spread) -> Difference:
    """The paired t test of the score `a` less the score `b`, of one metric on the same test rows.

    Its error allows for rows that differ alike by luck, for the training sets and for unlike folds.
    """
    both = a - b
    rounding = 1e-12 * max(abs(a.value), abs(b.value))
    value, observed, excess = (
        number if abs(number) > rounding else 0.0 for number in (both.value, both.error, both.excess)
    )
    # Rows that all differ alike, or not at all, are luck and not certainty: the next may go the other way.
    if a.label_step is None or b.label_step is None:
        unseen = abs(value) / min(a.evidence, b.evidence)
    else:
        unseen = max(a.label_step, b.label_step)
    error = math.hypot(observed, unseen)
    degrees = float(max(both.moments.clusters - 1, 1))
    if observed:
        # Satterthwaite's rule: only the observed part of the variance is uncertain.
        degrees = six_digits(min(both.moments.degrees * (error / observed) ** 4, degrees))
    cross_validated = a.predictions.sizes is not None
    if cross_validated:
        error *= 1 + _ALLOWANCE
    between_folds = excess * t_quantile(len(both.scores) - 1) / t_quantile(degrees)
    lowest, highest = a.metric.bounds
    return Difference(
        value,
        six_digits(math.hypot(error, between_folds)),
        degrees,
        f"paired t test of the {both.source}",
        most=highest - lowest,
        widening=_WIDENING if cross_validated else 0,
    )


def gap(metric: Metric, predictions: Predictions, a: np.ndarray, b: np.ndarray) -> Difference:
    """The t test of one model's pooled score on the rows in the mask `a`, less that on those in `b`."""
    predictions = predictions.clustered_for(a, b)
    found = difference(Spread.of(metric, predictions, a), Spread.of(metric, predictions, b))
    return replace(found, method=found.method.removeprefix("paired "))


def difference_by_folds(
    a: Sequence[float | None], b: Sequence[float | None], folds: Sequence[Fold]
) -> Difference | None:
    """`a` less `b` from the folds' scores alone (Nadeau and Bengio, 2003), if those can give a test."""
    if not len(a) == len(b) == len(folds) > 1 or max(fold.test for fold in folds) == 1:
        return None
    scores = np.array([a, b], float)
    estimable = ~np.isnan(scores).any(axis=0)
    scores = scores[:, estimable]
    folds = list(compress(folds, estimable))
    by_fold = scores[0] - scores[1]
    overlap = sum(fold.test for fold in folds) / sum(fold.train for fold in folds)
    error = corrected_error(by_fold, overlap)
    if error <= 1e-9 * np.abs(scores.mean(axis=1)).max():
        return None
    return Difference(float(by_fold.mean()), error, len(folds) - 1, BY_FOLDS)


def adjusted(tests: Sequence[Difference]) -> list[Difference]:
    """The tests with Holm's adjustment, in the p-values and the intervals alike."""
    multiples = holm_multiples([test.p_value for test in tests])
    return [replace(test, multiple=multiple) for test, multiple in zip(tests, multiples, strict=True)]


def holm_multiples(p_values: Sequence[float]) -> list[float]:
    """What Holm's adjustment multiplies each p-value by."""
    multiples = [1.0] * len(p_values)
    highest = 0.0  # No adjusted p-value may be below that of a test which was clearer before adjusting.
    for position, i in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        multiples[i] = max(len(p_values) - position, highest / p_values[i] if p_values[i] else 0)
        highest = multiples[i] * p_values[i]
    return multiples


def compare_models(spreads: Mapping[str, Spread]) -> list[Comparison]:
    """The paired test of every two models, in the spec's order and with Holm's adjustment."""
    pairs = list(combinations(spreads, 2))
    tests = adjusted([difference(spreads[a], spreads[b]) for a, b in pairs])
    return [
        Comparison(a=a, b=b, difference=t.value, interval=t.interval, p_value=t.p_value, method=t.method)
        for (a, b), t in zip(pairs, tests, strict=True)
    ]
