"""A winner's calibration: a curve for each class, as `CalibratedClassifierCV(ensemble=False)` has."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from declcv.core.predictions import Predictions
from declcv.core.responses import DECISION, PREDICT, PROBA, Responses
from declcv.engine.job import CALIBRATED_FROM
from declcv.postprocess.calibration.curves import CURVES, NEVER, Curve


@dataclass(eq=False)
class Calibration:
    """Turns the output of a model's method `source` into probabilities."""

    source: str
    curves: list[Curve]
    """One for each class or, of two classes, one for the last."""

    @classmethod
    def fit(cls, method: str, predictions: Predictions) -> "Calibration":
        """Learn curves of the `method` `sigmoid` or `isotonic` from a model's out-of-fold predictions.

        Raises `ValueError` if those have no probabilities or decision scores, or ones that aren't finite.
        """
        counted = predictions.with_weight()
        source = next((source for source in CALIBRATED_FROM if source in counted.responses), None)
        if source is None:
            raise ValueError("the model gives neither probabilities nor scores")
        columns = _score_columns(counted.responses[source])
        classes = [1] if len(columns) == 1 else range(len(columns))
        curves: list[Curve] = []
        for position, scores in zip(classes, columns, strict=True):
            rows = _has_score(scores)
            if not rows.any():
                curves.append(NEVER)
                continue
            is_class = counted.truth[rows] == position
            curves.append(
                CURVES[method].fit(scores[rows].astype(float), is_class, counted.weights_or_ones[rows])
            )
        return cls(source, curves)

    def probabilities(self, output: np.ndarray) -> np.ndarray:
        """Each row's calibrated probability of each class, given the model's raw probabilities or scores.

        Each class has its own curve, so with more than two the results are scaled to sum to 1.
        """
        by_class = np.column_stack(
            [
                np.where(_has_score(scores), curve(scores.astype(float)), 0)
                for curve, scores in zip(self.curves, _score_columns(output), strict=True)
            ]
        )
        if len(self.curves) == 1:
            return np.hstack([1 - by_class, by_class])
        totals = by_class.sum(axis=1, keepdims=True)
        uniform = np.full_like(by_class, 1 / len(self.curves))
        return np.divide(by_class, totals, out=uniform, where=totals > 0)

    def apply(self, responses: Responses) -> Responses:
        """The responses with calibrated probabilities, the most probable labels, and no decision scores."""
        probabilities = self.probabilities(responses[self.source])
        others = {method: response for method, response in responses.items() if method != DECISION}
        return others | {PREDICT: probabilities.argmax(axis=1), PROBA: probabilities}

    def wrap(self, pipeline: Any) -> Any:
        """The fitted pipeline, with its model inside a `CalibratedClassifier`."""
        from declcv.postprocess.calibration.estimator import CalibratedClassifier

        name, model = pipeline.steps[-1]
        wrapper = CalibratedClassifier(model, self)
        wrapper.estimator_ = model  # Its own `fit` would only fit the model a second time.
        pipeline.steps[-1] = name, wrapper
        return pipeline


def _score_columns(output: np.ndarray) -> np.ndarray:
    """A model's probabilities or decision scores, transposed to one array for each calibration curve.

    Two classes need only the last one's. Raises `ValueError` unless all are finite.
    """
    if not np.isfinite(output).all():
        raise ValueError("the model gave scores that are missing or infinite")
    columns = output.reshape(len(output), -1).T
    if columns.dtype.kind != "f":
        columns = columns.astype(float)
    return columns[1:] if len(columns) == 2 else columns


def _has_score(scores: np.ndarray) -> np.ndarray:
    """Which rows have a score. The least float stands for a class that the model's training rows lacked."""
    return scores > np.finfo(scores.dtype).min
