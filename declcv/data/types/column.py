"""A column that has been given a type, and the settings that it is read with."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from declcv.data.types.cells import NUMERIC_MARKERS, Cells, as_series
from declcv.spec.models.data import Kind


@dataclass(frozen=True)
class Style:
    """How a table writes its values."""

    missing: Collection[str] | None = None
    """The codes in `data.missing`, or `None` if it is not set."""
    keeps_markers: bool = False
    """Whether `missing` adds to the usual markers among numbers, dates and booleans, or replaces them."""
    date_format: str | None = None
    decimal: str | None = None
    """The decimal mark, if it is given or the table's first rows show it."""
    usual_decimal: str | None = None
    """The mark for numbers that read either way."""
    points_group: bool = False
    """Whether `1.234` may well be a thousand and more, as in a file with semicolons."""
    day_first: bool | None = None
    """The order for dates that read either way."""
    unit: str | None = None
    """The only unit that numbers may carry: `""` for none, or `None` for any."""

    @property
    def numeric_markers(self) -> Collection[str]:
        """The texts that mean a missing value among numbers, dates and booleans."""
        if self.missing is None:
            return NUMERIC_MARKERS
        return {*self.missing, *NUMERIC_MARKERS} if self.keeps_markers else self.missing


@dataclass(frozen=True)
class Flaw:
    """What is wrong with some cells. `message` follows "column X has VALUE"."""

    rows: np.ndarray
    message: str
    remedies: tuple[str, ...]
    once: bool = False
    """Whether a message shows the first row only, as the others would add nothing."""


@dataclass
class Column:
    """A column with a type. One with a `flaw` holds its text."""

    values: pd.Series
    kind: Kind
    flaw: Flaw | None = None
    notes: list[str] = field(default_factory=list)
    """Remarks for the report, each of which follows the words "column X"."""
    decimal: str | None = None
    """The decimal mark, if the cells or the style settled it."""
    day_first: bool | None = None
    """Whether the day came before the month, if the cells have their year last."""
    unit: str | None = None
    """The unit that the numbers were written with."""
    integers: pd.Series | None = None
    """The same numbers as nullable integers, if a gap made floats of them and some are too long for that."""
    clock: pd.Series | None = None
    """Each date's local time as it was written, if the offsets vary, so that `values` had to be in UTC."""


def flawed(cells: Cells, wrong: np.ndarray, message: str, *remedies: str, once: bool = False) -> Column:
    """A column that keeps its text, with a flaw in the cells where `wrong` is true."""
    return Column(as_series(cells), "categorical", Flaw(np.flatnonzero(wrong), message, remedies, once))
