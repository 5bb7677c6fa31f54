"""One column of the target as checks, analyses and figures see it: labels or amounts.

A target of classes or of numbers is one variable. Other kinds have several, and code that is written for a
variable serves them all.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from declcv.phrases import listed, short_text

_MOST_INDICATORS = 20


@dataclass(frozen=True, eq=False)
class Variable(ABC):
    name: str
    values: np.ndarray
    """A number for each row. Labels are coded by their position."""
    positive: Any = field(default=None, kw_only=True)
    """The positive label, if there is one."""
    column_type: ClassVar[str]
    """What a feature with such values is called under `data.types`."""

    def take(self, rows: np.ndarray) -> Self:
        """The variable on just these rows."""
        return replace(self, values=self.values[rows])

    def column(self) -> pd.Series:
        """The values as the table has them."""
        return pd.Series(self.values)

    @abstractmethod
    def comparable(self) -> np.ndarray:
        """The values on a scale on which outliers don't dominate, for `distances`."""

    @abstractmethod
    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """How unlike pairs of `comparable` values are, from 0 to 1."""

    @abstractmethod
    def indicators(self) -> list[np.ndarray]:
        """Series of numbers whose means differ between two sets of rows if the variable does."""

    @abstractmethod
    def bands(self) -> tuple[np.ndarray, list[str]]:
        """A code for each row's label, or for its third of the amounts, and the name of each code."""

    @abstractmethod
    def describe(self) -> str:
        """Its values in a few words."""


@dataclass(frozen=True, eq=False)
class Labels(Variable):
    """A variable whose values are positions in the sorted `labels`."""

    labels: np.ndarray
    column_type = "categorical"

    def column(self) -> pd.Series:
        return pd.Series(pd.Categorical.from_codes(self.values, self.labels))

    def comparable(self) -> np.ndarray:
        """The labels' codes as they are, since labels are only ever equal or not."""
        return self.values

    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """1 for each pair of different labels, and 0 for equal ones."""
        return 1.0 * (first != second)

    def indicators(self) -> list[np.ndarray]:
        """For each of the commonest labels, a mask of the rows that have it."""
        commonest = np.argsort(-np.bincount(self.values), kind="stable")[:_MOST_INDICATORS]
        return [self.values == code for code in commonest]

    def bands(self) -> tuple[np.ndarray, list[str]]:
        """Each row's label code and the name of each code, by which a figure colours the rows."""
        return self.values, [f"class {label}" for label in self.labels.tolist()]

    def describe(self) -> str:
        """The classes with their counts, as in "classes no (90), yes (10, positive)"."""
        counts = np.bincount(self.values, minlength=len(self.labels))
        parts = []
        for label, count in zip(self.labels.tolist(), counts.tolist(), strict=True):
            role = ", positive" if label == self.positive else ""
            parts.append(f"{short_text(label)} ({count:,}{role})")
        return f"classes {listed(parts)}"


@dataclass(frozen=True, eq=False)
class Amounts(Variable):
    """A variable whose values are numbers."""

    column_type = "numeric"

    def comparable(self) -> np.ndarray:
        """The amounts as ranks between 0 and 1, so that outliers don't dominate a comparison of rows."""
        return ranked(self.values.ravel()).reshape(self.values.shape)

    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """How far apart each pair of ranks is, from 0 to 1."""
        return np.abs(first - second)

    def indicators(self) -> list[np.ndarray]:
        """Just the ranks, whose mean differs between two sets of rows if one has greater amounts."""
        return [self.comparable()]

    def bands(self) -> tuple[np.ndarray, list[str]]:
        """Each row's third of the amounts, from 0, and the thirds' names, by which a figure colours rows."""
        thirds = np.searchsorted(np.quantile(self.values.astype(float), [1 / 3, 2 / 3]), self.values)
        return thirds, ["low target", "middle", "high"]

    def describe(self) -> str:
        return (
            f"numbers from {short_text(float(self.values.min()))} to {short_text(float(self.values.max()))}"
        )


def ranked(values: np.ndarray) -> np.ndarray:
    """Ranks between 0 and 1. Equal values share the middle of their ranks."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[codes]
