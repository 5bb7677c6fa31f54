"""Changing single values of a spec from outside it, as `--set` does."""

import re
from typing import Any

from declcv.errors import Problem, SpecError, suggest
from declcv.spec.models.steps import Branch, Step
from declcv.spec.yaml.source import Source

_DOTTED_KEYS = {"search.prefer", "data.types", "data.derive", "data.missing"}
"""The mappings whose own keys may hold dots."""
_STEP_CONTENTS = {"use": "with", "steps": "steps", "columns": "columns"}
"""For the key that marks each kind of step, the key that holds its arguments or its parts."""
_STEP_KEYS = {field.alias or name for part in (Step, Branch) for name, field in part.model_fields.items()}


def parse_override(text: str) -> tuple[str, Any]:
    """The key and value of `KEY=VALUE`, where the value is YAML."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        hint = "for example: --set validation.n_splits=10"
        raise SpecError(Problem(f"--set takes KEY=VALUE, not {text!r}", hint))
    source = Source(value, f"--set {key}")
    if source.problems:
        raise SpecError(*source.problems)
    return key.strip(), source.value


def apply_override(document: dict[str, Any], key: str, value: Any) -> tuple[str | int, ...]:
    """Set the value at a dotted path in a spec's plain values, and return the key that it went to.

    A list is entered by position or by name, and `model.C` is short for `model.with.C`.
    """
    parts = key.split(".")
    node: Any = document
    path: list[str | int] = []
    while True:
        slot, parts = _next_slot(node, path, parts, key)
        path.append(slot)
        if not parts:
            node[slot] = value
            return tuple(path)
        child = node[slot] if isinstance(node, list) else node.get(slot)
        node[slot] = _as_container(child, section=path[0])
        node = node[slot]


def _next_slot(node: Any, path: list[str | int], parts: list[str], key: str) -> tuple[Any, list[str]]:
    """One move along the dotted `key` of an override: the key or position to enter, and the parts left.

    `node` is the mapping or list that has been reached, at `path`, and `parts` is what remains of the key.
    """
    first, *rest = parts
    if isinstance(node, list):
        return _position(node, first, key), rest
    if path[:1] == ["grid"] or ".".join(map(str, path)) in _DOTTED_KEYS:
        return ".".join(parts), []
    is_step = path[:1] in (["model"], ["pipeline"]) and node.keys() & _STEP_CONTENTS.keys()
    if not is_step:
        return first, rest
    # Some of scikit-learn's own classes, which need no dotted path, have an argument of this name.
    is_argument = parts == ["early_stopping"] and re.match(r"sklearn\.|\w+$", str(node.get("use")))
    if first in _STEP_KEYS and not is_argument:
        return first, rest
    return next(contents for kind, contents in _STEP_CONTENTS.items() if kind in node), parts


def _as_container(value: Any, section: str | int) -> dict[str, Any] | list[Any]:
    """A value as a mapping or list to set something in. A bare step or scheme gets its long form."""
    if isinstance(value, str) and section in ("model", "pipeline"):
        return {"use": value}
    if isinstance(value, str) and section == "validation":
        return {"scheme": value}
    return value if isinstance(value, dict | list) else {}


def _item_name(item: Any) -> str:
    """The name of a listed step, which by default is its class's in lower case."""
    step = item if isinstance(item, dict) else {"use": item}
    class_name = str(step.get("use", "")).rpartition(".")[2]
    return str(step.get("name") or class_name.lower())


def _position(items: list[Any], part: str, key: str) -> int:
    """The position of the item that one part of the dotted `key` gives by number or by name."""
    names = [_item_name(item) for item in items]
    if part.isdecimal() and int(part) < len(items):
        return int(part)
    if part in names:
        return names.index(part)
    hint = suggest(part, filter(None, names))
    raise SpecError(Problem(f"--set {key}: the list has no item {part!r}", hint))
