"""A spec that Python gives as a dict, turned into the plain values that its YAML would hold."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from declcv.errors import Key, Problem, SpecError
from declcv.spec import limits


def plain(value: Any, stand_in: Callable[[Any, Key], Any] | None = None, at: Key = ()) -> Any:
    """A spec given as a dict, as the values that its YAML would hold, within the same limits.

    `stand_in` gives the plain values that stand for any other object, or for a pair of a name and a step.
    """
    count = 0

    def convert(item: Any, path: Key) -> Any:
        """One item, at this key of the spec, as plain values."""
        nonlocal count
        count += 1
        if message := limits.size_message(len(path), count):
            raise SpecError(Problem(message))
        if hasattr(item, "tolist") and not isinstance(item, type):
            item = item.tolist()
        if item is None or isinstance(item, str | int | float):
            return item
        if isinstance(item, Path):
            return str(item)
        if isinstance(item, dict):
            return {convert(name, path): convert(inner, (*path, name)) for name, inner in item.items()}
        is_pair = isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str)
        is_named_step = is_pair and hasattr(item[1], "get_params")
        if isinstance(item, list | tuple | range) and not is_named_step:
            return [convert(inner, (*path, i)) for i, inner in enumerate(item)]
        if stand_in is None:
            raise SpecError(Problem(f"this takes plain values, not a {type(item).__name__}", None, path))
        return convert(stand_in(item, path), path)

    return convert(value, at)
