import gzip

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_wine

from tests.support import run, spec_of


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
        assert data.kinds == expected.kinds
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


def test_numbers_that_pandas_left_as_text_are_converted_on_request(load):
    np.testing.assert_array_equal(
        load(pd.DataFrame({"x": ["1.5", " ", "?"], "y": [1, 2, 3]}), types={"x": "numeric"}).X["x"],
        [1.5, np.nan, np.nan],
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


FRAME_CELLS = {
    " Spaced ": [" a", "b ", "e\u0301", ""],
    "objects": pd.Series(["a", None, "b", np.nan], dtype=object),
    "words": ["true", "false", "NA", "true"],
    "figures": ["1.5", "2.5", "?", "1.5"],
    "days": ["2024-01-02", "2024-01-03"] * 2,
    "nullable": pd.array([1, None, 3, 4], "Int64"),
    "flags": pd.array([True, None, False, True], "boolean"),
    "arrow": pd.array([1.5, 2, 3, 4], "float64[pyarrow]"),
    "boxed": pd.Series([1, 2.5, 3, 4], dtype=object),
}


def test_a_frames_cells_names_and_dtypes_reach_the_pipeline_as_they_are(load):
    frame = pd.DataFrame(FRAME_CELLS | {"y": [" no", " yes"] * 2})
    data = load(frame, classifier=True, features=[name.strip().upper() for name in FRAME_CELLS])
    pd.testing.assert_frame_equal(data.X, frame.drop(columns="y"))
    assert data.X["objects"][1] is None
    assert (data.y.tolist(), data.target.positive_label) == (frame.y.tolist(), " yes")
    assert [name for name, kind in data.kinds.items() if kind == "numeric"] == ["nullable", "arrow", "boxed"]
    assert any("'figures' holds numbers or dates as text" in note for note in data.notes)


def test_refit_and_predict_take_the_frame_that_was_passed():
    frame = pd.concat([pd.DataFrame(FRAME_CELLS | {"y": [" a", " b", " c", " d"]})] * 10)
    branches = [
        {"select": "categorical", "steps": ["OneHotEncoder"]},
        {"select": "numeric", "steps": ["SimpleImputer"]},
    ]
    result = run(spec_of("LogisticRegression", pipeline=[{"columns": branches}]), frame)
    assert result.refit().score(frame.drop(columns="y"), frame.y) == 1
    assert result.predict(frame).predicted.tolist() == frame.y.tolist()


def test_the_cache_key_covers_what_the_fingerprint_leaves_out(load):
    frame = pd.DataFrame({"x": [1, 2], "s": ["1", None], "d": pd.to_datetime([1, 2]), "y": [1, 2]})
    alike = [
        frame,
        frame.rename(columns={"x": "X"}),
        frame.astype({"x": "Int64"}),
        frame.astype({"s": "string"}),
        frame.assign(d=pd.to_datetime([1, 3])),
        *(frame.assign(s=pd.Series(cells, dtype=object)) for cells in (["1", None], ["1", np.nan])),
    ]
    assert len({load(each).fingerprint for each in alike}) == 1
    assert len({load(each).key for each in alike}) == len(alike)
    assert load(frame).key == load(frame.copy()).key


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576", "XFD9"])
def test_a_stray_cell_far_from_the_table_is_cheap_and_has_its_place(load, problems, tmp_path, cell):
    book = openpyxl.Workbook()
    for row in ([], [None, "x", "y"], *([None, i, 2 * i] for i in range(200))):
        book.active.append(row)
    book.active[cell] = "stray"
    book.save(tmp_path / "t.xlsx")
    place = problems(None, name="t.xlsx")[0].place
    assert (place.line, place.column) == (book.active[cell].row, book.active[cell].column)
    if cell == "XFD9":
        assert load(None, name="t.xlsx", features=["x"]).X.x.tolist() == list(range(200))


def test_a_file_that_unpacks_without_bounds_is_refused(problems):
    (problem,) = problems(gzip.compress(b"x,y\n" + b"1,2\n" * 2**18) * 100, name="t.csv.gz")
    assert "unpacks to more than" in problem.message


def test_a_sparse_frame_stays_sparse(load):
    frame = pd.DataFrame(np.eye(30)).astype(pd.SparseDtype(float, 0)).add_prefix("x")
    data = load(pd.concat([frame.iloc[:, :9], pd.DataFrame({"y": range(30)}), frame.iloc[:, 9:]], axis=1))
    pd.testing.assert_frame_equal(data.X, frame)
    assert data.key != load(frame[::-1].assign(y=range(30))).key


def test_refit_takes_a_frame_whose_names_are_numbers():
    frame = pd.DataFrame({0: [1.0, 2.0] * 10, 1: ["a", "b"] * 10, "y": [0, 1] * 10})
    pipeline = [
        {"columns": [{"select": "categorical", "steps": ["OneHotEncoder"]}], "remainder": "passthrough"}
    ]
    assert run(spec_of("GaussianNB", pipeline=pipeline), frame).refit().score(frame[[0, 1]], frame.y) == 1
