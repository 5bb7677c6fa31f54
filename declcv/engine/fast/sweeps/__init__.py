"""Sweeps answer many values of an argument from one fit. Each is one file, listed here."""

from declcv.engine.fast.sweeps import bayes, boosting, forest, kernel, neighbours, ridge, rounds, trees
from declcv.engine.fast.sweeps.base import Sweep

_ALL = (
    bayes.SWEEP,
    *boosting.SWEEPS,
    forest.SWEEP,
    kernel.SWEEP,
    neighbours.SWEEP,
    ridge.SWEEP,
    *rounds.SWEEPS,
    trees.SWEEP,
)

SWEEPS: dict[str, Sweep] = {label: sweep for sweep in _ALL for label in sweep.labels}
