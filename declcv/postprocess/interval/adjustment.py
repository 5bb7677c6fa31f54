"""A winner's prediction intervals, as a function of its prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from declcv.core.responses import PREDICT, Responses

LOWER = "lower"
UPPER = "upper"


@dataclass(eq=False)
class Bounds:
    """Prediction intervals, as a low and a high quantile of the error: the actual value less the predicted.

    Both are given at some knots, which are predicted values. They are interpolated between the knots, and
    stay level beyond them. Saved models store these fields by name.
    """

    predictions: np.ndarray
    """The knots, in rising order."""
    least_errors: np.ndarray
    """The low quantile of the error at each knot, such as the 5% one for a coverage of 90%."""
    greatest_errors: np.ndarray
    """The high quantile of the error at each knot."""

    def around(self, predicted: np.ndarray) -> Responses:
        """The `lower` and the `upper` bound of each predicted value's prediction interval.

        Each is the value plus a quantile of the signed error, interpolated between the sorted knots
        `self.predictions`. `least_errors` and `greatest_errors` are the low and the high quantile there.
        """
        return {
            LOWER: predicted + np.interp(predicted, self.predictions, self.least_errors),
            UPPER: predicted + np.interp(predicted, self.predictions, self.greatest_errors),
        }

    def widened(self, factor: float) -> "Bounds":
        """Prediction intervals that are `factor` times as wide as these, around the same middle."""
        margins = (factor - 1) * (self.greatest_errors - self.least_errors) / 2
        return Bounds(self.predictions, self.least_errors - margins, self.greatest_errors + margins)

    def apply(self, responses: Responses) -> Responses:
        """A model's responses, with the `lower` and the `upper` bound of each prediction added."""
        return responses | self.around(responses[PREDICT])

    def wrap(self, pipeline: Any) -> Any:
        """The fitted pipeline, with its model inside an `IntervalRegressor`."""
        from declcv.postprocess.interval.estimator import IntervalRegressor

        name, model = pipeline.steps[-1]
        wrapper = IntervalRegressor(model, self)
        wrapper.estimator_ = model  # Its own `fit` would only fit the model a second time.
        pipeline.steps[-1] = name, wrapper
        return pipeline
