"""The shortcuts in preprocessing give the very matrices that the steps themselves give."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler

from declcv.core.recipe import Recipe
from declcv.engine.fast.labels import imputed, one_hot
from declcv.engine.fast.numbers import MOST_CELLS, filled, standardized
from declcv.engine.fast.preprocessor import Preprocessor
from declcv.engine.fast.text import vectorized
from declcv.engine.stage import Stage
from declcv.targets import Number
from tests.support import run, spec_of

WORDS = np.array(["the", "Bad", "bad", "good", "très", "tres", "良い", "a", *(f"w{i}" for i in range(40))])


def stage_of(train, test):
    stage = Stage(train, np.zeros(train.shape[0]), [test], Number(), None, None, None, 1)
    if isinstance(train, pd.DataFrame):
        # The table has rows, and so labels, that this job doesn't use.
        table = pd.concat([test, train, pd.DataFrame("A", [0], train.select_dtypes("str").columns)])
        stage.origin = table, np.r_[len(test) : len(test) + len(train), : len(test)]
    return stage


def assert_identical(got, expected):
    for a, b in zip((got.X, *got.sets), (expected.X, *expected.sets), strict=True):
        assert (type(a), a.dtype, a.shape) == (type(b), b.dtype, b.shape)
        if sparse.issparse(a):
            for part in ("data", "indices", "indptr"):
                np.testing.assert_array_equal(getattr(a, part), getattr(b, part), strict=True)
        else:
            np.testing.assert_array_equal(a, b)
            assert a.flags.c_contiguous == b.flags.c_contiguous


def documents(seed, count=60):
    random = np.random.default_rng(seed)
    return pd.Series([" ".join(random.choice(WORDS, random.integers(12))) for _ in range(count)])


@settings(max_examples=80)
@given(
    st.integers(0, 999),
    st.sampled_from([CountVectorizer, TfidfVectorizer]),
    st.fixed_dictionaries(
        {},
        optional={
            "ngram_range": st.sampled_from([(1, 2), (1, 3)]),
            "min_df": st.sampled_from([2, 0.05]),
            "max_df": st.sampled_from([9, 0.2]),
            "max_features": st.sampled_from([5, 30]),
            "binary": st.booleans(),
            "lowercase": st.booleans(),
            "strip_accents": st.just("unicode"),
            "stop_words": st.just("english"),
        },
    ),
)
def test_vectorizers(seed, cls, args):
    step, texts, memory = Recipe(cls, args), documents(seed), {}
    for train, test in ((texts[:40], texts[40:50]), (texts[:19:-1], texts[:20])):
        stage = stage_of(train, test)
        assert_identical(vectorized(step, stage, memory), stage.through(step.build()))


def test_each_document_is_tokenized_once(monkeypatch):
    decoded, decode = [], TfidfVectorizer.decode
    monkeypatch.setattr(
        TfidfVectorizer, "decode", lambda self, text: decoded.append(text) or decode(self, text)
    )
    frame = pd.DataFrame({"text": "text " + documents(0), "y": [0, 1] * 30})
    grid = {"words.min_df": [1, 2], "model.alpha": [0.1, 1]}
    run(spec_of("MultinomialNB", pipeline=[{"name": "words", "use": "TfidfVectorizer"}], grid=grid), frame)
    assert len(decoded) == frame["text"].nunique()


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@settings(max_examples=60)
@given(
    st.integers(0, 999),
    st.booleans(),
    st.fixed_dictionaries(
        {"handle_unknown": st.sampled_from(["ignore", "infrequent_if_exist"])},
        optional={
            "drop": st.sampled_from(["first", "if_binary"]),
            "sparse_output": st.booleans(),
            "min_frequency": st.just(3),
            "max_categories": st.just(4),
        },
    ),
)
def test_one_hot(seed, as_array, args):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({f"c{size}": random.choice(WORDS[:size], 50) for size in (2, 8, 30)})
    frame = frame.to_numpy(dtype=object) if as_array else frame.mask(random.random(frame.shape) < 0.1)
    step, stage = Recipe(OneHotEncoder, args), stage_of(frame[:35], frame[35:])
    assert_identical(one_hot(step, stage, {}), stage.through(step.build()))


@settings(max_examples=120)
@given(
    st.integers(0, 999),
    st.sampled_from([MaxAbsScaler, MinMaxScaler, PCA, RobustScaler, SimpleImputer, StandardScaler]),
    st.sampled_from([["real"], ["whole"], ["real", "whole", "other"], ["single"], ["single", "flag"]]),
    st.sampled_from([None, True, False]),
    st.fixed_dictionaries(
        {},
        optional={
            "sparse_threshold": st.sampled_from([0, 1]),
            "remainder": st.just("passthrough"),
            "transformer_weights": st.just({"numbers": 2}),
        },
    ),
)
def test_columns(seed, cls, numbers, sparse_labels, args):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(50, 3)), columns=["real", "other", "single"])
    frame = frame.astype({"single": "float32"}).assign(whole=random.integers(9, size=50), flag=frame.real > 0)
    branches = [("numbers", Recipe(cls, {}), numbers)]
    if sparse_labels is not None:
        frame["label"] = random.choice(WORDS[: 2 + seed % 30], 50)
        encoder = Recipe(OneHotEncoder, {"handle_unknown": "ignore", "sparse_output": sparse_labels})
        branches.append(("labels", encoder, ["label"]))
    step, stage = (
        Recipe(ColumnTransformer, {"transformers": branches, **args}),
        stage_of(frame[:35], frame[35:]),
    )
    assert_identical(Preprocessor({}).apply(step, stage, ()), stage.through(step.build()))


@settings(max_examples=60)
@given(
    st.integers(0, 999),
    st.sampled_from(["most_frequent", "constant"]),
    st.fixed_dictionaries({}, optional={"fill_value": st.sampled_from(["none", "", "the"])}),
)
def test_imputing_labels(seed, strategy, args):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({f"c{size}": random.choice(WORDS[:size], 30) for size in (2, 8, 30)})
    frame = frame.mask(random.random(frame.shape) < 0.3)
    step, stage = Recipe(SimpleImputer, {"strategy": strategy, **args}), stage_of(frame[:20], frame[20:])
    assert_identical(imputed(step, stage, {}), stage.through(step.build()))
    frame.loc[:19, "c8"] = None
    assert imputed(step, stage_of(frame[:20], frame[20:]), {}) is None


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: pd.DataFrame(X, columns=[2, 0, 1])])
@pytest.mark.parametrize("columns", [[0, 2], [True, False, True], slice(1, 3)])
def test_columns_by_position(form, columns):
    X = np.random.default_rng(0).normal(size=(20, 3))
    step = Recipe(ColumnTransformer, {"transformers": [("some", Recipe(MaxAbsScaler, {}), columns)]})
    stage = stage_of(form(X[:12]), form(X[12:]))
    assert_identical(Preprocessor({}).apply(step, stage, ()), stage.through(step.build()))


@settings(max_examples=60)
@given(
    st.integers(0, 999),
    st.sampled_from([np.asarray, np.asfortranarray, pd.DataFrame]),
    st.sampled_from([None, "mean", "median"]),
)
def test_numbers(seed, form, strategy):
    random = np.random.default_rng(seed)
    X = random.normal(size=(200, 5)) * [0, 1e-12, 1, 1e3, 1] + [0.1, 1, 0, 1e9, 0]
    if strategy:
        X[random.random(X.shape) < seed % 3 / 10] = np.nan
    step, shortcut = (
        (Recipe(SimpleImputer, {"strategy": strategy}), filled)
        if strategy
        else (Recipe(StandardScaler, {}), standardized)
    )
    stage = stage_of(form(X[:170]), form(X[170:]))
    assert_identical(shortcut(step, stage, {}), stage.through(step.build()))


@pytest.mark.parametrize(("cls", "shortcut"), [(SimpleImputer, filled), (StandardScaler, standardized)])
def test_a_large_table_of_numbers_is_left_to_the_step(cls, shortcut):
    X = np.ones((MOST_CELLS + 1, 1))
    assert shortcut(Recipe(cls, {}), stage_of(X[1:], X[:5]), {})
    assert shortcut(Recipe(cls, {}), stage_of(X, X[:5]), {}) is None


def test_a_shortcut_that_raises_leaves_a_note(monkeypatch):
    frame = pd.DataFrame({"text": "text " + documents(0), "y": [0, 1] * 30})
    spec = spec_of("MultinomialNB", pipeline=["TfidfVectorizer"])
    expected = run(spec, frame)
    monkeypatch.setattr("declcv.engine.fast.text._vocabulary", lambda *_: 1 / 0)
    result = run(spec, frame)
    assert result.report == expected.report
    assert ["ZeroDivisionError" in note for note in result.run.notes] == [True]
