"""How several models of one target become one: a weighted mean of their responses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from declcv.core.responses import PREDICT, Responses, common_methods


@dataclass(frozen=True)
class Blending:
    """The weighted mean of predicted numbers. A kind of target whose models mix otherwise has a subclass."""

    source: ClassVar[str] = PREDICT
    """The response that every member must give."""
    source_name: ClassVar[str] = "predictions"
    """What a report calls that response."""

    def averaged(self, responses: Responses) -> Responses:
        """Those of a blend member's responses that are averaged: the ones with one scale for all models."""
        return responses

    def completed(self, means: Responses) -> Responses:
        """A blend's responses, from the means of its members'. A subclass adds those that follow."""
        return means

    def ensemble(self, members: Mapping[str, Any], weights: list[float]) -> Any:
        """The blend as one estimator, given its fitted pipelines by name. It responds as `mean` does."""
        from sklearn.ensemble import VotingRegressor

        return as_fitted(VotingRegressor(list(members.items()), weights=weights))

    def mean(self, by_member: Sequence[Responses], weights: Sequence[float]) -> Responses:
        """A blend's responses on some rows, given each member's on those rows."""
        parts = [self.averaged(responses) for responses in by_member]
        means = {
            method: np.average([part[method] for part in parts], axis=0, weights=weights)
            for method in common_methods(parts)
        }
        return self.completed(means)


def as_fitted(voting: Any) -> Any:
    """Mark a voting ensemble of already fitted members as fitted, and return it.

    Its `fit` would fit them again, without their groups, times or stopping rows.
    """
    from sklearn.utils import Bunch

    voting.estimators_ = [member for _, member in voting.estimators]
    voting.named_estimators_ = Bunch(**dict(voting.estimators))
    return voting
