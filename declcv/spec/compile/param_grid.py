"""A spec's candidates in the form that `GridSearchCV` takes."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from declcv.core.recipe import Recipe, build
from declcv.errors import Problem, SpecError
from declcv.spec.compile.compiler import Candidate, Compiled
from declcv.spec.compile.grid import size_of, value_at


def param_grid(compiled: Compiled) -> list[dict[str, list[Any]]]:
    """A `param_grid` with which `GridSearchCV` tries the spec's candidates, in the same order."""
    candidates = compiled.candidates()
    several_models = len(compiled.pipelines) > 1
    if any(candidate.recipe.stopping for candidate in candidates):
        message = "GridSearchCV can't set rows aside for early_stopping"
        raise SpecError(Problem(message, "use declcv.validate, or remove early_stopping"))
    # With added steps the spec's keys may lead nowhere, and with rewritten arguments one key sets several.
    if compiled.adapter.used or compiled.handover.rewrote_arguments:
        return [{"steps": [build(candidate.recipe["steps"])]} for candidate in candidates]
    if compiled.spec.search.n:
        return [_merged_grid([candidate], compiled, several_models) for candidate in candidates]
    return list(_grids(iter(candidates), compiled, several_models))


def _grids(
    candidates: Iterator[Candidate], compiled: Compiled, several_models: bool
) -> Iterator[dict[str, list[Any]]]:
    """A scikit-learn grid for each of the spec's grids, given all candidates in order.

    Where scikit-learn would list a grid's candidates in another order, each gets a grid of its own.
    """
    for model, grids in compiled.grids.items():
        for grid in grids:
            members = list(islice(candidates, int(size_of(grid))))
            keys = [_sklearn_key(dimension.key, model, several_models) for dimension in grid]
            merged = _merged_grid(members, compiled, several_models)
            inside_swap = any(key.startswith(f"{other}__") for key in keys for other in keys)
            sizes = [len(dimension.axis.values) for dimension in grid]
            if keys == sorted(keys) and not inside_swap and [len(merged[key]) for key in keys] == sizes:
                yield merged
            else:
                yield from (_merged_grid([member], compiled, several_models) for member in members)


def _sklearn_key(key: str, model: str, several_models: bool) -> str:
    """A grid key as scikit-learn spells it. Several models all take the place of one step, `model`."""
    head, *rest = key.split(".")
    return "__".join(["model" if several_models and head == model else head, *rest])


def _merged_grid(members: list[Candidate], compiled: Compiled, several_models: bool) -> dict[str, list[Any]]:
    """The grid that lists, for each key, the distinct values of these candidates of one model."""
    model = members[0].model
    grid = {"model": [build(value_at(compiled.pipelines[model], model))]} if several_models else {}
    for key in members[0].params:
        distinct: dict[str, Recipe] = {repr(member.params[key]): member.recipe for member in members}
        grid[_sklearn_key(key, model, several_models)] = [
            build(value_at(recipe, key)) for recipe in distinct.values()
        ]
    return grid
