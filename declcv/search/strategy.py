"""What a strategy is, and the one for candidates that are listed beforehand."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Protocol

import numpy as np
from scipy.stats import rankdata

from declcv.engine.plan import plan_bundles
from declcv.search.candidates import Candidates

# These are here, and not in `bayes.py`, since the methods text quotes them and must not need Optuna.
RANDOM_START = 10
"""The size of a Bayesian search's first batch, which is random."""
BAYES_BATCH = 5
"""The size of its later batches. It is fixed, so that the number of workers changes nothing."""


class Strategy(Protocol):
    """Says which candidates to try on one level. All that it learns is what it is told, so it can't leak."""

    def ask(self) -> list[int]:
        """The next batch of candidates, by their position in `Candidates`. It is empty once all are tried."""

    def tell(self, scores: Mapping[int, float]) -> None:
        """Take the last batch's scores, signed so that greater is better. Failed candidates have none."""


Batch = list[list[int]]
"""The candidates of a batch, in bundles: those of a bundle get their models from one fit."""


class Listed:
    """The strategy of a grid, or of a random sample of one: its batches don't depend on any score.

    `choose` gives those of a batch's candidates that are to run. A batch without any is passed over.
    """

    def __init__(self, batches: Sequence[Batch], choose: Callable[[Batch], list[int]]) -> None:
        self._batches = filter(None, map(choose, batches))

    def ask(self) -> list[int]:
        return next(self._batches, [])

    def tell(self, scores: Mapping[int, float]) -> None:
        pass


def growing_batches(candidates: Candidates, seed: int) -> list[Batch]:
    """Batches for a search that a clock may stop.

    First each model runs by itself, in the spec's order, with the candidate in the middle of its ranges.
    Then the models take turns, and visit their grids at random. A batch is then half of all before it, so
    a stop wastes little.
    """
    random = np.random.default_rng(seed)
    by_model = []
    for positions in candidates.by_model(range(len(candidates))).values():
        bundles = _bundles(candidates, positions)
        middle = bundles.pop(_most_central(candidates, bundles))
        by_model.append([middle, *(bundles[i] for i in random.permutation(len(bundles)))])
    in_turns = [bundle for bundle in chain(*zip_longest(*by_model)) if bundle]

    done = len(by_model)
    batches = [[bundle] for bundle in in_turns[:done]]
    while done < len(in_turns):
        size = max(2, len(by_model), done // 2)
        batches.append(in_turns[done : done + size])
        done += size
    return batches


def _most_central(candidates: Candidates, bundles: Sequence[list[int]]) -> int:
    """The position of the bundle whose numeric values rank closest to the middle; the first, if tied."""
    points = [candidates[bundle[0]].params for bundle in bundles]
    distance = np.zeros(len(bundles))
    for key in points[0]:
        values = [point.get(key) for point in points]
        if all(type(value) in (int, float) for value in values):
            distance += (rankdata(values) - (len(values) + 1) / 2) ** 2
    return int(distance.argmin())


def _bundles(candidates: Candidates, positions: list[int]) -> list[list[int]]:
    """Some candidates, grouped so that those whose models come from one fit are together."""
    by_recipe: dict[str, list[int]] = {}
    for position in positions:
        by_recipe.setdefault(candidates[position].recipe.key, []).append(position)
    bundles = plan_bundles(candidates.recipes(equal[0] for equal in by_recipe.values()))
    return [[position for recipe in bundle for position in by_recipe[recipe.key]] for bundle in bundles]
