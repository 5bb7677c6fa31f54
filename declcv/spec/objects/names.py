"""The names under which a spec refers to the caller's classes, functions and other objects."""

import inspect
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, count
from typing import Any

from declcv.errors import Key, Problem, SpecError
from declcv.spec.compile.resolver import Resolver


class ObjectNames:
    """Hands out names, and keeps the `objects` that they stand for."""

    def __init__(self, objects: Mapping[str, Any], metrics: Collection[str] = ()) -> None:
        self.objects = dict(objects)
        self.metrics = metrics
        """The names of the built-in metrics, which a function can't have."""

    def of(self, thing: Any) -> str:
        """Register one of the caller's objects, and give the name by which the spec refers to it.

        That is the path that imports it, or else a name in angle brackets, such as `<lambda>`.
        """
        label = getattr(thing, "__name__", type(thing).__name__).strip("<>")
        numbered = (f"<{label} {number}>" for number in count(2))
        name = _short_name(thing) or public_path(thing) or f"<{label}>"
        while self.objects.setdefault(name, thing) is not thing:
            name = next(numbered)
        return name


def public_path(thing: Any) -> str | None:
    """The shortest dotted path by which another process can import a class or a function."""
    name = getattr(thing, "__name__", "")
    module = getattr(thing, "__module__", None) or "scipy.special"  # Its ufuncs name no module.
    for package in accumulate(module.split("."), "{}.{}".format):
        if package != "__main__" and getattr(sys.modules.get(package), "__dict__", {}).get(name) is thing:
            return f"{package}.{name}"
    return None


def _short_name(thing: Any) -> str | None:
    """A class's bare name, such as `Ridge`, if that is enough for a spec to find it."""
    with suppress(SpecError):
        if inspect.isclass(thing) and Resolver().estimator(thing.__name__, as_argument=True) is thing:
            return thing.__name__
    return None


def references(value: Any, objects: Mapping[str, Any], at: Key = ()) -> Iterator[tuple[Key, str]]:
    """Each use of one of the caller's `objects` in a spec's plain values, as its key and the name used."""
    if isinstance(value, str) and value in objects:
        yield at, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from references(item, objects, (*at, key))


def unnamed_object_problem(key: Key, thing: Any) -> Problem:
    """The problem of an object that a file can't refer to."""
    if not hasattr(thing, "__name__"):
        hint = "give it as plain values or as an estimator, or keep this spec in Python"
        return Problem(f"this {type(thing).__name__} object has no name to write", hint, key)
    what = "a lambda" if thing.__name__ == "<lambda>" else thing.__name__
    hint = "define it by name at the top level of a module, and import it from there"
    return Problem(f"{what} has no name to write that a spec file could import", hint, key)


def needs_allow(name: str, thing: Any) -> bool:
    """Whether a spec file may use this importable object only with `--allow`."""
    resolver = Resolver()
    with suppress(SpecError):
        return resolver.estimator(name, as_argument=True) is not thing
    with suppress(SpecError):
        return resolver.function(name) is not thing
    return True
