"""Where the code of a step or a metric comes from, and its version."""

import hashlib
import platform
import site
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from declcv.core.recipe import DISTRIBUTIONS, LIBRARIES, package_of

_ALWAYS = ("declcv", "sklearn", "numpy", "scipy", "pandas")
_KNOWN = LIBRARIES.union(_ALWAYS)


def user_code(code: Iterable[Any]) -> set[Any]:
    """The classes and functions that don't come from a library that declcv knows."""
    return {thing for thing in code if package_of(thing) not in _KNOWN}


def packages(code: Iterable[Any]) -> list[str]:
    """The packages whose versions a result of this code depends on: declcv's basics, then the code's."""
    named = set(map(package_of, code)).difference(_ALWAYS, ["__main__"])
    return [*_ALWAYS, *sorted(named.intersection(sys.modules))]


def versions(names: Iterable[str]) -> dict[str, str]:
    """The version of Python and of each package that has one."""
    found = {
        DISTRIBUTIONS.get(name, name): getattr(import_module(name), "__version__", None) for name in names
    }
    return {"python": platform.python_version(), **{name: str(v) for name, v in found.items() if v}}


def release_of(package: str) -> str | None:
    """What identifies an installed package's code in the cache's keys, beside its version.

    That is its name if declcv knows it, and else a hash of its files. It is `None` for code that may be
    edited.
    """
    if package in sys.stdlib_module_names or package == "declcv":
        return package
    file = getattr(sys.modules.get(package), "__file__", None)
    folders = [Path(folder).resolve() for folder in (*site.getsitepackages(), site.getusersitepackages())]
    if not file or not any(map(Path(file).resolve().is_relative_to, folders)):
        return None
    if package in _KNOWN:
        return package
    # A package that is built again keeps its version, but the record of its files' hashes changes.
    records = [metadata.distribution(name).read_text("RECORD") for name in _distributions().get(package, ())]
    return hashlib.sha256(repr(records).encode()).hexdigest() if records and all(records) else None


_distributions = cache(metadata.packages_distributions)
