"""What `report.json` holds about the features' importance and the coefficients."""

from declcv.analyses.labels import Label
from declcv.statistics.records import Real, Record

INTERCEPT = "(intercept)"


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
    """The class that a greater value speaks for, or which of several targets it is for."""
    value: Real
    """The coefficient in the winner, refitted on all rows."""
    mean: Real
    std: Real
    range: tuple[Real, Real]
    """Like `mean` and `std`, over the winner's fits on the outer training sets."""


class ImportanceRecord(Record):
    importance: list[Importance] = []
    coefficients: list[Coefficient] = []
