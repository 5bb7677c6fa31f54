"""What `report.json` holds about the prediction intervals."""

from declcv.analyses.labels import Label
from declcv.statistics.records import Estimated, Real, Record


class Coverage(Record):
    """The prediction intervals of some rows, which count by their weights."""

    rows: int
    coverage: Estimated
    """The share of the actual values that lie within their bounds."""
    width: Real
    """The mean distance between the bounds."""


class PartCoverage(Coverage):
    """That of the rows which have one value, or one range of values, in a column."""

    column: str
    value: Label | None


class TableCoverage(Coverage):
    """That of all the predictions for a table."""

    by_size: list[PartCoverage]
    """In each quarter of the predictions, from the least up."""


class AppliedInterval(TableCoverage):
    """That of the outer test rows, whose bounds were learned without them."""

    level: Real
    inner: str | None = None
    """The folds on which the bounds were learned within each training set, in words."""
    subgroups: list[PartCoverage] = []
    test: TableCoverage | None = None
    """The refitted winner's, on `data.test`."""


class IntervalRecord(Record):
    prediction_interval: AppliedInterval | None = None
