"""The numbered candidates of a search."""

from collections.abc import Iterable

from declcv.core.candidate import Candidate
from declcv.core.recipe import Recipe
from declcv.engine.plan import cost_of, plan_bundles


class Candidates(list[Candidate]):
    """The candidates of all levels. Everywhere else in the search, one is given by its position here."""

    def __init__(self, candidates: Iterable[Candidate] = ()) -> None:
        super().__init__(candidates)
        self._proposed: dict[tuple[str, str], int] = {}

    def propose(self, candidate: Candidate) -> int:
        """The position of a candidate, which is added unless it has been proposed before."""
        position = self._proposed.setdefault((candidate.model, candidate.recipe.key), len(self))
        if position == len(self):
            self.append(candidate)
        return position

    def recipes(self, positions: Iterable[int]) -> list[Recipe]:
        return [self[position].recipe for position in positions]

    def by_model(self, positions: Iterable[int]) -> dict[str, list[int]]:
        """Some candidates, grouped by the name of their model."""
        groups: dict[str, list[int]] = {}
        for position in positions:
            groups.setdefault(self[position].model, []).append(position)
        return groups

    def model_fits(self, positions: Iterable[int]) -> int:
        """The model fits that some candidates take on one training set. A sweep's values share one."""
        return cost_of(plan_bundles(self.recipes(positions))).model
