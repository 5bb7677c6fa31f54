"""What a strategy is, and the one for candidates that are listed beforehand."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Protocol

import numpy as np

from declcv.engine.plan import plan_units
from declcv.search.candidates import Candidates


class Strategy(Protocol):
    """Says which candidates to try on one level. All that it learns is what it is told, so it can't leak."""

    def ask(self) -> list[int]:
        """The next batch of candidates, by their position in `Candidates`. It is empty once all are tried."""

    def tell(self, scores: Mapping[int, float]) -> None:
        """Take the last batch's scores, signed so that greater is better. Failed candidates have none."""


class Listed:
    """The strategy of a grid, or of a random sample of one: its batches don't depend on any score."""

    def __init__(self, batches: Sequence[list[int]]) -> None:
        self._batches = iter(batches)

    def ask(self) -> list[int]:
        return next(self._batches, [])

    def tell(self, scores: Mapping[int, float]) -> None:
        pass


def growing_batches(candidates: Candidates, seed: int) -> list[list[int]]:
    """Batches for a search that a clock may stop: the models take turns, and a grid is visited at random.

    Candidates that share a fit stay together. Each batch is half of all before it, so a stop wastes little.
    """
    random = np.random.default_rng(seed)
    by_model = []
    for positions in candidates.by_model(range(len(candidates))).values():
        units = _units(candidates, positions)
        by_model.append([units[i] for i in random.permutation(len(units))])
    in_turns = [unit for unit in chain(*zip_longest(*by_model)) if unit]

    batches = []
    done = 0
    while done < len(in_turns):
        turns = 2 if done else 1
        size = max(turns * len(by_model), done // 2)
        batches.append(sorted(chain(*in_turns[done : done + size])))
        done += size
    return batches


def _units(candidates: Candidates, positions: list[int]) -> list[list[int]]:
    """Some candidates, grouped so that those whose models come from one fit are together."""
    by_recipe: dict[str, list[int]] = {}
    for position in positions:
        by_recipe.setdefault(candidates[position].recipe.key, []).append(position)
    units = plan_units(candidates.recipes(equal[0] for equal in by_recipe.values()))
    return [[position for recipe in unit for position in by_recipe[recipe.key]] for unit in units]
