"""The two search classes against their parents."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn import metrics, model_selection
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import declcv
from declcv.engine.fast import mirror
from tests.support import table

FRAME = table(60)
X, Y = FRAME.drop(columns="y").to_numpy(), FRAME["y"].to_numpy()
AMOUNT = table(60, classes=0)["y"].to_numpy()
WEIGHTS = np.linspace(0.1, 3, 60)


@pytest.fixture(autouse=True)
def _unseeded_numpy():
    before = np.random.get_bit_generator()
    np.random.set_bit_generator(np.random.MT19937())
    yield
    np.random.set_bit_generator(before)


def compare(estimator, grid, X=X, y=Y, fit=None, name="GridSearchCV", seed=None, **options):
    """Fit both classes, assert equal results, warnings and errors, and return declcv's `sharing`."""
    seen = []
    for home in (model_selection, declcv):
        search, error = getattr(home, name)(estimator, grid, **{"cv": 2, **options}), None
        if seed is not None:
            np.random.seed(seed)
        with warnings.catch_warnings(record=True, action="always") as warned:
            try:
                search.fit(X, y, **fit or {})
            except (ValueError, TypeError) as raised:
                error = type(raised), str(raised)[:40]
        seen.append((search, error, {warning.category for warning in warned}))
    (plain, *expected), (ours, *found) = seen
    assert found == expected
    if error:
        return None
    assert {name for name in vars(ours).keys() ^ vars(plain).keys() if name.endswith("_")} == set()
    assert list(ours.cv_results_) == list(plain.cv_results_)
    for key, values in plain.cv_results_.items():
        if "_test_" in key or "_train_" in key:
            np.testing.assert_allclose(ours.cv_results_[key], values, atol=1e-9, rtol=1e-9, err_msg=key)
    if plain.refit:
        assert repr(ours.best_params_) == repr(plain.best_params_)
        np.testing.assert_array_equal(ours.predict(X), plain.predict(X))
    return ours.sharing


MODELS = [
    (KNeighborsClassifier(), {"n_neighbors": [1, 3, 99], "weights": ["uniform", "distance"]}),
    (LogisticRegression(), {"C": np.array([-1, 0.01, 1]), "class_weight": [None, "balanced"]}),
    (SVC(), {"C": [0.1, 10], "gamma": ["scale", 0.1]}),
    (DecisionTreeClassifier(random_state=np.random.RandomState(0)), {"max_depth": np.arange(1, 3)}),
    (RandomForestClassifier(random_state=0, max_depth=2), {"n_estimators": [1, 3]}),
    (HistGradientBoostingClassifier(min_samples_leaf=3, random_state=0), {"max_iter": [1, 3]}),
]
LABELS = [(0, 1), (1, 2), (-1, 1), (False, True), ("yes", "no"), (0.0, 1.0), ("a", "b", "c")]
SCORINGS = [
    *(None, "f1", "f1_macro", "roc_auc", "roc_auc_ovo", "average_precision", "neg_log_loss", "r2"),
    *("neg_brier_score", "balanced_accuracy", "matthews_corrcoef"),
    metrics.make_scorer(metrics.fbeta_score, beta=2, average="weighted"),
    metrics.make_scorer(metrics.log_loss, response_method="predict_proba", greater_is_better=False),
]
SPLITTERS = [2, model_selection.ShuffleSplit(2, test_size=3, random_state=0), model_selection.GroupKFold(2)]


@settings(max_examples=25)
@given(
    *map(st.sampled_from, (MODELS, LABELS, SCORINGS, SPLITTERS)),
    st.sampled_from(["array", "fortran", "float32", "sparse", "frame", "list"]),
    st.sampled_from([None, "passthrough", MaxAbsScaler(), PCA(2, random_state=0), SelectKBest(k=2)]),
    st.booleans(),
    st.booleans(),
)
def test_results_are_the_parents(model, labels, scoring, cv, form, step, weighted, train_scores):
    (estimator, grid), frame = model, table(60, classes=len(labels)).round(1)
    y, rows = np.array(labels)[frame.pop("y")], frame.to_numpy()
    forms = {
        "fortran": np.asfortranarray(rows),
        "float32": rows.astype("f"),
        "sparse": sparse.coo_matrix(rows),
    }
    rows = (forms | {"list": rows.tolist(), "frame": pd.DataFrame(rows, range(60, 0, -1))}).get(form, rows)
    y = {"frame": pd.Series(y, range(60, 0, -1)), "list": y.tolist()}.get(form, y)
    prefix = "model__" * bool(step)
    estimator = Pipeline([("step", step), ("model", estimator)]) if step else estimator
    fit = {"groups": np.arange(60) % 7} | ({f"{prefix}sample_weight": WEIGHTS} if weighted else {})
    grid = {prefix + name: values for name, values in grid.items()}
    compare(estimator, grid, rows, y, fit, scoring=scoring, cv=cv, return_train_score=train_scores)


def test_work_is_shared_and_only_failures_are_fitted_again():
    grid = {"kneighborsclassifier__n_neighbors": [1, 3, 9, 5000]}
    sharing = compare(make_pipeline(StandardScaler(), KNeighborsClassifier()), grid, error_score=-1)
    assert (sharing.shared, sharing.plain) == (6, 2)
    assert sharing.model_fits <= 6
    assert "n_neighbors" in sharing.reason


@pytest.mark.parametrize("refit", ["error", False, lambda results: 1])
def test_several_weighted_metrics(refit):
    scoring = {"error": "neg_mean_absolute_error", "worst": "neg_max_error", "r2": "r2"}
    options = {"scoring": scoring, "refit": refit, "return_train_score": True}
    sharing = compare(Ridge(), {"alpha": [1, 9]}, y=AMOUNT, fit={"sample_weight": WEIGHTS}, **options)
    assert (sharing.plain, sharing.model_fits) == (0, 2)


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_documents(form):
    documents = form([f"{'good' if label else 'bad'} word{row % 9}" for row, label in enumerate(Y)])
    grid = {"tfidfvectorizer__ngram_range": [(1, 1), (1, 2)], "multinomialnb__alpha": [0.1, 1]}
    assert not compare(make_pipeline(TfidfVectorizer(), MultinomialNB()), grid, documents).plain


def test_a_precomputed_kernel():
    assert not compare(SVC(kernel="precomputed"), {"C": [0.01, 1]}, X @ X.T).plain
    assert compare(SVC(kernel="precomputed"), {"C": [1]}) is None


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("columns", [["x0", "x1"], [0, 1], make_column_selector(dtype_include="number")])
def test_columns_and_swapped_steps(columns, output):
    frame = FRAME[["x0", "x1"]].assign(kind=np.resize(list("abc"), 60))
    numeric = make_pipeline(SimpleImputer(), StandardScaler())
    branches = [("numeric", numeric, columns), ("labels", OneHotEncoder(sparse_output=False), ["kind"])]
    pipeline = Pipeline([("columns", ColumnTransformer(branches)), ("model", SVC())])
    grid = [
        {"columns__numeric__standardscaler": [None, MaxAbsScaler()], "columns__labels": ["drop"]},
        {"model": [LogisticRegression()], "model__C": [0.01, 1]},
    ]
    with sklearn.config_context(transform_output=output):
        assert not compare(pipeline, grid, frame.sample(frac=1, random_state=0), FRAME["y"]).plain


class Spread(TransformerMixin, BaseEstimator):
    """It relies on the frame's index, and on `y` being a Series, whose `std` is not an array's."""

    fits = 0

    def fit(self, X, y):
        Spread.fits += 1
        self.spread_ = y.loc[X.index].std()
        return self

    def transform(self, X):
        return X.assign(row=X.index / 60) * self.spread_


def test_own_code_gets_the_callers_types_and_is_shared(monkeypatch):
    monkeypatch.setattr(Spread, "fits", 0)
    frame, y = FRAME.drop(columns="y")[::-1], pd.Series(AMOUNT)[::-1]
    scoring = metrics.make_scorer(lambda y, said: (y - said).abs().mean() / y.std(), greater_is_better=False)
    compare(make_pipeline(Spread(), Ridge()), {"ridge__alpha": [1, 9, 99]}, frame, y, scoring=scoring)
    assert Spread.fits == (6 + 1) + (2 + 1)


def test_random_search_draws_the_same_candidates_and_folds():
    space, cv = {"C": stats.loguniform(0.01, 10)}, model_selection.KFold(2, shuffle=True)
    assert not compare(SVC(), space, name="RandomizedSearchCV", n_iter=3, cv=cv, seed=0).plain


def test_an_unseeded_model_follows_numpys_seed():
    forest, grid = RandomForestClassifier(), {"n_estimators": [1, 2]}
    assert declcv.GridSearchCV(forest, grid, cv=2).fit(X, Y).sharing.model_fits == 2
    assert "np.random.seed" in compare(forest, grid, seed=0).reason


def test_warnings_are_passed_on_and_may_be_errors():
    assert not compare(LogisticRegression(), {"max_iter": [1, 100]}).plain
    search = declcv.GridSearchCV(LogisticRegression(), {"max_iter": [1, 100]}, error_score="raise")
    with pytest.raises(ConvergenceWarning):
        search.fit(X, Y)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"scoring": lambda model, X, y: model.n_neighbors}, "function of the fitted model"),
        ({"y": np.column_stack([AMOUNT, AMOUNT])}, "one column"),
        ({"verbose": 2}, "verbose"),
    ],
)
def test_what_cannot_be_shared_goes_to_the_parent(options, says):
    sharing = compare(KNeighborsRegressor(), {"n_neighbors": [1, 3]}, **{"y": AMOUNT, **options})
    assert (sharing.shared, sharing.plain, says in sharing.reason) == (0, 4, True)


def test_an_untested_scikit_learn_does_the_work_itself(monkeypatch):
    monkeypatch.setitem(mirror.TESTED, "sklearn", ())
    assert "hasn't been tested" in compare(SVC(), {"C": [1]}).reason


def test_jobs_cloning_and_pickling():
    search = clone(declcv.GridSearchCV(SVC(), {"C": [0.1, 1]}, cv=2))
    assert isinstance(search, model_selection.GridSearchCV)
    in_workers = clone(search).set_params(n_jobs=2).fit(X, Y)
    again = pickle.loads(pickle.dumps(search.fit(X, Y)))
    assert (again.best_score_, again.score(X, Y)) == (search.best_score_, search.score(X, Y))
    assert (in_workers.best_score_, in_workers.sharing.plain) == (search.best_score_, 0)
