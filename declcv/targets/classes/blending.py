"""Blending classifiers: a soft vote."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from declcv.core.blending import Blending, as_fitted
from declcv.core.responses import PREDICT, PROBA, Responses


@dataclass(frozen=True)
class SoftVote(Blending):
    """The weighted mean of probabilities, and its likeliest class. Decision scores have no common scale."""

    source = PROBA
    source_name = "probabilities"

    def averaged(self, responses: Responses) -> Responses:
        return {PROBA: responses[PROBA]}

    def completed(self, means: Responses) -> Responses:
        """A blend's mean probabilities, with the likeliest class as its label."""
        return {PREDICT: means[PROBA].argmax(axis=1), **means}

    def ensemble(self, members: Mapping[str, Any], weights: list[float]) -> Any:
        """A soft `VotingClassifier` of fitted pipelines, by name, made ready to predict without a fit."""
        from sklearn.ensemble import VotingClassifier
        from sklearn.preprocessing import LabelEncoder

        voting = as_fitted(VotingClassifier(list(members.items()), voting="soft", weights=weights))
        voting.le_ = LabelEncoder().fit(voting.estimators_[0].classes_)
        voting.classes_ = voting.le_.classes_
        return voting
