"""`where` and `derive`: which rows are kept, and which columns are added."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from declcv.data.expressions.expression import Expression
from declcv.data.expressions.values import Misuse, Value, from_series, to_series, truth
from declcv.data.names import Names, fold
from declcv.data.table import Reader
from declcv.data.trained import Trained, describe_column, read_as_trained
from declcv.errors import DataError, Problem, suggest
from declcv.phrases import counted
from declcv.spec.models.data import DataSpec


class Expressions:
    """A spec's expressions, with the `problems` that they have whatever the data."""

    def __init__(self, spec: DataSpec) -> None:
        self.problems: list[Problem] = []
        texts = spec.derive or {}
        self.derived_name = Names(texts)
        self.derive: dict[str, Expression] = {}
        self._inputs: dict[str, list[str]] = {}
        self.where: Expression | None = None
        for name, text in [*texts.items(), *([] if spec.where is None else [(None, spec.where)])]:
            try:
                expression = Expression(text, ("data", "where") if name is None else ("data", "derive", name))
                if name is None:
                    self.where = expression
                else:
                    self._add(name, expression, list(texts))
            except DataError as error:
                self.problems += error.problems

    def _add(self, name: str, expression: Expression, order: list[str]) -> None:
        for typed, span in expression.names.items():
            if (used := self.derived_name(typed)) == name:
                hint = "give the new column a name of its own"
                raise expression.error(f"{name!r} can't be derived from itself", hint, *span)
            if used is not None and order.index(used) > order.index(name):
                raise expression.error(f"{used!r} is derived later", f"move it above {name!r}", *span)
        self.derive[name], self._inputs[name] = expression, self.inputs(expression)

    def inputs(self, expression: Expression) -> list[str]:
        """The table's own columns that an expression depends on, directly or not, as they are typed."""
        lists = (self._inputs.get(self.derived_name(typed) or "", [typed]) for typed in expression.names)
        return list(dict.fromkeys(name for names in lists for name in names))

    def behind(self, expressions: Iterable[Expression]) -> list[str]:
        """The derived columns that the expressions depend on, directly or not, in order."""
        used = {self.derived_name(typed) for expression in expressions for typed in expression.names}
        for name in reversed(self.derive):
            if name in used:
                used.update(map(self.derived_name, self.derive[name].names))
        return [name for name in self.derive if name in used]

    def table_columns(self, names: Iterable[str]) -> list[str]:
        """The names, with each derived one replaced by the columns that it comes from."""
        return [each for name in names for each in self._inputs.get(self.derived_name(name) or "", [name])]


class Shaper:
    """Evaluates expressions on a reader's rows. A later table's columns get their `trained` types."""

    def __init__(
        self, expressions: Expressions, reader: Reader, trained: Mapping[str, Trained] | None = None
    ) -> None:
        self._expressions, self._reader, self._trained = expressions, reader, trained
        self._values: dict[str, Value] = {}
        self.described: dict[str, dict[str, Any]] = {}
        """The type of each column that has been used, by its name as typed."""

    def selected(self) -> np.ndarray | None:
        """Which rows `where` keeps."""
        if (where := self._expressions.where) is None:
            return None
        self._derive_behind([where])
        try:
            return np.broadcast_to(truth(where.evaluate(self._lookup)), self._reader.rows)
        except Misuse as misuse:
            raise where.error(misuse.message, misuse.hint) from None

    def derive(self, names: Iterable[str]) -> None:
        """Give the reader these derived columns."""
        for name in names:
            expression = self._expressions.derive[name]
            self._derive_behind([expression])
            values = self._reader.derived[name] = to_series(self._derived(name), self._reader.rows)
            if values.dtype.kind == "f" and not np.isfinite(values.to_numpy()).all():
                self._note_undefined(name, values, expression)

    def incomplete(self, *expressions: Expression) -> np.ndarray:
        """Which rows miss a value that the expressions use."""
        missing = np.zeros(self._reader.rows, bool)
        for typed in (name for each in expressions for name in self._expressions.inputs(each)):
            missing |= to_series(self._lookup(typed), self._reader.rows).isna().to_numpy()
        return missing

    def _note_undefined(self, name: str, values: pd.Series, expression: Expression) -> None:
        if count := int((np.isinf(values) | (values.isna() & ~self.incomplete(expression))).sum()):
            self._reader.notes.append(f"column {name!r} is infinite or undefined in {counted(count, 'row')}")

    def _derive_behind(self, expressions: list[Expression]) -> None:
        """In order, so that a long chain of columns needs no deep recursion."""
        for name in self._expressions.behind(expressions):
            self._derived(name)

    def _derived(self, name: str) -> Value:
        if name not in self._values:
            self._values[name] = self._expressions.derive[name].evaluate(self._lookup)
        return self._values[name]

    def _lookup(self, typed: str) -> Value:
        if derived := self._expressions.derived_name(typed):
            return self._derived(derived)
        if typed not in self._values:
            reader = self._reader
            if (name := reader.matched(typed)) is None:
                hint = suggest(typed, reader.positions)
                raise Misuse(f"{reader.source.file} has no column {typed!r}", hint or "text goes in quotes")
            if self._trained and typed in self._trained:
                column = read_as_trained(reader, name, self._trained[typed])
            else:
                column = reader.use(name, reader.parse(name))
            if column.flaw:
                reader.raise_problems()
            self.described[typed] = describe_column(typed, column.values, column.kind)
            self._values[typed] = from_series(column.values)
        return self._values[typed]


def declare_derived(expressions: Expressions, reader: Reader, *, is_later: bool = False) -> None:
    """Let the reader find the derived columns by name. A later table's own column of that name is hidden."""
    own = {fold(name): name for name in reader.positions}
    homes = {}
    for name, expression in expressions.derive.items():
        if (taken := own.get(fold(name))) and not is_later:
            message, hint = f"the table already has a column {taken!r}", "give the new one another name"
            reader.problems.append(Problem(message, hint, expression.key, on_key=True))
        elif taken:
            reader.positions.pop(taken, None)
        found = map(reader.matched, expressions.inputs(expression))
        homes[name] = next((reader.positions[each] for each in found if each in reader.positions), 0)
    reader.raise_problems()
    reader.declare(homes)


def keep_selected(reader: Reader, shaper: Shaper, used: Iterable[str]) -> None:
    """Leave out the rows that `where` doesn't keep, and refuse the rows that are no data in `used`."""
    selected = shaper.selected()
    reader.refuse_other_rows(used, selected)
    if selected is not None and not selected.any():
        message = f"this keeps none of the {counted(reader.rows, 'row')} of {reader.source.file}"
        raise DataError(Problem(message, "check the spelling of any text in it", ("data", "where")))
    if selected is not None:
        reader.keep(selected)
