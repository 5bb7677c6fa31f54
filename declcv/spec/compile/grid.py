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
"""A value of a grid key, and its place in the spec."""


@dataclass(frozen=True)
class Dimension:
    """A grid key with its values. `at` is its place in the spec."""

    key: str
    axis: GridAxis
    at: Key
    written: str
    """The values as the spec gives them, which is short even for a long range."""

    def choice(self, index: int) -> Choice:
        return self.axis.values[index], (*self.at, index) if self.axis.listed else self.at

    def probes(self) -> list[Choice]:
        """The values worth checking: all of a list, and the two ends of a range."""
        return [self.choice(i) for i in (range(len(self.axis.values)) if self.axis.listed else (0, -1))]


def size_of(grid: Sequence[Dimension]) -> float:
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
    return [
        {
            d.key: (np.asarray(draw[d.key]).item(), d.at) if d.axis.distribution else d.choice(draw[d.key])
            for d in grids[draw[""]]
        }
        for draw in chosen
    ]


class Tuner:
    """Sets grid keys on recipes. Equal changes give the same object, which keeps large grids cheap."""

    def __init__(self, builder: Builder, columns: Columns | None) -> None:
        self._builder, self._columns = builder, columns
        self._changed: dict[Any, tuple[Recipe, Recipe]] = {}
        self._compiled: dict[Any, Any] = {}

    def tuned(self, recipe: Recipe, point: Mapping[str, Choice], check: str | None = None) -> Recipe:
        """The recipe at a point of the grid. The value of the key `check` is checked as well."""
        # A step is swapped before its arguments are set, as in `set_params`.
        for key in sorted(point, key=lambda key: key.count(".")):
            recipe = self._set(recipe, tuple(key.split(".")), point[key], self._columns, key == check)
        return recipe

    def check(self, recipe: Recipe, grid: Sequence[Dimension]) -> None:
        """Try every value of every key, on each step that the grid may swap in above it."""
        for dimension in grid:
            above = [other for other in grid if dimension.key.startswith(f"{other.key}.")]
            for swaps in islice(product(*(other.probes() for other in above)), 100):
                for choice in dimension.probes():
                    point = {other.key: swap for other, swap in zip(above, swaps, strict=True)}
                    self.tuned(recipe, {**point, dimension.key: choice}, check=dimension.key)

    def _set(
        self, recipe: Recipe, path: tuple[str, ...], choice: Choice, columns: Columns | None, check: bool
    ) -> Recipe:
        mark = id(recipe), path, choice[1], repr(choice[0]), check
        if mark not in self._changed:
            self._changed[mark] = recipe, self._change(recipe, path, choice, columns, check)
        return self._changed[mark][1]

    def _change(
        self, recipe: Recipe, path: tuple[str, ...], choice: Choice, columns: Columns | None, check: bool
    ) -> Recipe:
        builder, name, (value, at) = self._builder, path[0], choice
        hint: str | None
        key_at = at[:-1] if isinstance(at[-1], int) else at
        holder, position = _find_part(recipe, name)
        if holder is not None:
            parts = list(recipe.args[holder])
            _, old, *selected = parts[position]
            if recipe.is_pipeline:
                columns = columns_after(parts[:position], columns)
            elif selected and columns is not None:
                columns = columns.only(selected[0]) if isinstance(selected[0], list) else None
            new = (
                self._inside(old, path, choice, columns, check)
                if path[1:]
                else self._swapped(old, choice, columns)
            )
            parts[position] = (name, new, *selected)
            return recipe.with_args(**{holder: parts})
        if (
            name == "early_stopping"
            and is_booster(recipe)
            and (path[1:] or name not in defaults_of(recipe.cls))
        ):
            rule = recipe.early_stopping
            given = {"rounds": rule.rounds, "fraction": rule.fraction} if rule else {}
            written = {**given, ".".join(path[1:]): value} if path[1:] else value
            step, problems = parse(Step, {"use": recipe.label, name: written})
            builder.problems += [replace(problem, key=at, on_key=False) for problem in problems]
            return builder.stopped(recipe, step.early_stopping if step else None, key_at)
        if recipe.is_pipeline or (
            path[1:] and not isinstance(recipe.args.get(name), Recipe) and recipe.args.get(name) != BROKEN
        ):
            names = [
                *_part_names(recipe),
                *(key for key, item in recipe.args.items() if isinstance(item, Recipe)),
            ]
            hint = suggest(name, names) or f"give {recipe.cls.__name__} that estimator under 'with' first"
            builder.complain(f"there is no step {name!r} here", hint, key_at, on_key=True)
            return recipe
        if path[1:]:
            return recipe.with_args(**{name: self._inside(recipe.args[name], path, choice, columns, check)})
        if name not in defaults_of(recipe.cls) and (steps := _part_names(recipe)):
            hint = suggest(name, [*steps, *defaults_of(recipe.cls)])
            builder.complain(
                f"{recipe.cls.__name__} has no step or parameter {name!r}", hint, key_at, on_key=True
            )
            return recipe
        if name not in defaults_of(recipe.cls) and not builder.knows(recipe, name, key_at):
            return recipe
        if isinstance(value, str) and isinstance(recipe.args.get(name), Recipe) and value[:1].isupper():
            value = {"use": value}
        noted = len(builder.problems)
        mark = recipe.cls, name, at, repr(value)
        if mark not in self._compiled:
            self._compiled[mark] = builder.argument(recipe, name, value, at, columns)
        changed = builder.completed(recipe.with_args(**{name: self._compiled[mark]}))
        if check and len(builder.problems) == noted and self._compiled[mark] != BROKEN:
            for argument, message, hint in invalid_arguments(changed):
                if argument == name:
                    builder.complain(message, hint, at)
        return changed

    def _inside(
        self, step: Built, path: tuple[str, ...], choice: Choice, columns: Columns | None, check: bool
    ) -> Built:
        if isinstance(step, Recipe):
            return self._set(step, path[1:], choice, columns, check)
        if step == PASSTHROUGH:
            at = choice[1][:-1] if isinstance(choice[1][-1], int) else choice[1]
            hint = "use a list of grids, with passthrough in a grid of its own"
            self._builder.complain(
                f"{path[0]!r} may be passthrough, which has no {path[1]!r}", hint, at, on_key=True
            )
        return step

    def _swapped(self, old: Built, choice: Choice, columns: Columns | None) -> Built:
        value, at = choice
        if (at, repr(value)) not in self._compiled:
            step = self._builder.parsed(PASSTHROUGH if value is None else value, at)
            self._compiled[at, repr(value)] = self._builder.step(step, at, columns) if step else BROKEN
        new = self._compiled[at, repr(value)]
        named = isinstance(old, Recipe) and any(leaf.pandas_output for leaf in old.chain)
        return with_pandas_output(new) if named else new


def _part_lists(recipe: Recipe) -> Iterator[tuple[str, list[Any]]]:
    """The arguments that are lists of named steps."""
    for name, value in recipe.args.items():
        if isinstance(value, list) and value and all(isinstance(item, tuple) for item in value):
            yield name, value


def _part_names(recipe: Recipe) -> list[str]:
    return [part[0] for _, parts in _part_lists(recipe) for part in parts]


def _find_part(recipe: Recipe, name: str) -> tuple[str | None, int]:
    found = (
        (holder, i)
        for holder, parts in _part_lists(recipe)
        for i, part in enumerate(parts)
        if part[0] == name
    )
    return next(found, (None, 0))


def value_at(recipe: Any, key: str) -> Any:
    """The compiled value that a grid key has in a recipe."""
    for name in key.split("."):
        holder, position = _find_part(recipe, name)
        recipe = recipe.args[holder][position][1] if holder else recipe[name]
    return recipe
