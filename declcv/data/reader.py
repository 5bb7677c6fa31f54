"""A source's columns by name, with their types, and the problems found on the way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.frames import side_by_side
from declcv.data.names import Names, fold, unnamed
from declcv.data.read import layout
from declcv.data.read.formats import open_source
from declcv.data.read.source import Wanted, first_few, map_columns, refusal
from declcv.data.styles import Styles, check_date_format
from declcv.data.types import numbers
from declcv.data.types.cells import HEAD, as_cells, as_series, filled, quoted, tidy
from declcv.data.types.column import Column, Style
from declcv.data.types.dtypes import read_as_given, read_column
from declcv.data.types.inference import many_numbers, starts_with_number
from declcv.data.types.value_labels import with_labels, without_missing
from declcv.errors import DataError, Key, Place, Problem, closest, suggest
from declcv.spec.models.data import CutTarget, DataSpec, Kind

_MAX_PROBLEMS = 20


def target_name(spec: DataSpec) -> str:
    return spec.target.column if isinstance(spec.target, CutTarget) else spec.target or "target"


class Reader:
    """Gives types to columns as they are asked for, and gathers problems to raise them together."""

    def __init__(self, spec: DataSpec, folder: Path, frame: Any, wanted: Wanted) -> None:
        check_date_format(spec.date_format)
        labels = [*wanted.labels, *(name for name, kind in spec.types.items() if kind != "numeric")]
        wanted = replace(wanted, names=set(map(fold, wanted.names)), labels=set(map(fold, labels)))
        self.source = source = open_source(spec, folder, frame, wanted)
        self.as_given = frame is not None
        """Whether cells reach the pipeline as they are, so that it works on the frame that was passed."""
        self.spec = spec
        self.problems: list[Problem] = []
        self.notes = list(source.notes)
        self.positions: dict[str, int] = {}
        """Where each column is in the source. A derived column has the position of its first input."""
        self.derived: dict[str, pd.Series | None] = {}
        if not source.rows:
            raise refusal("the data has no rows", "add a row for each example", source.place(-1, 0))
        self._name_columns()
        self._apply_value_labels()
        self.matched = Names(self.positions)
        self.file_rows = np.arange(source.rows)
        self.types: dict[str, Kind] = dict(source.kinds)
        self.is_later = bool(wanted.like)
        """Whether the table follows a first one, whose types it gets."""
        self._like, self.is_test = wanted.like, wanted.key == ("data", "test")
        self.style = Styles(spec, source, wanted.like)
        self._kept: dict[str, Any] = {}
        self._parsed: dict[str, Column] = {}
        self._noted: dict[str, dict[str, None]] = {}

    @property
    def rows(self) -> int:
        return len(self.file_rows)

    def declare(self, derived: Mapping[str, int]) -> None:
        """Add the names of derived columns, with the position at which each one's cells are shown."""
        hidden = set(map(fold, derived))
        self.positions = {name: at for name, at in self.positions.items() if fold(name) not in hidden}
        self.positions |= derived
        self.derived |= dict.fromkeys(derived)
        self._parsed.clear()
        self.matched = Names(self.positions)

    def apply_settings(self) -> None:
        """Find the columns that have settings of their own. A later table need not have them all."""

        def found(settings: Mapping[str, Any], section: str) -> Iterator[tuple[str, Any]]:
            for typed, value in settings.items():
                key = ("data", section, typed)
                if name := self.matched(typed) if self.is_later else self.find(typed, key, on_key=True):
                    yield name, value

        self.types |= found(self.spec.types, "types")
        self.style.own = dict.fromkeys(self.derived, Style(missing=(), date_format=self.spec.date_format))
        for name, date_format in self.source.date_formats.items():
            self.style.change(name, date_format=date_format)
        for name, codes in found(self.spec.missing_by_column, "missing"):
            self.style.change(name, missing=codes, keeps_markers=True)
        for name, first in found(self._like.get("day_first", {}), ""):
            self.style.change(name, day_first=first)
        for name, unit in found(self._like.get("units", {}), ""):
            self.style.change(name, unit=unit)

    def keep(self, selected: np.ndarray) -> None:
        """Read only these rows from now on, so that the others have no say in a column's type."""
        if not selected.all():
            self.file_rows = np.flatnonzero(selected)
            self.derived = {name: v if v is None else self._taken(v) for name, v in self.derived.items()}
            self._selected = pa.array(selected)
            # Integers stay integers, and floats that keep a fraction stay floats.
            numeric = {name: c for name, c in self._parsed.items() if c.kind == "numeric"}
            taken = {name: replace(c, values=self._taken(c.values)) for name, c in numeric.items()}
            self._parsed = {
                name: c
                for name, c in taken.items()
                if c.values.dtype.kind == "i" or (c.values.head(HEAD) % 1).any()
            }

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

    def _apply_value_labels(self) -> None:
        """Replace the codes of a Stata or SPSS column by their labels, if they all have one."""
        matched = Names(self.positions)
        missing = {matched(typed): codes for typed, codes in self.spec.missing_by_column.items()}
        for name, labels in self.source.value_labels.items():
            at = self.positions[name]
            codes = self.source.columns[at]
            codes = without_missing(codes, labels, missing.get(name, self.spec.missing_elsewhere) or ())
            self.source.columns[at], note = with_labels(codes, labels)
            if note:
                self.notes.append(f"column {name!r} {note}")
            if self.source.frame is not None:
                self.source.frame[at] = self.source.columns[at]

    def find(self, typed: str, key: Key, *, on_key: bool = False) -> str | None:
        """The column that a name in the spec means. If there is none, that is a problem."""
        if (name := self.matched(typed)) is None and len(self.problems) <= _MAX_PROBLEMS:
            place = None if key else self.source.place(-1, 0)
            message = f"{self.source.file} has no column {typed!r}"
            self.problems.append(Problem(message, self.hint_for(typed), key, on_key, place))
        return name

    def hint_for(self, typed: str) -> str | None:
        """The advice for a name that matches no column."""
        if self.source.frame is None and all(map(numbers.is_number, list(self.positions)[:-1] or [""])):
            return "the first row looks like data: add a header, or give data.names"
        if self.is_test:
            close = closest(typed, self.positions) or "its_name_here"
            return f"if it has another name or coding here, set data.test_derive to {{{typed}: {close}}}"
        return suggest(typed, self.positions)

    def _taken(self, values: pd.Series) -> pd.Series:
        return pd.Series(values.array.take(self.file_rows), dtype=values.dtype, copy=False)

    def refuse_other_rows(self, names: Iterable[str], selected: np.ndarray | None = None) -> None:
        """Refuse a file's row of units, as seen in these columns, or its row of totals, if it is selected."""
        if self.source.frame is not None:
            return
        if selected is None or selected[0]:
            own = [name for name in names if name not in self.derived]
            untyped = [self.positions[name] for name in own if self.types.get(name, "numeric") == "numeric"]
            codes = [self.spec.missing_elsewhere or (), *self.spec.missing_by_column.values()]
            layout.refuse_units_row(self.source, untyped, [code for each in codes for code in each])
        if selected is None or selected[-1]:
            layout.refuse_totals_row(self.source)

    def raw(self, name: str) -> Any:
        """The kept rows of a column: text as it was written, or a `Series`."""
        if name in self.derived:
            return self.derived[name]
        column = self.source.columns[self.positions[name]]
        if self.rows == self.source.rows:
            return column
        if name not in self._kept:
            is_text = not isinstance(column, pd.Series)
            self._kept[name] = column.filter(self._selected) if is_text else self._taken(column)
        return self._kept[name]

    def read(self, name: str, kind: Kind | None = None) -> Column:
        """The column as a model gets it. A flaw in it is not yet a problem."""
        if self.as_given:
            return read_as_given(self.raw(name), kind or self.types.get(name), self.style(name))
        return self.parse(name, kind)

    def parse(self, name: str, kind: Kind | None = None) -> Column:
        """The column typed like a file's, even if it is a DataFrame's."""
        if (known := self._parsed.get(name)) and kind in (None, known.kind) and not (kind and known.flaw):
            return known
        column = read_column(self.raw(name), kind or self.types.get(name), self.style(name))
        if kind is None:
            self._parsed[name] = column
        return column

    def read_numbers(self, names: Sequence[str]) -> None:
        """Parse in one go those columns that are bare numbers, which is far quicker if they are many."""
        if self.source.frame is None and len(names) > self.rows / 20:
            plain = [name for name in names if name not in self.style.own and name not in self.types]
            plain = [name for name in plain if starts_with_number(self.raw(name), self.style.usual)]
            columns = many_numbers([self.raw(name) for name in plain], self.style.usual)
            self._parsed |= {name: column for name, column in zip(plain, columns, strict=True) if column}

    def read_all(self, names: Iterable[str]) -> dict[str, Column]:
        names = list(names)
        self.read_numbers(names)
        return dict(zip(names, map_columns(self.read, names, self.rows), strict=True))

    def written(self, names: Iterable[str], spelled: Mapping[str, str]) -> pd.DataFrame:
        """The columns as a file writes them, less the spaces around a cell, or as they came."""

        def values(raw: Any) -> pd.Series:
            return raw if isinstance(raw, pd.Series) else as_series(tidy(raw, ()))

        columns = {spelled.get(name, name): values(self.raw(name)) for name in names}
        return pd.DataFrame(columns, index=pd.RangeIndex(self.rows), copy=False)

    def use(self, name: str, column: Column, *, may_be_labels: bool = True) -> Column:
        """Make the column's flaw a problem, and its notes and spelling part of the record."""
        if len(self.problems) <= _MAX_PROBLEMS:
            self.problems += self.flaws(name, column, may_be_labels=may_be_labels)
        for note in column.notes:
            self._noted.setdefault(note, {})[name] = None
        self.style.learn(name, column)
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
        return self.source.place(int(self.file_rows[row]), self.positions[name])

    def row_numbers(self) -> str | None:
        """The name of an unnamed first column that only numbers or names the rows."""
        if unnamed(0) not in self.positions or self.source.has_row_names:
            return unnamed(0) if self.source.has_row_names else None
        values = self.read(unnamed(0)).values
        if values.dtype.kind in "iu" and (values.is_unique or (values.diff() == 1).mean() > 0.5):
            return unnamed(0)
        return None

    def frame(self, columns: Mapping[str, Column], spelled: Mapping[str, str]) -> pd.DataFrame:
        """The columns side by side, under the names in `spelled` where it has one."""
        whole, rows = self.source.frame if self.rows == self.source.rows else None, self.rows
        labels = [spelled.get(name, name) for name in columns]
        at = [self.positions[name] for name in columns]
        as_given = all(c.values is self.raw(name) and name not in self.derived for name, c in columns.items())
        if whole is not None and at and as_given and at == list(range(at[0], at[-1] + 1)):
            return whole.iloc[:, at[0] : at[-1] + 1].set_axis(labels, axis=1)
        return side_by_side([column.values for column in columns.values()], labels, rows)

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
