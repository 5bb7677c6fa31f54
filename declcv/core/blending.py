"""How several models of one target become one: a weighted mean of their responses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from declcv.core.responses import PREDICT, Responses


@dataclass(frozen=True)
class Blending:
    """The weighted mean of predicted numbers. A kind of target whose models mix otherwise has a subclass."""

    source: ClassVar[str] = PREDICT
    """The response that every member must give."""
    source_name: ClassVar[str] = "predictions"
    """What a report calls that response."""

    def averaged(self, responses: Responses) -> Responses:
        """Those of a member's responses that have one scale for all models, so that a mean makes sense."""
        return responses

    def completed(self, means: Responses) -> Responses:
        """The means of the `averaged` responses, with any others that follow from them."""
        return means

    def ensemble(self, members: Mapping[str, Any], weights: list[float]) -> Any:
        """An estimator of these names and fitted pipelines that responds as `mean` says. It is fitted."""
        from sklearn.ensemble import VotingRegressor

        return as_fitted(VotingRegressor(list(members.items()), weights=weights))

    def mean(self, by_member: Sequence[Responses], weights: Sequence[float]) -> Responses:
        """A blend's responses on some rows, given each member's on those rows."""
        parts = [self.averaged(responses) for responses in by_member]
        shared = [method for method in parts[0] if all(method in part for part in parts)]
        means = {
            method: np.average([part[method] for part in parts], axis=0, weights=weights) for method in shared
        }
        return self.completed(means)


def as_fitted(voting: Any) -> Any:
    """A voting ensemble of fitted members, ready to predict. Its `fit` would not hand them the roles."""
    from sklearn.utils import Bunch

    voting.estimators_ = [member for _, member in voting.estimators]
    voting.named_estimators_ = Bunch(**dict(voting.estimators))
    return voting
