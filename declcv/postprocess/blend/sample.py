"""The out-of-fold rows on which blends are tried. A few weights need no more than some thousands."""

from dataclasses import replace

import numpy as np
import pandas as pd

from declcv.core.metric import Metric
from declcv.core.predictions import Predictions, divide_by_fold

ENOUGH_ROWS = 25_000
ENOUGH_SORTED_ROWS = 5_000
"""For a metric of ranks or of labels, which takes longer on each row, and which no one row moves much."""
ENOUGH_OF_A_STRATUM = 500


def sampled_rows(predictions: Predictions, strata: np.ndarray | None, metric: Metric) -> np.ndarray:
    """A mask of the predictions on which blends are tried: all or, if they are many, an even sample.

    `strata` has a code for each prediction, such as its class. The sample takes every k-th row of each fold
    and stratum, with k so small that the rarest stratum keeps enough rows.
    """
    codes = np.zeros(len(predictions), int) if strata is None else strata
    weights = predictions.weights_or_ones
    sums = np.bincount(codes, weights)
    squares = np.bincount(codes, weights**2)
    # Rows with uneven weights tell as much as fewer rows.
    effective_rows = sums[sums > 0] ** 2 / squares[sums > 0]
    enough = ENOUGH_SORTED_ROWS if metric.ranks or metric.reads_labels else ENOUGH_ROWS
    stride = int(min(effective_rows.sum() / enough, effective_rows.min() / ENOUGH_OF_A_STRATUM))
    if stride < 2:
        return np.ones(len(predictions), bool)
    # In the table's own order, every k-th row could be the same day of the week.
    order = np.random.default_rng(0).permutation(len(predictions))
    cells = pd.DataFrame({"fold": predictions.fold_of, "stratum": codes}).iloc[order]
    return cells.groupby(["fold", "stratum"]).cumcount().sort_index().to_numpy() % stride == 0


def sample_of(predictions: Predictions, rows: np.ndarray) -> Predictions:
    """The predictions that a mask marks, still in their folds."""
    sample = predictions.subset(rows)
    by_fold = divide_by_fold(sample.responses, np.bincount(predictions.fold_of[rows]))
    return replace(sample, by_fold=by_fold, pooled=predictions.pooled, partial=predictions.partial)
