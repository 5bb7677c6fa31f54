"""Neighbours from a matrix product are those of scikit-learn's search trees."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsRegressor

from declcv.engine.fast.sweeps import shortlist
from tests.support import assert_close, candidate_folds, run, spec_of, table

SHAPES = {
    "plain": lambda X: X,
    "tied": np.round,
    "far from the origin": lambda X: X + 1e9,
    "two distant clusters": lambda X: X + 1e8 * (X[:, :1] > 0),
    "an outlier in training": lambda X: np.vstack([X[:1] * 1e25, X[1:]]),
    "an outlier in testing": lambda X: np.vstack([X[1:], X[:1] * 1e45]),
    "mixed units": lambda X: X * 10.0 ** np.arange(X.shape[1]),
    "nearly tied": lambda X: np.round(X) + 1e-8 * X,
    "constant": np.ones_like,
    "repeated": lambda X: X[np.arange(len(X)) % 70],
    "float32": lambda X: X.astype("float32"),
}


@settings(max_examples=80)
@given(st.integers(0, 999), st.sampled_from(list(SHAPES)), st.integers(1, 15), st.integers(1, 20))
def test_distances_are_the_trees(seed, shape, columns, k):
    X = SHAPES[shape](np.random.default_rng(seed).normal(size=(300, columns)))
    model = KNeighborsRegressor(algorithm="kd_tree").fit(X[:200], np.zeros(200))
    distance, index = shortlist.Shortlist(X[:200]).kneighbors(X[200:], k)
    np.testing.assert_allclose(distance, model.kneighbors(X[200:], k)[0], rtol=1e-14)
    differences = X[200:, None].astype(float) - X[index]
    np.testing.assert_allclose(distance, np.linalg.norm(differences, axis=2), rtol=1e-14)


@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize("model", ["KNeighborsClassifier", "KNeighborsRegressor"])
def test_either_route_gives_the_same_report(model, decimals, monkeypatch):
    frame = table(500, 9, 3 * model.endswith("Classifier")).round(decimals)
    grid = {"model.n_neighbors": [1, 4, 9], "model.weights": ["uniform", "distance"], "model.p": [1, 2]}
    spec = spec_of(model, grid=grid, validation={"n_splits": 2, "nested": False})
    result = run(spec, frame)
    monkeypatch.setattr(shortlist, "_searches_a_tree", lambda *_: False)
    assert run(spec, frame).report == result.report
    assert_close(candidate_folds(result), candidate_folds(run(spec, frame, reference=True)))
