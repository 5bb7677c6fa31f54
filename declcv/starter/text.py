"""A spec's values as YAML for a person to read: short lines, with comments."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from declcv.phrases import wrapped
from declcv.spec.yaml.source import to_yaml

_WIDTH = 80


@dataclass(frozen=True)
class Remarked:
    """A value with a comment, which stands beside its key if it fits there, and else above it."""

    value: Any
    remark: str


@dataclass(frozen=True)
class Suggestion:
    """Values that a key might take. Each is written as a comment, for the user to switch on."""

    values: Sequence[Any]
    remark: str


def spec_text(opening: str, document: Mapping[str, Any]) -> str:
    """The document under an opening comment, with an empty line between its sections."""
    sections = [list(_comment(opening, ""))]
    sections += [list(_entry(f"{key}:", value, "")) for key, value in document.items()]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _entry(head: str, value: Any, indent: str) -> Iterator[str]:
    """The lines of a mapping's entry or a list's item. `head` is its key with the colon, or the dash."""
    if isinstance(value, Suggestion):
        yield from _comment(value.remark, indent)
        yield from (f"{indent}# {head} {_inline(option)}" for option in value.values)
        return
    remark = None
    if isinstance(value, Remarked):
        remark = value.remark
        value = value.value
    first, *rest = _lines(head, value, indent)
    if remark is None:
        yield first
    elif len(f"{first}  # {remark}") <= _WIDTH and remark.isprintable():
        yield f"{first}  # {remark}"
    else:
        yield from _comment(remark, indent)
        yield first
    yield from rest


def _lines(head: str, value: Any, indent: str) -> list[str]:
    """An entry without its comment: on one line if that reads well, and else as a block."""
    if not isinstance(value, dict | list):
        return [f"{indent}{head} {_inline(value)}"]
    if _may_be_inline(value, is_section=not indent):
        line = f"{indent}{head} {_inline(value)}"
        if len(line) <= _WIDTH or not value:
            return [line]
    deeper = indent + "  "
    if isinstance(value, list):
        block = [line for item in value for line in _entry("-", item, deeper)]
    else:
        block = [line for key, item in value.items() for line in _entry(f"{_inline(key)}:", item, deeper)]
    if head == "-":
        return [f"{indent}- {block[0].lstrip()}", *block[1:]]
    return [f"{indent}{head}", *block]


def _may_be_inline(value: Any, is_section: bool = False) -> bool:
    """Whether a value holds no comment. Of the spec's sections, only a list of names takes one line."""
    if is_section:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if isinstance(value, dict):
        return all(map(_may_be_inline, value.values()))
    if isinstance(value, list):
        return all(map(_may_be_inline, value))
    return not isinstance(value, Remarked | Suggestion)


def _inline(value: Any) -> str:
    """A value on one line, such that it reads back the same anywhere in the spec."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    text = to_yaml([value]).strip()[1:-1]
    if text.isprintable():
        return text
    return str(yaml.safe_dump(value, default_style='"', width=math.inf)).strip()


def _comment(text: str, indent: str) -> Iterator[str]:
    return (f"{indent}# {line}" for line in wrapped(text, _WIDTH - 2 - len(indent)))
