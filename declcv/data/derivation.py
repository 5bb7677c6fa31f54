"""Evaluates `where` and `derive` on a table: which rows are kept, and which columns are added."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial

import numpy as np

from declcv.data.expressions.expression import Expression
from declcv.data.expressions.lags import Lags
from declcv.data.expressions.operations import choose
from declcv.data.expressions.values import (
    Misuse,
    Value,
    as_condition,
    from_column,
    from_constant,
    from_series,
    to_series,
)
from declcv.data.read.raw_table import map_columns
from declcv.data.reader import Reader
from declcv.data.spec_expressions import Expressions
from declcv.data.types.column import Column
from declcv.errors import DataError, Key, Problem
from declcv.phrases import counted

InputReader = Callable[[str, str], Column]
"""Gives a column its type, from its name in an expression and its name in the table."""


class Derivation:
    """Evaluates expressions on a reader's current rows, and computes each column once.

    `read_input` types the columns that they use. Without it, each column's own cells decide its type.
    """

    def __init__(
        self, expressions: Expressions, reader: Reader, read_input: InputReader | None = None
    ) -> None:
        self._expressions = expressions
        self._reader = reader
        self._read_input = read_input
        self._values: dict[str, Value] = {}
        self._lacks_history: dict[Key, np.ndarray] = {}
        self.lags: Lags | None = None
        """What looks back. Without it, the reader must already have the columns that do."""
        self.inputs: dict[str, Column] = {}
        """The table's columns that have been used, by their names in the expressions."""

    def selected(self) -> np.ndarray | None:
        """Which rows `where` keeps, or `None` if the spec has no `where`."""
        where = self._expressions.where
        if where is None:
            return None
        self._prepare([where])
        try:
            return np.broadcast_to(as_condition(self.evaluate(where, is_target=False)), self._reader.rows)
        except Misuse as misuse:
            raise where.error(misuse.message, misuse.hint) from None

    def derive(self, names: Iterable[str]) -> None:
        """Give the reader these derived columns, with a note for one that is infinite or undefined."""
        wanted = {name: self._expressions.derive[name] for name in names if not self._is_lagged_already(name)}
        self._prepare(list(wanted.values()))
        for name, expression in wanted.items():
            values = to_series(self._derived_value(name), self._reader.rows)
            self._reader.derived[name] = values
            if values.dtype.kind == "f" and (count := self._count_undefined(expression, values.to_numpy())):
                self._reader.notes.append(
                    f"column {name!r} is infinite or undefined in {counted(count, 'row')}"
                )

    def _count_undefined(self, expression: Expression, values: np.ndarray) -> int:
        """How many of a derived column's values are infinite, or are missing although no input is."""
        undefined = np.isinf(values)
        if not self._expressions.looks_back(expression) and np.isnan(values).any():
            undefined |= np.isnan(values) & ~self._rows_missing_an_input(expression)
        return int(np.count_nonzero(undefined))

    def look_back(self, lags: Lags) -> None:
        """Derive the columns that use `lag` or a rolling function, as far as the table has their inputs.

        The reader must still have all its rows, since a lag may read one that `where` leaves out.
        """
        self.lags = lags
        expressions = self._expressions
        matched = self._reader.matched
        self.derive(
            name for name in expressions.lagged if all(map(matched, expressions.table_columns([name])))
        )

    def _is_lagged_already(self, name: str) -> bool:
        """Whether this is a lagged column that was derived before `where` left rows out, and so must stay."""
        return name in self._expressions.lagged and self._reader.derived[name] is not None

    def evaluate(self, expression: Expression, *, is_target: bool) -> Value:
        """The expression's value in each row.

        A target is missing where its inputs are, since `price > 100` must not be false for want of a
        price. One that tests for missing values decides that for itself.
        """
        look_back = partial(self._apply_lag, expression.key) if self.lags else None
        value = expression.evaluate(self._lookup, look_back)
        if not is_target:
            return value
        used = [self._expressions.derive[name] for name in self._expressions.dependencies([expression])]
        if any(each.tests_presence for each in (expression, *used)):
            return value
        missing = self._rows_missing_an_input(expression)
        for each in (expression, *used):
            missing |= self._lacks_history.get(each.key, False)
        return choose(Value("boolean", missing), from_constant(None), value) if missing.any() else value

    def _apply_lag(self, key: Key, call: Hashable, function: str, value: Value, steps: int) -> Value:
        """Evaluate one `call` of `lag` or a rolling `function` in the expression at `key`.

        If the target is derived, the rows that lack the history are noted, since their target must be
        missing.
        """
        assert self.lags is not None
        result = self.lags.apply(call, function, value, steps)
        if any(self._expressions.targets):
            gaps = to_series(result, self._reader.rows).isna().to_numpy()
            self._lacks_history[key] = gaps | self._lacks_history.get(key, False)
        return result

    def _rows_missing_an_input(self, expression: Expression) -> np.ndarray:
        """Which rows lack a value that the expression reads from that same row, and not through a lag."""
        missing = np.zeros(self._reader.rows, bool)
        for typed, steps in self._expressions.steps_back(expression.steps_back).items():
            if not steps:
                missing |= to_series(self._lookup(typed), self._reader.rows).isna().to_numpy()
        return missing

    def _prepare(self, expressions: list[Expression]) -> None:
        """Get the columns that these expressions read ready, before they are evaluated.

        The table's own are parsed in threads. Derived ones are computed in order, so a long chain needs no
        recursion.
        """
        reader = self._reader
        if self._read_input is None:
            typed = {name for expression in expressions for name in self._expressions.inputs(expression)}
            names = set(map(reader.matched, typed)) - {None, *reader.derived}
            map_columns(reader.parse, names, reader.rows)
        for name in self._expressions.dependencies(expressions, known=self._values):
            self._derived_value(name)

    def _derived_value(self, name: str) -> Value:
        """The values of the derived column of this name, which are computed only once."""
        if name not in self._values and self._is_lagged_already(name):
            self._values[name] = from_series(self._reader.raw(name))
        if name not in self._values:
            is_target = name in self._expressions.targets
            self._values[name] = self.evaluate(self._expressions.derive[name], is_target=is_target)
        return self._values[name]

    def _lookup(self, typed: str) -> Value:
        """The value of the column, derived or not, that a name in an expression means."""
        if derived := self._expressions.derived_name(typed):
            return self._derived_value(derived)
        if typed not in self._values:
            self.inputs[typed] = self._input(typed)
            self._values[typed] = from_column(self.inputs[typed])
        return self._values[typed]

    def _input(self, typed: str) -> Column:
        """The table's column that the name `typed` in an expression means, with its type.

        Raises if there is none or it has flawed cells, since nothing can be computed from those.
        """
        reader = self._reader
        name = reader.matched(typed)
        if name is None:
            hint = reader.hint_for(typed) or "text goes in quotes"
            raise Misuse(f"{reader.source.file} has no column {typed!r}", hint)
        column = self._read_input(typed, name) if self._read_input else reader.use(name, reader.parse(name))
        if column.flaw:
            reader.raise_problems()
        return column


def declare_derived(expressions: Expressions, reader: Reader) -> None:
    """Let the reader find the derived columns by name. They hide any of the table's that is named alike."""
    if expressions.derive:
        reader.declare({name: expressions.inputs(each) for name, each in expressions.derive.items()})


def keep_selected(reader: Reader, where: Derivation, numeric: Iterable[str]) -> None:
    """Leave out the rows that `where` doesn't keep.

    A row of units or totals among those kept is refused. `numeric` names the columns that would show one.
    """
    selected = where.selected()
    reader.refuse_other_rows(numeric, selected)
    if selected is None:
        return
    if not selected.any():
        message = f"this keeps none of the {counted(reader.rows, 'row')} of {reader.source.file}"
        raise DataError(Problem(message, "check the spelling of any text in it", ("data", "where")))
    reader.keep(selected)
