"""`duplicate-rows`, `possible-groups`, `sorted-rows` and `rare-class`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier


@pytest.fixture
def copied(table):
    frame = table()
    return pd.concat([frame, frame[:120]], ignore_index=True)


@pytest.fixture
def visits(rng):
    """Makes rows of subjects, in random order, whose target is the subject's own."""

    def make(subjects=100, each=4, columns=8, noise=0.1):
        sizes = np.full(subjects, each) if each else rng.integers(1, 8, subjects)
        who = rng.permutation(np.repeat(np.arange(subjects), sizes))
        values = rng.normal(size=(subjects, columns))[who] + noise * rng.normal(size=(len(who), columns))
        return pd.DataFrame(values).add_prefix("x").assign(y=rng.integers(2, size=subjects)[who], k=who)

    return make


def test_duplicates_are_scored_with_and_without(copied, fitted):
    X, y = copied.drop(columns="y"), copied["y"]
    folds = list(StratifiedKFold(shuffle=True, random_state=0).split(X, y))
    right = cross_val_predict(DecisionTreeClassifier(random_state=0), X, y, cv=folds) == y
    seen = pd.concat([X["x0"][test].isin(X["x0"][train]) for train, test in folds]).sort_index()
    checks = fitted(copied, model="DecisionTreeClassifier")
    message = checks["duplicate-rows"].message
    assert f"{seen.sum()} of 520 test rows" in message
    assert f"{right.mean():.3f} with them and {right[~seen].mean():.3f} without" in message
    assert checks["possible-groups"].status == "pass"


def test_duplicates_that_stay_together_are_fine(copied, warned):
    assert warned(copied) == ["duplicate-rows"]
    assert warned(copied, {"group_duplicates": True}) == []


def test_every_row_a_duplicate_under_leave_one_out(table, fitted):
    check = fitted(pd.concat([table(20)] * 2), validation="leave_one_out")["duplicate-rows"]
    assert check.status == "warn"
    assert "without" not in check.message


def test_coarse_dependent_features_explain_duplicates(table, rng, unfitted):
    deck = rng.integers(3, size=900)
    fare = (10 * deck + rng.geometric(0.15, 900)) * 1.25
    frame = pd.DataFrame({"deck": deck, "fare": fare, "kin": rng.poisson(0.4, 900), "y": table(900)["y"]})
    check = unfitted(frame)["duplicate-rows"]
    assert check.status == "pass"
    assert "chance" in check.message


def test_the_id_of_copied_rows_is_no_subject(copied, warned):
    assert warned(copied.assign(id=[*range(400), *range(120)]), {"drop": ["id"]}) == ["duplicate-rows"]


@pytest.mark.parametrize(("subjects", "each"), [(40, 4), (100, 2), (200, 0), (20, 20), (2000, 3)])
@pytest.mark.parametrize(("columns", "noise"), [(3, 0.02), (5, 0.1), (10, 0.3), (30, 0.5)])
def test_subjects_without_a_column_are_found(subjects, each, columns, noise, visits, warned):
    assert warned(visits(subjects, each, columns, noise).drop(columns="k")) == ["possible-groups"]


@pytest.mark.parametrize("each", [0, 2, 10])
@pytest.mark.parametrize("drop", [[], ["k"]])
def test_a_column_of_subjects_is_named(each, drop, visits, unfitted):
    check = unfitted(visits(each=each, noise=0.5), {"drop": drop})["possible-groups"]
    assert "set data.groups: k" in check.message


def test_a_subjects_name_needs_only_the_target(visits, warned):
    frame = visits(each=0, noise=50).rename(columns={"k": "patient_id"})
    assert warned(frame, {"drop": ["patient_id"]}) == ["possible-groups"]
    assert warned(frame, {"groups": "patient_id"}) == []


def test_groups_within_a_subject_are_too_small(visits, unfitted):
    frame = visits().rename(columns={"k": "patient"}).assign(visit=range(400))
    assert "data.groups: patient" in unfitted(frame, {"groups": "visit"})["possible-groups"].message


def test_subjects_that_no_split_parts_are_fine(visits, warned):
    frame = visits().sort_values("k")
    assert "possible-groups" not in warned(frame, validation={"scheme": "kfold", "shuffle": False})


@pytest.mark.parametrize("name", ["county", "neighbourhood", "region_id", "year", "n_visits", "c7"])
@pytest.mark.parametrize("values", [12, 60])
def test_categories_are_no_subjects(name, values, table, rng, warned):
    frame, category = table(1000, regression=True), rng.integers(values, size=1000)
    frame["y"] += 1.5 * rng.normal(size=values)[category]
    assert warned(frame.assign(**{name: category})) == []


def test_a_count_that_drives_everything_is_no_subject(table, rng, warned):
    frame, count = table(600, regression=True), rng.integers(100, size=600)
    assert warned(frame.add(count / 10, axis=0).assign(c=count)) == []


UNSHUFFLED = {"scheme": "kfold", "n_splits": 3, "shuffle": False}


@pytest.mark.parametrize("regression", [False, True])
def test_sorted_targets(regression, table, unfitted):
    frame = table(regression=regression)
    assert unfitted(frame, validation=UNSHUFFLED)["sorted-rows"].status == "pass"
    assert unfitted(frame.sort_values("y"))["sorted-rows"].status == "skip"
    assert (
        "validation.shuffle: true"
        in unfitted(frame.sort_values("y"), validation=UNSHUFFLED)["sorted-rows"].message
    )


def test_stratified_folds_mind_sorted_features_only(table, warned):
    stratified = UNSHUFFLED | {"scheme": "stratified_kfold"}
    assert warned(table().sort_values("y"), validation=stratified) == []
    assert warned(table().sort_values("x3"), validation=stratified) == ["sorted-rows"]


def test_unshuffled_inner_folds(table, unfitted):
    grid = {"model.strategy": ["prior", "uniform"]}
    check = unfitted(table().sort_values("y"), validation={"nested": UNSHUFFLED}, grid=grid)["sorted-rows"]
    assert "validation.nested.shuffle: true" in check.message


def test_an_order_on_purpose_is_skipped(table, unfitted):
    frame = table(regression=True).sort_values("y").assign(t=np.arange(400) // 100)
    assert unfitted(frame, {"time": "t"}, validation="holdout")["sorted-rows"].status == "skip"
    assert unfitted(frame, validation={"column": "t"})["sorted-rows"].status == "skip"


def test_a_rare_class(table, unfitted):
    frame = table()
    frame.loc[:2, "y"] = 2
    message = unfitted(frame)["rare-class"].message
    assert "2 (3 rows)" in message
    assert "n_splits: 3" in message
    assert unfitted(frame, validation={"n_splits": 3})["rare-class"].status == "pass"
    assert unfitted(frame[:40], validation="leave_one_out")["rare-class"].status == "pass"
    assert unfitted(frame[2:40], validation="leave_one_out")["rare-class"].status == "warn"


def test_a_class_in_few_groups(table, unfitted):
    frame = table().assign(g=np.arange(400) // 20)
    frame.loc[:39, "y"] = 2
    assert "2 (2 groups)" in unfitted(frame, {"groups": "g"})["rare-class"].message


def test_a_sorted_class_is_not_rare(warned):
    assert warned(None, {"builtin": "iris"}, validation=UNSHUFFLED) == ["sorted-rows"]
