"""scikit-learn's grids and distributions as those of a spec."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from declcv.core.conversion import value_of
from declcv.core.recipe import PASSTHROUGH, Recipe
from declcv.spec.objects.steps import StepWriter, sole_step_name, spec_name

_SHORTEST_RANGE = 5


def grid_document(grid: Mapping[str, Any], pipeline: Recipe, writer: StepWriter) -> dict[str, Any]:
    """A spec's grid for one whose keys are those of `pipeline.set_params`. A spec's own forms are kept."""
    axes = {}
    for key, axis in grid.items():
        path = tuple(key.split("__" if "__" in key else "."))
        axes[path] = [value_of(value) for value in axis] if is_listed(axis) else axis
    document = {}
    for path, axis in axes.items():
        names, owner = _follow_path(path, pipeline, axes)
        if is_listed(axis):
            axis = shortened([_value_document(owner, path[-1], value, writer) for value in axis])
        document[".".join(names)] = distribution_document(axis) or axis
    return document


def is_listed(axis: Any) -> bool:
    """Whether a grid's axis lists its values, unlike a distribution or a spec's range."""
    return isinstance(axis, Sequence | np.ndarray) and not isinstance(axis, str)


def _follow_path(
    path: tuple[str, ...], pipeline: Recipe, axes: Mapping[tuple[str, ...], Any]
) -> tuple[list[str], Any]:
    """The spec's names for the parts of a scikit-learn grid key, and the recipe that owns the last part.

    `path` is the key, split at `__`. `axes` is the whole grid by such paths, since it may swap a step on the
    way.
    """
    names = []
    owner: Any = None
    step: Any = pipeline
    for depth, name in enumerate(path, 1):
        names.append(spec_name(name))
        owner = step
        step = _arguments_and_steps(owner).get(name) if isinstance(owner, Recipe) else None
        replacements: Any = axes.get(path[:depth])
        if is_listed(replacements):
            step = next((other for other in replacements if isinstance(other, Recipe)), None)
        elif _is_branch(owner, name) and not (isinstance(step, Recipe) and step.is_pipeline):
            # In a spec a branch is always a list of named steps, and the key may name its only one already.
            step_name = sole_step_name(step)
            if path[depth : depth + 1] == (step_name,):
                step = Recipe(dict, {step_name: step})
            else:
                names.append(step_name)
    return names, owner


def _arguments_and_steps(recipe: Recipe) -> dict[str, Any]:
    """All that a grid key can name inside a recipe: its arguments, and its named steps or members."""
    return {**recipe.args, **_named_steps(recipe)}


def _named_steps(recipe: Recipe) -> dict[str, Any]:
    """The named steps of a pipeline, a column transformer, a union or an ensemble."""
    lists = (recipe.args.get(name) for name in ("steps", "transformers", "transformer_list", "estimators"))
    return {part[0]: part[1] for parts in lists if isinstance(parts, list) for part in parts}


def _is_branch(owner: Any, name: str) -> bool:
    """Whether `owner` is a column transformer, and has a transformer of this name."""
    return (
        isinstance(owner, Recipe)
        and owner.label == "sklearn.ColumnTransformer"
        and name in _named_steps(owner)
    )


def _value_document(owner: Any, name: str, value: Any, writer: StepWriter) -> Any:
    """A grid's value for the argument or the step `name` of the recipe `owner`, as a spec gives it."""
    if isinstance(value, dict) and value.keys() & {"use", "ref", "steps"}:  # It is in a spec's form already.
        return value
    if not isinstance(owner, Recipe):
        return writer.argument(None, name, value)
    if name not in _named_steps(owner):
        return writer.argument(owner.cls, name, value)
    step = writer.step(PASSTHROUGH if value is None else value)
    return step["use"] if step.keys() == {"use"} else step


def shortened(values: list[Any]) -> list[Any] | dict[str, list[Any]]:
    """The range that gives exactly these values, if there is one and it is shorter, or else the values."""
    if len(values) < _SHORTEST_RANGE:
        return values
    if all(type(value) is int for value in values):
        return _integer_range(values) or values
    if all(isinstance(value, float) and math.isfinite(value) for value in values):
        return _float_range(values) or values
    return values


def _integer_range(values: list[int]) -> dict[str, list[Any]] | None:
    """The spec's `range` that gives exactly these integers, if there is one."""
    start = values[0]
    step = values[1] - start
    if not step or values != list(range(start, start + len(values) * step, step)):
        return None
    stop = values[-1] + (1 if step > 0 else -1)
    return {"range": [start, stop] if step == 1 else [start, stop, step]}


def _float_range(values: list[float]) -> dict[str, list[Any]] | None:
    """The spec's `linspace` or `logspace` that gives exactly these numbers, if there is one."""
    ends_by_form = {"linspace": [values[0], values[-1]]}
    if min(values[0], values[-1]) > 0:
        ends_by_form["logspace"] = [round(float(np.log10(end)), 6) for end in (values[0], values[-1])]
    for form, ends in ends_by_form.items():
        if getattr(np, form)(*ends, len(values)).tolist() == values:
            short_ends = [int(end) if end == int(end) else end for end in ends]
            return {form: [*short_ends, len(values)]}
    return None


def distribution_document(axis: Any) -> dict[str, list[Any]] | None:
    """A frozen scipy distribution as a spec gives it, if it is one of those that a spec has."""
    name = getattr(getattr(axis, "dist", None), "name", "").replace("reciprocal", "loguniform")
    if name not in ("uniform", "loguniform", "randint"):
        return None
    if name == "loguniform" and (len(axis.args) > 2 or axis.kwds.keys() & {"loc", "scale"}):
        return None  # A spec's can't be shifted or scaled.
    low, high = axis.support()
    return {name: [int(low), int(high) + 1] if name == "randint" else [float(low), float(high)]}
