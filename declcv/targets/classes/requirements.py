"""The classes that test rows must hold for a metric to mean anything on them."""

from dataclasses import dataclass

import numpy as np

from declcv.core.metric import Requirement


@dataclass(frozen=True)
class PositiveRow(Requirement):
    """Asks for a row of the class at position `positive`."""

    words: str = "a row of the positive class"
    positive: int | None = None

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        return super().is_met(truth) and bool((truth == self.positive).any())

    def scarce_rows(self, truth: np.ndarray) -> list[np.ndarray]:
        """A mask of the positive rows, whose number limits how well the score is known."""
        return [truth == self.positive]


@dataclass(frozen=True)
class EveryClass(Requirement):
    """Asks for all `count` classes of the data or, without a count, for all that any test fold has."""

    words: str = "a row of every class"
    count: int | None = None

    def is_met(self, truth: np.ndarray, among: np.ndarray | None = None) -> bool:
        """Whether these rows have every class: all `count`, or else all that are `among` the test folds'
        rows.

        Given neither, two classes will do.
        """
        if not super().is_met(truth):
            return False
        if self.count is None and among is None:
            return _count_classes(truth) >= 2
        return _count_classes(truth) == (self.count or _count_classes(among))

    def scarce_rows(self, truth: np.ndarray) -> list[np.ndarray]:
        """A mask of each class's rows. The fewest of them limit how well the score is known."""
        return [truth == label for label in np.flatnonzero(np.bincount(truth))]


def _count_classes(truth: np.ndarray | None) -> int:
    return int(np.count_nonzero(np.bincount(np.asarray(truth))))
