"""What `report.json` holds of the description of the rows."""

from typing import Literal

from declcv.analyses.labels import Label
from declcv.statistics.records import Real, Record


class LevelCount(Record):
    level: Label
    count: int


class ColumnSummary(Record):
    """One column in one set of rows. It has `quartiles` or `levels`, or neither if it is free text."""

    column: str
    missing: int
    quartiles: tuple[Real, Real, Real] | tuple[str, str, str] | None = None
    """The middle one is the median. Dates are text."""
    mean: Real | None = None
    std: Real | None = None
    """The sample standard deviation."""
    levels: list[LevelCount] = []
    others: int = 0
    """The rows whose value is too rare to be among `levels`."""


class DescribedRows(Record):
    """The rows of one table: all of them, or those with one outcome."""

    table: Literal["training", "test"]
    outcome: Label | None = None
    """A class, or a range of a number. `None` stands for all rows."""
    rows: int
    columns: list[ColumnSummary]
    """All sets of rows have the same columns and levels, in the same order."""


class Description(Record):
    by: str | None
    """The column of the target that divides the rows, unless it has too many values."""
    groups: list[DescribedRows]


class DescribeRecord(Record):
    describe: Description | None = None
