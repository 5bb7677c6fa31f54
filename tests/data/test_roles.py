import numpy as np
import pandas as pd
import pytest

from declcv.data import duplicate_codes


def test_columns_with_a_role_are_not_features(load):
    text = "a,G,t,w,k,b,junk,Y\n1,p,3,1,0,1,x,0\n2,q,1,2,-1,1,x,1\n"
    data = load(text, groups="g", time="t", weights="w", fold_column="k", drop=["junk"])
    assert (list(data.X), list(data.unused), data.target.name) == (["a", "b"], ["junk"], "y")
    assert [role.tolist() for role in (data.time, data.weights, data.fold)] == [[1, 0], [1, 2], [0, -1]]


def test_features_fix_the_order_and_the_spelling(load):
    data = load("Âge ,B,y\n1,2,3\n4,5,6\n", features=["b", "a\u0302ge"])
    assert list(data.X) == ["b", "a\u0302ge"]
    assert (data.matched(" B"), data.matched("y")) == ("b", None)


def test_names_that_differ_only_in_case_are_told_apart(load):
    assert load("Y,y\n1,2\n3,4\n").y.tolist() == [2, 4]


def test_all_problems_of_the_spec_come_at_once(problems):
    found = problems(
        "age,b,y\n1,2,3\n4,5,6\n", features=["b", "aeg", "Y", "B"], types={"c": "text"}, fold_column="k"
    )
    assert {problem.key for problem in found} == {
        *(("data", "features", i) for i in (1, 2, 3)),
        ("data", "types", "c"),
        ("validation", "column"),
    }
    assert "did you mean 'age'?" in [problem.hint for problem in found]


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        (["10", "9", "10", "100"], [1, 0, 1, 2]),
        (["007", "7", "1.10", "1.1"], [0, 3, 2, 1]),
        (["b", " a", "a"], [1, 0, 0]),
        (["9007199254740993", "9007199254740992"], [1, 0]),
    ],
)
def test_group_ids(load, table, cells, codes):
    assert load(table(cells), groups="x").groups.tolist() == codes


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        (["02/01/2025", "31/12/2024", "02/01/2025"], {}),
        (["2025-01", "2024-12", "2025-01"], {}),
        (["Jan 2025", "Oct 2024", "Jan 2025"], {}),
        (["2025Q1", "2024Q4", "2025Q1"], {}),
        ([10, 9, 10], {}),
        (["01012025", "31122024", "01012025"], {"date_format": "%d%m%Y"}),
    ],
)
def test_times_are_ranked(load, table, cells, keys):
    assert load(table(cells), time="x", **keys).time.tolist() == [1, 0, 1]


def test_fold_labels_are_coded_in_sorted_order(load, table):
    assert load(table(["b", "a", "c"]), fold_column="x").fold.tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("role", "cells", "says"),
    [
        *(
            (role, [1, "", 2], "an empty cell")
            for role in ("target", "groups", "time", "weights", "fold_column")
        ),
        ("target", [1, "NA", 2], "'NA'"),
        ("target", [1, "inf", 2], "infinite"),
        ("target", [1, "lots", 2], "not a number"),
        ("groups", ["a", "NA", "b"], "data.missing"),
        ("time", ["2025-01-01", "soon", "2025-01-02"], "not a date"),
        ("weights", [1, -1, 2], "negative"),
        ("weights", [1, "inf", 2], "infinite"),
        ("fold_column", [1, 1.5, 2], "whole number"),
    ],
)
def test_a_bad_cell_in_a_role(problems, table, role, cells, says):
    (problem,) = problems(table(cells), **{role: "x"})
    assert (problem.place.line, problem.place.column) == (3, 1)
    assert says in str(problem)


@pytest.mark.parametrize(
    ("cells", "keys", "key", "says"),
    [
        (["a", "a"], {"classifier": True}, "target", "one class"),
        ([1, 2.5], {"classifier": True}, "target", "continuous"),
        (["a", "b"], {}, "target", "regressor needs numbers"),
        ([1, 2], {"target": {"column": "x", "above": 5}, "classifier": True}, "target", "from 1 to 2"),
        (["bad", "good"], {"classifier": True, "positive": "baad"}, "positive", "did you mean 'bad'"),
        ([1, 2], {"positive": 1}, "positive", "regressor"),
        ([0, 0], {"target": "y", "weights": "x"}, "weights", "are 0"),
        ([1, 2], {"weights": "x"}, "weights", "is the target"),
    ],
)
def test_a_role_that_does_not_fit(problems, table, cells, keys, key, says):
    (problem,) = problems(table(cells), **{"target": "x"} | keys)
    assert problem.key == ("data", key)
    assert says in str(problem)


def test_a_marker_in_the_target_is_a_class_once_missing_says_so(load, problems, table):
    text, keys = table(["None", "Mild"]), {"target": "x", "classifier": True}
    assert "data.missing" in problems(text, **keys)[0].hint
    assert load(text, missing=[], **keys).target.classes.tolist() == ["Mild", "None"]


@pytest.mark.parametrize(
    ("cells", "given", "positive"),
    [
        ([0, 1], None, 1),
        ([1.0, 0.0], None, 1.0),
        (["Yes", "No"], None, "Yes"),
        (["FALSE", "TRUE"], None, True),
        ([1, 2], None, None),
        (["+", "-"], None, None),
        ([1, 2], "2", 2),
        (["1", "x"], 1, "1"),
        (["Left", "Stayed"], "left", "Left"),
        (["false", "true"], "false", False),
    ],
)
def test_positive(load, table, cells, given, positive):
    found = load(table(cells), target="x", classifier=True, positive=given).target.positive_label
    assert (found, type(found)) == (positive, type(positive))


def test_fractions_are_classes_when_declared_so(load, table):
    data = load(table([1.5, 2.5]), target="x", classifier=True, types={"x": "categorical"})
    assert data.target.classes.tolist() == ["1.5", "2.5"]


def test_a_cut_target(load, table):
    data = load(table([4.5, 5, 6]), target={"column": "x", "above": 5}, classifier=True)
    assert (data.y.tolist(), data.target.positive_label, list(data.X)) == ([0, 0, 1], 1, ["a", "y"])


def test_duplicates_are_those_of_pandas():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"f": rng.choice([0.0, -0.0, 1.5, np.nan], 200), "s": rng.choice(["a", "b", None], 200)})
    X = X.assign(c=pd.Categorical(rng.choice(["u", "v"], 200)), i=rng.integers(5, size=200))
    np.testing.assert_array_equal(duplicate_codes(X), X.groupby(list(X), dropna=False, sort=False).ngroup())


def test_duplicates_join_groups_through_each_other(load):
    frame = pd.DataFrame({"x": [9, 1, 1, 2, 2, 3], "g": list("eabbcd"), "y": range(6)})
    assert load(frame, groups="g", group_duplicates=True).groups.tolist() == [2, 0, 0, 0, 0, 1]
    assert load(frame, drop=["g"], group_duplicates=True).groups.tolist() == [0, 1, 1, 2, 2, 3]


@pytest.mark.parametrize("cells", [["train", "test", "train"], ["Training", "TEST", " train"]])
def test_train_and_test_are_one_split(load, table, cells):
    assert load(table(cells), fold_column="x").fold.tolist() == [-1, 0, -1]


@pytest.mark.parametrize("cells", [["fit", "check"], ["true", "false"], ["train", "valid", "test"]])
def test_other_words_for_a_split_are_asked_about(problems, table, cells):
    assert "which rows train" in problems(table(cells), fold_column="x")[0].message
