"""A winner: one or several candidates with weights, and what the post-processors have made of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from declcv.core.blending import Blending
from declcv.core.responses import Responses
from declcv.search.postprocessor import Adjustment

_A = TypeVar("_A")


@dataclass(frozen=True)
class Winner:
    """The model that a level chose. Its responses are the weighted mean of its members', then adjusted."""

    members: dict[int, float]
    """The weight of each candidate. They sum to 1. The first is the one with the best score of its own."""
    adjustments: tuple[Adjustment, ...] = ()
    blending: Blending | None = None
    """How the members become one model. It is `None` if there is only one."""

    @property
    def candidate(self) -> int:
        """The only member or, of a blend, the one with the best score of its own."""
        return next(iter(self.members))

    @property
    def is_blend(self) -> bool:
        return len(self.members) > 1

    def find(self, kind: type[_A]) -> _A | None:
        """The winner's adjustment of this class, if it has one."""
        return next((adjustment for adjustment in self.adjustments if isinstance(adjustment, kind)), None)

    def adjusted(self, adjustment: Adjustment) -> "Winner":
        """The winner with one more adjustment, which comes after the others."""
        return replace(self, adjustments=(*self.adjustments, adjustment))

    def renumbered(self, positions: Mapping[int, int]) -> "Winner":
        """The same winner, once each candidate has moved to its new position."""
        return replace(self, members={positions[member]: weight for member, weight in self.members.items()})

    def respond(self, by_member: Sequence[Responses]) -> Responses:
        """The winner's responses on some rows, given each member's on those rows."""
        responses = by_member[0]
        if self.blending:
            responses = self.blending.mean(by_member, list(self.members.values()))
        for adjustment in self.adjustments:
            responses = adjustment.apply(responses)
        return responses

    def pipeline(self, fit: Callable[[int], Any]) -> Any:
        """The winner as one fitted `Pipeline`, blended and adjusted.

        `fit` gives a candidate's fitted pipeline.
        """
        from sklearn.pipeline import Pipeline

        if self.blending:
            fitted = {f"candidate_{member}": fit(member) for member in self.members}
            pipeline = Pipeline([("model", self.blending.ensemble(fitted, list(self.members.values())))])
        else:
            pipeline = fit(self.candidate)
        for adjustment in self.adjustments:
            pipeline = adjustment.wrap(pipeline)
        return pipeline
