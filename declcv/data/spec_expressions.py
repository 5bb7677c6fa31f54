"""The expressions of a spec's `where`, `derive` and `test_derive`, and what each depends on."""

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager

from declcv.data.expressions.expression import Expression
from declcv.data.names import Names
from declcv.data.reader import target_names
from declcv.errors import DataError, Problem
from declcv.spec.models.data import DataSpec


class Expressions:
    """A spec's parsed expressions, with the `problems` that they have whatever the data."""

    def __init__(self, spec: DataSpec) -> None:
        self.problems: list[Problem] = []
        texts = spec.derive or {}
        self.derived_name = Names(texts)
        """Finds the derived column that a typed name means."""
        self.derive: dict[str, Expression] = {}
        self.targets = set(map(self.derived_name, target_names(spec)))
        """The derived columns that are part of the target."""
        self.where: Expression | None = None
        self.test_derive: dict[str, Expression] = {}
        self._position = {name: position for position, name in enumerate(texts)}
        self._inputs: dict[str, list[str]] = {}
        for name, text in texts.items():
            with self._collecting():
                self._add(name, Expression(text, ("data", "derive", name)))
        for name, text in (spec.test_derive or {}).items():
            with self._collecting():
                self.test_derive[name] = Expression(text, ("data", "test_derive", name))
        if spec.where is not None:
            with self._collecting():
                self.where = Expression(spec.where, ("data", "where"))

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        """Add the block's error to `problems`, so that those of all expressions are listed together."""
        try:
            yield
        except DataError as error:
            self.problems += error.problems

    def _add(self, name: str, expression: Expression) -> None:
        """Record a derived column, which may only use those above it."""
        for typed, span in expression.names.items():
            used = self.derived_name(typed)
            if used == name:
                hint = "give the new column a name of its own"
                raise expression.error(f"{name!r} can't be derived from itself", hint, *span)
            if used is not None and self._position[used] > self._position[name]:
                raise expression.error(f"{used!r} is derived later", f"move it above {name!r}", *span)
        self.derive[name] = expression
        self._inputs[name] = self.inputs(expression)

    def inputs(self, expression: Expression) -> list[str]:
        """The table's own columns that an expression depends on, directly or not, as they are typed."""
        return list(dict.fromkeys(self.table_columns(expression.names)))

    def dependencies(self, expressions: Iterable[Expression], known: Container[str] = ()) -> list[str]:
        """The derived columns that the expressions use, directly or not, in the spec's order.

        Columns in `known` are left out, along with those that only they use.
        """
        found: set[str] = set()
        pending = list(expressions)
        while pending:
            for name in map(self.derived_name, pending.pop().names):
                if name is not None and name not in found and name not in known:
                    found.add(name)
                    pending.append(self.derive[name])
        return sorted(found, key=self._position.__getitem__)

    def table_columns(self, names: Iterable[str]) -> list[str]:
        """The names, with each derived one replaced by the columns that it comes from."""
        return [each for name in names for each in self._inputs.get(self.derived_name(name) or "", [name])]


def parse_expressions(spec: DataSpec) -> Expressions:
    """The spec's expressions. Raises `DataError` with the problems of all of them."""
    expressions = Expressions(spec)
    if expressions.problems:
        raise DataError(*expressions.problems)
    return expressions
