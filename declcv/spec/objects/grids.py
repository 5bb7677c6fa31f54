"""scikit-learn's grids and distributions as those of a spec."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from declcv.core.conversion import value_of
from declcv.core.recipe import PASSTHROUGH, Recipe
from declcv.spec.objects.steps import StepWriter, lone_name, spec_name

_SHORTEST_RANGE = 5


def grid_document(grid: Mapping[str, Any], pipeline: Recipe, writer: StepWriter) -> dict[str, Any]:
    """A grid whose keys are those of the pipeline's `set_params`. A range in a spec's own form is kept."""
    axes = {
        tuple(key.split("__") if "__" in key else key.split(".")): (
            [value_of(value) for value in axis] if is_listed(axis) else axis
        )
        for key, axis in grid.items()
    }
    document = {}
    for path, axis in axes.items():
        names, owner = _follow(path, pipeline, axes)
        if is_listed(axis):
            axis = shortened([_value(owner, path[-1], value, writer) for value in axis])
        document[".".join(names)] = distribution_document(axis) or axis
    return document


def is_listed(axis: Any) -> bool:
    return isinstance(axis, Sequence | np.ndarray) and not isinstance(axis, str)


def _follow(path: tuple[str, ...], step: Any, axes: Mapping[tuple[str, ...], Any]) -> tuple[list[str], Any]:
    """The spec's names along a path, and the recipe that has the last of them."""
    names, owner = [], None
    for depth, name in enumerate(path, 1):
        names.append(spec_name(name))
        owner, step = step, _parts(step).get(name) if isinstance(step, Recipe) else None
        if is_listed(axes.get(path[:depth])):
            step = next((swap for swap in axes[path[:depth]] if isinstance(swap, Recipe)), None)
        elif _is_branch(owner, name) and not (isinstance(step, Recipe) and step.is_pipeline):
            if path[depth : depth + 1] == (lone_name(step),):
                step = Recipe(dict, {lone_name(step): step})
            else:
                names.append(lone_name(step))
    return names, owner


def _parts(recipe: Recipe) -> dict[str, Any]:
    return {**recipe.args, **_steps(recipe)}


def _steps(recipe: Recipe) -> dict[str, Any]:
    """The named steps of a pipeline, a column transformer, a union or an ensemble."""
    lists = (recipe.args.get(name) for name in ("steps", "transformers", "transformer_list", "estimators"))
    return {part[0]: part[1] for parts in lists if isinstance(parts, list) for part in parts}


def _is_branch(owner: Any, name: str) -> bool:
    return isinstance(owner, Recipe) and owner.label == "sklearn.ColumnTransformer" and name in _steps(owner)


def _value(owner: Any, name: str, value: Any, writer: StepWriter) -> Any:
    if isinstance(value, dict) and value.keys() & {"use", "ref", "steps"}:  # It is in a spec's form already.
        return value
    if not isinstance(owner, Recipe):
        return writer.argument(None, name, value)
    if name not in _steps(owner):
        return writer.argument(owner.cls, name, value)
    step = writer.step(PASSTHROUGH if value is None else value)
    return step["use"] if step.keys() == {"use"} else step


def shortened(values: list[Any]) -> list[Any] | dict[str, list[Any]]:
    """The range that gives exactly these values, if there is one and it is shorter."""
    count, kinds = len(values), {float if isinstance(value, float) else type(value) for value in values}
    if (
        count < _SHORTEST_RANGE
        or kinds not in ({int}, {float})
        or not np.isfinite(np.array(values, float)).all()
    ):
        return values
    first, last, step = values[0], values[-1], values[1] - values[0]
    if kinds == {int}:
        even = step and values == list(range(first, first + count * step, step))
        return {"range": [first, last + (1 if step > 0 else -1), step][: 2 + (step != 1)]} if even else values
    forms = {"linspace": [first, last]}
    if min(first, last) > 0:
        forms["logspace"] = [round(float(np.log10(end)), 6) for end in (first, last)]
    for form, ends in forms.items():
        if getattr(np, form)(*ends, count).tolist() == values:
            return {form: [*(int(end) if end == int(end) else end for end in ends), count]}
    return values


def distribution_document(axis: Any) -> dict[str, list[Any]] | None:
    """A frozen scipy distribution as a spec writes it, if it is one of those that a spec has."""
    name = getattr(getattr(axis, "dist", None), "name", "").replace("reciprocal", "loguniform")
    shifted = name == "loguniform" and (len(axis.args) > 2 or axis.kwds.keys() & {"loc", "scale"})
    if name not in ("uniform", "loguniform", "randint") or shifted:
        return None
    low, high = axis.support()
    return {name: [int(low), int(high) + 1] if name == "randint" else [float(low), float(high)]}
