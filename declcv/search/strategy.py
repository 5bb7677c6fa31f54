"""What a strategy is, and the one for candidates that are listed beforehand."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Protocol

import numpy as np

from declcv.core.candidate import Candidate
from declcv.engine.plan import plan_units


class Strategy(Protocol):
    """Says which candidates to try on one level. All that it learns is what it is told, so it can't leak."""

    def ask(self) -> list[int]:
        """The next wave of candidates, by their position in the ledger. It is empty once all are tried."""

    def tell(self, merits: Mapping[int, float]) -> None:
        """Their scores, signed so that greater is better. Those that failed are left out."""


class Listed:
    """A grid, or a random sample of one."""

    def __init__(self, waves: Sequence[list[int]]) -> None:
        self._waves = iter(waves)

    def ask(self) -> list[int]:
        return next(self._waves, [])

    def tell(self, merits: Mapping[int, float]) -> None:
        pass


def growing_waves(candidates: Sequence[Candidate], seed: int) -> list[list[int]]:
    """Waves for a search that may be cut short: the models take turns, and a grid is visited at random.

    Candidates that share a fit stay together. Each wave is half of all before it, so a cut wastes little.
    """
    positions: dict[str, dict[str, list[int]]] = {}
    for c, candidate in enumerate(candidates):
        positions.setdefault(candidate.model, {}).setdefault(candidate.recipe.key, []).append(c)
    random, by_model = np.random.default_rng(seed), []
    for own in positions.values():
        units = plan_units(candidates[equal[0]].recipe for equal in own.values())
        by_model.append([[c for r in units[i] for c in own[r.key]] for i in random.permutation(len(units))])
    order, waves, done = [unit for unit in chain(*zip_longest(*by_model)) if unit], [], 0
    while done < len(order):
        size = max(len(by_model) * (2 if done else 1), done // 2)
        waves.append(sorted(chain(*order[done : done + size])))
        done += size
    return waves
