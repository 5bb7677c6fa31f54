"""What `report.json` holds about a forecast."""

from declcv.statistics.records import Real, Record


class PartScore(Record):
    """The scores of one series, or of one period."""

    name: str
    """The series' id, or the period's first and last time."""
    rows: int
    score: Real
    baseline: Real


class ForecastScores(Record):
    horizon: int
    season: int | None = None
    metric: str | None = None
    """What the series and periods are scored by: the spec's first metric that is a mean over rows, if any."""
    series: list[PartScore] = []
    """Each series that the metric can score, if there are groups."""
    periods: list[PartScore] = []
    """Each tested time or, if they are many, each stretch of them."""


class ForecastRecord(Record):
    forecast: ForecastScores | None = None
