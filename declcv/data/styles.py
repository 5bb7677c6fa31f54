"""How each column writes its values: what the spec says, what training showed, and what is learned."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from declcv.data.read.source import RawTable
from declcv.data.types import dates
from declcv.data.types.column import Column, Style
from declcv.errors import DataError, Problem
from declcv.spec.models.data import DataSpec

_USUAL_DECIMAL = {",": ".", ";": ","}


class Styles:
    """`like` is how the training data was read, if this is a later table."""

    def __init__(self, spec: DataSpec, source: RawTable, like: Mapping[str, Any]) -> None:
        self._spec, self._reading = spec, source.reading
        mark, separator = like.get("decimal"), source.reading.get("separator", "")
        # The training file's decimal mark holds, unless this file's separator suggests the other one.
        same_dialect = separator == like.get("separator", separator) or len(source.names) == 1
        self.usual = Style(
            missing=spec.missing_elsewhere,
            date_format=spec.date_format,
            decimal=spec.decimal or source.decimal,
            usual_decimal=mark if same_dialect or _USUAL_DECIMAL.get(separator, mark) == mark else None,
            points_group=separator == ";",
            unit="" if like else None,
        )
        self.own: dict[str, Style] = {}
        """The columns that differ from the usual style."""
        self._learned: dict[str, dict[str, Any]] = {"day_first": {}, "units": {}}
        self._marks = {self.usual.decimal} - {None}

    def __call__(self, name: str) -> Style:
        return self.own.get(name, self.usual)

    def change(self, name: str, **changes: Any) -> None:
        self.own[name] = replace(self(name), **changes)

    def learn(self, name: str, column: Column) -> None:
        if column.day_first is not None:
            self._learned["day_first"][name] = column.day_first
            self.change(name, day_first=column.day_first)  # The rows that `where` keeps may not show it.
        if column.unit:
            self._learned["units"][name] = column.unit
        if column.decimal:
            self._marks.add(column.decimal)

    def reading(self, spelled: Mapping[str, str]) -> dict[str, Any]:
        """How the data was read, as JSON values."""
        has_mark = len(self._marks) == 1 and "separator" in self._reading
        learned = {
            "decimal": next(iter(self._marks)) if has_mark else None,
            **self._spec.model_dump(mode="json", include={"missing"}),
            "date_format": self._spec.date_format,
            **{
                key: {spelled.get(name, name): value for name, value in by_column.items()} or None
                for key, by_column in self._learned.items()
            },
        }
        return self._reading | {key: value for key, value in learned.items() if value is not None}


def check_date_format(date_format: str | None) -> None:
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
