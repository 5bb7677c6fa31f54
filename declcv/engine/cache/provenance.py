"""Which code a workload runs, and the cache keys that follow from it."""

import platform
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from declcv.core.recipe import digest, package_of
from declcv.engine.cache.sources import KNOWN, source_digest
from declcv.engine.work import Job, Workload

_ALWAYS = ("declcv", "sklearn", "numpy", "scipy", "pandas")
_NAMES = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}


def _metric_code(job: Job) -> frozenset[Any]:
    return frozenset(metric.function.function for metric in job.metrics + job.pooled if metric.function)


def code_of(workload: Workload) -> frozenset[Any]:
    """Every class and function that the workload names."""
    return frozenset().union(
        *map(_metric_code, workload.jobs), *(recipe.code for recipe in workload.candidates)
    )


def own_code(code: Iterable[Any]) -> set[Any]:
    """The classes and functions that don't come from a library that declcv knows."""
    return {thing for thing in code if package_of(thing) not in KNOWN}


def packages(code: Iterable[Any]) -> list[str]:
    return [*_ALWAYS, *sorted(set(map(package_of, code)).difference(_ALWAYS, ["__main__"]))]


def versions(names: Iterable[str]) -> dict[str, str]:
    """The version of Python and of each package that has one."""
    found = {_NAMES.get(name, name): getattr(import_module(name), "__version__", None) for name in names}
    return {"python": platform.python_version(), **{name: str(v) for name, v in found.items() if v}}


@dataclass(frozen=True)
class CacheKeys:
    jobs: list[str]
    candidates: list[str]


def cache_keys(workload: Workload, data_key: str) -> CacheKeys | None:
    """Keys that cover all that an outcome depends on, or `None` if some code can't be fingerprinted."""

    @cache
    def stamp(code: frozenset[Any]) -> str | None:
        source = source_digest(own_code(code))
        return source and digest((source, versions(packages(code))))

    codes = {*map(_metric_code, workload.jobs), *(recipe.code for recipe in workload.candidates)}
    if not all(map(stamp, codes)):
        return None
    config = sorted(workload.config.items())
    setting = digest((data_key, workload.threads, workload.reference, config, platform.machine()))
    return CacheKeys(
        [digest((setting, stamp(_metric_code(job)), job.key)) for job in workload.jobs],
        [digest((stamp(recipe.code), recipe.key)) for recipe in workload.candidates],
    )
