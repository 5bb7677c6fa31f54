"""No estimator can change the rows that its siblings get."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator

from declcv.engine.stage import Stage, copied
from declcv.targets import Number
from tests.support import assert_close, candidate_folds, run, spec_of, table

NUMBERS = np.arange(1.0, 49).reshape(8, 6)
FORMS = {
    "rows": lambda X: X,
    "columns": np.asfortranarray,
    "slice": lambda X: X[::-1, 1:5:2],
    "frame of rows": lambda X: pd.DataFrame(X, copy=False),
    "frame of columns": pd.DataFrame,
    "sparse": sparse.csr_array,
}


class Scribbler(BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        for given in (X, y, sample_weight):
            self.predict(given)
        return self

    def predict(self, X):
        if X is not None:
            cells = X.data if sparse.issparse(X) else np.asarray(X)
            cells.flags.writeable = True  # As scikit-learn does for a frame.
            cells[:] = 0
        return X

    transform = predict


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_features_target_weights_and_sets_survive_a_writer(form):
    X, rows, y, weights = form(NUMBERS.copy()), form(NUMBERS.copy()), np.ones(8), np.ones(8)
    stage = Stage(X, y, [rows], Number(), weights, None, None, 1)
    stage.through(Scribbler())
    stage.responses(stage.fit(Scribbler())).call("predict", 0)
    assert all(np.all(part.data if sparse.issparse(part) else part) for part in (X, rows, y, weights))


@pytest.mark.parametrize("name", list(FORMS)[:-1])
def test_a_copy_has_the_same_layout(name):
    original, copy = np.asarray(X := FORMS[name](NUMBERS)), np.asarray(copied(X))
    np.testing.assert_array_equal(copy, original, strict=True)
    assert copy.strides == original.strides


@pytest.mark.parametrize("writer", ["LassoCV", "ElasticNetCV"])
def test_a_model_that_ignores_copy_x(writer):
    models = [{"use": writer, "with": {"fit_intercept": False, "alphas": 3}}, "Ridge"]
    spec = spec_of(models, {"weights": "w"}, pipeline=["StandardScaler"], validation={"nested": False})
    frame = table(60, classes=0).assign(w=np.linspace(0.1, 3, 60))
    assert_close(candidate_folds(run(spec, frame)), candidate_folds(run(spec, frame, reference=True)))
