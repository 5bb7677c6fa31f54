"""A winner: one or several candidates with weights, and what the post-processors have made of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from declcv.core.responses import DECISION, PREDICT, PROBA, Responses
from declcv.search.postprocessor import Adjustment

_A = TypeVar("_A")


@dataclass(frozen=True)
class Winner:
    """The model that a level chose. Its responses are the weighted mean of its members', then adjusted."""

    members: dict[int, float]
    """The weight of each candidate. They sum to 1."""
    adjustments: tuple[Adjustment, ...] = ()

    @property
    def candidate(self) -> int:
        """The only member or, of a blend, the one with the most weight."""
        return max(self.members, key=self.members.__getitem__)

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
        if self.is_blend:
            responses = blended(by_member, list(self.members.values()))
        for adjustment in self.adjustments:
            responses = adjustment.apply(responses)
        return responses

    def pipeline(self, fit: Callable[[int], Any]) -> Any:
        """The winner as one fitted `Pipeline`, given a function that returns a candidate's."""
        pipeline = fit(self.candidate) if not self.is_blend else self._voting_pipeline(fit)
        for adjustment in self.adjustments:
            pipeline = adjustment.wrap(pipeline)
        return pipeline

    def _voting_pipeline(self, fit: Callable[[int], Any]) -> Any:
        """A voting ensemble of the fitted members. Its own `fit` would not hand them the data's roles."""
        from sklearn.base import is_classifier
        from sklearn.ensemble import VotingClassifier, VotingRegressor
        from sklearn.pipeline import Pipeline
        from sklearn.preprocessing import LabelEncoder
        from sklearn.utils import Bunch

        fitted = {f"candidate_{member}": fit(member) for member in self.members}
        first = next(iter(fitted.values()))
        weights = list(self.members.values())
        if is_classifier(first):
            ensemble = VotingClassifier(list(fitted.items()), voting="soft", weights=weights)
            ensemble.le_ = LabelEncoder().fit(first.classes_)
            ensemble.classes_ = ensemble.le_.classes_
        else:
            ensemble = VotingRegressor(list(fitted.items()), weights=weights)
        ensemble.estimators_ = list(fitted.values())
        ensemble.named_estimators_ = Bunch(**fitted)
        return Pipeline([("model", ensemble)])


def blended(by_member: Sequence[Responses], weights: Sequence[float]) -> Responses:
    """The weighted mean of several models' responses. Classifiers must give probabilities.

    Decision scores are dropped, since they have no common scale.
    """
    shared = [method for method in by_member[0] if all(method in responses for responses in by_member)]
    means = {
        method: np.average([responses[method] for responses in by_member], axis=0, weights=weights)
        for method in shared
        if method != DECISION
    }
    if PROBA in means:
        means[PREDICT] = means[PROBA].argmax(axis=1)
    return means
