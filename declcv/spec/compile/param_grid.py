"""A spec's candidates in the form that `GridSearchCV` takes."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from declcv.core.recipe import Recipe, build
from declcv.errors import Problem, SpecError
from declcv.spec.compile.compiler import Candidate, Compiled
from declcv.spec.compile.grid import size_of, value_at


def param_grid(compiled: Compiled) -> list[dict[str, list[Any]]]:
    """One grid for each of the spec's where that keeps the order, and otherwise one for each candidate."""
    candidates, several = compiled.candidates(), len(compiled.pipelines) > 1
    if any(candidate.recipe.stopping for candidate in candidates):
        message = "GridSearchCV can't set rows aside for early_stopping"
        raise SpecError(Problem(message, "use declcv.validate, or remove early_stopping"))
    # With added steps the spec's keys may lead nowhere, and with rewritten arguments one key sets several.
    if compiled.adapter.used or compiled.handover.rewrote_arguments:
        return [{"steps": [build(candidate.recipe["steps"])]} for candidate in candidates]
    if compiled.spec.search.n:
        return [_grid([candidate], compiled, several) for candidate in candidates]
    return list(_grids(iter(candidates), compiled, several))


def _grids(
    candidates: Iterator[Candidate], compiled: Compiled, several: bool
) -> Iterator[dict[str, list[Any]]]:
    for model, grids in compiled.grids.items():
        for grid in grids:
            members = list(islice(candidates, int(size_of(grid))))
            keys = [_renamed(dimension.key, model, several) for dimension in grid]
            merged = _grid(members, compiled, several)
            inside_swap = any(key.startswith(f"{other}__") for key in keys for other in keys)
            if (
                keys == sorted(keys)
                and not inside_swap
                and all(len(merged[k]) == len(d.axis.values) for k, d in zip(keys, grid, strict=True))
            ):
                yield merged
            else:
                yield from (_grid([member], compiled, several) for member in members)


def _renamed(key: str, model: str, several: bool) -> str:
    head, *rest = key.split(".")
    return "__".join(["model" if several and head == model else head, *rest])


def _grid(members: list[Candidate], compiled: Compiled, several: bool) -> dict[str, list[Any]]:
    model = members[0].model
    grid = {"model": [build(value_at(compiled.pipelines[model], model))]} if several else {}
    for key in members[0].params:
        distinct: dict[str, Recipe] = {repr(member.params[key]): member.recipe for member in members}
        grid[_renamed(key, model, several)] = [build(value_at(recipe, key)) for recipe in distinct.values()]
    return grid
