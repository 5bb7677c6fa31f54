import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from tests.support import assert_close, folds, refusal, run, spec_of, table

FRAME = table(60)
X, y = FRAME.drop(columns="y"), FRAME.y
A = X.to_numpy()
WORDS = [" ".join(f"w{i}{value > 0}" for i, value in enumerate(row)) for row in A]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def only(kind):
    def check(X):
        assert isinstance(X, kind), type(X)
        return X

    return FunctionTransformer(check)


@pytest.mark.parametrize(
    ("features", "steps"),
    [
        (X.set_axis(X.index[::-1]), [only(pd.DataFrame)]),
        (pd.DataFrame(A), [FunctionTransformer(lambda X: X[[0, 1]])]),
        (A, [only(np.ndarray)]),
        (A.tolist(), []),
        (A.reshape(60, 2, 2), [FunctionTransformer(lambda X: X[:, 0])]),
        (sparse.coo_matrix(A), [only(sparse.spmatrix)]),
        (sparse.csc_array(A), [only(sparse.sparray)]),
        (X.astype(pd.SparseDtype(float, 0)), [FunctionTransformer(lambda X: X.sparse.to_coo())]),
        (WORDS, [only(list), TfidfVectorizer()]),
        (pd.Series(WORDS), [FunctionTransformer(lambda X: X.str.upper()), TfidfVectorizer()]),
        ([words.split()[: 2 + i % 2] for i, words in enumerate(WORDS)], [TfidfVectorizer(analyzer=list)]),
        (X.to_dict("records"), [DictVectorizer()]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_steps_get_the_features_in_their_own_form(features, steps):
    pipeline = make_pipeline(*steps, LogisticRegression())
    result = run(pipeline, (features, y))
    assert_close(folds(result), cross_val_score(pipeline, features, y, cv=FOLDS))
    expected = pipeline.fit(features, y).predict(features)
    assert_close(result.refit().predict(features), expected)
    assert_close(result.predict(features).predicted, expected)
    assert not [check for check in result.report.checks if "It failed" in check.message]


def test_a_precomputed_kernel_is_cut_on_both_sides():
    model = SVC(kernel="precomputed")
    assert_close(folds(run(model, (A @ A.T, y))), cross_val_score(model, A @ A.T, y, cv=FOLDS))


def test_a_wide_sparse_matrix_is_checked_without_being_made_dense():
    labels = np.arange(2000) % 2
    counts = sparse.random_array((2000, 50_000), density=2e-4, format="csr", rng=0)
    tracemalloc.start()
    clean = run(MultinomialNB(), (counts, labels)).report
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert len(clean.data.features) == 50_000
    assert {c.id for c in clean.checks if c.status == "warn"} <= {"no-better-than-baseline"}
    rows = np.arange(2000) % 1500
    flawed = run(
        MultinomialNB(), (sparse.hstack([counts, labels[:, None]]).tocsr()[rows], labels[rows])
    ).report
    assert {c.id for c in flawed.checks if c.status == "warn"} >= {"target-leak", "duplicate-rows"}


def test_the_fingerprint_covers_the_form_and_every_cell():
    wide = sparse.random_array((60, 300), density=0.1, format="csr", rng=0)
    forms = [X, A, A.astype("float32"), sparse.csr_array(A), wide, wide[:, ::-1]]
    hashes = [run(spec_of("DummyClassifier"), (form, y)).report.data.hash for form in (*forms, A.copy())]
    assert len(set(hashes)) == len(forms)


def test_roles_are_arrays_or_names_and_never_features():
    roles = {"groups": np.arange(60) // 3, "weights": np.linspace(1, 2, 60)}
    expected = run(spec_of("SVC", {"groups": "groups", "weights": "weights"}), FRAME.assign(**roles))
    assert folds(run(SVC(), (A, y.tolist()), **roles)) == folds(expected)
    assert folds(
        run(spec_of("SVC"), FRAME.assign(w=roles["weights"]), groups=roles["groups"], weights="w")
    ) == folds(expected)
    clash = run(SVC(), (X, y.rename("x0"))).report.data
    assert (clash.target, list(clash.features)) == ("x0 (target)", list(X))


@pytest.mark.parametrize("features", [X, A, sparse.random_array((60, 300), density=0.1, format="csr", rng=0)])
def test_a_test_set_comes_in_the_same_form(features):
    train, test = (features[:40], y[:40]), (features[40:], y[40:])
    expected = SVC().fit(*train).score(*test)
    for result in (run(SVC(), train, test=test), run({"data": {"test": test}, "model": "SVC"}, train)):
        assert_close(result.report.test.metrics["accuracy"].mean, expected)


def test_where_keeps_the_form():
    pipeline, kept = make_pipeline(only(sparse.sparray), SVC()), A[:, 2] > -1
    result = run(pipeline, (sparse.csr_array(A), y), overrides={"data.where": "x2 > -1"})
    assert_close(folds(result), cross_val_score(SVC(), A[kept], y[kept], cv=FOLDS))


def test_positive_names_the_class():
    labels = y.map({0: "sound", 1: "faulty"})
    spec = {"model": LogisticRegression(), "metrics": ["recall"]}
    assert folds(run(spec, (X, labels), positive="faulty")) == folds(run(spec, (X, y)))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (A, "pass the data as (X, y)"),
        ((X, y[:9]), "X has 60 rows, and y has 9"),
        ((X, A[:, :, None]), "one value for each row"),
        (("table.csv", y), "X can't be a str"),
        ((A, y.mask(y.index == 3)), "row 3"),
    ],
)
def test_refusals(data, words):
    assert words in refusal(SVC(), data)
