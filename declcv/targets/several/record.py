"""Each target's own scores, as `report.json` holds them."""

from declcv.statistics.records import Estimated, Real, Record


class TargetScores(Record):
    """One of several targets, scored by itself. Each mapping is by the name of a metric of one target."""

    name: str
    metrics: dict[str, Estimated]
    """It lacks a metric that this target's test rows don't define."""
    baselines: dict[str, Real]
    positives: int | None = None
    """For a label: the rows that have it."""
    test: dict[str, Estimated] = {}
    """The final model's scores on the test table, if there is one."""


class TargetsRecord(Record):
    targets: list[TargetScores] = []
    """Empty unless there are several targets."""
