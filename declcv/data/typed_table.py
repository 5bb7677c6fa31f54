"""A table with types and no roles, from which a first spec is drafted."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from declcv.data.derivation import Derivation, keep_selected
from declcv.data.read.raw_table import Wanted
from declcv.data.reader import Reader
from declcv.data.spec_expressions import Expressions
from declcv.errors import Problem
from declcv.spec.models.data import DataSpec, Kind, target_names


@dataclass(frozen=True, eq=False)
class TypedTable:
    """Every column of the data with its type, and no roles. Row numbers are left out."""

    frame: pd.DataFrame
    kinds: dict[str, Kind]
    reading: dict[str, Any]
    notes: tuple[str, ...]
    problems: dict[str, tuple[Problem, ...]]
    """Why a column can't be a feature as it is. Such a column holds its text."""


def read_table(spec: DataSpec, *, folder: Path, frame: Any = None) -> TypedTable:
    """Read every column. `where` is applied but the roles are not, and a flawed column is no error."""
    reader = Reader(spec, folder, frame, Wanted(target_names(spec)))
    reader.apply_settings()
    reader.check_settings()
    reader.raise_problems()
    keep_selected(reader, Derivation(Expressions(spec), reader), reader.positions)
    row_numbers = reader.row_numbers()
    columns = reader.read_all(name for name in reader.positions if name != row_numbers)
    for name, column in columns.items():
        reader.use(name, column)
    return TypedTable(
        frame=reader.frame(columns, {}),
        kinds={name: column.kind for name, column in columns.items()},
        reading=reader.style.reading({}),
        notes=reader.all_notes(),
        problems={name: tuple(reader.flaws(name, column)) for name, column in columns.items() if column.flaw},
    )
