"""The pipeline as it ran: the spec's steps, with what the grid set in place of what it replaced."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from declcv.phrases import joined
from declcv.report.model import Report
from declcv.spec.compile.builder import is_step as is_spec_step
from declcv.spec.models.base import as_list
from declcv.spec.models.steps import TYPE_SELECTORS, Step, names_of

StepDict = dict[str, Any]
"""A step as the resolved spec has it."""
Points = Sequence[Mapping[str, Any]]
"""The grid values of the candidates that have a step."""

_NOT_SET = object()
"""In place of the grid value of a candidate that lacks the key, and so keeps what the spec gives."""
_SELECTORS = {
    "positions": "at positions",
    "pattern": "whose names match",
    "dtype_include": "of type",
    "dtype_exclude": "not of type",
    "ref": "chosen by",
}
_ENSEMBLES = ("estimators", "transformer_list")


class Either(dict[str, Any]):
    """A step that the grid swaps. The steps that ran in its place are under the key `either`."""


def pipeline_of(report: Report) -> list[StepDict]:
    """The preprocessing steps as they ran."""
    points = [candidate.params for candidate in report.candidates]
    return [_as_run(step, step["name"], points) for step in report.spec["pipeline"]]


def models_of(report: Report) -> list[StepDict]:
    """The models that have a candidate, as they ran."""
    models = report.spec["model"]
    found = []
    for model in models if isinstance(models, list) else [models]:
        points = [candidate.params for candidate in report.candidates if candidate.model == model["name"]]
        if points:
            found.append(_as_run(model, model["name"], points))
    return found


def is_step(value: Any) -> bool:
    """Whether a value of the spec is a step, and not an argument that happens to be a mapping."""
    return isinstance(value, Either) or is_spec_step(value)


def described(step: StepDict | str) -> str:
    """A step as a call, with the steps inside it."""
    if isinstance(step, str):
        return step
    if isinstance(step, Either):
        return f"one of [{'; '.join(map(described, step['either']))}]"
    if step.get("columns"):
        branches = [f"for {selected(branch)}: {described(branch)}" for branch in step["columns"]]
        others = {"passthrough": ["other features: no change"], "drop": ["other features: dropped"]}
        return f"[{'; '.join(branches + others.get(step.get('remainder', ''), []))}]"
    if not step.get("use"):
        return ", then ".join(map(described, as_list(step.get("steps")))) or "no change"
    if step["use"] == "drop":
        return "dropped"
    return f"{step['use']}({arguments_of(step)})" if step.get("with") else step["use"]


def arguments_of(step: StepDict) -> str:
    """A step's arguments as they would stand in a call, such as "C=1.0, max_iter=500"."""
    return ", ".join(f"{name}={value_in_full(value)}" for name, value in (step.get("with") or {}).items())


def value_in_full(value: Any) -> str:
    """A value of the spec with nothing left out, so that it could be typed again."""
    if is_step(value):
        return f"[{described(value)}]" if value.get("steps") else described(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(value_in_full, value))}]"
    if isinstance(value, dict) and "ref" in value:
        return described({"use": value["ref"], "with": value.get("with", {})})
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_in_full(item)}" for key, item in value.items()) + "}"
    return value if isinstance(value, str) else json.dumps(value, default=str)


def selected(branch: StepDict) -> str:
    """The columns that a branch takes, in words."""
    select = branch["select"]
    if isinstance(select, dict):
        given = {key: as_list(value) for key, value in select.items() if value is not None}
        rules = (f"{_SELECTORS[key]} {joined(map(str, values))}" for key, values in given.items())
        return f"the columns {joined(rules)}"
    return f"{select} features" if select in TYPE_SELECTORS else joined(map(str, as_list(select)))


def _by_value(key: str, points: Points) -> list[tuple[Any, Points]]:
    """Each value of a grid key, with the points that have it. Those without the key have `_NOT_SET`."""
    found: dict[str, tuple[Any, list[Mapping[str, Any]]]] = {}
    for point in points:
        value = point.get(key, _NOT_SET)
        found.setdefault(repr(value), (value, []))[1].append(point)
    return list(found.values())


def _long_form(step: Any) -> StepDict:
    """A grid value that stands for a step, in the long form of a step."""
    if isinstance(step, dict):
        return {key: value for key, value in step.items() if value is not None}
    return {"use": step or "passthrough"}


def _as_run(step: StepDict, key: str, points: Points) -> StepDict:
    """A step of the spec as it ran: itself, what the grid put in its place, or `Either` of several.

    `key` is the step's path in grid keys, and `points` has the grid values of each candidate that has it.
    """
    identity: StepDict = {field: step[field] for field in ("name", "select") if field in step}
    options = [
        _with_fixed_arguments(step if value is _NOT_SET else _long_form(value), key, sharing)
        for value, sharing in _by_value(key, points)
    ]
    if len(options) == 1:
        return options[0] | identity
    alternatives = [{k: v for k, v in option.items() if k not in identity} for option in options]
    return Either(identity, either=alternatives)


def _with_fixed_arguments(step: StepDict, key: str, points: Points) -> StepDict:
    """A step with only the arguments that the search didn't vary, for a description of the pipeline.

    `key` is the step's path in grid keys, and `points` has the grid values of each candidate that has it. An
    argument that all of them set to one value counts as fixed. Steps inside it are treated alike.
    """
    parts = {
        kind: _inner_steps(kind, step[kind], key, points) for kind in ("steps", "columns") if step.get(kind)
    }
    given = step.get("with") or {}
    arguments = {}
    inner = {part["name"] for listed in parts.values() for part in listed}
    for name, value in given.items():
        if isinstance(value, list) and (name in _ENSEMBLES or any(map(is_step, value))):
            given = given | {name: _inner_steps("steps", value, key, points)}
            inner |= {part["name"] for part in given[name]}
    searched = {k.removeprefix(f"{key}.") for point in points for k in point if k.startswith(f"{key}.")}
    for name in [*given, *sorted(n for n in searched - inner - given.keys() if "." not in n)]:
        values = [value for value, _ in _by_value(f"{key}.{name}", points)]
        if is_step(given.get(name)) or all(map(is_step, values)):
            arguments[name] = _as_run(given.get(name, {}), f"{key}.{name}", points)
        elif _NOT_SET in values and name in given:
            arguments[name] = given[name]
        elif len(values) == 1:
            arguments[name] = values[0]
    return step | parts | {"with": arguments}


def _inner_steps(kind: str, given: Any, key: str, points: Points) -> list[StepDict]:
    """The `steps` or `columns` inside the step at `key` as they ran, named as grid keys name them."""
    if not given:  # An ensemble's list may be empty until the grid fills it.
        return []
    parts = getattr(Step.model_validate({kind: given}), kind)
    return [
        _as_run(part.model_dump(exclude_none=True) | {"name": name}, f"{key}.{name}", points)
        for part, name in zip(parts, names_of(parts), strict=True)
    ]
