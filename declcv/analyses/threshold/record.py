"""What `report.json` holds about the threshold."""

from pydantic import Field

from declcv.statistics.records import Estimated, Real, Record


class NetBenefit(Record):
    """True positives per row, less the false ones weighted by the threshold's odds."""

    mean: Real
    interval: tuple[Real, Real]
    all_positive: Real
    """The net benefit of calling every row positive. Calling none gives 0."""
    useful: tuple[Real, Real] | None = None
    """The longest range of thresholds over which the model beats calling all rows positive, or none."""


class AppliedThreshold(Record):
    value: Real
    """The refitted winner's threshold."""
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


class ThresholdRecord(Record):
    threshold: AppliedThreshold | None = None
