import numpy as np
import pandas as pd
import pytest

TEXT = "code,age,before,after,y\n01,17,1,2,0\n02,40,2,2,1\n03,,3,5,\n04,65,4,,1\n05,30,5,9,0\n"


def test_where_gives_what_deleting_the_rows_would(load):
    data = load(TEXT, where="age >= 18 and present(y)", id="code", classifier=True)
    lines = TEXT.splitlines(keepends=True)
    assert (
        data.fingerprint
        == load("".join(lines[i] for i in (0, 2, 4, 5)), name="u.csv", id="code", classifier=True).fingerprint
    )
    assert (data.file_rows.tolist(), data.excluded, data.place(1, "age").line) == ([1, 3, 4], 2, 5)
    assert (data.ids.code.tolist(), list(data.X)) == (["02", "04", "05"], ["age", "before", "after"])


def test_cells_of_rows_that_are_left_out_are_not_checked(load):
    text = "kind,x,y\n" + "".join(f"real,{i},{i}\n" for i in range(30)) + "trial,lots,1\nTotal,435,436\n"
    assert load(text, where="kind == 'real'").X.x.tolist() == list(range(30))


def test_a_row_of_totals_that_where_keeps_is_refused(problems):
    assert "totals" in problems("k,x,y\na,1,1\nb,2,5\nc,3,1\nTotal,6,7\n", where="x > 1")[0].message


@pytest.mark.parametrize(
    ("where", "line"),
    [
        (None, 'where: "present(y)"'),
        ("age < 9 or before > 0", 'where: "(age < 9 or before > 0) and present(y)"'),
    ],
)
def test_a_row_without_a_target_gets_the_line_that_leaves_it_out(problems, load, where, line):
    assert problems(TEXT, where=where)[0].hint.endswith(line)
    assert load(TEXT, where=line.split('"')[1]).rows == 4


def test_derived_columns_take_roles_and_serve_where(load):
    derive = {
        "old": "age > 35",
        "w": "2 if old else 1",
        "t": "-before",
        "g": "str(old) + '!'",
        "z": "t * 0 + 9",
    }
    roles = {"weights": "w", "time": "t", "groups": "g"}
    data = load(
        TEXT, derive=derive, where="present(y) and t < -1", **roles, features=["old", "z"], missing=[9]
    )
    assert data.X.to_dict("list") == {"old": [True, True, False], "z": [9] * 3}
    assert (data.weights.tolist(), data.times[data.time].tolist()) == ([2, 2, 1], [-2, -4, -5])
    assert data.group_names[data.groups].tolist() == data.column("G").tolist() == ["True!", "True!", "False!"]


def test_a_frame_is_shaped_too_and_its_dates_may_be_text(load):
    frame = pd.DataFrame({"day": ["2024-01-01", "2024-01-02", "2024-01-06"], "y": [1, 2, 3]}, index=[9, 8, 7])
    data = load(frame, derive={"dow": "weekday(day)"}, where="day > '2024-01-01'")
    assert data.X.to_dict("list") == {"day": ["2024-01-02", "2024-01-06"], "dow": [1, 5]}


CHANGE = {"target": "change", "where": "present(after)", "derive": {"change": "after - before"}}


def test_what_a_target_is_derived_from_is_a_feature_only_if_listed(load):
    assert list(load(TEXT, **CHANGE).X) == ["code", "age", "y"]
    assert list(load(TEXT, **CHANGE, features=["before"]).X) == ["before"]


@pytest.mark.parametrize(
    ("keys", "key", "says"),
    [
        ({"derive": {"a": "y * 2"}}, ("derive", "a"), "derived from the target"),
        ({"derive": {"a": "Y", "b": "a + 1"}, "drop": ["a"]}, ("derive", "b"), "derived from the target"),
        (
            CHANGE | {"derive": {"change": "after - before", "a": "log(after)"}},
            ("derive", "a"),
            "as the target is",
        ),
        (CHANGE | {"features": ["before", "after"]}, ("features",), "gives it away"),
        ({"derive": {"Age": "1"}}, ("derive", "Age"), "already has"),
        ({"derive": {"a": "b", "b": "1"}}, ("derive", "a"), "derived later"),
        ({"derive": {"age": "age + 1"}}, ("derive", "age"), "from itself"),
        ({"where": "aeg > 1"}, ("where",), "did you mean 'age'"),
        ({"where": "age > 100"}, ("where",), "none of the 5 rows"),
        ({"where": "age"}, ("where",), "true or false"),
        ({"id": "code", "features": ["code"]}, ("features", 0), "the id column"),
        ({"missing": {"aeg": [9]}}, ("missing", "aeg"), "did you mean 'age'"),
    ],
)
def test_problems(problems, keys, key, says):
    (problem,) = problems(TEXT, **{"where": "present(y)"} | keys)
    assert problem.key == ("data", *key)
    assert says in str(problem)


def test_a_derived_target_is_not_guessed_from_a_missing_value(problems, load):
    keys = {"target": "high", "derive": {"high": "after > 3"}, "classifier": True}
    (problem,) = problems(TEXT, **keys)
    assert (problem.place.line, problem.hint[-15:]) == (5, '"present(high)"')
    y = load(TEXT, **keys, where="present(high)").y
    assert (y.dtype, y.tolist()) == (bool, [False, False, True, True])


def test_undefined_results_are_noted(load):
    data = load(TEXT, where="present(y)", derive={"a": "log(after - before) + log(age - 20)"})
    assert "'a' is infinite or undefined in 2 rows" in data.notes[0]


def test_missing_codes_by_column(load):
    data = load(
        "a,b,c,s,y\n9,9,-9.5,NA,1\nNA,8,1,x,2\n1,7,2,?,3\n", missing={"A": [9], "c": -9.5, "s": "?", "*": [8]}
    )
    np.testing.assert_array_equal(
        data.X[["a", "b", "c"]].T, [[np.nan, np.nan, 1], [9, np.nan, 7], [np.nan, 1, 2]]
    )
    assert data.X.s.fillna("").tolist() == ["NA", "x", ""]
