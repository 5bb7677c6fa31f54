"""A fitted pipeline's responses to rows of features, and their columns in a table of predictions."""

from dataclasses import replace
from typing import Any

import numpy as np

from declcv.core.responses import PREDICT, PROBA, Fitted
from declcv.core.roles.weights import leaves
from declcv.core.target import Target

ADDED = "added_responses"
"""The method by which a pipeline's last step gives further columns, such as bounds, for its predictions."""

_PREDICT_THE_LIKELIEST = {
    "sklearn.calibration.CalibratedClassifierCV",
    "sklearn.ensemble._forest.ExtraTreesClassifier",
    "sklearn.ensemble._forest.RandomForestClassifier",
    "sklearn.ensemble._voting.VotingClassifier",
}
"""Costly classifiers whose `predict` is the likeliest class of `predict_proba`, if they have that."""


def responding(pipeline: Any, features: Any) -> Fitted:
    """A fitted pipeline as a `Fitted` that responds to these rows, as its set 0.

    The rows go through the preprocessing once, and through each of the model's methods at most once. The
    methods include `added_responses` if the model has further columns, such as bounds.
    """
    *steps, model = leaves(pipeline)
    for step in steps:
        features = features if hasattr(step, "fit_resample") else step.transform(features)
    plain = Fitted.of(model, [features])
    model_type = f"{type(model).__module__}.{type(model).__name__}"
    has_one_target = isinstance(plain.classes, np.ndarray)
    predicts_likeliest = model_type in _PREDICT_THE_LIKELIEST and PROBA in plain.methods and has_one_target
    outputs: dict[str, Any] = {}

    def compute(method: str) -> Any:
        """A method's output, made from that of another method where this saves a second prediction."""
        if method == ADDED:
            return model.added_responses(call(PREDICT, 0))
        if method == PREDICT and predicts_likeliest:
            return model.classes_[call(PROBA, 0).argmax(axis=1)]
        return plain.call(method, 0)

    def call(method: str, _: int) -> Any:
        """A method's output, computed on the first call. There is only one set of rows to choose."""
        if method not in outputs:
            outputs[method] = compute(method)
        return outputs[method]

    methods = [*plain.methods, ADDED] if hasattr(model, ADDED) else plain.methods
    return replace(plain, methods=methods, call=call)


def prediction_columns(fitted: Fitted, target: Target) -> dict[str, np.ndarray]:
    """The columns that hold the responses, under their names in a report's `predictions.csv`."""
    offered = target.offered(fitted)
    methods = [preferred for preferred, *_ in target.shown if preferred in offered.methods]
    columns = target.response_columns({method: target.response(offered, method, 0) for method in methods})
    return columns | fitted.call(ADDED, 0) if ADDED in fitted.methods else columns
