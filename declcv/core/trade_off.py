"""What each threshold on a score trades: the true positives against the false ones."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class TradeOff:
    """The weight of the true and the false positives at each distinct score, from the highest down."""

    thresholds: np.ndarray
    true: np.ndarray
    """The total weight of the positive rows that score at least each threshold."""
    false: np.ndarray
    """The same for the negative rows."""

    @classmethod
    def of(cls, is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> "TradeOff":
        """The true and false positives at each distinct score. Rows of weight 0 give no threshold."""
        weights = np.ones(len(scores)) if weights is None else weights
        order = np.flatnonzero(weights)[np.argsort(-scores[weights != 0])]
        descending = scores[order]
        last_of_each = np.append(np.flatnonzero(descending[1:] != descending[:-1]), len(order) - 1)
        true = np.cumsum((weights * is_positive)[order])
        false = np.cumsum((weights * ~is_positive)[order])
        return cls(descending[last_of_each], true[last_of_each], false[last_of_each])

    @property
    def has_both_classes(self) -> bool:
        """Whether both positive and negative rows have weight, without which no rate is defined."""
        return bool(self.true[-1] and self.false[-1])

    @property
    def sensitivity(self) -> np.ndarray:
        """At each threshold, the share of the positive rows that is called positive."""
        return self.true / self.true[-1]

    @property
    def specificity(self) -> np.ndarray:
        """At each threshold, the share of the negative rows that is called negative."""
        return 1 - self.false / self.false[-1]

    @property
    def precision(self) -> np.ndarray:
        """At each threshold, the share of the rows called positive that truly are."""
        return self.true / (self.true + self.false)

    def counts_at(self, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The true and the false positives at any thresholds."""
        reached = np.searchsorted(-self.thresholds, -thresholds, "right")
        return np.append(0, self.true)[reached], np.append(0, self.false)[reached]
