"""What every file format is read into, before its columns have types."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.errors import DataError, Key, Place, Problem
from declcv.spec.models.data import Kind

SHOWN = 3
"""How many problems of one sort are listed."""


@dataclass(frozen=True)
class Wanted:
    """What the caller knows of the columns before the data is opened. Readers get the names folded."""

    names: Collection[str]
    """Columns that should be there. They help to find a file's separator, sheet and header."""
    labels: Collection[str] = ()
    """Columns that are not numbers, whatever they look like."""
    empty_rows: bool = False
    """Whether a row of empty cells is kept, as it is where each row needs a prediction."""
    training_file: Mapping[str, Any] = field(default_factory=dict)
    """How the training data was read. It settles what a later file leaves open."""
    key: Key = ("data", "path")
    """Where the spec names the file."""


@dataclass
class RawTable:
    """Named columns: text as it was written, or a `Series` where the values already have a type."""

    file: str
    names: list[str]
    columns: list[Any]
    place: Callable[[int, int], Place]
    """Where the cell at a row and column position is. Row -1 is the header."""
    reading: dict[str, Any]
    """How the file was read, for the report: its format, and its separator, sheet and the like."""
    notes: list[str] = field(default_factory=list)
    decimal: str | None = "."
    """The decimal mark of the text, unless the first rows leave it open."""
    frame: pd.DataFrame | None = None
    """The same columns in one piece, if they came so."""
    kinds: dict[str, Kind] = field(default_factory=dict)
    """The types that the file declares for columns of text."""
    date_formats: dict[str, str] = field(default_factory=dict)
    """The `strptime` format that the file declares for a column of dates."""
    value_labels: dict[str, Mapping[Any, str]] = field(default_factory=dict)
    """The label of each code, for the columns that have some. `columns` holds the codes."""
    has_row_names: bool = False
    """Whether the first column holds R's row names."""

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def map_columns(work: Callable[[Any], Any], columns: Iterable[Any], rows: int) -> list[Any]:
    """The result of `work` on each column. Long ones get threads, as Arrow and hashlib release the GIL."""
    if rows < 50_000:
        return list(map(work, columns))
    with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:
        return list(pool.map(work, columns))


def refusal(message: str, hint: str | None, place: Place) -> DataError:
    """The error for a problem in a file that stops the reading."""
    return DataError(Problem(message, hint, place=place))


def first_few(items: Sequence[Any] | np.ndarray, describe: Callable[[Any], Problem]) -> list[Problem]:
    """The problems that `describe` makes of the first few items. The last one counts those left out."""
    problems = [describe(item) for item in items[:SHOWN]]
    if len(items) > SHOWN:
        last = problems.pop()
        message = f"{last.message} (and {len(items) - SHOWN:,} more like it)"
        problems.append(Problem(message, last.hint, last.key, place=last.place))
    return problems
