"""The plan: which candidates share which fits. It is plain data, built without fitting."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from declcv.core.recipe import Recipe, digest
from declcv.engine.branches import fits_of
from declcv.engine.fast.registry import SWEEPS
from declcv.engine.fast.wrappers import Opened, steps_of
from declcv.engine.work import Job

Unit = tuple[Recipe, ...]
"""Candidates that have the same preprocessing and get their models from one fit."""


@dataclass(frozen=True, eq=False)
class Task:
    """Some units on one job. With `complete`, outcomes hold every response that a report shows."""

    job: Job
    units: tuple[Unit, ...]
    complete: bool = False

    @cached_property
    def members(self) -> list[str]:
        """The keys of its recipes."""
        return [recipe.key for unit in self.units for recipe in unit]

    @property
    def code(self) -> frozenset[Any]:
        return self.job.code.union(*{recipe.code for unit in self.units for recipe in unit})

    def without(self, members: Container[str]) -> "Task":
        units = (tuple(recipe for recipe in unit if recipe.key not in members) for unit in self.units)
        return replace(self, units=tuple(filter(None, units)))

    def halves(self) -> tuple["Task", "Task"]:
        """Two tasks, divided between units if there are several."""
        units = self.units if len(self.units) > 1 else tuple((recipe,) for recipe in self.units[0])
        return replace(self, units=units[: len(units) // 2]), replace(self, units=units[len(units) // 2 :])


def _sharing_keys(model: Recipe) -> tuple[str, str]:
    """A key that is equal for models that share some work, and one for those that share a fit."""
    sweep = SWEEPS.get(model.label)
    if sweep is None or sweep.objection(model):
        return model.key, model.key
    unit = model.key_without(*sweep.arguments)
    return model.key_without(*sweep.arguments, *sweep.related) if sweep.related else unit, unit


def _path_keys(candidate: Recipe) -> tuple[str, ...]:
    """A candidate's place in the prefix tree: its preprocessing steps, its related fits, and its unit."""
    *prefix, model = steps_of(candidate)
    return *(step.key for step in prefix), *_sharing_keys(model)


def share_work(first: Recipe, second: Recipe) -> bool:
    """Whether two candidates' fits share work, which takes the same preprocessing too."""
    return _path_keys(first)[:-1] == _path_keys(second)[:-1]


def plan_units(recipes: Iterable[Recipe], share: bool = True) -> tuple[Unit, ...]:
    """The recipes in units, in the order of a walk through their prefix tree."""
    if not share:
        return tuple((recipe,) for recipe in recipes)
    order: dict[tuple[str, ...], int] = {}
    units: dict[tuple[int, ...], list[Recipe]] = {}
    for recipe in recipes:
        keys = _path_keys(recipe)
        path = tuple(order.setdefault(keys[: depth + 1], len(order)) for depth in range(len(keys)))
        units.setdefault(path, []).append(recipe)
    return tuple(tuple(units[path]) for path in sorted(units))


@dataclass(frozen=True)
class Cost:
    """Fits per training set."""

    preprocessing: int
    model: int


def cost_of(units: Sequence[Unit], share: bool = True) -> Cost:
    chains = [steps_of(unit[0]) if share else unit[0].chain for unit in units]
    if not share:
        return Cost(sum(len(fits_of(step)) for chain in chains for step in chain[:-1]), len(units))
    steps = {
        (tuple(step.key for step in chain[:depth]), chain[depth].key): chain[depth]
        for chain in chains
        for depth in range(len(chain) - 1)
        if not isinstance(chain[depth], Opened)
    }
    prefixes = {(before, key) for (before, _), step in steps.items() for key in fits_of(step)}
    sweeps = [SWEEPS.get(chain[-1].label) for chain in chains]
    fits = (len(unit) if sweep and sweep.fits_each else 1 for unit, sweep in zip(units, sweeps, strict=True))
    return Cost(len(prefixes), sum(fits))


def explain(models: Sequence[Recipe]) -> str:
    """In words, whether these models, all of one class, share a fit, and if not, why."""
    inner = [steps_of(model)[-1] for model in models]
    models = inner if len({model.cls for model in inner}) == 1 else models
    first = models[0]
    name, sweep = first.cls.__name__, SWEEPS.get(first.label)
    if sweep is None:
        return f"{name}: one fit per candidate, since no sweep gives its exact results"
    if objection := next(filter(None, map(sweep.objection, models)), None):
        return f"{name}: the {sweep.name} sweep doesn't apply where {objection}"
    families, units = map(set, zip(*map(_sharing_keys, models), strict=True))

    def varied(names: Sequence[str]) -> str:
        return " and ".join(
            name for name in names if len({digest(model.args.get(name, ())) for model in models}) > 1
        )

    shares = []
    if len(units) < len({model.key for model in models}):
        shares.append(f"{'a kernel' if sweep.fits_each else 'one fit'} across {varied(sweep.arguments)}")
    if len(families) < len(units):
        shares.append(f"{sweep.related_work} across {varied(sweep.related)}")
    if not shares:
        arguments = " and ".join(sweep.arguments or sweep.related)
        return f"{name}: the {sweep.name} sweep is for {arguments}, which the grid doesn't vary"
    limits = f" (only {sweep.limits})" if sweep.limits else ""
    return f"{name}: the {sweep.name} sweep shares {', and '.join(shares)}{limits}"
