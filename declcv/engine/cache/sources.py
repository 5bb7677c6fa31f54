"""Fingerprinting the user's own code, so that an edit to it is never served a stale outcome."""

import dis
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from declcv.core.recipe import LIBRARIES, digest

KNOWN = LIBRARIES | {"declcv", "numpy", "pandas", "scipy"}
"""Packages that their version stands for."""

_INSTALLED = tuple({Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")})


def source_digest(things: Iterable[Any]) -> str | None:
    """A fingerprint of the user's code, or `None` if some of it has no file, as in a notebook.

    It covers each thing's package and the user's other modules that those import. The code that is
    loaded counts beside the files, since a long-lived process may still run what a file held earlier.
    """
    todo = [sys.modules.get(thing.__module__) for thing in things]
    parts: dict[str, Any] = {}
    while todo:
        module = todo.pop()
        file = getattr(module, "__file__", None)
        if module is None or module.__name__ == "__main__" or not file or not Path(file).is_file():
            return None
        if module.__name__ in parts:
            continue
        root = sys.modules[module.__name__.partition(".")[0]]
        files = [
            path for folder in getattr(root, "__path__", ()) for path in sorted(Path(folder).rglob("*.py"))
        ]
        parts[module.__name__] = list(_loaded(vars(module), module.__name__))
        parts[f"files of {root.__name__}"] = parts.get(f"files of {root.__name__}") or _hash(
            files or [Path(file)]
        )
        for other in _imported(module):
            if _is_users(other):
                todo.append(other)
            elif package := sys.modules.get(other.__name__.partition(".")[0]):
                parts[f"version of {package.__name__}"] = str(vars(package).get("__version__"))
    return digest(sorted(parts.items()))


def _hash(files: list[Path]) -> list[str]:
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]


def _imported(module: ModuleType) -> set[ModuleType]:
    """The modules that this one names: at its top, or in an import inside a function."""
    found = {
        value if isinstance(value, ModuleType) else inspect.getmodule(value)
        for value in vars(module).values()
    }
    file = Path(module.__file__ or "")
    if file.suffix == ".py":
        for name in _names(compile(file.read_bytes(), file, "exec")):
            if name not in sys.modules and (file.parent / f"{name}.py").is_file():
                found.add(import_module(name))
            elif name in sys.modules and _is_users(sys.modules[name]):
                found.add(sys.modules[name])
    return {other for other in found if other is not None}


def _names(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname == "IMPORT_NAME")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _is_users(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    known = module.__name__.partition(".")[0] in KNOWN
    return bool(file) and not known and not any(map(Path(str(file)).resolve().is_relative_to, _INSTALLED))


def _loaded(namespace: Any, module: str) -> Iterator[Any]:
    """The bytecode of the functions and methods that a module defines."""
    for value in list(namespace.values()):
        if isinstance(value, FunctionType) and value.__module__ == module:
            yield _bytecode(inspect.unwrap(value).__code__)
        elif isinstance(value, type) and value.__module__ == module and "." not in value.__qualname__:
            yield from _loaded({k: v for k, v in vars(value).items() if not isinstance(v, type)}, module)


def _bytecode(code: CodeType) -> list[Any]:
    constants = [
        _bytecode(value)
        if isinstance(value, CodeType)
        else sorted(map(repr, value))
        if isinstance(value, frozenset)
        else value
        for value in code.co_consts
    ]
    return [code.co_code.hex(), code.co_names, constants]
