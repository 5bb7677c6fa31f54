"""The expressions of a spec's `where`, `derive` and `test_derive`, and what each depends on."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from declcv.data.expressions.expression import Expression
from declcv.data.names import Names
from declcv.errors import DataError, Problem
from declcv.spec.models.data import DataSpec, Forecast, target_names


class Expressions:
    """A spec's parsed expressions, with the `problems` that they have whatever the data."""

    def __init__(self, spec: DataSpec) -> None:
        self.problems: list[Problem] = []
        texts = spec.derive or {}
        self.derived_name = Names(texts)
        """Finds the derived column that a typed name means."""
        self.derive: dict[str, Expression] = {}
        self._target_names = target_names(spec)
        self.targets = set(map(self.derived_name, self._target_names))
        """The derived columns that are part of the target."""
        self.where: Expression | None = None
        self.test_derive: dict[str, Expression] = {}
        self._position = {name: position for position, name in enumerate(texts)}
        self._steps_back: dict[str, dict[str, int]] = {}
        for name, text in texts.items():
            with self._collecting():
                self._add(name, Expression(text, ("data", "derive", name)))
        for name, text in (spec.test_derive or {}).items():
            with self._collecting():
                self.test_derive[name] = Expression(text, ("data", "test_derive", name))
        if spec.where is not None:
            with self._collecting():
                self.where = Expression(spec.where, ("data", "where"))
        lagging = [each for each in (*self.derive.values(), self.where) if each and each.looks_back]
        self.forecast = spec.forecast or (Forecast() if lagging else None)
        """The spec's `forecast`. Lags without one forecast a step ahead."""
        self._check_lags(spec, lagging)

    @property
    def horizon(self) -> int:
        """The forecast horizon: the fewest time steps back at which a feature may read the target."""
        return self.forecast.horizon if self.forecast else 1

    def _check_lags(self, spec: DataSpec, lagging: list[Expression]) -> None:
        """Note each lag with no series to follow: without a time, in `test_derive`, or in time or groups.

        `lagging` are the expressions that look back.
        """
        errors = []
        if lagging and spec.time is None:
            errors.append(lagging[0].error("a lag needs a time order", "name its column in data.time"))
        for expression in self.test_derive.values():
            if expression.looks_back:
                hint = "recode the column itself here, and data.derive will take its lags"
                errors.append(expression.error("test_derive can't look back", hint))
        for name in map(self.derived_name, filter(None, (spec.time, spec.groups))):
            if name in self.derive and self.looks_back(self.derive[name]):
                message = f"lags follow {name!r}, so it can't be derived from one"
                errors.append(self.derive[name].error(message, None))
        self.problems += [problem for error in errors for problem in error.problems]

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
        self._steps_back[name] = self.steps_back(expression.steps_back)

    def steps_back(self, names: Mapping[str, int]) -> dict[str, int]:
        """The table's own columns behind some columns, each with the fewest time steps back that it is read.

        `names` gives the time steps back at which each of those columns is read itself.
        """
        found: dict[str, int] = {}
        for typed, steps in names.items():
            for source, more in self._steps_back.get(self.derived_name(typed) or "", {typed: 0}).items():
                found[source] = min(steps + more, found.get(source, steps + more))
        return found

    def looks_back(self, expression: Expression) -> bool:
        """Whether an expression reads other rows, itself or through a derived column."""
        if self.forecast is None:
            return False
        used = [self.derive[name] for name in self.dependencies([expression])]
        return any(each.looks_back for each in (expression, *used))

    def lag_target(self, features: Iterable[str]) -> bool:
        """Whether any of these features reads earlier values of a column that the target comes from."""
        is_source = Names(self.table_columns(self._target_names))
        reads = (self.steps_back({name: 0}) for name in features)
        return any(steps and is_source(typed) for each in reads for typed, steps in each.items())

    @cached_property
    def lagged(self) -> list[str]:
        """The derived columns that must be computed on all rows, before `where` leaves any out."""
        return [
            name
            for name, expression in self.derive.items()
            if expression.looks_back or (name in self.targets and self.looks_back(expression))
        ]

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
                if name in self.derive and name not in found and name not in known:
                    found.add(name)
                    pending.append(self.derive[name])
        return sorted(found, key=self._position.__getitem__)

    def table_columns(self, names: Iterable[str]) -> list[str]:
        """The names, with each derived one replaced by the columns that it comes from."""
        return [each for name in names for each in self.steps_back({name: 0})]


def parse_expressions(spec: DataSpec) -> Expressions:
    """The spec's expressions. Raises `DataError` with the problems of all of them."""
    expressions = Expressions(spec)
    if expressions.problems:
        raise DataError(*expressions.problems)
    return expressions
