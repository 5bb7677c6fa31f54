"""Changing single values of a spec from outside it, as `--set` does."""

import re
from typing import Any

from declcv.errors import Problem, SpecError, suggest
from declcv.spec.models.steps import Branch, Step
from declcv.spec.yaml.source import Source

_DOTTED_KEYS = {"search.prefer", "data.types", "data.derive", "data.missing"}
"""The mappings whose own keys may hold dots."""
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
    """Set the value at a dotted path, and return the place that it went to.

    A list is entered by position or by name, and `model.C` is short for `model.with.C`.
    """
    parts = key.split(".")
    node: Any = document
    path: list[str | int] = []
    while True:
        if isinstance(node, list):
            slot: Any = _position(node, parts.pop(0), key)
        elif path[:1] == ["grid"] or ".".join(map(str, path)) in _DOTTED_KEYS:
            slot, parts = ".".join(parts), []
        elif path[:1] in (["model"], ["pipeline"]) and (
            "use" in node or "steps" in node or "columns" in node
        ):
            inside = "with" if "use" in node else "steps" if "steps" in node else "columns"
            # Some of scikit-learn's own classes, which need no dotted path, have an argument of this name.
            is_argument = parts == ["early_stopping"] and re.match(r"sklearn\.|\w+$", str(node.get("use")))
            slot = parts.pop(0) if parts[0] in _STEP_KEYS and not is_argument else inside
        else:
            slot = parts.pop(0)
        path.append(slot)
        if not parts:
            node[slot] = value
            return tuple(path)
        child = node[slot] if isinstance(node, list) else node.get(slot)
        if isinstance(child, str) and path[0] in ("model", "pipeline", "validation"):
            child = {"scheme" if path[0] == "validation" else "use": child}
        node[slot] = child if isinstance(child, dict | list) else {}
        node = node[slot]


def _position(items: list[Any], part: str, key: str) -> int:
    names = [
        str(step.get("name") or str(step.get("use", "")).rpartition(".")[2].lower())
        for step in (item if isinstance(item, dict) else {"use": item} for item in items)
    ]
    if part.isdecimal() and int(part) < len(items):
        return int(part)
    if part in names:
        return names.index(part)
    hint = suggest(part, filter(None, names))
    raise SpecError(Problem(f"--set {key}: the list has no item {part!r}", hint))
