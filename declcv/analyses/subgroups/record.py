"""What `report.json` holds about the subgroups."""

from declcv.analyses.labels import Label
from declcv.statistics.records import Estimated, Real, Record


class Subgroup(Record):
    column: str
    value: Label | None
    """The rows' value, a range of numbers in words, or `None` for the rows that have no value."""
    rows: int
    metrics: dict[str, Estimated]
    """The spec's metrics and, with a threshold, its rates."""
    too_small: dict[str, str] = {}
    """What the subgroup lacks, for each metric that it has no score for."""


class Gap(Record):
    """The difference between the two subgroups of a column whose scores differ most clearly."""

    column: str
    metric: str
    higher: Label | None
    lower: Label | None
    difference: Real
    interval: tuple[Real, Real]
    p_value: Real
    """Like the interval, it is adjusted for all the column's pairs of subgroups and all the metrics."""


class SubgroupRecord(Record):
    subgroups: list[Subgroup] = []
    subgroup_gaps: list[Gap] = []
