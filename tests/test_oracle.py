"""The fast path, the reference path and `GridSearchCV` give the same numbers."""

from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn import ensemble, model_selection
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import declcv
from tests.random_searches import compare
from tests.support import assert_close, candidate_folds, folds, run, spec_of, table

COLUMNS = {
    "name": "prep",
    "columns": [
        {
            "name": "num",
            "select": "numeric",
            "steps": [{"name": "fill", "use": "SimpleImputer"}, "StandardScaler"],
        },
        {"name": "cat", "select": "categorical", "steps": [{"name": "code", "use": "OneHotEncoder"}]},
    ],
}
COLUMN_GRIDS = [
    {},
    {"prep.num.fill.strategy": ["mean", "median"]},
    {"prep.cat.code": ["OrdinalEncoder", "TargetEncoder"]},
]
STEPS = [
    ([], {}),
    ([{"name": "a", "use": "MinMaxScaler"}], {"a": ["MaxAbsScaler", "passthrough"]}),
    ([{"name": "b", "use": "PCA"}], {"b.n_components": [1, 3]}),
    (
        [
            {
                "name": "c",
                "use": "SelectKBest",
                "with": {"score_func": {"ref": "sklearn.feature_selection.f_regression"}},
            }
        ],
        {"c.k": [2, 4]},
    ),
    ([{"name": "d", "use": "Normalizer", "with": {"copy": False}}], {"d.norm": ["l1", "max"]}),
]
MODELS = {
    True: [
        ("LogisticRegression", {"C": [0.01, 1]}),
        ("KNeighborsClassifier", {"n_neighbors": [1, 6], "weights": ["distance"]}),
        ("DecisionTreeClassifier", {"max_depth": [1, None]}),
        ("ExtraTreesClassifier", {"n_estimators": [2, 3]}),
        ("SVC", {"C": [0.5, 5]}),
    ],
    False: [
        ("Ridge", {"alpha": [0.1, 100]}),
        ("Lasso", {"alpha": [0.01, 0.5]}),
        ("KNeighborsRegressor", {"n_neighbors": [2, 9]}),
        ("GradientBoostingRegressor", {"n_estimators": [2, 4]}),
    ],
}
METRICS = {True: ["accuracy", "f1_macro", "roc_auc"], False: ["r2", "neg_mean_absolute_error"]}
SCHEMES = [
    ({}, {"n_splits": 3}),
    ({}, {"scheme": "kfold", "n_splits": 2, "repeats": 2}),
    ({}, {"scheme": "shuffle_split", "n_splits": 2}),
    ({}, {"scheme": "holdout"}),
    ({"groups": "g"}, {"n_splits": 3}),
    ({"time": "g"}, {"n_splits": 2}),
]


def mixed(classes, seed=0, rows=90):
    frame, random = table(rows, classes=classes, seed=seed), np.random.default_rng(seed)
    frame["x3"] = frame["x3"].mask(random.random(rows) < 0.1)
    return frame.assign(colour=np.resize(["red", "green", "blue"], rows), g=np.arange(rows) // 6)


@settings(max_examples=20)
@given(st.data(), st.booleans(), st.integers(0, 99))
def test_random_searches_agree(data, classifier, seed):
    steps, step_grid = data.draw(st.sampled_from(STEPS))
    model, model_grid = data.draw(st.sampled_from(MODELS[classifier]))
    roles, validation = data.draw(st.sampled_from(SCHEMES))
    metric = data.draw(st.sampled_from(METRICS[classifier]))
    grid = (
        data.draw(st.sampled_from(COLUMN_GRIDS))
        | step_grid
        | {f"model.{k}": v for k, v in model_grid.items()}
    )
    frame = mixed(2 * classifier, seed)
    spec = declcv.load(
        spec_of(
            model,
            roles or {"drop": ["g"]},
            seed=seed,
            pipeline=[COLUMNS, *steps],
            grid=grid,
            validation={**validation, "nested": False},
            metrics=[metric],
        )
    )
    fast, reference = run(spec, frame), run(spec, frame, reference=True)
    assert_close(candidate_folds(fast), candidate_folds(reference))
    assert fast.report.best == reference.report.best
    if roles and "prep.cat.code" in grid:
        return  # TargetEncoder's own folds keep groups and times whole, which a plain pipeline can't do.
    cv = spec.splits(frame)
    search = GridSearchCV(
        spec.build_pipeline(frame), spec.param_grid(frame), cv=cv, scoring=metric, refit=False
    )
    scores = search.fit(*spec.load_data(frame)).cv_results_
    assert_close(
        candidate_folds(fast), np.transpose([scores[f"split{i}_test_score"] for i in range(len(cv))])
    )
    assert fast.report.best.candidate == search.best_index_


@pytest.mark.parametrize("seed", range(30))
def test_searches_with_random_arguments_agree(seed):
    compare(Random(seed))


@pytest.mark.parametrize("n_splits", [3, 5])
def test_nested_estimate_is_that_of_a_search_in_each_fold(n_splits):
    frame, depths = table(150), [1, 2, 4, None]
    X, y = frame.drop(columns="y"), frame["y"]
    result = run(
        spec_of(
            "DecisionTreeClassifier", grid={"model.max_depth": depths}, validation={"n_splits": n_splits}
        ),
        frame,
    )
    outer = list(model_selection.StratifiedKFold(n_splits, shuffle=True, random_state=0).split(X, y))
    fold_of = np.empty(len(y), dtype=int)
    for i, (_, test) in enumerate(outer):
        fold_of[test] = i
    expected, chosen = [], []
    for train, test in outer:
        inner = model_selection.StratifiedKFold(5, shuffle=True, random_state=0)
        inner = model_selection.PredefinedSplit(fold_of[train]) if n_splits == 5 else inner
        search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": depths}, cv=inner)
        expected.append(search.fit(X.iloc[train], y[train]).score(X.iloc[test], y[test]))
        chosen.append(search.best_index_)
    assert_close(folds(result), expected)
    assert [choice.candidate for choice in result.report.estimate.choices] == chosen


def plain_folds(pipeline, frame, classifier=True, **options):
    splitter = model_selection.StratifiedKFold if classifier else model_selection.KFold
    cv = splitter(5, shuffle=True, random_state=0)
    return cross_val_score(pipeline, frame.drop(columns="y"), frame["y"], cv=cv, **options)


def test_columns_and_text():
    frame = mixed(2).drop(columns="g")
    frame["note"] = np.where(frame["x0"] > 0, "quite a big one", "rather small") + frame["colour"]
    text = {"select": ["note"], "steps": [{"use": "TfidfVectorizer", "with": {"ngram_range": [1, 2]}}]}
    result = run(
        spec_of(
            "LogisticRegression", pipeline=[{"columns": [*COLUMNS["columns"], text]}], metrics="log_loss"
        ),
        frame,
    )
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["x0", "x1", "x2", "x3"]),
        (OneHotEncoder(), ["colour"]),
        (TfidfVectorizer(ngram_range=(1, 2)), "note"),
    )
    assert_close(
        folds(result),
        -plain_folds(make_pipeline(columns, LogisticRegression()), frame, scoring="neg_log_loss"),
    )


def test_columns_after_another_step():
    frame = mixed(0).drop(columns=["g", "colour"])
    later = {"columns": [{"select": ["x3"], "steps": ["StandardScaler"]}], "remainder": "passthrough"}
    columns = make_column_transformer((StandardScaler(), [3]), remainder="passthrough")
    expected = plain_folds(make_pipeline(SimpleImputer(), columns, Ridge()), frame, classifier=False)
    assert_close(folds(run(spec_of("Ridge", pipeline=["SimpleImputer", later]), frame)), expected)


def test_samplers_see_training_rows_only():
    frame = table(200, classes=4).assign(y=lambda frame: (frame["y"] == 0).astype(int))
    result = run(spec_of("SVC", pipeline=["StandardScaler", "imblearn.over_sampling.SMOTE"]), frame)
    assert_close(
        folds(result),
        plain_folds(make_sampling_pipeline(StandardScaler(), SMOTE(random_state=0), SVC()), frame),
    )


def test_nested_estimators_are_seeded_and_searchable():
    frame = table()
    members = [
        {"name": "tree", "use": "ExtraTreeClassifier"},
        {"name": "svm", "steps": ["StandardScaler", "SVC"]},
    ]
    model = {"use": "StackingClassifier", "with": {"estimators": members}}
    result = run(spec_of(model, grid={"model.svm.svc.C": [0.1]}, metrics="roc_auc"), frame)
    stack = ensemble.StackingClassifier(
        [("tree", ExtraTreeClassifier(random_state=0)), ("svm", make_pipeline(StandardScaler(), SVC(C=0.1)))],
        cv=model_selection.StratifiedKFold(5, shuffle=True, random_state=0),
    )
    assert_close(folds(result), plain_folds(stack, frame, scoring="roc_auc"))


def test_target_encoder_takes_an_integer_target_as_a_number():
    frame = mixed(6)[["colour", "y"]]
    encoder = TargetEncoder(
        target_type="continuous", cv=model_selection.KFold(5, shuffle=True, random_state=0)
    )
    expected = plain_folds(make_pipeline(encoder, Ridge()), frame, classifier=False)
    assert_close(folds(run(spec_of("Ridge", pipeline=["TargetEncoder"]), frame)), expected)


def test_own_folds_keep_groups_whole():
    frame = mixed(2)[["colour", "g", "y"]]
    pipeline = run(spec_of("GaussianNB", {"groups": "g"}, pipeline=["TargetEncoder"]), frame).refit()
    assert len(pipeline[0].cv) == 5
    for train, test in pipeline[0].cv:
        assert not set(frame["g"][train]) & set(frame["g"][test])


@pytest.mark.parametrize("reference", [False, True])
def test_precomputed_kernel_is_cut_on_both_axes(reference):
    frame = table(60)
    X = frame.drop(columns="y").to_numpy()
    kernel = pd.DataFrame(X @ X.T).add_prefix("k").assign(y=frame["y"])
    result = run(spec_of({"use": "SVC", "with": {"kernel": "precomputed"}}), kernel, reference=reference)
    assert_close(folds(result), plain_folds(SVC(kernel="linear"), frame))


def test_training_scores_transform_the_training_rows_anew():
    frame = mixed(2)[["colour", "y"]]
    spec = declcv.load(spec_of("GaussianNB", pipeline=["TargetEncoder"], validation={"train_scores": True}))
    scores = model_selection.cross_validate(
        spec.build_pipeline(), *spec.load_data(frame), cv=spec.splits(frame), return_train_score=True
    )
    assert_close(run(spec, frame).report.estimate.metrics["accuracy"].train_folds, scores["train_score"])
