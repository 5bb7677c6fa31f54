import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as sk

import declcv
from declcv.splits.audit import flaw_in
from declcv.splits.schemes import Layout
from tests.estimators import SEEN
from tests.support import refusal, run, spec_of, table

FRAME = table(60).assign(
    g=np.arange(60) % 12, t=np.random.default_rng(0).permutation(60) // 2, f=np.arange(60) % 4 - 1
)
GROUPS, TIME, SEED = {"groups": "g"}, {"time": "t"}, {"random_state": 7}


def splits(roles, validation, model="GaussianNB"):
    spec = declcv.load(spec_of(model, {"features": ["x0"], **roles}, seed=7, validation=validation))
    return [(train.tolist(), test.tolist()) for train, test in spec.splits(FRAME)]


def plain(splitter, groups=None):
    return [(train.tolist(), test.tolist()) for train, test in splitter.split(FRAME, FRAME["y"], groups)]


@pytest.mark.parametrize(
    ("roles", "validation", "splitter"),
    [
        ({}, {}, sk.StratifiedKFold(5, shuffle=True, **SEED)),
        ({}, "kfold", sk.KFold(5, shuffle=True, **SEED)),
        ({}, {"scheme": "kfold", "n_splits": 3, "shuffle": False}, sk.KFold(3)),
        ({}, {"scheme": "kfold", "repeats": 2}, sk.RepeatedKFold(n_repeats=2, **SEED)),
        ({}, {"repeats": 3}, sk.RepeatedStratifiedKFold(n_repeats=3, **SEED)),
        ({}, "shuffle_split", sk.ShuffleSplit(10, test_size=0.25, **SEED)),
        ({}, {"scheme": "shuffle_split", "train_size": 0.9}, sk.ShuffleSplit(10, train_size=0.9, **SEED)),
        (
            {},
            {"scheme": "stratified_shuffle_split", "test_size": 9},
            sk.StratifiedShuffleSplit(10, test_size=9, **SEED),
        ),
        ({}, "leave_one_out", sk.LeaveOneOut()),
        ({}, {"scheme": "predefined", "column": "f"}, sk.PredefinedSplit(FRAME["f"])),
        (GROUPS, {}, sk.StratifiedGroupKFold(5)),
        (GROUPS, "group_kfold", sk.GroupKFold(5)),
        (GROUPS, "group_shuffle_split", sk.GroupShuffleSplit(10, test_size=0.25, **SEED)),
        (GROUPS, "holdout", sk.GroupShuffleSplit(1, test_size=0.25, **SEED)),
        (GROUPS, "leave_one_group_out", sk.LeaveOneGroupOut()),
    ],
)
def test_same_splits_as_scikit_learn(roles, validation, splitter):
    assert splits(roles, validation) == plain(splitter, FRAME["g"] if roles else None)


@pytest.mark.parametrize(("model", "stratify"), [("GaussianNB", FRAME["y"]), ("Ridge", None)])
def test_holdout(model, stratify):
    expected = sk.train_test_split(list(range(60)), test_size=0.25, stratify=stratify, **SEED)
    assert splits({}, "holdout", model) == [tuple(expected)]


def test_grouped_repeats_add_to_the_seed():
    expected = [s for r in (7, 8) for s in plain(sk.GroupKFold(5, shuffle=True, random_state=r), FRAME["g"])]
    assert splits(GROUPS, {"scheme": "group_kfold", "repeats": 2}) == expected


def test_time_options_count_distinct_times():
    options = {"n_splits": 3, "gap": 2, "test_size": 4, "max_train_size": 10}
    times = [
        tuple(sorted(set(FRAME["t"][side])) for side in split)
        for split in splits({**TIME, **GROUPS}, options)
    ]
    assert times == [(a.tolist(), b.tolist()) for a, b in sk.TimeSeriesSplit(**options).split(range(30))]


def test_timed_holdout_takes_the_latest_rows_and_keeps_a_time_whole():
    ((_, test),) = splits(TIME, "holdout")
    assert sorted(test) == np.flatnonzero(FRAME["t"] >= 22).tolist()


@pytest.mark.parametrize(
    ("roles", "validation", "words"),
    [
        (GROUPS, "kfold", "use group_kfold"),
        (GROUPS, "leave_one_out", "use leave_one_group_out"),
        (GROUPS, {"nested": {"scheme": "stratified_kfold"}}, "use stratified_group_kfold"),
        ({"group_duplicates": True}, "shuffle_split", "use group_shuffle_split"),
        (TIME, "kfold", "use time_series"),
        ({**TIME, **GROUPS}, "group_kfold", "use time_series"),
        ({}, "group_kfold", "data.groups"),
        ({}, "time_series", "data.time"),
        ({}, "predefined", "needs 'column'"),
        ({}, {"scheme": "kfold", "test_size": 0.2}, "no option 'test_size'"),
        ({}, {"repeats": 2, "shuffle": False}, "identical"),
        (GROUPS, {"scheme": "group_kfold", "n_splits": 12, "repeats": 2}, "identical folds"),
        (GROUPS, {"n_splits": 13}, "stratified_group_kfold"),
        ({}, {"scheme": "kfold", "n_splits": 61}, "can't split"),
        ({}, {"n_splits": 1}, "at least 2"),
        ({}, {"repeats": 10**9}, "the limit"),
        ({"groups": "t"}, {"column": "f"}, "group is also in training"),
        (TIME, {"column": "f"}, "not earlier"),
    ],
)
def test_refusals(roles, validation, words):
    assert words in refusal(spec_of("GaussianNB", roles, validation=validation), FRAME)


@pytest.mark.parametrize(
    ("train", "test", "words"),
    [([0, 1], [], "no test rows"), ([], [1], "no training rows"), ([0, 1], [1, 2], "both sides")],
)
def test_audit(train, test, words):
    assert words in flaw_in(np.array(train, int), np.array(test, int), Layout(3), True)


@pytest.mark.parametrize(
    ("roles", "validation", "inner_folds"),
    [
        (GROUPS, {}, 4),
        (GROUPS, {"n_splits": 3}, 5),
        (GROUPS, {"scheme": "holdout", "test_size": 9}, 3),
        (TIME, {"n_splits": 2}, 5),
        ({}, {"nested": {"n_splits": 2}}, 2),
    ],
)
def test_inner_folds_stay_inside_and_keep_the_roles(roles, validation, inner_folds):
    spec = spec_of(
        "DummyClassifier", roles, validation=validation, grid={"model.strategy": ["prior", "uniform"]}
    )
    folds = run(spec, FRAME).experiment.folds
    for outer, inner in zip(folds.outer, folds.inner, strict=True):
        assert len(inner) == inner_folds
        for split in inner:
            train, test = FRAME.iloc[split.train.index], FRAME.iloc[split.test.index]
            assert {*train.index, *test.index} <= set(outer.train.index)
            assert roles != GROUPS or not set(train["g"]) & set(test["g"])
            assert roles != TIME or train["t"].max() < test["t"].min()


def test_under_a_nested_holdout_only_the_winner_is_fitted_on_all_training_rows():
    SEEN.clear()
    model = {"use": "tests.estimators.Model", "with": {"does": "spy"}}
    result = run(spec_of(model, validation="holdout", grid={"model.C": [0.01, 1, 100]}), FRAME, allow="tests")
    assert sorted(map(len, SEEN)) == [36] * 15 + [45]
    assert [len(c.metrics["accuracy"].folds) for c in result.report.candidates] == [5] * 3
    assert result.report.estimate.choices[0].candidate == result.report.best.candidate


@pytest.mark.parametrize("column", ["site", "y"])
def test_stratify_by_a_column_reaches_the_inner_folds(column):
    frame = table(150, classes=0).assign(site=np.repeat(["p", "q", None], 50))
    strata = pd.qcut(frame["y"], 5, labels=False) if column == "y" else np.repeat(range(3), 50)
    validation = {"stratify_by": column, "n_splits": 2}
    spec = spec_of("Ridge", {"drop": "site"}, validation=validation, grid={"model.alpha": [1, 2]})
    made = run(spec, frame).experiment.folds
    train, test = next(sk.StratifiedKFold(2, shuffle=True, random_state=0).split(frame, strata))
    assert (
        made.outer[0].test.index.tolist() == test.tolist() == declcv.load(spec).splits(frame)[0][1].tolist()
    )
    _, inner = next(
        sk.StratifiedKFold(5, shuffle=True, random_state=0).split(train, np.asarray(strata)[train])
    )
    assert made.inner[0][0].test.index.tolist() == train[inner].tolist()


@pytest.mark.parametrize(
    ("validation", "words"),
    [
        ({"stratify_by": "x0", "scheme": "kfold"}, "use stratified_kfold"),
        ({"stratify_by": "x0", "nested": {"scheme": "leave_one_out"}}, "can't be stratified"),
        ({"stratify_by": "age"}, "no column 'age'"),
    ],
)
def test_stratify_by_where_it_cannot_hold(validation, words):
    assert words in refusal(spec_of("Ridge", validation=validation), table(classes=0))
