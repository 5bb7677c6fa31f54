import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_wine


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "n": [1, 2, 3],
            "f": [0.5, np.nan, 2.0],
            "s": ["a", "NA", None],
            "b": [True, False, True],
            "d": pd.to_datetime(["2024-01-02 00:00", "2024-03-04 10:30", None]),
            "g": [10, 9, 10],
            "y": ["no", "yes", "no"],
        }
    )


def test_every_format_gives_the_same_dataset(load, frame, tmp_path):
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    frame.set_index("g").to_parquet(tmp_path / "t.parquet")
    keys = {"classifier": True, "groups": "g"}
    expected = load(frame.to_csv(), **keys)
    for data in (
        load(None, name="t.xlsx", **keys),
        load(None, name="t.parquet", **keys),
        load(frame.set_axis([7, 7, 1]), **keys),
        load(frame.convert_dtypes(), **keys),
        load(frame.convert_dtypes(dtype_backend="pyarrow"), **keys),
        load(frame.astype(object), **keys),
        load(pl.from_pandas(frame), **keys),
    ):
        pd.testing.assert_frame_equal(data.X, expected.X)
        assert data.fingerprint == expected.fingerprint


def test_a_frame_keeps_its_dtypes_and_is_not_changed(load):
    columns = {0: np.float32([1, 2]), 1: pd.Categorical(["b", "a"], ["b", "a"]), 2: np.int8([1, 2])}
    frame = pd.DataFrame(columns | {3: ["01", "2"], "y": [1.0, 2.0]}, index=[5, 3])
    before = frame.copy()
    data = load(frame)
    assert data.X.dtypes.to_dict() == {str(name): frame[name].dtype for name in range(4)}
    data.X.iloc[0, 0] = data.y[0] = 9
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("at", [0, 10])
def test_a_large_frame_is_not_copied(load, at):
    values = np.random.default_rng(0).random((21, 110_000)).T
    frame = pd.DataFrame(values, copy=False).rename(columns={at: "y"})
    assert np.shares_memory(load(frame).X["20"].to_numpy(), values)


def test_numbers_that_pandas_left_as_text_are_numbers(load):
    np.testing.assert_array_equal(
        load(pd.DataFrame({"x": ["1.5", " ", "?"], "y": [1, 2, 3]})).X["x"], [1.5, np.nan, np.nan]
    )


def test_a_problem_in_a_frame_names_the_row(problems):
    (problem,) = problems(pd.DataFrame({"x": [1, 2, 3], "y": [1, None, 3]}))
    assert str(problem.place) == "DataFrame, row 1"


def test_a_dropped_column_may_hold_anything(load):
    frame = pd.DataFrame({"x": [1, 2], "image": [b"\xff", None], "tags": [[1], []], "y": [1, 2]})
    assert list(load(frame, drop=["image", "tags"]).unused) == ["image", "tags"]


def test_an_array_is_refused(problems):
    assert "ndarray" in problems(np.ones((2, 2)))[0].message


def test_builtin(load):
    data, wine = load(None, path=None, builtin="wine", target=None, classifier=True), load_wine(as_frame=True)
    pd.testing.assert_frame_equal(data.X, wine.data)
    np.testing.assert_array_equal(data.y, wine.target)


def test_sheets(load, problems, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for title, cell in (("Clean", 2), ("Dirty", "#DIV/0!")):
        sheet = book.create_sheet(title)
        for row in (["Title"], [], ["y", "x"], *([i, 1] for i in range(30)), [], [3, cell]):
            sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    data = load(None, name="t.xlsx")
    assert (data.reading["sheet"], data.rows) == ("Clean", 31)
    assert "'Dirty'" in data.notes[-1]
    (problem,) = problems(None, name="t.xlsx", sheet="dirty")
    assert (problem.place.line, problem.place.column) == (35, 2)
    assert "#DIV/0!" in problem.message
    assert problems(None, name="t.xlsx", sheet="Claen")[0].hint == "did you mean 'Clean'?"


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(problems, name):
    assert "can't read" in problems("x,y\n1,2\n", name=name)[0].message


def test_the_fingerprint_follows_values_dtypes_and_roles(load):
    frame = pd.DataFrame({"x": [1, 2], "s": ["ab", "c"], "w": [1, 2], "y": [1, 2]})
    changes = [{}, {"x": [2, 1]}, {"x": [1.0, 2.0]}, {"s": ["a", "bc"]}, {"s": ["abc", None]}, {"y": [1, 3]}]
    prints = [load(frame.assign(**change)).fingerprint for change in changes]
    prints += [load(frame, **{role: "w"}).fingerprint for role in ("weights", "groups", "time")]
    assert len(set(prints)) == len(prints)
