"""A table with its roles assigned: what the rest of declcv knows of the data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.past import Past
from declcv.core.target import Target
from declcv.data.fingerprint import exact_key
from declcv.data.handmade_lags import HandmadeLag
from declcv.data.names import Names
from declcv.data.schema.model import Schema
from declcv.errors import Place
from declcv.spec.models.data import Forecast, Kind


@dataclass(frozen=True, eq=False)
class Dataset:
    """The features, target and roles of every row, in file order."""

    X: pd.DataFrame
    """The features, on a `RangeIndex`, with a DataFrame's own dtypes, or those that pandas gives a file's."""
    kinds: dict[str, Kind]
    """The type of each feature. Booleans are `categorical`."""
    y: np.ndarray
    """The target's values as `fit` gets them: numbers or booleans in their own dtype, and text as objects."""
    target: Target
    groups: np.ndarray | None
    """Codes from 0, in the sort order of the ids. They include the effect of `group_duplicates`."""
    time: np.ndarray | None
    """The rank, from 0, of each row's time among the sorted distinct times."""
    weights: np.ndarray | None
    fold: np.ndarray | None
    """The `test_fold` of a `PredefinedSplit`: integers, with -1 for rows that only train."""
    group_names: np.ndarray | None
    """The id of each code in `groups`, unless `group_duplicates` has changed them."""
    times: pd.Index | None
    """The sorted distinct times."""
    fold_names: dict[int, str] | None
    """The word for each code in `fold`, if the folds have words."""
    unused: pd.DataFrame
    """The columns that are neither features nor have a role, and the ids."""
    with_role: pd.DataFrame
    """The target and the other columns that have a role, with their types."""
    ids: pd.DataFrame
    """The id columns: as a file spells them, or as a DataFrame holds them."""
    file_rows: np.ndarray
    """Each row's position in the file, from 0."""
    excluded: int
    """How many rows `where` has left out."""
    fingerprint: str
    """A hash of the features, target and roles. It doesn't depend on the file's format or dialect."""
    reading: dict[str, Any]
    """How the file was read, as JSON values."""
    schema: Schema
    """The schema of the training table, which reads any later one. A test table has that one too."""
    notes: tuple[str, ...]
    """What a reader of the report should know of the reading, such as a marker kept as a value."""
    place: Callable[[int, str], Place]
    """Where the cell at a row position and column name is in the file."""
    matched: Callable[[str], str | None]
    """The feature that a name typed in the spec means, despite case, stray spaces or accent form."""
    series: np.ndarray | None = None
    """With `time`, the code of each row's group whatever `group_duplicates` does. A test table has the
    training table's codes, and -1 for a new group."""
    series_names: np.ndarray | None = None
    """The id of each code in `series`."""
    forecast: Forecast | None = None
    """The spec's forecast, or the one that its lags imply."""
    step: np.ndarray | None = None
    """In a forecast, each row's time as a rank among those of all rows, even any that `where` leaves out."""
    past: Past | None = None
    """The target's earlier values, in a forecast or if some features are hand-made lags."""
    handmade_lags: dict[str, HandmadeLag] = field(default_factory=dict)
    """The features that were made from the target's series outside the spec."""
    test: "Dataset | None" = None
    """The second table. It has the same classes and feature types, but its own codes for groups and times."""
    has_other_names: bool = False
    """Whether the frame that was passed has column names that are not text. `X` has them as text."""
    given: Any = None
    """The array, sparse matrix or list that the models get in place of `X`."""
    splits: list[tuple[np.ndarray, np.ndarray]] | None = None
    """The training and test rows that a splitter from Python gives."""

    @property
    def inputs(self) -> Any:
        """The features in the form in which the models get them."""
        return self.X if self.given is None else self.given

    @property
    def column_names(self) -> list[str]:
        """The names of all the table's columns: the features, those with a role and the unused ones."""
        return [*self.X.columns, *self.with_role.columns, *self.unused.columns]

    def column(self, typed: str) -> pd.Series | None:
        """The column that a name in the spec means, with its type, whether it is a feature or not."""
        name = Names(self.column_names)(typed)
        return next((frame[name] for frame in (self.X, self.with_role, self.unused) if name in frame), None)

    @cached_property
    def key(self) -> str:
        """A hash of all that a model or a metric can see, for the cache."""
        arrays = [] if self.series is None else [self.series]
        if not self.y.dtype.hasobject:  # The same cells give another `y` if another value counts as 1.
            arrays.append(self.y)
        if self.target.settings:
            arrays.append(np.array(self.target.settings))
        if self.past is not None:
            arrays += [self.past.truth, self.past.season_ago, self.past.step_ago]
        return exact_key(self.fingerprint + "".join(sha256(a.tobytes()).hexdigest() for a in arrays), self.X)

    @property
    def rows(self) -> int:
        return len(self.y)
