"""Scores, intervals and comparisons, in the form in which `report.json` holds them."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

from declcv.core.metric import signed


def rounded(value: float) -> float:
    """The value to 12 significant digits, which drops the noise of the last few bits."""
    return float(f"{value:.12g}") + 0.0


Real = Annotated[float, AfterValidator(rounded)]


class Record(BaseModel):
    """An immutable part of `report.json`."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Score(Record):
    """One metric over the folds."""

    mean: Real
    std: Real | None = None
    """The population standard deviation of the folds. A pooled metric has none."""
    folds: list[Real | None] = []
    """`None` for a fold that is not estimable, such as a centre without events for the AUC."""
    pooled: bool = False
    """Whether `mean` was computed once, on the predictions of all folds."""

    def by_fold(self, ran: Sequence[int] | None = None) -> dict[int, float]:
        """The score of each fold that has one. `ran` has the folds' numbers, if only some were run."""
        numbered = zip(ran or range(len(self.folds)), self.folds, strict=True)
        return {fold: score for fold, score in numbered if score is not None}


class Estimated(Score):
    """A score with its uncertainty."""

    interval: tuple[Real, Real]
    """The 95% interval."""
    interval_method: str
    higher_is_better: bool
    ideal: Real | None = None
    """The best value of a metric that has no better direction."""
    train_folds: list[Real] | None = None
    per_row: Real | None = None
    """Where one test fold has over twice the rows of another: the score with every row counting the same."""

    def signed(self, score: float) -> float:
        """A score on this metric, or a difference of two, signed so that greater is better."""
        return signed(score, self.higher_is_better)


class CentreScore(Record):
    """The first metric on one centre's rows, with the 95% interval that they give as a test table."""

    score: Real
    interval: tuple[Real, Real]


class Fold(Record):
    """One outer fold: its numbers of training and test rows, and what identifies them."""

    train: int
    test: int
    fingerprint: str
    """A hash of the positions of the training and test rows."""
    unordered_fingerprint: str | None = None
    """With a time, the same hash of the sorted positions. The features set the order of one time's rows."""
    name: str | None = None
    """The test rows' groups, if they are few, or their dates."""


class Baseline(Record):
    """What can be scored on the same folds without the features."""

    strategy: str
    """What it predicts for the first metric."""
    strategies: dict[str, str] = {}
    """What it predicts for each metric, by the metric's name."""
    metrics: dict[str, Estimated]

    def words(self, metric: str) -> str:
        """What the baseline of a metric predicts."""
        return self.strategies.get(metric, self.strategy)


class Comparison(Record):
    """Two models on the first metric, paired on the same test rows."""

    a: str
    b: str
    difference: Real
    """The score of `a` less that of `b`."""
    interval: tuple[Real, Real]
    """The 95% interval, adjusted as the p-value is, so that it excludes 0 just when that is under 0.05."""
    p_value: Real
    """Two-sided, and Holm-adjusted over all the pairs of models."""
    method: str

    @property
    def distinct(self) -> bool:
        return self.p_value < 0.05
