"""A source's columns by name, with their types, and the problems found on the way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.coded_columns import apply_value_labels
from declcv.data.frames import side_by_side
from declcv.data.names import Names, normal_form, unnamed
from declcv.data.read.extra_rows import refuse_totals_row, refuse_units_row
from declcv.data.read.formats import open_source
from declcv.data.read.raw_table import RawTable, Wanted, first_few, map_columns, refusal
from declcv.data.styles import Styles, check_date_format
from declcv.data.types import numbers
from declcv.data.types.cells import HEAD, as_cells, as_series, filled, quoted, tidy
from declcv.data.types.column import Column, Style
from declcv.data.types.dtypes import read_as_given, read_column
from declcv.data.types.number_columns import many_numbers, starts_with_number
from declcv.errors import DataError, Key, Place, Problem, suggest
from declcv.spec.models.data import DataSpec, Kind

_MAX_PROBLEMS = 20


def _positions(source: RawTable) -> dict[str, int]:
    """Each column's position by its name. An empty column without a name is none; a repeated name raises."""
    positions: dict[str, int] = {}
    repeated = []
    for i, name in enumerate(source.names):
        if name in positions:
            repeated.append(i)
        elif name != unnamed(i) or filled(tidy(as_cells(source.columns[i]), ())).any():
            positions[name] = i

    def describe(i: int) -> Problem:
        """The problem of the column at this position, whose name an earlier column has too."""
        name = source.names[i]
        message = f"columns {positions[name] + 1} and {i + 1} are both named {name!r}"
        return Problem(message, "give each column its own name", place=source.place(-1, i))

    if repeated:
        raise DataError(*first_few(repeated, describe))
    return positions


class Reader:
    """Gives types to columns as they are asked for, and gathers problems to raise them together.

    It opens `frame`, or else the source that `spec` names, with paths relative to `folder`.
    """

    def __init__(self, spec: DataSpec, folder: Path, frame: Any, wanted: Wanted) -> None:
        check_date_format(spec.date_format)
        labels = [*wanted.labels, *(name for name, kind in spec.types.items() if kind != "numeric")]
        wanted = replace(
            wanted, names=set(map(normal_form, wanted.names)), labels=set(map(normal_form, labels))
        )
        self.source = open_source(spec, folder, frame, wanted)
        self.as_given = frame is not None
        """Whether cells reach the pipeline as they are, so that it works on the frame that was passed."""
        self.spec = spec
        self.problems: list[Problem] = []
        self.notes = list(self.source.notes)
        if not self.source.rows:
            raise refusal("the data has no rows", "add a row for each example", self.source.place(-1, 0))
        self.positions = _positions(self.source)
        """Where each column is in the source. A derived column has the position of its first input."""
        self.matched = Names(self.positions)
        """Finds the column that a name in the spec means."""
        self.derived: dict[str, pd.Series | None] = {}
        """The derived columns. One that has only been declared is `None`."""
        self.file_rows = np.arange(self.source.rows)
        """The source's position of each row that is kept."""
        self.types: dict[str, Kind] = dict(self.source.kinds)
        """The types that the file or the spec states."""
        self.style = Styles(spec, self.source, wanted.training_file)
        self._kept_cells: dict[str, Any] = {}
        self._parsed: dict[str, Column] = {}
        self._columns_by_note: dict[str, dict[str, None]] = {}
        self._coded = apply_value_labels(self.source, self.positions, spec)
        self.notes += [column.note for column in self._coded.values() if column.note]

    @property
    def rows(self) -> int:
        """The number of rows that are kept: all of the source's, until `where` leaves some out."""
        return len(self.file_rows)

    def declare(self, derived: Mapping[str, Iterable[str]]) -> None:
        """Add derived columns, each with the names of its inputs. They hide any column of a like name."""
        positions = {name: self._first_position(inputs) for name, inputs in derived.items()}
        hidden = set(map(normal_form, derived))
        self.positions = {name: at for name, at in self.positions.items() if normal_form(name) not in hidden}
        self.positions |= positions
        self.derived |= dict.fromkeys(derived)
        self._parsed.clear()
        self.matched = Names(self.positions)

    def _first_position(self, names: Iterable[str]) -> int:
        """The position of the first of these columns that the table has, or else 0."""
        return next((self.positions[name] for name in map(self.matched, names) if name), 0)

    def apply_settings(self) -> None:
        """Give each column the type, missing codes and date format that the spec or the file states."""
        for typed, kind in self.spec.types.items():
            if name := self.matched(typed):
                self.types[name] = kind
        self.style.by_column = dict.fromkeys(
            self.derived, Style(missing=(), date_format=self.spec.date_format)
        )
        for name, date_format in self.source.date_formats.items():
            self.style.change(name, date_format=date_format)
        for typed, codes in self.spec.missing_by_column.items():
            if name := self.matched(typed):
                self.style.change(name, missing=codes, keeps_markers=True)

    def check_settings(self) -> None:
        """Make a problem of each name under `types` or `missing` that matches no column."""
        for section, settings in (("types", self.spec.types), ("missing", self.spec.missing_by_column)):
            for typed in settings:
                self.find(typed, ("data", section, typed), on_key=True)

    def keep(self, selected: np.ndarray) -> None:
        """Read only these rows from now on, so that the others have no say in a column's type."""
        if selected.all():
            return
        self.file_rows = np.flatnonzero(selected)
        self._selected = pa.array(selected)
        for name, values in self.derived.items():
            if values is not None:
                self.derived[name] = self._kept_rows(values)
        parsed = self._parsed
        self._parsed = {}
        for name, column in parsed.items():
            if column.kind != "numeric":
                continue
            # Integers stay integers, and floats that keep a fraction stay floats. Others are parsed again.
            values = self._kept_rows(column.values)
            if values.dtype.kind == "i" or (values.head(HEAD) % 1).any():
                self._parsed[name] = replace(column, values=values)

    def coded(self, name: str) -> tuple[Any, dict[str, str]]:
        """The kept rows of a column before any value labels were applied, and the label of each code.

        The caller then chooses between codes and labels, so the note on the reader's own choice is dropped.
        """
        column = self._coded.get(name)
        if column is None or name in self.derived:
            return self.raw(name), {}
        self.notes = [note for note in self.notes if note != column.note]
        return self._kept_rows(column.codes), column.value_labels

    def notation(self, name: str) -> dict[str, Any]:
        """How the table writes a column that has been used, as fields of a `ColumnSchema`."""
        fields = self.style.learned(name)
        if column := self._coded.get(name):
            fields["value_labels"] = column.value_labels
            fields["holds_labels"] = column.holds_labels
        if name in self.source.date_formats:
            fields["date_format"] = self.source.date_formats[name]
        return fields

    def find(self, typed: str, key: Key, *, on_key: bool = False, hint: str | None = None) -> str | None:
        """The column that a name in the spec means. If there is none, that is a problem at `key`."""
        name = self.matched(typed)
        if name is None and len(self.problems) <= _MAX_PROBLEMS:
            place = None if key else self.source.place(-1, 0)
            message = f"{self.source.file} has no column {typed!r}"
            self.problems.append(Problem(message, self.hint_for(typed, hint), key, on_key, place))
        return name

    def hint_for(self, typed: str, hint: str | None = None) -> str | None:
        """The advice for a name that matches no column: to add a header, or `hint`, or a similar name."""
        if self.source.frame is None and all(map(numbers.is_number, list(self.positions)[:-1] or [""])):
            return "the first row looks like data: add a header, or give data.names"
        return hint or suggest(typed, self.positions)

    def _kept_rows(self, values: pd.Series) -> pd.Series:
        """Of a column with all the source's rows, those that `where` keeps."""
        return pd.Series(values.array.take(self.file_rows), dtype=values.dtype, copy=False)

    def refuse_other_rows(self, names: Iterable[str], selected: np.ndarray | None = None) -> None:
        """Refuse a file whose first row holds units, or whose last row holds totals, unless `where` drops it.

        `names` are the columns in which to look for units, and `selected` the rows that `where` keeps.
        """
        if self.source.frame is not None:
            return
        if selected is None or selected[0]:
            in_file = [name for name in names if name not in self.derived]
            untyped = [
                self.positions[name] for name in in_file if self.types.get(name, "numeric") == "numeric"
            ]
            codes = [self.spec.missing_elsewhere or (), *self.spec.missing_by_column.values()]
            refuse_units_row(self.source, untyped, [code for each in codes for code in each])
        if selected is None or selected[-1]:
            refuse_totals_row(self.source)

    def raw(self, name: str) -> Any:
        """The kept rows of a column: text as it was written, or a `Series`."""
        if name in self.derived:
            return self.derived[name]
        if name in self._kept_cells:
            return self._kept_cells[name]
        column = self.source.columns[self.positions[name]]
        if self.rows == self.source.rows:
            return column
        is_text = not isinstance(column, pd.Series)
        self._kept_cells[name] = column.filter(self._selected) if is_text else self._kept_rows(column)
        return self._kept_cells[name]

    def set_raw(self, name: str, cells: Any) -> None:
        """Have `raw` give these cells for the kept rows of one of the source's columns."""
        self._kept_cells[name] = cells

    def set_parsed(self, name: str, column: Column) -> None:
        """Have `parse` give this column, whose type has been settled elsewhere."""
        self._parsed[name] = column

    def read(self, name: str, kind: Kind | None = None) -> Column:
        """The column as a model gets it, as `kind` if that is given. Only `use` makes its flaw a problem."""
        if self.as_given:
            return read_as_given(self.raw(name), kind or self.types.get(name), self.style(name))
        return self.parse(name, kind)

    def parse(self, name: str, kind: Kind | None = None) -> Column:
        """The column typed like a file's, even if it is a DataFrame's."""
        known = self._parsed.get(name)
        if known and (kind is None or (kind == known.kind and not known.flaw)):
            return known
        column = read_column(self.raw(name), kind or self.types.get(name), self.style(name))
        if kind is None:
            self._parsed[name] = column
        return column

    def read_numbers(self, names: Sequence[str]) -> dict[str, Column]:
        """In a wide file, parse in one pass those of these columns that hold only bare numbers.

        Any other column is left out, and so are all if the table isn't wide enough to gain.
        """
        if self.source.frame is not None or len(names) <= self.rows / 20:
            return {}
        usual = [name for name in names if name not in self.style.by_column and name not in self.types]
        numeric = [name for name in usual if starts_with_number(self.raw(name), self.style.usual)]
        columns = many_numbers([self.raw(name) for name in numeric], self.style.usual)
        return {name: column for name, column in zip(numeric, columns, strict=True) if column}

    def read_all(self, names: Iterable[str]) -> dict[str, Column]:
        """Each of these columns as `read` gives it."""
        names = list(names)
        self._parsed |= self.read_numbers(names)
        return dict(zip(names, map_columns(self.read, names, self.rows), strict=True))

    def verbatim(self, names: Iterable[str], spelled: Mapping[str, str]) -> pd.DataFrame:
        """The columns as a file writes them, less the spaces around a cell, or as a frame holds them."""

        def values(raw: Any) -> pd.Series:
            """A column as a `Series`: a frame's as it is, and a file's as tidied text."""
            return raw if isinstance(raw, pd.Series) else as_series(tidy(raw, ()))

        columns = {spelled.get(name, name): values(self.raw(name)) for name in names}
        return pd.DataFrame(columns, index=pd.RangeIndex(self.rows), copy=False)

    def use(self, name: str, column: Column, *, may_be_labels: bool = True) -> Column:
        """Record that the column `name` is used, and return it.

        Its flaw becomes a problem, and its notes and style are kept for the report and the schema.
        `may_be_labels` adds the advice to declare it categorical.
        """
        if len(self.problems) <= _MAX_PROBLEMS:
            self.problems += self.flaws(name, column, may_be_labels=may_be_labels)
        for note in column.notes:
            self._columns_by_note.setdefault(note, {})[name] = None
        self.style.learn(name, column)
        return column

    def flaws(self, name: str, column: Column, *, may_be_labels: bool = True) -> list[Problem]:
        """The problems of a column's first flawed cells. `may_be_labels` adds the advice to retype it."""
        if (flaw := column.flaw) is None:
            return []
        remedies = list(flaw.remedies)
        if may_be_labels:
            remedies.append(f"set data.types to {{{name}: categorical}} if these are labels")
        hint = ", or ".join(remedies)

        def describe(row: int) -> Problem:
            """The problem of the column's flawed cell in this row, with the cell's text and place."""
            message = f"column {name!r} has {self._quoted_cell(row, name)}, {flaw.message}"
            return Problem(message, hint, place=self.place(row, name))

        return first_few(flaw.rows[:1] if flaw.once else flaw.rows, describe)

    def refuse(self, name: str, wrong: Any, message: str, hint: str) -> bool:
        """Note a problem for the first few cells of a column in the mask `wrong`, and say if it has any.

        `{}` in the message stands for the cell's text.
        """

        def describe(row: int) -> Problem:
            """The problem of the wrong cell in this row, with its text in the message."""
            return Problem(
                message.replace("{}", self._quoted_cell(row, name)), hint, place=self.place(row, name)
            )

        rows = np.flatnonzero(wrong)
        self.problems += first_few(rows, describe)
        return len(rows) > 0

    def _quoted_cell(self, row: int, name: str) -> str:
        """A cell as a message quotes it."""
        text = (as_cells(self.raw(name)[row : row + 1])[0].as_py() or "").strip()
        return quoted(text) if text else "an empty cell"

    def place(self, row: int, name: str) -> Place:
        """Where the cell in this kept row and this column is in the source."""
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
        labels = [spelled.get(name, name) for name in columns]
        if self.source.frame is not None and self._are_a_slice(columns):
            first = self.positions[next(iter(columns))]
            return self.source.frame.iloc[:, first : first + len(columns)].set_axis(labels, axis=1)
        return side_by_side([column.values for column in columns.values()], labels, self.rows)

    def _are_a_slice(self, columns: Mapping[str, Column]) -> bool:
        """Whether the columns are neighbours in the source, whole and unchanged, and so need no copy."""
        if not columns or self.rows != self.source.rows:
            return False
        positions = [self.positions[name] for name in columns]
        if positions != list(range(positions[0], positions[-1] + 1)):
            return False
        return all(
            column.values is self.source.columns[at] and name not in self.derived
            for at, (name, column) in zip(positions, columns.items(), strict=True)
        )

    def all_notes(self) -> tuple[str, ...]:
        """The notes on the table, then those on columns. Columns with the same note share it."""
        notes = list(self.notes)
        for note, (name, *others) in self._columns_by_note.items():
            more = ", ".join(map(repr, others)) if len(others) <= 5 else f"{len(others):,} other columns"
            notes.append(f"column {name!r} {note}" + (f" (likewise {more})" if others else ""))
        return tuple(notes)

    def raise_problems(self) -> None:
        """Raise the problems that have been gathered, if there are any, as one `DataError`."""
        if len(self.problems) > _MAX_PROBLEMS:
            more = Problem(
                f"only the first {_MAX_PROBLEMS} problems are shown", place=Place(self.source.file)
            )
            raise DataError(*self.problems[:_MAX_PROBLEMS], more)
        if self.problems:
            raise DataError(*self.problems)
