"""The plan: which candidates share which fits. It is plain data, built without fitting."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from declcv.core.recipe import Recipe, digest
from declcv.engine.branches import fits_of
from declcv.engine.fast.registry import SWEEPS
from declcv.engine.fast.wrappers import Opened, steps_of
from declcv.engine.job import Job

Bundle = tuple[Recipe, ...]
"""Candidates that have the same preprocessing and get their models from one fit."""


@dataclass(frozen=True, eq=False)
class Task:
    """Some bundles on one job. With `complete`, outcomes hold every response that a report shows."""

    job: Job
    bundles: tuple[Bundle, ...]
    complete: bool = False

    @cached_property
    def members(self) -> list[str]:
        """The keys of its recipes."""
        return [recipe.key for bundle in self.bundles for recipe in bundle]

    @property
    def code(self) -> frozenset[Any]:
        return self.job.code.union(*{recipe.code for bundle in self.bundles for recipe in bundle})

    def without(self, members: Container[str]) -> "Task":
        bundles = (tuple(recipe for recipe in bundle if recipe.key not in members) for bundle in self.bundles)
        return replace(self, bundles=tuple(filter(None, bundles)))

    def halves(self) -> tuple["Task", "Task"]:
        """Two tasks, divided between bundles if there are several."""
        bundles = self.bundles if len(self.bundles) > 1 else tuple((recipe,) for recipe in self.bundles[0])
        return replace(self, bundles=bundles[: len(bundles) // 2]), replace(
            self, bundles=bundles[len(bundles) // 2 :]
        )


def _sharing_keys(model: Recipe) -> tuple[str, str]:
    """A key that is equal for models that share some work, and one for those that share a fit."""
    sweep = SWEEPS.get(model.label)
    if sweep is None or sweep.objection(model):
        return model.key, model.key
    bundle = model.key_without(*sweep.arguments)
    return model.key_without(*sweep.arguments, *sweep.related) if sweep.related else bundle, bundle


def _path_keys(candidate: Recipe) -> tuple[str, ...]:
    """A candidate's place in the prefix tree: its preprocessing steps, its related fits, and its bundle."""
    *prefix, model = steps_of(candidate)
    return *(step.key for step in prefix), *_sharing_keys(model)


def share_work(first: Recipe, second: Recipe) -> bool:
    """Whether two candidates' fits share work, which takes the same preprocessing too."""
    return _path_keys(first)[:-1] == _path_keys(second)[:-1]


def plan_bundles(recipes: Iterable[Recipe], share: bool = True) -> tuple[Bundle, ...]:
    """The recipes in bundles, in the order of a walk through their prefix tree."""
    if not share:
        return tuple((recipe,) for recipe in recipes)
    order: dict[tuple[str, ...], int] = {}
    bundles: dict[tuple[int, ...], list[Recipe]] = {}
    for recipe in recipes:
        keys = _path_keys(recipe)
        path = tuple(order.setdefault(keys[: depth + 1], len(order)) for depth in range(len(keys)))
        bundles.setdefault(path, []).append(recipe)
    return tuple(tuple(bundles[path]) for path in sorted(bundles))


@dataclass(frozen=True)
class Cost:
    """Fits per training set."""

    preprocessing: int
    model: int


def cost_of(bundles: Sequence[Bundle], share: bool = True) -> Cost:
    chains = [steps_of(bundle[0]) if share else bundle[0].chain for bundle in bundles]
    if not share:
        return Cost(sum(len(fits_of(step)) for chain in chains for step in chain[:-1]), len(bundles))
    steps = {
        (tuple(step.key for step in chain[:depth]), chain[depth].key): chain[depth]
        for chain in chains
        for depth in range(len(chain) - 1)
        if not isinstance(chain[depth], Opened)
    }
    prefixes = {(before, key) for (before, _), step in steps.items() for key in fits_of(step)}
    sweeps = [SWEEPS.get(chain[-1].label) for chain in chains]
    fits = (
        len(bundle) if sweep and sweep.fits_each else 1 for bundle, sweep in zip(bundles, sweeps, strict=True)
    )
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
    families, bundles = map(set, zip(*map(_sharing_keys, models), strict=True))

    def varied(names: Sequence[str]) -> str:
        return " and ".join(
            name for name in names if len({digest(model.args.get(name, ())) for model in models}) > 1
        )

    shares = []
    if len(bundles) < len({model.key for model in models}):
        shares.append(f"{'a kernel' if sweep.fits_each else 'one fit'} across {varied(sweep.arguments)}")
    if len(families) < len(bundles):
        shares.append(f"{sweep.related_work} across {varied(sweep.related)}")
    if not shares:
        arguments = " and ".join(sweep.arguments or sweep.related)
        return f"{name}: the {sweep.name} sweep is for {arguments}, which the grid doesn't vary"
    limits = f" (only {sweep.limits})" if sweep.limits else ""
    return f"{name}: the {sweep.name} sweep shares {', and '.join(shares)}{limits}"


plan_units = plan_bundles
