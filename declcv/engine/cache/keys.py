"""The keys that outcomes are stored under. They cover all that an outcome depends on."""

import platform
from typing import Any

from declcv.core.recipe import Recipe, digest, package_of
from declcv.engine.fast.registry import version_notes
from declcv.engine.job import Job
from declcv.engine.provenance import packages, release_of, versions
from declcv.engine.setting import Setting


class CacheKeys:
    """Makes the cache's keys. It gives none for the user's own code, unless there is a `tag`.

    Such code can read files, import lazily and change between two runs, and no fingerprint sees all that.
    """

    def __init__(self, setting: Setting, tag: str | None) -> None:
        self._setting = setting
        self._tag = tag
        self._stamps: dict[frozenset[Any], str | None] = {}
        self._uncached: set[str] = set()

    @property
    def note(self) -> str | None:
        """A line on the user's code that went uncached, if any did."""
        names = ", ".join(sorted(self._uncached))
        remedy = "pass --cache-tag TEXT (cache_tag= in Python), and change the text with the code"
        return f"results of your own code ({names}) aren't cached; to cache them, {remedy}" if names else None

    def of_job(self, job: Job) -> str | None:
        """The key of a job under the run's setting, or `None` if its metrics can't be cached."""
        stamp = self._stamp(job.code)
        if stamp is None:
            return None
        setting = self._setting
        config = sorted(setting.config.items())
        return digest((stamp, job.key, setting.threads, setting.reference, config))

    def of_recipe(self, recipe: Recipe) -> str | None:
        """The key of a recipe within a job, or `None` if its code can't be cached."""
        stamp = self._stamp(recipe.code)
        return None if stamp is None else stamp + recipe.key

    def _stamp(self, code: frozenset[Any]) -> str | None:
        """A fingerprint of the releases that this code comes from, or `None` if one is unknown."""
        if code not in self._stamps:
            releases = {name: release_of(name) or self._tag for name in sorted(set(map(package_of, code)))}
            unknown = [name for name, release in releases.items() if not release]
            self._uncached.update(unknown)
            stamp = digest((releases, versions(packages(code)), version_notes(code), platform.machine()))
            self._stamps[code] = None if unknown else stamp
        return self._stamps[code]
