"""Blending survival models: the mean of their risks. Their scores have no common scale, so the risk ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from declcv.core.blending import Blending
from declcv.core.responses import PREDICT, Fitted, Responses
from declcv.targets.event.censoring import RESIDUALS, WEIGHTED_RISK, WEIGHTED_SCORE
from declcv.targets.event.responses import RISK, RISKS, SCORE, times_up_to, with_risks


@dataclass(frozen=True)
class MeanRisk(Blending):
    """The weighted mean of the risks up to a horizon."""

    horizon: float

    source = RISK
    source_name = "survival functions"

    def averaged(self, responses: Responses) -> Responses:
        """A survival model's responses as a blend averages them: risks, with the risk as its score too."""
        means = {
            method: responses[method] for method in (RISK, WEIGHTED_RISK, RESIDUALS) if method in responses
        }
        if WEIGHTED_SCORE in responses:  # All members have the same censoring weights.
            means[WEIGHTED_SCORE] = np.column_stack([responses[RISK], responses[WEIGHTED_SCORE][:, 1]])
        return means

    def completed(self, means: Responses) -> Responses:
        """A blend's mean responses, with its risk at the horizon as its prediction and its risk score."""
        return {PREDICT: means[RISK], SCORE: means[RISK], **means}

    def ensemble(self, members: Mapping[str, Any], weights: list[float]) -> Any:
        return SurvivalBlend(list(members.items()), weights, self.horizon)


class SurvivalBlend(BaseEstimator):
    """The weighted mean of the survival functions of fitted pipelines, up to a horizon."""

    def __init__(self, estimators: Sequence[tuple[str, Any]], weights: list[float], horizon: float) -> None:
        self.estimators = estimators
        self.weights = weights
        self.horizon = horizon

    def fit(self, X: Any, y: np.ndarray) -> "SurvivalBlend":
        """Fit every member again, and keep the weights."""
        for _, member in self.estimators:
            member.fit(X, y)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def predict(self, X: Any) -> np.ndarray:
        """Each row's risk of the event by the horizon."""
        return self._risks(X)[:, -1]

    def predict_survival_function(self, X: Any) -> np.ndarray:
        """A step function for each row, at even steps up to the horizon."""
        from sksurv.functions import StepFunction

        times = np.append(0, times_up_to(self.horizon))
        return np.array([StepFunction(times, np.append(1, 1 - risks)) for risks in self._risks(X)], object)

    def _risks(self, X: Any) -> np.ndarray:
        """The members' weighted mean risk for each row, with a column for each time up to the horizon."""
        members = [with_risks(Fitted.of(member, [X]), self.horizon) for _, member in self.estimators]
        return np.average([member.output(RISKS, 0) for member in members], axis=0, weights=self.weights)
