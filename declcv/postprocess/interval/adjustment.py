"""A winner's prediction intervals, as a function of its prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from declcv.core.responses import PREDICT, Responses

LOWER = "lower"
UPPER = "upper"


@dataclass(eq=False)
class Bounds:
    """The least and the greatest error to expect, where an error is the actual value less the predicted.

    Both are given at some predictions. They are interpolated between those, and stay level beyond them.
    """

    predictions: np.ndarray
    """In rising order."""
    least_errors: np.ndarray
    greatest_errors: np.ndarray

    def around(self, predicted: np.ndarray) -> Responses:
        """The `lower` and the `upper` bound for each prediction."""
        return {
            LOWER: predicted + np.interp(predicted, self.predictions, self.least_errors),
            UPPER: predicted + np.interp(predicted, self.predictions, self.greatest_errors),
        }

    def widened(self, factor: float) -> "Bounds":
        """The bounds, so many times as far apart around the same middle."""
        margins = (factor - 1) * (self.greatest_errors - self.least_errors) / 2
        return Bounds(self.predictions, self.least_errors - margins, self.greatest_errors + margins)

    def apply(self, responses: Responses) -> Responses:
        return responses | self.around(responses[PREDICT])

    def wrap(self, pipeline: Any) -> Any:
        """The fitted pipeline, with its model inside an `IntervalRegressor`."""
        from declcv.postprocess.interval.estimator import IntervalRegressor

        name, model = pipeline.steps[-1]
        wrapper = IntervalRegressor(model, self)
        wrapper.estimator_ = model  # Its own `fit` would only fit the model a second time.
        pipeline.steps[-1] = name, wrapper
        return pipeline
