"""Following rows through a fitted pipeline: to each of its steps, and to its linear model's sums."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import FeatureUnion, Pipeline

from declcv.analyses.equation.record import NoEquation
from declcv.core.roles.weights import leaves
from declcv.postprocess.calibration.curves import Sigmoid
from declcv.postprocess.calibration.estimator import CalibratedClassifier

_INNER = ("regressor_", "estimator_")
"""Where a wrapper keeps its one fitted model."""


def linear_sums(model: Any, X: Any) -> np.ndarray:
    """A fitted linear model's or pipeline's intercept plus weighted inputs, before any link function.

    There is a row for each row of `X`, and a column for each class or target.
    """
    if isinstance(model, Pipeline):
        *steps, last = _working_steps(model)
        for step in steps:
            X = step.transform(X)
        return linear_sums(last, X)
    if isinstance(model, CalibratedClassifier):
        return _calibrated_sums(model, X)
    if inner := _inner_models(model):
        return np.hstack([linear_sums(each, X) for each in inner])
    if isinstance(model, DummyClassifier):
        raise NoEquation("one of the labels has the same value in all rows")
    if is_cox(model):  # Coxnet has coefficients for a whole path, and predicts by the last of them.
        return model.predict(X)[:, None]
    slopes = np.atleast_2d(model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_)
    inputs = X if sparse.issparse(X) else np.asarray(X, float)
    return np.asarray(inputs @ slopes.T.astype(float) + getattr(model, "intercept_", 0))


def is_cox(model: Any) -> bool:
    """Whether a fitted model or pipeline has proportional hazards."""
    return type(leaves(model)[-1]).__name__.startswith("Cox")


def _calibrated_sums(model: CalibratedClassifier, X: Any) -> np.ndarray:
    """A calibrated linear model's log odds: each class's sum, through its sigmoid's slope and shift."""
    sums = linear_sums(model.estimator_, X)
    curves = [curve for curve in model.calibration.curves if isinstance(curve, Sigmoid)]
    if len(curves) != sums.shape[1]:
        raise NoEquation("the calibration is not a sigmoid for every class")
    return sums * [curve.slope for curve in curves] + [curve.intercept for curve in curves]


def step_inputs(step: Any, X: Any) -> Iterator[tuple[Any, Any]]:
    """Every fitted step at any depth of a pipeline, with what it gets when the pipeline gets these rows."""
    if isinstance(step, Pipeline):
        *steps, last = _working_steps(step)
        for inner in steps:
            yield from step_inputs(inner, X)
            X = inner.transform(X.copy())
        yield from step_inputs(last, X)
    elif isinstance(step, ColumnTransformer):
        for name, inner, columns in step.transformers_:
            outputs = step.output_indices_[name]
            if outputs.stop > outputs.start:
                yield from step_inputs(inner, _selected(X, columns))
    elif isinstance(step, FeatureUnion):
        for _, inner in step.transformer_list:
            yield from step_inputs(inner, X)
    elif not hasattr(step, "transform") and (inner_models := _inner_models(step)):
        yield from step_inputs(inner_models[0], X)
    else:
        yield step, X


def _working_steps(pipeline: Pipeline) -> list[Any]:
    """The steps that new rows pass through. Samplers act only on training rows."""
    return [step for step in leaves(pipeline) if not hasattr(step, "fit_resample")] or ["passthrough"]


def _inner_models(model: Any) -> list[Any]:
    """The fitted models inside a wrapper: its only one, or one for each class or target."""
    for attribute in _INNER:
        if hasattr(model, attribute):
            return [getattr(model, attribute)]
    if hasattr(model, "estimators_"):
        return list(model.estimators_)
    # A fixed threshold may hold a fitted model without having been fitted itself.
    return [model.estimator] if type(model).__name__ == "FixedThresholdClassifier" else []


def _selected(X: Any, columns: Any) -> Any:
    """The columns of a `ColumnTransformer`'s branch, which it gives by name, position, mask or slice."""
    if not isinstance(X, pd.DataFrame):
        return X[:, columns]
    sample = [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns).tolist()
    by_name = any(isinstance(column, str) for column in sample)
    return X.loc[:, columns] if by_name else X.iloc[:, columns]
