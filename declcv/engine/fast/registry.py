"""Every mirror, and what to tell the user of those that the version guard holds back."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from declcv.core.recipe import package_of
from declcv.engine.fast import arrays, bins, formulas, preprocessor, shuffled, wrappers
from declcv.engine.fast.mirror import Mirror
from declcv.engine.fast.sweeps import (
    bayes,
    boosting,
    conjugate,
    forest,
    kernel,
    neighbours,
    ridge,
    rounds,
    shortlist,
    survival,
    trees,
)
from declcv.engine.fast.sweeps.base import Sweep

MIRRORS: tuple[Mirror, ...] = (
    arrays.FOR_MODELS,
    arrays.FOR_STEPS,
    formulas.MIRROR,
    *preprocessor.MIRRORS,
    *bins.MIRRORS,
    shuffled.MIRROR,
    wrappers.MIRROR,
    bayes.SWEEP,
    *boosting.SWEEPS,
    forest.SWEEP,
    kernel.SWEEP,
    neighbours.SWEEP,
    shortlist.MIRROR,
    ridge.SWEEP,
    ridge.SOLVER,
    conjugate.MIRROR,
    *rounds.SWEEPS,
    *survival.SWEEPS,
    trees.SWEEP,
)
SWEEPS = {label: mirror for mirror in MIRRORS if isinstance(mirror, Sweep) for label in mirror.labels}


def version_notes(code: Iterable[Any]) -> list[str]:
    """A line for each library whose version keeps a mirror from serving these classes."""
    labels = {f"{package_of(thing)}.{thing.__name__}" for thing in code if isinstance(thing, type)}
    unused = defaultdict(list)
    for mirror in MIRRORS:
        if not mirror.labels or mirror.labels & labels:
            for library in mirror.untested:
                unused[library].append(mirror.name)
    return [
        f"declcv wasn't tested with {library}, so plain fits took the place of these fast paths: "
        + ", ".join(dict.fromkeys(names))
        for library, names in unused.items()
    ]
