"""How each column writes its values: what the spec says, what training showed, and what is learned."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from declcv.data.read.raw_table import RawTable
from declcv.data.types import dates
from declcv.data.types.column import Column, Style
from declcv.errors import DataError, Problem
from declcv.spec.models.data import DataSpec

_USUAL_DECIMAL = {",": ".", ";": ","}


class Styles:
    """The `Style` of each of a table's columns. Call it with a column's name.

    `training_file` is how the training file was read, if this is a later table.
    """

    def __init__(self, spec: DataSpec, source: RawTable, training_file: Mapping[str, Any]) -> None:
        self._spec = spec
        self._reading = source.reading
        self.usual = Style(
            missing=spec.missing_elsewhere,
            date_format=spec.date_format,
            decimal=spec.decimal or source.decimal,
            usual_decimal=_inherited_decimal(source, training_file),
            points_group=source.reading.get("separator") == ";",
        )
        self.by_column: dict[str, Style] = {}
        """The styles that differ from the usual one."""
        self._day_first: dict[str, bool] = {}
        self._units: dict[str, str] = {}
        self._mixed_offsets: set[str] = set()
        self._decimal_marks = {self.usual.decimal} - {None}

    def __call__(self, name: str) -> Style:
        """The style of the column of this name: its own if it has one, or else the table's."""
        return self.by_column.get(name, self.usual)

    def change(self, name: str, **changes: Any) -> None:
        """Change fields of one column's style."""
        self.by_column[name] = replace(self(name), **changes)

    def learn(self, name: str, column: Column) -> None:
        """Remember what a column's cells have shown of how they are written."""
        if column.day_first is not None:
            self._day_first[name] = column.day_first
            self.change(name, day_first=column.day_first)  # The rows that `where` keeps may not show it.
        if column.unit:
            self._units[name] = column.unit
        if column.clock is not None:
            self._mixed_offsets.add(name)
        if column.decimal:
            self._decimal_marks.add(column.decimal)

    def learned(self, name: str) -> dict[str, Any]:
        """What `learn` has seen of a column, as fields of a `ColumnSchema`."""
        return {
            "day_first": self._day_first.get(name),
            "unit": self._units.get(name),
            "mixed_offsets": name in self._mixed_offsets,
        }

    def reading(self, spelled: Mapping[str, str]) -> dict[str, Any]:
        """How the data was read, as JSON values. `spelled` gives the spec's spelling of columns' names."""

        def respelled(by_column: Mapping[str, Any]) -> dict[str, Any] | None:
            """The mapping under the spec's spelling of the columns' names, or `None` if it is empty."""
            return {spelled.get(name, name): value for name, value in by_column.items()} or None

        has_mark = len(self._decimal_marks) == 1 and "separator" in self._reading
        learned = {
            "decimal": next(iter(self._decimal_marks)) if has_mark else None,
            **self._spec.model_dump(mode="json", include={"missing"}),
            "date_format": self._spec.date_format,
            "day_first": respelled(self._day_first),
            "units": respelled(self._units),
        }
        return self._reading | {key: value for key, value in learned.items() if value is not None}


def _inherited_decimal(source: RawTable, training_file: Mapping[str, Any]) -> str | None:
    """The training file's decimal mark, unless this file's separator suggests the other one."""
    mark = training_file.get("decimal")
    separator = source.reading.get("separator", "")
    same_dialect = separator == training_file.get("separator", separator) or len(source.names) == 1
    return mark if same_dialect or _USUAL_DECIMAL.get(separator, mark) == mark else None


def check_date_format(date_format: str | None) -> None:
    """Raise `DataError` if `data.date_format` is not one that `strptime` takes."""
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
