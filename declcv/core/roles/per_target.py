"""Fitting scikit-learn's wrappers that hold a copy of one model for each of several targets."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

PER_TARGET = ("MultiOutputClassifier", "MultiOutputRegressor")


def has_constant_label(model: Any, y: np.ndarray) -> bool:
    """Whether the model fits a classifier to each label, and one label has the same value in all rows."""
    return type(model).__name__ == "MultiOutputClassifier" and bool((y == y[0]).all(axis=0).any())


def fit_each_target(wrapper: Any, X: Any, y: np.ndarray, fit: Callable[[Any, int], Any]) -> None:
    """Fit a multi-output wrapper, whose model for each target is `fit(copy_of_model, target_position)`.

    Most classifiers refuse a label that no training row has. A dummy then stands in and never predicts it, as
    for a class that the training rows lack.
    """
    model = wrapper.estimator
    dummy = DummyClassifier() if is_classifier(wrapper) else DummyRegressor()
    wrapper.set_params(estimator=dummy).fit(X, y).set_params(estimator=model)
    for position, column in enumerate(y.T):
        if not is_classifier(wrapper) or (column != column[0]).any():
            wrapper.estimators_[position] = fit(clone(model), position)
