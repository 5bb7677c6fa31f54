"""The results of the analyses, in the form in which `report.json` holds them."""

from pydantic import Field

from declcv.statistics.records import Estimated, Real, Record

Label = bool | int | float | str


class Shift(Record):
    """The kind of row whose share differs most between the training table and the test table."""

    column: str
    rows: str
    """Which rows, such as `above 60` or `missing`."""
    train: Real
    test: Real


class Shared(Record):
    """How many rows of the test table have something in common with the training table."""

    rows: int
    """Rows with the features and the target of a training row."""
    rows_by_chance: int = 0
    """How many such rows could be chance, given how often the training rows repeat each other."""
    ids: int | None = None
    groups: int | None = None
    times: int | None = None
    """Rows that are no later than the last training row."""


class ExternalScores(Record):
    """The winner, refitted on all training rows, on the table of `data.test`."""

    rows: int
    excluded: int = 0
    """The rows that `where` left out, which `rows` doesn't count."""
    hash: str
    metrics: dict[str, Estimated]
    failed_metrics: dict[str, str] = {}
    rates: dict[str, Estimated] = {}
    """With a threshold: sensitivity, specificity and the predictive values."""
    shared: Shared
    moved: list[Shift] = []
    """The features whose distribution differs beyond chance, the most changed first."""
    target_moved: Shift | None = None
    notes: list[str] = []


class NetBenefit(Record):
    """True positives per row, less the false ones weighted by the threshold's odds."""

    mean: Real
    interval: tuple[Real, Real]
    all_positive: Real
    """That of calling every row positive. Calling none gives 0."""
    useful: tuple[Real, Real] | None = None
    """The longest range of thresholds over which the model beats both."""


class AppliedThreshold(Record):
    value: Real
    """That of the refitted winner."""
    folds: list[Real]
    inner: str | None = None
    """The folds on which it was tuned within each training set, in words."""
    scale: str = "probability"
    """`score` for a model that has only a decision function."""
    fold_scales: list[str] = Field(default=[], exclude_if=lambda scales: not scales)
    """The scale of each of `folds`, if some fold chose a model with another one than the winner's."""
    rates: dict[str, Estimated] = {}
    """Sensitivity, specificity and the predictive values, over all out-of-fold predictions."""
    net_benefit: NetBenefit | None = None
    notes: list[str] = []

    @property
    def folds_on_scale(self) -> list[float]:
        """Those of the folds' thresholds that are on the scale of `value`."""
        scales = self.fold_scales or [self.scale] * len(self.folds)
        return [value for value, scale in zip(self.folds, scales, strict=True) if scale == self.scale]


class Subgroup(Record):
    column: str
    value: Label | None
    """The rows' value, a range of numbers in words, or `None` for the rows that have no value."""
    rows: int
    metrics: dict[str, Estimated]
    too_small: dict[str, str] = {}
    """What the part lacks, for each metric that it has no score for."""


class Gap(Record):
    """The difference between the two parts of a column whose scores differ most clearly."""

    column: str
    metric: str
    higher: Label | None
    lower: Label | None
    difference: Real
    interval: tuple[Real, Real]
    p_value: Real
    """Like the interval, it is adjusted for all the pairs of parts, among which this one was picked."""


class Importance(Record):
    feature: str
    mean: Real
    """How much worse the first metric is when the feature is shuffled."""
    interval: tuple[Real, Real]
    correlated_with: list[str] = []
    """Features that can stand in for this one, so that each may look less important than it is."""


class Coefficient(Record):
    term: str
    """A column of the model's input, after preprocessing."""
    label: Label | None = None
    """The class that a greater value speaks for."""
    value: Real
    """In the winner, refitted on all rows."""
    mean: Real
    std: Real
    range: tuple[Real, Real]
    """Like `mean` and `std`, over the winner's fits on the outer training sets."""


class PermutationTest(Record):
    n: int
    p_value: Real
    shuffle: str
    """How the target was shuffled, in words."""
    scores: list[Real]
    """The estimate of the first metric on each shuffled target."""


class CurvePoint(Record):
    rows: int
    """The mean size of the training sets."""
    metrics: dict[str, Estimated]
