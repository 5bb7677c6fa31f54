"""Reading a numeric target from a table."""

from collections.abc import Mapping

from declcv.core.target import Target, TargetValues
from declcv.data.reader import Reader
from declcv.data.roles import after_cut, complete
from declcv.data.types.column import Column
from declcv.spec.models.data import CutTarget
from declcv.targets.reading import as_numbers, refuse_positive_class, to_be_cut, varies


def read_numbers(target: Target, reader: Reader, columns: Mapping[str, Column]) -> TargetValues | None:
    """The training table's target, which must hold a number in every row, and not the same in all."""
    ((name, column),) = columns.items()
    if isinstance(reader.spec.target, CutTarget):
        numbers = to_be_cut(reader, name, column)
    else:
        numbers = as_numbers(
            reader, name, column, "a regressor", "use a classifier, or name a numeric column"
        )
    found = numbers and _values(target, reader, name, numbers)
    if not found or not varies(reader, name, found.values[0], found.columns[name], "value"):
        return None
    refuse_positive_class(reader)
    return found


def read_later_numbers(target: Target, reader: Reader, columns: Mapping[str, Column]) -> TargetValues | None:
    """A test table's target, which must hold a number in every row."""
    ((name, column),) = columns.items()
    return _values(target, reader, name, column)


def _values(target: Target, reader: Reader, name: str, column: Column) -> TargetValues | None:
    """A column of numbers as the target, after any cut, or `None` once the reader knows of missing cells."""
    uncut = complete(reader, name, "target", column)
    if uncut is None:
        return None
    values = after_cut(uncut, reader.spec)
    return TargetValues(target, values.to_numpy(copy=True), {name: uncut}, [values])
