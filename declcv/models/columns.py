"""`predict --columns`: chooses and renames the columns of a table of predictions."""

import csv
from collections.abc import Mapping, Sequence

import pandas as pd

from declcv.errors import Problem, SpecError, suggest

Choice = str | Sequence[str] | Mapping[str, str]
"""`"Id,Status=predicted"`, a list of such entries, or each new name with the column that it stands for."""


def entries_of(choice: Choice) -> list[str]:
    """A choice of output columns as a list of `COLUMN` or `NAME=COLUMN`. A text is split as a line of CSV."""
    if isinstance(choice, Mapping):
        return [f"{name}={column}" for name, column in choice.items()]
    if isinstance(choice, str):
        return [entry.strip() for entry in next(csv.reader([choice], skipinitialspace=True))]
    return list(choice)


def possible_sources(entries: Sequence[str]) -> list[str]:
    """Every column that entries of `--columns` may mean, so that the data's are kept as it is read."""
    return [source for entry in entries for _, source in _interpretations(entry)]


def chosen_columns(entries: Sequence[str], predictions: pd.DataFrame, copied: pd.DataFrame) -> pd.DataFrame:
    """The table that the entries of `--columns` describe, each `COLUMN` or `NAME=COLUMN`.

    A column comes from the predictions or else from those that were `copied` from the data.
    """
    available = dict(copied.items()) | dict(predictions.items())
    columns = {}
    for entry in entries:
        interpretations = _interpretations(entry)
        name, source = next((pair for pair in interpretations if pair[1] in available), interpretations[-1])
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


def _interpretations(entry: str) -> list[tuple[str, str]]:
    """Each pair of output name and source column that an entry of `--columns` may mean.

    There may be several, since a column such as `probability_<=50K` has an equals sign itself.
    """
    signs = [position for position, character in enumerate(entry) if character == "="]
    return [(entry, entry), *((entry[:sign].strip(), entry[sign + 1 :].strip()) for sign in signs)]
