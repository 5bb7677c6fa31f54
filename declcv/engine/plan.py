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
        """Every class and function that a worker needs for this task."""
        return self.job.code.union(*{recipe.code for bundle in self.bundles for recipe in bundle})

    def without(self, members: Container[str]) -> "Task":
        """What is left of the task without the recipes that have these keys."""
        bundles = (tuple(recipe for recipe in bundle if recipe.key not in members) for bundle in self.bundles)
        return replace(self, bundles=tuple(filter(None, bundles)))

    def halves(self) -> tuple["Task", "Task"]:
        """The task divided in two: between its bundles or, if it has only one, within that."""
        bundles = self.bundles
        if len(bundles) == 1:
            bundles = tuple((recipe,) for recipe in bundles[0])
        middle = len(bundles) // 2
        return replace(self, bundles=bundles[:middle]), replace(self, bundles=bundles[middle:])


def _sharing_keys(model: Recipe) -> tuple[str, str]:
    """Two keys for a model: one is equal for models that share some work, the next if they share a fit."""
    sweep = SWEEPS.get(model.label)
    if sweep is None or sweep.objection(model):
        return model.key, model.key
    fit_key = model.key_without(*sweep.arguments)
    work_key = model.key_without(*sweep.arguments, *sweep.related) if sweep.related else fit_key
    return work_key, fit_key


def _path_keys(candidate: Recipe) -> tuple[str, ...]:
    """A candidate's place in the prefix tree: its preprocessing steps, its related fits, and its bundle."""
    *prefix, model = steps_of(candidate)
    return *(step.key for step in prefix), *_sharing_keys(model)


def share_work(first: Recipe, second: Recipe) -> bool:
    """Whether two candidates' fits share work, which takes the same preprocessing too."""
    return _path_keys(first)[:-1] == _path_keys(second)[:-1]


def plan_bundles(recipes: Iterable[Recipe], share: bool = True) -> tuple[Bundle, ...]:
    """The recipes in bundles, in the order of a walk through their prefix tree. Without `share`, singly."""
    if not share:
        return tuple((recipe,) for recipe in recipes)
    order: dict[tuple[str, ...], int] = {}
    bundles: dict[tuple[int, ...], list[Recipe]] = {}
    for recipe in recipes:
        keys = _path_keys(recipe)
        # Each prefix is numbered when it is first met, so sorting the paths keeps equal prefixes together.
        path = tuple(order.setdefault(keys[: depth + 1], len(order)) for depth in range(len(keys)))
        bundles.setdefault(path, []).append(recipe)
    return tuple(tuple(bundles[path]) for path in sorted(bundles))


@dataclass(frozen=True)
class Cost:
    """Fits per training set."""

    preprocessing: int
    model: int


def cost_of(bundles: Sequence[Bundle], share: bool = True) -> Cost:
    """The fits that these bundles take on one training set. Without `share`, each fits its own steps."""
    if not share:
        step_fits = sum(len(fits_of(step)) for bundle in bundles for step in bundle[0].chain[:-1])
        return Cost(step_fits, len(bundles))
    return Cost(_count_step_fits(bundles), sum(map(_count_model_fits, bundles)))


def _count_step_fits(bundles: Sequence[Bundle]) -> int:
    """How many distinct preprocessing fits there are. Two are the same only after the same steps."""
    steps = {}
    for bundle in bundles:
        before: tuple[str, ...] = ()
        for step in steps_of(bundle[0])[:-1]:
            if not isinstance(step, Opened):
                steps[before, step.key] = step
            before += (step.key,)
    return len({(before, key) for (before, _), step in steps.items() for key in fits_of(step)})


def _count_model_fits(bundle: Bundle) -> int:
    """One, unless the bundle's sweep still fits each candidate, as that of SVMs does."""
    sweep = SWEEPS.get(steps_of(bundle[0])[-1].label)
    return len(bundle) if sweep and sweep.fits_each else 1


def explain(models: Sequence[Recipe]) -> str:
    """A line for a run's preview: whether a sweep lets these models of one class share a fit, or why not."""
    inner = [steps_of(model)[-1] for model in models]
    models = inner if len({model.cls for model in inner}) == 1 else models
    first = models[0]
    name = first.cls.__name__
    sweep = SWEEPS.get(first.label)
    if sweep is None:
        return f"{name}: one fit per candidate, since no sweep gives its exact results"
    if objection := next(filter(None, map(sweep.objection, models)), None):
        return f"{name}: the {sweep.name} sweep doesn't apply where {objection}"
    work_keys, fit_keys = map(set, zip(*map(_sharing_keys, models), strict=True))

    def varied(names: Sequence[str]) -> str:
        """Those of these arguments in which the models differ, in words."""
        return " and ".join(
            name for name in names if len({digest(model.args.get(name, ())) for model in models}) > 1
        )

    shares = []
    if len(fit_keys) < len({model.key for model in models}):
        shares.append(f"{'a kernel' if sweep.fits_each else 'one fit'} across {varied(sweep.arguments)}")
    if len(work_keys) < len(fit_keys):
        shares.append(f"{sweep.related_work} across {varied(sweep.related)}")
    if not shares:
        arguments = " and ".join(sweep.arguments or sweep.related)
        return f"{name}: the {sweep.name} sweep is for {arguments}, which the grid doesn't vary"
    limits = f" (only {sweep.limits})" if sweep.limits else ""
    return f"{name}: the {sweep.name} sweep shares {', and '.join(shares)}{limits}"
