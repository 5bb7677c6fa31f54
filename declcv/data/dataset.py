"""A table with its roles assigned: what the rest of declcv knows of the data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from declcv.data.fingerprint import exact_key
from declcv.errors import Place
from declcv.spec.models.data import Kind


@dataclass(frozen=True, eq=False)
class Dataset:
    """The features, target and roles of every row, in file order."""

    X: pd.DataFrame
    """The features, on a `RangeIndex`, with a DataFrame's own dtypes, or those that pandas gives a file's."""
    kinds: dict[str, Kind]
    """The type of each feature. Booleans are `categorical`."""
    y: np.ndarray
    """Numbers or booleans in their own dtype; text labels as objects."""
    target: str
    classes: np.ndarray | None
    """The sorted distinct labels, or `None` for regression."""
    positive: Any
    """The positive one of `classes`, if the spec or the labels settle it, else `None`."""
    groups: np.ndarray | None
    """Codes from 0, in the sort order of the ids. They include the effect of `group_duplicates`."""
    time: np.ndarray | None
    """The rank, from 0, of each row's time among the sorted distinct times."""
    weights: np.ndarray | None
    fold: np.ndarray | None
    """The `test_fold` of a `PredefinedSplit`: integers, with -1 for rows that only train."""
    unused: pd.DataFrame
    """The columns that are neither features nor have a role."""
    fingerprint: str
    """A hash of the features, target and roles. It doesn't depend on the file's format or dialect."""
    reading: dict[str, Any]
    """How the file was read, as JSON values."""
    notes: tuple[str, ...]
    """What a reader of the report should know of the reading, such as a marker kept as a value."""
    place: Callable[[int, str], Place]
    """Where the cell at a row position and column name is in the file."""
    matched: Callable[[str], str | None]
    """The feature that a name typed in the spec means, despite case, stray spaces or accent form."""

    @cached_property
    def key(self) -> str:
        """A hash of all that a model can see, for the cache."""
        return exact_key(self.fingerprint, self.X)

    @property
    def rows(self) -> int:
        return len(self.y)
