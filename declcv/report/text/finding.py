"""A labelled point of a report, and the wording that all parts of a report share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from declcv.phrases import number, span
from declcv.statistics.records import Estimated


@dataclass(frozen=True)
class Listing:
    """A small table. `align` has `<` or `>` for each column."""

    header: Sequence[str]
    align: str
    rows: Sequence[Sequence[str]]

    @property
    def width(self) -> int:
        """The characters in a line of it as text, with two spaces between its columns."""
        columns = zip(self.header, *self.rows, strict=True)
        return sum(max(map(len, cells)) + 2 for cells in columns) - 2

    def without_empty_columns(self) -> "Listing":
        filled = [i for i in range(len(self.header)) if any(row[i] for row in self.rows)]
        return Listing(
            [self.header[i] for i in filled],
            "".join(self.align[i] for i in filled),
            [[row[i] for i in filled] for row in self.rows],
        )


@dataclass(frozen=True)
class Finding:
    """One labelled point: a sentence, a table, or both."""

    label: str
    text: str = ""
    tone: Literal["plain", "good", "warn", "bad"] = "plain"
    listing: Listing | None = None
    detail: bool = False
    """Whether only the verbose summary has it."""


def scale(score: Estimated) -> float:
    """The size that settles the decimals of an estimate and of the numbers beside it."""
    return max(abs(score.mean), (score.interval[1] - score.interval[0]) / 2)


def with_interval(score: Estimated) -> str:
    """An estimate as text, such as "0.91 (0.88 to 0.94)"."""
    return f"{number(score.mean, scale(score))} ({span(score.interval, scale(score))})"


def p_in_words(value: float) -> str:
    """Such as "p = 0.03" or "p < 0.001"."""
    text = p_value(value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def p_value(value: float) -> str:
    """A p-value to two digits, or to as many as show which side of 0.05 it is on."""
    if value < 0.001:
        return "< 0.001"
    texts = (f"{value:.{digits}g}" for digits in range(2, 14))
    return next(text for text in texts if (float(text) < 0.05) == (value < 0.05))
