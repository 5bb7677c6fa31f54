"""The blend's keys of `report.json`. The final members are under `best`."""

from declcv.report.model import Member
from declcv.statistics.records import Comparison, Estimated, Record


class BlendSummary(Record):
    criterion: str
    """The metric on which the members were chosen."""
    folds: list[list[Member]] = []
    """For a nested search: the members that each outer fold chose, the heaviest first."""
    single: Estimated | None = None
    """The estimate of the first metric that `select: best` gives on the same folds, if it gives one."""
    comparison: Comparison | None = None
    """For a nested search: the blend's estimate less `single`. Without nesting, the blend could not lose."""
    left_out: list[str] = []
    """The models that competed only on their own, since they lack the response that is averaged."""


class BlendRecord(Record):
    blend: BlendSummary | None = None
