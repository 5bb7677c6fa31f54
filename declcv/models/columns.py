"""Chooses and renames the columns of a table of predictions."""

import csv
from collections.abc import Mapping, Sequence

import pandas as pd

from declcv.errors import Problem, SpecError, suggest

Choice = str | Sequence[str] | Mapping[str, str]
"""`"Id,Status=predicted"`, a list of such entries, or each new name with the column that it stands for."""


def entries_of(choice: Choice) -> list[str]:
    """The entries `NAME` or `NAME=COLUMN`. In one text, an entry with a comma goes in double quotes."""
    if isinstance(choice, Mapping):
        return [f"{name}={column}" for name, column in choice.items()]
    if isinstance(choice, str):
        return [entry.strip() for entry in next(csv.reader([choice], skipinitialspace=True))]
    return list(choice)


def possible_sources(entries: Sequence[str]) -> list[str]:
    """Every column that the entries may mean."""
    return [source for entry in entries for _, source in _readings(entry)]


def chosen(entries: Sequence[str], predictions: pd.DataFrame, copied: pd.DataFrame) -> pd.DataFrame:
    """The entries' columns, from the predictions or else from the columns that were copied from the data."""
    available = dict(copied.items()) | dict(predictions.items())
    columns = {}
    for entry in entries:
        readings = _readings(entry)
        name, source = next((reading for reading in readings if reading[1] in available), readings[-1])
        if source not in available:
            message = f"{source!r} is a column of neither the data nor the predictions"
            hint = f"write NEW_NAME=COLUMN to rename one; {suggest(source, map(str, available))}"
            raise SpecError(Problem(message, hint))
        if name in columns or not name:
            raise SpecError(Problem(f"the column {entry!r} needs a name of its own", "write NEW_NAME=COLUMN"))
        columns[name] = available[source]
    if not columns:
        raise SpecError(Problem("no column is chosen", "name some, as in Id,Status=predicted"))
    return pd.DataFrame(columns, copy=False)


def _readings(entry: str) -> list[tuple[str, str]]:
    """The name and the column that an entry may mean. A label such as `<=50K` has an equals sign itself."""
    signs = [position for position, character in enumerate(entry) if character == "="]
    return [(entry, entry), *((entry[:sign].strip(), entry[sign + 1 :].strip()) for sign in signs)]
