"""Searches whose parts draw from one generator get scikit-learn's scores, and leave it in its state."""

import random

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy import stats
from sklearn import ensemble, linear_model, model_selection, svm
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.metrics import make_scorer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier

import declcv
from tests.support import assert_close, table

FRAME = table(60)
X, Y = FRAME.drop(columns="y").to_numpy().round(), FRAME["y"].to_numpy()


@pytest.fixture(autouse=True)
def _own_global_generators():
    numpy_before, python_before = np.random.get_bit_generator(), random.getstate()
    np.random.set_bit_generator(np.random.MT19937())
    yield
    np.random.set_bit_generator(numpy_before)
    random.setstate(python_before)


def compare(make, name="GridSearchCV"):
    """`make` gives a search's arguments, and a function that draws. Returns declcv's `sharing`."""
    found = []
    for home in (model_selection, declcv):
        arguments, draw = make()
        search = getattr(home, name)(**{"cv": 3, **arguments}).fit(X, Y)
        found.append([*search.cv_results_["mean_test_score"], *search.predict(X), draw()])
    assert_close(*found)
    return search.sharing


def after(step, model=None):
    return Pipeline([("step", step), ("model", model or linear_model.RidgeClassifier())])


ALPHAS, COSTS = {"model__alpha": [1, 9]}, {"C": [0.1, 1, 10]}
DRAWING = {
    "forest": (ensemble.RandomForestClassifier(), {"n_estimators": [1, 2]}),
    "tree": (DecisionTreeClassifier(), {"min_samples_split": [2, 9], "ccp_alpha": [0, 0.1]}),
    "boosting": (ensemble.GradientBoostingClassifier(), {"n_estimators": [1, 2]}),
    "histograms": (ensemble.HistGradientBoostingClassifier(), {"max_iter": [1, 2], "max_depth": [1, 2]}),
    "function": (after(SelectKBest(mutual_info_classif)), {"step__k": [1, 2]}),
    "lambda": (after(FunctionTransformer(lambda X: X + np.random.normal(size=X.shape))), ALPHAS),
    "inner folds": (after(TargetEncoder()), ALPHAS),
    "subsample": (after(QuantileTransformer(n_quantiles=9, subsample=20)), ALPHAS),
    "randomized": (after(PCA(2, svd_solver="randomized")), ALPHAS),
    "predictions": (DummyClassifier(), {"strategy": ["uniform", "stratified"]}),
    "liblinear": (svm.LinearSVC(), COSTS),
    "SVR": (svm.SVR(), COSTS),
    "wrapped SVC": (OneVsRestClassifier(svm.SVC()), {"estimator__C": [0.1, 1]}),
    "SVC, then a forest": (after(None), {"model": [svm.SVC(), ensemble.RandomForestClassifier(2)]}),
}
SHARED = {
    "SVC": (svm.SVC(), COSTS),
    "NuSVC": (make_pipeline(StandardScaler(), svm.NuSVC()), {"nusvc__nu": [0.3, 0.5]}),
    "logistic": (linear_model.LogisticRegression(), COSTS),
    "ridge": (after(PCA(2)), ALPHAS),
    "neighbours": (KNeighborsClassifier(), {"n_neighbors": [1, 3]}),
    "LightGBM": (LGBMClassifier(verbose=-1, n_jobs=1), {"n_estimators": [1, 2]}),
    "seeded forest": (ensemble.RandomForestClassifier(random_state=0), {"n_estimators": [1, 2]}),
}


@pytest.mark.parametrize("name", DRAWING | SHARED)
def test_numpys_global_seed(name):
    def make():
        np.random.seed(0)
        estimator, grid = (DRAWING | SHARED)[name]
        return {"estimator": estimator, "param_grid": grid}, np.random.random

    assert bool(compare(make).plain) == (name in DRAWING)


class Guessing(DummyClassifier):
    pass


def test_skipped_draws_keep_their_place_among_plain_fits():
    def make():
        np.random.set_bit_generator(np.random.MT19937(5))
        grid = {"model": [svm.SVC(), Guessing(strategy="uniform"), svm.SVC(C=9)]}
        return {"estimator": after(None), "param_grid": grid, "scoring": "accuracy"}, np.random.random

    sharing = compare(make)
    assert (sharing.shared, sharing.plain) == (6, 3)


def test_with_workers_only_the_refit_draws_from_the_global_seed(monkeypatch):
    monkeypatch.setattr("declcv.engine.execution.process_pool.ProcessPool.is_cold", lambda self: True)
    forest = ensemble.RandomForestClassifier(2)
    np.random.seed(0)
    search = declcv.GridSearchCV(forest, {}, n_jobs=2).fit(X, Y)
    np.random.seed(0)
    assert_close(search.predict_proba(X), forest.fit(X, Y).predict_proba(X))
    assert not search.sharing.plain


def numpy_global():
    np.random.seed(0)
    return lambda: np.random.random()


def python_global():
    random.seed(0)
    return lambda: random.random()


def held(generator):
    return lambda: generator.random()


@pytest.mark.parametrize("where", ["step", "scorer"])
@pytest.mark.parametrize(
    "new_draw",
    [
        numpy_global,
        python_global,
        lambda: held(np.random.default_rng(0)),
        lambda: held(np.random.RandomState(0)),
        lambda: held(random.Random(0)),
    ],
)
def test_a_function_that_draws(new_draw, where):
    def make():
        draw = new_draw()
        if where == "step":
            noisy = FunctionTransformer(lambda X: X + 3 * draw())
            return {"estimator": after(noisy), "param_grid": ALPHAS}, draw
        scoring = make_scorer(lambda y, predicted: draw())
        return {"estimator": GaussianNB(), "param_grid": {"var_smoothing": [1, 2]}, "scoring": scoring}, draw

    assert "common generator" in compare(make).reason


def test_one_random_state_for_the_model_the_candidates_and_the_folds():
    def make():
        state = np.random.RandomState(0)
        return {
            "estimator": ensemble.RandomForestClassifier(2, random_state=state),
            "param_distributions": {"ccp_alpha": stats.uniform(0, 0.1)},
            "n_iter": 2,
            "cv": model_selection.KFold(3, shuffle=True, random_state=state),
            "random_state": state,
        }, state.random

    assert not compare(make, "RandomizedSearchCV").plain
