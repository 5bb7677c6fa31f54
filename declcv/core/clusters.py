"""Clusters: sets of rows whose errors may move together, but are independent of the other sets'.

A cluster is a row, a group or a stretch of time. Standard errors are taken over clusters.
"""

import numpy as np

ROWS = "rows"
GROUPS = "groups"
STRETCHES = "stretches of time"


def dense_codes(values: np.ndarray) -> np.ndarray:
    """Each value's rank, from 0, among the distinct values."""
    if values.dtype.kind in "iu" and values.min() >= 0 and values.max() < 100 * len(values):
        return (np.cumsum(np.bincount(values) > 0) - 1)[values]  # Counting is quicker than sorting.
    return np.unique(values, return_inverse=True)[1]


def effective_count(weights: np.ndarray) -> float:
    """Kish's effective sample size: the number of equal weights whose mean would be as precise."""
    return float(1 / ((weights / weights.sum()) ** 2).sum())


def stretches_of_time(time: np.ndarray) -> np.ndarray:
    """Each row's stretch of time, numbered from 0. Of T distinct times, about ∛T in a row make a stretch.

    Longer stretches would be too few for a steady variance, and shorter ones would miss lasting errors.
    """
    ranks = dense_codes(time)
    length = round((ranks.max() + 1) ** (1 / 3))
    return ranks // length
