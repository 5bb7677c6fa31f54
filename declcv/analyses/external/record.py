"""What `report.json` holds about the test table."""

from declcv.statistics.records import Estimated, Real, Record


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

    @property
    def metrics_and_rates(self) -> dict[str, Estimated]:
        """The metrics, and then those of the threshold's rates that aren't among them."""
        return self.metrics | {name: rate for name, rate in self.rates.items() if name not in self.metrics}


class ExternalRecord(Record):
    test: ExternalScores | None = None
