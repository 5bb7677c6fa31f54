"""A source's columns by name, with their types, and the problems found on the way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.names import Names, fold, unnamed
from declcv.data.read import layout
from declcv.data.read.formats import open_source
from declcv.data.read.source import Wanted, first_few, map_columns, refusal
from declcv.data.types import dates, numbers
from declcv.data.types.cells import as_cells, filled, quoted, tidy
from declcv.data.types.column import Column, Style
from declcv.data.types.dtypes import read_as_given, read_column
from declcv.errors import DataError, Key, Place, Problem, suggest
from declcv.spec.models.data import DataSpec, Kind, Threshold

_MAX_PROBLEMS = 20
_SMALL = 2_000_000
"""Up to this many cells, columns are copied into shared blocks, from which rows are faster to take."""


@dataclass(frozen=True, eq=False)
class TypedTable:
    """Every column of the data with its type, and no roles. Row numbers are left out."""

    frame: pd.DataFrame
    kinds: dict[str, Kind]
    reading: dict[str, Any]
    notes: tuple[str, ...]
    problems: dict[str, tuple[Problem, ...]]
    """Why a column can't be a feature as it is. Such a column holds its text."""


def target_name(spec: DataSpec) -> str:
    return spec.target.column if isinstance(spec.target, Threshold) else spec.target or "target"


class Reader:
    """Gives types to columns as they are asked for, and gathers problems to raise them together."""

    def __init__(self, spec: DataSpec, folder: Path, frame: Any, wanted: Wanted) -> None:
        _check_date_format(spec.date_format)
        labels = [*wanted.labels, *(name for name, kind in spec.types.items() if kind != "numeric")]
        wanted = replace(wanted, names=set(map(fold, wanted.names)), labels=set(map(fold, labels)))
        self.source = source = open_source(spec, folder, frame, wanted)
        self.as_given = frame is not None
        """Whether cells reach the pipeline as they are, so that it works on the frame that was passed."""
        self.spec = spec
        self.problems: list[Problem] = []
        self.notes = list(source.notes)
        self.positions: dict[str, int] = {}
        self._name_columns()
        if not source.rows:
            raise refusal("the data has no rows", "add a row for each example", source.place(-1, 0))
        self.matched = Names(self.positions)
        self.style = Style(
            spec.missing,
            spec.date_format,
            spec.decimal or source.decimal,
            points_group=source.reading.get("separator") == ";",
        )
        self.types: dict[str, Kind] = {}
        for typed, kind in spec.types.items():
            if name := self.find(typed, ("data", "types", typed), on_key=True):
                self.types[name] = kind
        self._day_first: dict[str, bool] = {}
        self._marks = {self.style.decimal} - {None}
        self._noted: dict[str, list[str]] = {}

    def _name_columns(self) -> None:
        source, repeated = self.source, []
        for i, name in enumerate(source.names):
            if name in self.positions:
                repeated.append(i)
            elif name != unnamed(i) or filled(tidy(as_cells(source.columns[i]), ())).any():
                self.positions[name] = i

        def describe(i: int) -> Problem:
            name = source.names[i]
            message = f"columns {self.positions[name] + 1} and {i + 1} are both named {name!r}"
            return Problem(message, "give each column its own name", place=source.place(-1, i))

        if repeated:
            raise DataError(*first_few(repeated, describe))

    def find(self, typed: str, key: Key, *, on_key: bool = False) -> str | None:
        """The column that a name in the spec means. If there is none, that is a problem."""
        if (name := self.matched(typed)) is None and len(self.problems) <= _MAX_PROBLEMS:
            hint = suggest(typed, self.positions)
            if self.source.frame is None and all(map(numbers.is_number, list(self.positions)[:-1] or [""])):
                hint = "the first row looks like data: add a header that names the columns"
            place = None if key else self.source.place(-1, 0)
            message = f"{self.source.file} has no column {typed!r}"
            self.problems.append(Problem(message, hint, key, on_key, place))
        return name

    def refuse_other_rows(self, names: Iterable[str]) -> None:
        """Refuse a file's row of units, as seen in these columns, or its row of totals."""
        if self.source.frame is None:
            untyped = [self.positions[name] for name in names if self.types.get(name, "numeric") == "numeric"]
            layout.refuse_units_row(self.source, untyped, self.spec.missing or ())
            layout.refuse_totals_row(self.source)

    def raw(self, name: str) -> Any:
        return self.source.columns[self.positions[name]]

    def read(self, name: str, kind: Kind | None = None, **style: Any) -> Column:
        """The column with its type. A flaw in it is not yet a problem."""
        how = replace(self.style, **style) if style else self.style
        read = read_as_given if self.as_given else read_column
        return read(self.raw(name), kind or self.types.get(name), how)

    def parse(self, name: str) -> Column:
        """The column typed like a file's, even if it is a DataFrame's."""
        return read_column(self.raw(name), self.types.get(name), self.style)

    def read_all(self, names: Iterable[str]) -> dict[str, Column]:
        names = list(names)
        return dict(zip(names, map_columns(self.read, names, self.source.rows), strict=True))

    def use(self, name: str, column: Column, *, may_be_labels: bool = True) -> Column:
        """Make the column's flaw a problem, and its notes and spelling part of the record."""
        if len(self.problems) <= _MAX_PROBLEMS:
            self.problems += self.flaws(name, column, may_be_labels=may_be_labels)
        for note in column.notes:
            self._noted.setdefault(note, []).append(name)
        if column.day_first is not None:
            self._day_first[name] = column.day_first
        if column.decimal:
            self._marks.add(column.decimal)
        return column

    def flaws(self, name: str, column: Column, *, may_be_labels: bool = True) -> list[Problem]:
        if (flaw := column.flaw) is None:
            return []
        retype = [f"set data.types to {{{name}: categorical}} if these are labels"] * may_be_labels
        hint = ", or ".join([*flaw.remedies, *retype])

        def describe(row: int) -> Problem:
            message = f"column {name!r} has {self._shown(row, name)}, {flaw.message}"
            return Problem(message, hint, place=self.place(row, name))

        return first_few(flaw.rows, describe)

    def refuse(self, name: str, wrong: Any, message: str, hint: str) -> bool:
        """Make a problem of each wrong cell, and say if there are any. `{}` in the message is the cell."""

        def describe(row: int) -> Problem:
            return Problem(message.replace("{}", self._shown(row, name)), hint, place=self.place(row, name))

        self.problems += first_few(rows := np.flatnonzero(wrong), describe)
        return len(rows) > 0

    def _shown(self, row: int, name: str) -> str:
        text = (as_cells(self.raw(name)[row : row + 1])[0].as_py() or "").strip()
        return quoted(text) if text else "an empty cell"

    def place(self, row: int, name: str) -> Place:
        return self.source.place(int(row), self.positions[name])

    def row_numbers(self) -> str | None:
        """The name of an unnamed first column that only numbers the rows."""
        if unnamed(0) not in self.positions:
            return None
        values = self.read(unnamed(0)).values
        if values.dtype.kind in "iu" and (values.is_unique or (values.diff() == 1).mean() > 0.5):
            return unnamed(0)
        return None

    def frame(self, columns: Mapping[str, Column], spelled: Mapping[str, str]) -> pd.DataFrame:
        """The columns side by side, under the names in `spelled` where it has one."""
        whole, rows = self.source.frame, self.source.rows
        labels = [spelled.get(name, name) for name in columns]
        at = [self.positions[name] for name in columns]
        as_given = all(column.values is self.raw(name) for name, column in columns.items())
        if whole is not None and at and as_given and at == list(range(at[0], at[-1] + 1)):
            return whole.iloc[:, at[0] : at[-1] + 1].set_axis(labels, axis=1)
        values = {label: column.values for label, column in zip(labels, columns.values(), strict=True)}
        return pd.DataFrame(values, index=pd.RangeIndex(rows), copy=rows * len(at) <= _SMALL)

    def reading(self, spelled: Mapping[str, str]) -> dict[str, Any]:
        """How the data was read, as JSON values."""
        learned = {
            "decimal": next(iter(self._marks))
            if len(self._marks) == 1 and "separator" in self.source.reading
            else None,
            "missing": None if self.spec.missing is None else list(self.spec.missing),
            "date_format": self.spec.date_format,
            "day_first": {spelled.get(name, name): first for name, first in self._day_first.items()} or None,
        }
        return self.source.reading | {key: value for key, value in learned.items() if value is not None}

    def all_notes(self) -> tuple[str, ...]:
        """The notes on the table, then those on columns. Columns with the same note share it."""
        notes = list(self.notes)
        for note, (name, *others) in self._noted.items():
            more = ", ".join(map(repr, others)) if len(others) <= 5 else f"{len(others):,} other columns"
            notes.append(f"column {name!r} {note}" + (f" (likewise {more})" if others else ""))
        return tuple(notes)

    def raise_problems(self) -> None:
        if len(self.problems) > _MAX_PROBLEMS:
            more = Problem(
                f"only the first {_MAX_PROBLEMS} problems are shown", place=Place(self.source.file)
            )
            raise DataError(*self.problems[:_MAX_PROBLEMS], more)
        if self.problems:
            raise DataError(*self.problems)


def _check_date_format(date_format: str | None) -> None:
    if date_format is None:
        return
    try:
        dates.by_format(pa.array(["2000"]), date_format)
        fault = None if "%" in date_format else "it has no % code"
    except (ValueError, re.error) as error:
        fault = str(error)
    if fault:
        hint = "use the codes of strptime, such as '%d/%m/%Y'"
        raise DataError(
            Problem(f"{date_format!r} is not a date format: {fault}", hint, ("data", "date_format"))
        )


def read_table(spec: DataSpec, *, folder: Path, frame: Any = None) -> TypedTable:
    """Read every column. The spec's roles are not applied, and a flawed column doesn't stop the reading."""
    reader = Reader(spec, folder, frame, Wanted([target_name(spec)]))
    reader.raise_problems()
    reader.refuse_other_rows(reader.positions)
    row_numbers = reader.row_numbers()
    columns = {name: reader.use(name, reader.read(name)) for name in reader.positions if name != row_numbers}
    return TypedTable(
        frame=reader.frame(columns, {}),
        kinds={name: column.kind for name, column in columns.items()},
        reading=reader.reading({}),
        notes=reader.all_notes(),
        problems={name: tuple(reader.flaws(name, column)) for name, column in columns.items() if column.flaw},
    )
