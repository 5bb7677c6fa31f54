"""What `report.json` holds about the learning curve."""

from declcv.statistics.records import Estimated, Record


class CurvePoint(Record):
    rows: int
    """The mean size of the training sets."""
    metrics: dict[str, Estimated]


class LearningCurveRecord(Record):
    learning_curve: list[CurvePoint] = []
