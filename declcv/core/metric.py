"""A metric: what it needs from a model and from the test rows, and what is known of its values."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from declcv.core.fit_warnings import quietly
from declcv.core.recipe import Function, digest
from declcv.core.responses import PREDICT, Responses
from declcv.errors import Problem

if TYPE_CHECKING:
    from declcv.core.target import Target

Weights = np.ndarray | None
Formula = Callable[[np.ndarray, np.ndarray, Weights], float]
"""Computes a score from the truth, one response and the weights."""

Gradient = Callable[["Metric", np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""A metric's derivative by each row's weight, from the truth, a response and weights that sum to 1."""


def signed(score: Any, higher_is_better: bool) -> Any:
    """A score, a difference or an array of them, signed so that greater is better. It undoes itself."""
    return score if higher_is_better else -score


@dataclass(frozen=True)
class Requirement:
    """What test rows must hold for a metric to mean anything on them. This base asks for a number of rows."""

    words: str
    fewest_rows: int = 2

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        """Whether the metric can be computed on rows with this truth.

        If the rows are one fold, `among` is the truth of all folds, which tells what classes there are.
        """
        return len(truth) >= self.fewest_rows

    def scarce_rows(self, truth: np.ndarray) -> list[np.ndarray]:
        """Masks of the rows that a score rests on, such as each class. The smallest limits its precision."""
        return [np.ones(len(truth), bool)]


class _Variation(Requirement):
    """Asks that every column of the truth has two different values, as R² does."""

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        return super().is_met(truth) and bool((truth != truth[0]).any(axis=0).all())


A_ROW = Requirement("a row with weight", fewest_rows=1)
TWO_ROWS = Requirement("two rows")
VARIATION = _Variation("two different target values")


@dataclass(frozen=True)
class Constant:
    """The best that a metric allows without the features: one prediction for every row."""

    fit: Callable[["Metric", np.ndarray, Weights], Responses]
    """Computes it from some rows' truth and weights, as responses of one row."""
    of_training: str = "the best constant for the training rows"
    """Its description when it is taken from a fold's training rows."""
    of_all: str = "the best constant for all rows"
    """Its description when it is taken from all rows."""


@dataclass(frozen=True)
class MetricFunction:
    """A metric that a spec gives as a function. `Target.metric` makes a `Metric` of it."""

    name: str
    function: Function
    higher_is_better: bool = True
    needs: tuple[str, ...] = ()
    """If the spec says: the methods whose response the function can read, the preferred one first."""
    truth: str | None = None
    """`labels` for the data's own, or `binary` for 1 where a row is positive and 0 elsewhere."""


@dataclass(frozen=True, eq=False)
class Metric:
    """A metric on one target, as `Target.metric` gives it. Code asks for its traits, never for its name."""

    name: str
    compute: Formula
    constant: Constant
    needs: tuple[str, ...] = (PREDICT,)
    """The responses that it can read, the preferred one first."""
    requires: Requirement = TWO_ROWS
    bounds: tuple[float, float] = (-math.inf, math.inf)
    higher_is_better: bool = True
    ideal: float | None = None
    """The best value of a metric that has no better direction. Such a metric can't select."""
    chance: float | None = None
    """The score of random predictions, for a share of rightly ordered pairs such as the AUC."""
    is_two_class_auc: bool = False
    """Whether Hanley and McNeil's variance of an AUC applies to it."""
    gradient: Gradient | None = None
    """The closed form of each row's influence. Without one, `influence` uses the jackknife."""
    pair_counts: Callable[[np.ndarray, np.ndarray, Weights], tuple[float, float]] | None = None
    """For a share of pairs: the weight of the rightly ordered ones and of all, which folds can pool."""
    takes_weights: bool = True
    needs_time: bool = False
    needs_training: bool = False
    """Whether it reads a response that the target derives with the help of the model's training rows."""
    reads_labels: bool = False
    """Whether it sees only which label was predicted, so that a threshold changes it."""
    ranks: bool = False
    """Whether it sees only the order of the scores, which the models of different folds don't share."""
    is_average: bool = False
    """Whether it is a mean over rows or pairs of rows, and so has no bias on a small fold."""
    has_light_tail: bool = False
    """Whether a row's loss grows only as fast as its error, although it has no bound."""
    rewards_guessing: bool = False
    """Whether random labels may beat every constant one, so that the baseline must try them too."""
    negated: bool = False
    """Whether it is the negative of what `compute`, `shortcut` and `gradient` give."""
    scorer: str | None = None
    """The name of scikit-learn's scorer for it, if there is one."""
    positive: int | None = None
    """The position of the positive class, if the score depends on that."""
    function: Function | None = None
    """The spec's function, if that is what `compute` calls."""
    settings: tuple[Any, ...] = ()
    """Whatever else its score depends on besides the rows, for the cache's key."""
    shortcut: Formula | None = None
    """A quicker `compute`. It gives NaN for a case that it doesn't cover."""
    problems: Sequence[Problem] = ()
    """Why it can't be used on its target. Their keys are relative to the metric's place in the spec."""
    meaning: str = ""
    """A plain sentence or two on what it measures, for a reader who doesn't know it."""
    target: "Target | None" = None

    def as_negative(self, name: str) -> "Metric":
        """This loss with the sign of scikit-learn's `neg_` scorers, so that higher is better."""
        low, high = self.bounds
        meaning = f"{self.meaning} Here it has a minus sign, so that higher is better."
        return replace(
            self, name=name, negated=True, higher_is_better=True, bounds=(-high, 0 - low), meaning=meaning
        )

    def signed(self, score: Any) -> Any:
        """A score, or a difference of scores, signed so that greater is better."""
        return signed(score, self.higher_is_better)

    @property
    def best(self) -> float:
        """The score of perfect predictions, or infinity if that isn't known."""
        return self.bounds[1] if self.higher_is_better else self.bounds[0]

    @property
    def worst(self) -> float:
        """The bound on the bad side of its scores, or an infinity if there is none."""
        return self.bounds[0] if self.higher_is_better else self.bounds[1]

    @property
    def is_skill(self) -> bool:
        """Whether it is relative to the best constant of the test rows themselves, as R² is."""
        return self.bounds == (-math.inf, 1)

    @cached_property
    def key(self) -> str:
        """A fingerprint that is equal only for metrics with equal scores on a given table."""
        return digest((self.name, self.needs, self.positive, self.function, self.settings))

    def method_in(self, responses: Responses) -> str:
        """The name of the response that it reads: the first of those it can read that `responses` has."""
        for method in self.needs:
            if method in responses:
                return method
        raise ValueError(f"{self.name} needs {' or '.join(self.needs)}, which the predictions lack")

    def score(self, truth: np.ndarray, responses: Responses, weights: Weights) -> float:
        """The score on some rows. Where they don't define it, this raises instead of giving NaN."""
        method = self.method_in(responses)
        response = responses[method]
        value = math.nan
        # scikit-learn computes in single precision when given that, which a shortcut doesn't mirror.
        if self.shortcut and (self.ranks or self.reads_labels or response.dtype == np.float64):
            value = self.shortcut(truth, response, weights)
        if not math.isfinite(value):
            if not self.function and response.dtype.kind == "f" and not np.isfinite(response).all():
                raise ValueError(f"the model's {method} gave values that are missing or infinite")
            value = self.compute(truth, response, weights)
        if not math.isfinite(value):
            raise ValueError(f"{self.name} is {value} on these predictions")
        return -value if self.negated else value

    def score_within(self, folds: Iterable[tuple[np.ndarray, Responses, Weights]]) -> float:
        """A score such as the AUC, pooled over the pairs of rows that share a fold. NaN if there are none.

        Each of `folds` is its truth, responses and weights. A pair from two folds would compare the outputs
        of two models, which have no common scale.
        """
        assert self.pair_counts is not None
        counts = [
            self.pair_counts(truth, responses[self.method_in(responses)], weights)
            for truth, responses, weights in folds
        ]
        concordant, total = np.sum(counts, axis=0)
        return float(concordant / total) if total > 0 else math.nan

    def score_or_nan(self, truth: np.ndarray, responses: Responses, weights: Weights) -> float:
        """The score, or NaN on rows that don't define it. The cause is logged."""
        try:
            with quietly():
                return self.score(truth, responses, weights)
        except Exception:  # The user's function may raise anything.
            logging.getLogger(__name__).debug("%s failed on %d rows", self.name, len(truth), exc_info=True)
            return math.nan
