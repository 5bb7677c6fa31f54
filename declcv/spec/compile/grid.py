"""Grids: applying their keys to a recipe, and listing their candidates."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

import numpy as np
from scipy import stats
from sklearn.model_selection import ParameterSampler

from declcv.core.recipe import PASSTHROUGH, Recipe, defaults_of
from declcv.core.roles.stopping import is_booster
from declcv.errors import Key, suggest
from declcv.spec.compile.arguments import invalid_arguments
from declcv.spec.compile.axes import GridAxis
from declcv.spec.compile.builder import BROKEN, Builder, Built, columns_after, with_pandas_output
from declcv.spec.compile.columns import Columns
from declcv.spec.models.parser import parse
from declcv.spec.models.steps import Step

Choice = tuple[Any, Key]
"""One value of an axis, and the key at which the spec gives that value."""


@dataclass(frozen=True)
class Dimension:
    """One axis of a grid: its dotted `key`, such as `model.C`, and its values. The spec has it `at`."""

    key: str
    axis: GridAxis
    at: Key
    text: str
    """The values as the spec gives them, which is short even for a long range."""

    @property
    def step(self) -> str:
        """The name of the pipeline step or model that the key starts with."""
        return self.key.partition(".")[0]

    def choice(self, index: int) -> Choice:
        """The axis's value at this position, with the key at which the spec gives it."""
        key = (*self.at, index) if self.axis.listed else self.at
        return self.axis.values[index], key

    def drawn(self, number: Any) -> Choice:
        """The value, with its key in the spec, for a number that a random or Bayesian search drew.

        The number is the value itself for a distribution, and a position among the values otherwise.
        """
        if self.axis.distribution:
            return np.asarray(number).item(), self.at
        return self.choice(int(number))

    def probes(self) -> list[Choice]:
        """The values worth checking: all of a list, and the two ends of a range."""
        positions = range(len(self.axis.values)) if self.axis.listed else (0, -1)
        return [self.choice(i) for i in positions]


def size_of(grid: Sequence[Dimension]) -> float:
    """The number of points in a grid, which is infinite if it has a distribution."""
    return math.prod(math.inf if d.axis.distribution else len(d.axis.values) for d in grid)


def all_points(grid: Sequence[Dimension]) -> Iterator[dict[str, Choice]]:
    """Every combination, in the order of `ParameterGrid`, given dimensions sorted by key."""
    for point in product(*([d.choice(i) for i in range(len(d.axis.values))] for d in grid)):
        yield {d.key: choice for d, choice in zip(grid, point, strict=True)}


def sampled_points(grids: Sequence[Sequence[Dimension]], n: int, seed: int) -> list[dict[str, Choice]]:
    """The points that `RandomizedSearchCV` would draw, without repeats, in grid order if there is one."""
    size = sum(map(size_of, grids))
    if size <= n:
        return [point for grid in grids for point in all_points(grid)]
    # Each value is drawn as its position. The key "" tells which grid a draw came from.
    spaces = [
        {"": [g], **{d.key: d.axis.distribution or range(len(d.axis.values)) for d in grid}}
        for g, grid in enumerate(grids)
    ]
    if 2**62 < size < math.inf:  # Too many points to number, and so many that repeats are rare.
        spaces[0][""] = stats.randint(0, 1)
    draws = ParameterSampler(spaces, n if size <= 2**62 else 20 * n, random_state=seed)
    distinct: dict[Any, dict[str, Any]] = {}
    for draw in draws:
        distinct.setdefault(tuple(sorted(draw.items())), draw)
        if len(distinct) == n:
            break
    chosen = list(distinct.values())
    if size < math.inf:
        chosen.sort(key=lambda draw: sorted(draw.items()))
    return [{d.key: d.drawn(draw[d.key]) for d in grids[draw[""]]} for draw in chosen]


class Tuner:
    """Sets the values of grid keys in recipes. Equal changes give one object, so large grids are cheap."""

    def __init__(self, builder: Builder, columns: Columns | None) -> None:
        self._builder = builder
        self._columns = columns
        self._changed: dict[Any, tuple[Recipe, Recipe]] = {}
        self._compiled: dict[Any, Any] = {}

    def tuned(self, recipe: Recipe, point: Mapping[str, Choice], check: str | None = None) -> Recipe:
        """The recipe with a value set for each grid key of `point`.

        If `check` names one of those keys, its value is also checked against what the estimator accepts.
        """
        # A step is swapped before its arguments are set, as in `set_params`.
        for key in sorted(point, key=lambda key: key.count(".")):
            recipe = self._set(recipe, tuple(key.split(".")), point[key], self._columns, key == check)
        return recipe

    def check(self, recipe: Recipe, grid: Sequence[Dimension]) -> None:
        """Note a grid's problems: try each axis's values, on each step that may be swapped in above it."""
        for dimension in grid:
            above = [other for other in grid if dimension.key.startswith(f"{other.key}.")]
            for swaps in islice(product(*(other.probes() for other in above)), 100):
                for choice in dimension.probes():
                    point = {other.key: swap for other, swap in zip(above, swaps, strict=True)}
                    self.tuned(recipe, {**point, dimension.key: choice}, check=dimension.key)

    def _set(
        self, recipe: Recipe, path: tuple[str, ...], choice: Choice, columns: Columns | None, check: bool
    ) -> Recipe:
        """The recipe with a grid value set at `path`, a grid key's names. Each such change is made only once.

        `columns` is what reaches the recipe, if known. With `check`, an invalid value is noted as a problem.
        """
        value, at = choice
        change = id(recipe), path, at, repr(value), check
        if change not in self._changed:  # The recipe is kept too, so that its id isn't reused.
            self._changed[change] = recipe, self._change(recipe, path, choice, columns, check)
        return self._changed[change][1]

    def _change(
        self, recipe: Recipe, path: tuple[str, ...], choice: Choice, columns: Columns | None, check: bool
    ) -> Recipe:
        """The recipe with a grid value set at `path`, a grid key's names, unless that is a problem.

        The first name is one of the recipe's steps, branches, members or arguments.
        """
        name, *rest = path
        if name in _part_names(recipe):
            return self._change_part(recipe, path, choice, columns, check)
        if name == "early_stopping" and is_booster(recipe) and (rest or name not in defaults_of(recipe.cls)):
            return self._change_stopping(recipe, rest, choice)
        inner = recipe.args.get(name)
        if recipe.is_pipeline or (rest and not isinstance(inner, Recipe) and inner != BROKEN):
            estimators = [argument for argument, value in recipe.args.items() if isinstance(value, Recipe)]
            hint = suggest(name, [*_part_names(recipe), *estimators])
            hint = hint or f"give {recipe.cls.__name__} that estimator under 'with' first"
            self._builder.complain(f"there is no step {name!r} here", hint, _grid_key_of(choice), on_key=True)
            return recipe
        if rest:
            return recipe.with_args(
                **{name: self._change_inside(recipe.args[name], path, choice, columns, check)}
            )
        if not self._takes_argument(recipe, name, _grid_key_of(choice)):
            return recipe
        return self._change_argument(recipe, name, choice, columns, check)

    def _change_part(
        self, recipe: Recipe, path: tuple[str, ...], choice: Choice, columns: Columns | None, check: bool
    ) -> Recipe:
        """The recipe in which a grid value replaces the step, branch or member that `path` starts with.

        If the path goes on, the value is set inside that part instead.
        """
        argument, position = _find_part(recipe, path[0])
        assert argument is not None
        parts = list(recipe.args[argument])
        name, old, *selected = parts[position]  # A branch also has its columns.
        if recipe.is_pipeline:
            columns = columns_after(parts[:position], columns)
        elif selected and columns is not None:
            columns = columns.only(selected[0]) if isinstance(selected[0], list) else None
        if len(path) > 1:
            new = self._change_inside(old, path, choice, columns, check)
        else:
            new = self._swapped(old, choice, columns)
        parts[position] = (name, new, *selected)
        return recipe.with_args(**{argument: parts})

    def _change_stopping(self, booster: Recipe, option: list[str], choice: Choice) -> Recipe:
        """The booster with a grid value as this `option` of its early stopping or else as all of it."""
        value, at = choice
        if option:
            rule = booster.early_stopping
            current = {"rounds": rule.rounds, "fraction": rule.fraction} if rule else {}
            value = {**current, ".".join(option): value}
        step, problems = parse(Step, {"use": booster.label, "early_stopping": value})
        self._builder.problems += [replace(problem, key=at, on_key=False) for problem in problems]
        return self._builder.stopped(booster, step.early_stopping if step else None, _grid_key_of(choice))

    def _takes_argument(self, recipe: Recipe, name: str, key: Key) -> bool:
        """Whether the recipe's class takes this argument. If not, that is noted as a problem at the key."""
        defaults = defaults_of(recipe.cls)
        if name in defaults:
            return True
        parts = _part_names(recipe)
        if not parts:
            return self._builder.knows(recipe, name, key)
        message = f"{recipe.cls.__name__} has no step or parameter {name!r}"
        self._builder.complain(message, suggest(name, [*parts, *defaults]), key, on_key=True)
        return False

    def _change_argument(
        self, recipe: Recipe, name: str, choice: Choice, columns: Columns | None, check: bool
    ) -> Recipe:
        """The recipe with a grid value as the argument `name`. With `check`, an invalid one is a problem."""
        builder = self._builder
        value, at = choice
        # In place of an estimator, a capitalized word is the name of another class.
        if isinstance(value, str) and isinstance(recipe.args.get(name), Recipe) and value[:1].isupper():
            value = {"use": value}
        earlier_problems = len(builder.problems)
        identity = recipe.cls, name, at, repr(value)
        if identity not in self._compiled:
            self._compiled[identity] = builder.argument(recipe, name, value, at, columns)
        compiled = self._compiled[identity]
        changed = builder.completed(recipe.with_args(**{name: compiled}))
        if check and len(builder.problems) == earlier_problems and compiled != BROKEN:
            for argument, message, hint in invalid_arguments(changed):
                if argument == name:
                    builder.complain(message, hint, at)
        return changed

    def _change_inside(
        self, step: Built, path: tuple[str, ...], choice: Choice, columns: Columns | None, check: bool
    ) -> Built:
        """`step`, which is the first name of `path`, with a grid value set at the rest of that path."""
        if isinstance(step, Recipe):
            return self._set(step, path[1:], choice, columns, check)
        if step == PASSTHROUGH:
            at = _grid_key_of(choice)
            hint = "use a list of grids, with passthrough in a grid of its own"
            self._builder.complain(
                f"{path[0]!r} may be passthrough, which has no {path[1]!r}", hint, at, on_key=True
            )
        return step

    def _swapped(self, old: Built, choice: Choice, columns: Columns | None) -> Built:
        """The step that a grid value puts in place of `old`. It gives frames if the old one did."""
        value, at = choice
        if (at, repr(value)) not in self._compiled:
            step = self._builder.parsed(PASSTHROUGH if value is None else value, at)
            self._compiled[at, repr(value)] = self._builder.step(step, at, columns) if step else BROKEN
        new = self._compiled[at, repr(value)]
        named = isinstance(old, Recipe) and any(leaf.pandas_output for leaf in old.chain)
        return with_pandas_output(new) if named else new


def _grid_key_of(choice: Choice) -> Key:
    """Where the spec has the grid key that this value belongs to: its own key, less any list position."""
    _, at = choice
    return at[:-1] if isinstance(at[-1], int) else at


def _part_lists(recipe: Recipe) -> Iterator[tuple[str, list[Any]]]:
    """Each argument that lists named steps, branches or members, with that list."""
    for name, value in recipe.args.items():
        if isinstance(value, list) and value and all(isinstance(item, tuple) for item in value):
            yield name, value


def _part_names(recipe: Recipe) -> list[str]:
    """The names of the recipe's steps, branches or members."""
    return [part[0] for _, parts in _part_lists(recipe) for part in parts]


def _find_part(recipe: Recipe, name: str) -> tuple[str | None, int]:
    """The argument that lists a part of this name, and its position there. `None` and 0 if there is none."""
    for argument, parts in _part_lists(recipe):
        for position, (part_name, *_) in enumerate(parts):
            if part_name == name:
                return argument, position
    return None, 0


def value_at(recipe: Any, key: str) -> Any:
    """The compiled value that a grid key has in a recipe."""
    for name in key.split("."):
        holder, position = _find_part(recipe, name)
        recipe = recipe.args[holder][position][1] if holder else recipe[name]
    return recipe
