"""`where` and `derive`: which rows are kept, and which columns are added."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from declcv.data.expressions.expression import Expression
from declcv.data.expressions.operations import choose
from declcv.data.expressions.values import Misuse, Value, from_constant, from_series, to_series, truth
from declcv.data.names import Names, fold
from declcv.data.read.source import map_columns
from declcv.data.reader import Reader, target_name
from declcv.data.trained import Trained, describe_column, read_as_trained
from declcv.errors import DataError, Problem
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
        self.target = self.derived_name(target_name(spec))
        """The derived column that is the target, if one is."""
        self.where: Expression | None = None
        self.test_derive: dict[str, Expression] = {}
        for name, text in texts.items():
            with self._collecting():
                self._add(name, Expression(text, ("data", "derive", name)), list(texts))
        for name, text in (spec.test_derive or {}).items():
            with self._collecting():
                self.test_derive[name] = Expression(text, ("data", "test_derive", name))
        if spec.where is not None:
            with self._collecting():
                self.where = Expression(spec.where, ("data", "where"))

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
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
        self._prepare([where])
        try:
            return np.broadcast_to(truth(where.evaluate(self._lookup)), self._reader.rows)
        except Misuse as misuse:
            raise where.error(misuse.message, misuse.hint) from None

    def derive(self, names: Iterable[str]) -> None:
        """Give the reader these derived columns."""
        wanted = {name: self._expressions.derive[name] for name in names}
        self._prepare(list(wanted.values()))
        for name, expression in wanted.items():
            values = self._reader.derived[name] = to_series(self._derived(name), self._reader.rows)
            if values.dtype.kind == "f" and not np.isfinite(values.to_numpy()).all():
                undefined = np.isinf(values) | (values.isna() & ~self._incomplete(expression))
                if count := int(undefined.sum()):
                    self._reader.notes.append(
                        f"column {name!r} is infinite or undefined in {counted(count, 'row')}"
                    )

    def value(self, expression: Expression, *, is_target: bool) -> Value:
        """A target is missing where its inputs are: `price > 100` must not be false for want of a price."""
        value = expression.evaluate(self._lookup)
        behind = [self._expressions.derive[name] for name in self._expressions.behind([expression])]
        if not is_target or any(each.tests_presence for each in (expression, *behind)):
            return value
        missing = self._incomplete(expression)
        return choose(Value("boolean", missing), from_constant(None), value) if missing.any() else value

    def _incomplete(self, expression: Expression) -> np.ndarray:
        """Which rows miss a value that the expression uses."""
        missing = np.zeros(self._reader.rows, bool)
        for typed in self._expressions.inputs(expression):
            missing |= to_series(self._lookup(typed), self._reader.rows).isna().to_numpy()
        return missing

    def _prepare(self, expressions: list[Expression]) -> None:
        """Parse the inputs side by side, and derive in order, so that a long chain needs no recursion."""
        reader = self._reader
        if not self._trained:
            typed = {name for expression in expressions for name in self._expressions.inputs(expression)}
            map_columns(reader.parse, set(map(reader.matched, typed)) - {None, *reader.derived}, reader.rows)
        for name in self._expressions.behind(expressions):
            self._derived(name)

    def _derived(self, name: str) -> Value:
        if name not in self._values:
            is_target = name == self._expressions.target
            self._values[name] = self.value(self._expressions.derive[name], is_target=is_target)
        return self._values[name]

    def _lookup(self, typed: str) -> Value:
        if derived := self._expressions.derived_name(typed):
            return self._derived(derived)
        if typed not in self._values:
            reader = self._reader
            if (name := reader.matched(typed)) is None:
                hint = reader.hint_for(typed) or "text goes in quotes"
                raise Misuse(f"{reader.source.file} has no column {typed!r}", hint)
            if self._trained and typed in self._trained:
                column = read_as_trained(reader, name, self._trained[typed])
            else:
                column = reader.use(name, reader.parse(name))
            if column.flaw or (reader.is_later and reader.problems):
                reader.raise_problems()
            self.described[typed] = describe_column(typed, column.values, column.kind)
            self._values[typed] = from_series(column.values)
        return self._values[typed]


def recode(
    expressions: Expressions, reader: Reader, targets: Collection[str], features: Collection[str]
) -> None:
    """Give a test table the columns of `test_derive`. The others are names that the first table needs."""
    shaper, recoded = Shaper(Expressions(DataSpec(target="")), reader), expressions.test_derive
    own, is_target = Names(recoded), Names(targets)

    def sources(typed: str) -> set[str | None]:
        return set(map(reader.matched, recoded[name].names if (name := own(typed)) else [typed]))

    secret = set().union(*map(sources, targets))
    for name in filter(None, map(own, features)):
        if secret and secret <= sources(name):
            raise recoded[name].error(f"the feature {name!r} is derived from the target", None)
    columns = {
        name: to_series(shaper.value(expression, is_target=bool(is_target(name))), reader.rows)
        for name, expression in recoded.items()
    }
    reader.declare({name: _home(reader, expression.names) for name, expression in recoded.items()})
    reader.derived |= columns


def _home(reader: Reader, inputs: Iterable[str]) -> int:
    """The position at which a derived column's cells are shown: that of its first input."""
    return next((reader.positions[name] for name in map(reader.matched, inputs) if name), 0)


def declare_derived(expressions: Expressions, reader: Reader) -> None:
    """Let the reader find the derived columns by name. A later table's own column of that name is hidden."""
    if not expressions.derive:
        return
    own = {} if reader.is_later else {fold(name): name for name in reader.positions}
    for name, expression in expressions.derive.items():
        if taken := own.get(fold(name)):
            message, hint = f"the table already has a column {taken!r}", "give the new one another name"
            reader.problems.append(Problem(message, hint, expression.key, on_key=True))
    reader.raise_problems()
    reader.declare(
        {name: _home(reader, expressions.inputs(each)) for name, each in expressions.derive.items()}
    )


def keep_selected(reader: Reader, shaper: Shaper, used: Iterable[str]) -> None:
    """Leave out the rows that `where` doesn't keep, and refuse the rows that are no data in `used`."""
    selected = shaper.selected()
    reader.refuse_other_rows(used, selected)
    if selected is not None and not selected.any():
        message = f"this keeps none of the {counted(reader.rows, 'row')} of {reader.source.file}"
        raise DataError(Problem(message, "check the spelling of any text in it", ("data", "where")))
    if selected is not None:
        reader.keep(selected)
