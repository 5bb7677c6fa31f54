"""The series of a later table: its own, or those that go on from the training table or a history."""

import numpy as np

from declcv.data import roles
from declcv.data.history import History, continue_history, read_history
from declcv.data.schema.table import LaterTable
from declcv.data.types.column import Column


def read_own_series(table: LaterTable) -> History:
    """Arrange new data into series by its own time and groups, and derive its lagged columns from those."""
    history = read_history(table.reader, _series_columns(table))
    table.look_back(history.lags)
    return history


def read_continued_series(
    table: LaterTable, earlier: History, settled: np.ndarray, called: str = "training"
) -> History:
    """Arrange a table into series that go on from the `earlier` table's, and derive its lagged columns.

    `settled` are the earlier rows that it must come after, and `called` is what an error calls them.
    """
    history = continue_history(table.reader, _series_columns(table), earlier, settled, called)
    table.look_back(history.lags)
    return history


def _series_columns(table: LaterTable) -> dict[str, tuple[str, Column]]:
    """The name and the values of the time and of any groups. Raises `DataError` if the table lacks one."""
    reader = table.reader
    spec = reader.spec
    typed_names = list(filter(None, (spec.time, spec.groups)))
    for typed in table.expressions.table_columns(typed_names):
        reader.find(typed, (), hint="a forecast needs each row's time and series")
    reader.raise_problems()
    table.where().derive(filter(None, map(table.expressions.derived_name, typed_names)))
    time = str(table.find(spec.time))
    trained_time = next(column for column in table.schema.roles if reader.matched(column.name) == time)
    columns = {"time": (time, table.read(time, trained_time))}
    reader.raise_problems()
    if groups := table.find(spec.groups):
        trained = [column for column in table.schema.identifiers if reader.matched(column.name) == groups]
        cells = table.recoded(groups, trained[0]) if trained else reader.raw(groups)
        columns["groups"] = (groups, roles.groups_column(reader, groups, cells))
    return columns
