"""What `report.json` holds about the test table."""

from operator import not_

from pydantic import Field

from declcv.report.counts import Counts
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
    rows_expected: Real | None = Field(default=None, exclude_if=lambda rows: rows is None)
    """How many such rows chance would give, from how often the training rows repeat each other."""
    rows_by_chance: int = 0
    """The most that could be chance: three standard deviations above that."""
    ids: int | None = None
    groups: int | None = None
    times: int | None = None
    """Rows that are no later than the last training row."""

    @property
    def chance_in_words(self) -> str:
        """How many shared rows chance would give, in brackets."""
        expected = f"{self.rows_expected or 0:,.0f}"
        limit = f", and up to {self.rows_by_chance:,}" if self.rows_by_chance else ""
        return f"(chance would give {expected}{limit})"


class ExternalScores(Record):
    """The winner, refitted on all training rows, on the table of `data.test`."""

    rows: int
    excluded: int = 0
    """The rows that `where` left out, which `rows` doesn't count."""
    hash: str
    counts: Counts | None = Field(default=None, exclude_if=not_)
    metrics: dict[str, Estimated]
    failed_metrics: dict[str, str] = {}
    rates: dict[str, Estimated] = {}
    """With a threshold: sensitivity, specificity and the predictive values."""
    shared: Shared
    moved: list[Shift] = []
    """The features whose distribution differs beyond chance, the most changed first."""
    target_moved: Shift | None = None
    notes: list[str] = []


class ExternalRecord(Record):
    test: ExternalScores | None = None
