"""What `report.json` holds about the permutation test."""

from declcv.statistics.records import Real, Record


class PermutationTest(Record):
    n: int
    p_value: Real
    shuffle: str
    """How the target was shuffled, in words."""
    scores: list[Real]
    """The estimate of the first metric on each shuffled target."""


class PermutationRecord(Record):
    permutation_test: PermutationTest | None = None
