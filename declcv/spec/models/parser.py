"""From plain values to the spec's models, with pydantic's complaints put in the spec's terms."""

import copy
import re
import typing
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from declcv.errors import Key, Problem, closest, suggest

Model = TypeVar("Model", bound=BaseModel)

_SYNONYMS = {
    **dict.fromkeys(("k", "folds", "n_folds"), "n_splits"),
    **dict.fromkeys(("params", "args"), "with"),
    "cv": "validation",
    "param_grid": "grid",
    "random_state": "seed",
    "scoring": "metrics",
}
_EXPECTED = {
    "bool_type": "true or false",
    "dict_type": "a mapping of keys to values",
    "float_type": "a number",
    "int_type": "a whole number",
    "model_type": "a mapping of keys to values",
    "string_type": "text",
    "tuple_type": "a list",
}


def parse(model: type[Model], value: Any, at: Key = ()) -> tuple[Model | None, list[Problem]]:
    """Validate the value at the key `at` as one of the spec's models. Gives the model and the problems.

    Despite problems, the model may be there, less its faulty keys. That lets the caller go on checking, so
    that the user sees every problem at once.
    """
    try:
        return model.model_validate(value), []
    except ValidationError as error:
        details = error.errors()
    problems = [_problem(model, detail, at) for detail in details]
    value = copy.deepcopy(value)
    for problem in problems:
        with suppress(LookupError, TypeError, AttributeError):
            _remove(value, problem.key[len(at) :])
    try:
        return model.model_validate(value), problems
    except ValidationError:
        return None, problems


def _remove(value: Any, key: Key) -> None:
    """Delete a faulty key from a spec's plain values. For an item of a list, the whole list's key goes."""
    mapping = None
    for part in key:
        if isinstance(value, dict) and part in value:
            mapping = value
            name = part
            value = value[part]
        elif isinstance(value, list) and isinstance(part, int):
            value = value[part]
    if mapping is not None:
        del mapping[name]


def _problem(model: type[BaseModel], detail: Any, at: Key) -> Problem:
    """One of pydantic's error details, for a model at the key `at`, as a problem in the spec's terms."""
    # pydantic's location also has the tags of a union's forms, which are no keys of the spec.
    loc = tuple(part for part in detail["loc"] if not re.fullmatch(r"<\w+>|\[key\]", str(part)))
    kind = detail["type"]
    given = detail["input"]
    name = next((part for part in reversed(at + loc) if isinstance(part, str)), "the spec")
    if kind in ("extra_forbidden", "invalid_key"):
        return Problem(f"unknown key {loc[-1]!r}", _key_hint(model, loc), at + loc, on_key=True)
    if kind == "missing":
        return Problem(f"{name!r} is missing", None, at + loc, on_key=True)
    if kind == "value_error":
        return Problem(str(detail["ctx"]["error"]), None, at + loc)
    if name == "positive":  # One complaint instead of one for each type that a label may have.
        return Problem("'positive' must be one label", None, at + loc)
    if given == "None":
        return Problem("None is Python; in YAML it would be the text 'None'", "write null", at + loc)
    shown = "nothing" if given is None else repr(given)[:60]
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", detail["ctx"]["expected"])
        return Problem(f"{name} can't be {shown}", suggest(given, choices) or detail["msg"], at + loc)
    expected = f"be {_EXPECTED[kind]}" if kind in _EXPECTED else re.sub(r"^\w+ should ", "", detail["msg"])
    return Problem(f"{name} must {expected}, not {shown}", None, at + loc)


def _key_hint(model: type[BaseModel], loc: Key) -> str | None:
    """What an unknown key was meant to be, or where it belongs."""
    typed = loc[-1]
    keys = _keys_at(model, loc[:-1])
    if not closest(typed, keys, _SYNONYMS):
        if "use" in keys:
            return f"an estimator's arguments go under 'with', as in with: {{{typed}: ...}}"
        top = _keys_at(model, ())
        if typed in top:
            return "it belongs at the top level of the spec"
        for section in top:
            inner = _keys_at(model, (section,))
            if inner != top and typed in inner:
                return f"it belongs under {section!r}, as {section}.{typed}"
    return suggest(typed, keys, _SYNONYMS)


def _keys_at(model: type[BaseModel], loc: Key) -> list[str]:
    """The keys that the section at this location in the model may have."""
    for part in loc:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if part in fields:
            model = next(_models_in(fields[str(part)].annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """The pydantic models in a type annotation, at any depth."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)
