"""The strata of `validation.stratify_by`."""

import numpy as np
import pandas as pd

from declcv.data import Dataset
from declcv.errors import Problem, SpecError, suggest

_MOST_VALUES = 10
"""A number with more distinct values than this is cut at its quintiles."""


def strata_of(data: Dataset, name: str) -> np.ndarray:
    """Each row's stratum by the column `name`, as a code. A number with many values gives its quintiles.

    Rows whose value is missing are a stratum of their own.
    """
    key = ("validation", "stratify_by")
    if (column := data.column(name)) is None:
        raise SpecError(Problem(f"the data has no column {name!r}", suggest(name, data.column_names), key))
    measured = column.dtype.kind in "iufMm" and data.kinds.get(str(column.name)) != "categorical"
    if measured and column.nunique() > _MOST_VALUES:
        quintiles = pd.qcut(column, 5, duplicates="drop")
        # Where most rows have one value, as with many zeros, all quintiles coincide.
        column = quintiles if quintiles.nunique() > 1 else column == column.mode()[0]
    sortable = column.astype(str) if column.dtype == object else column
    codes = pd.factorize(sortable, sort=True, use_na_sentinel=False)[0]
    if (counts := np.bincount(codes)).max() < 2 or len(counts) < 2:
        what = "the same value" if len(counts) < 2 else "another value"
        hint = "stratify by a column whose values recur"
        raise SpecError(Problem(f"{name!r} has {what} in every row, so it gives no strata", hint, key))
    return codes
