import io

import numpy as np
import pandas as pd
import pytest

from declcv.data import read_table
from declcv.spec.models.data import DataSpec

NAN = np.nan


def test_dtypes_are_those_of_pandas(load):
    text = "i,gap,f,b,bgap,s,none,y\n1,1,1.0,TRUE,true,a,,1\n-2,,1e3,false,,,,2\n3,3,.1,True,false,c,,3\n"
    data = load(text)
    pd.testing.assert_frame_equal(data.X, pd.read_csv(io.StringIO(text)).drop(columns="y"), check_exact=True)
    assert [name for name, kind in data.kinds.items() if kind == "categorical"] == ["b", "bgap", "s"]


@pytest.mark.parametrize(
    ("cells", "separator", "keys", "values"),
    [
        (["1", "NA", "n/a", "?", "-", "2"], ",", {}, [1, NAN, NAN, NAN, NAN, 2]),
        (["1,234.5", "1,000", "7"], "\t", {}, [1234.5, 1000, 7]),
        (["1.234,5", "1.000", "7"], ";", {}, [1234.5, 1000, 7]),
        (["1 234,5", "\u22122,5"], ";", {}, [1234.5, -2.5]),
        (["1,234", "2,500"], ";", {"decimal": ","}, [1.234, 2.5]),
        (["1,234", "2,500"], ";", {"decimal": "."}, [1234, 2500]),
        (["1.234", "2.500"], ",", {}, [1.234, 2.5]),
        (["1.234", "0.500"], ";", {}, [1.234, 0.5]),
        (['"$1,200.50"', "-$3", "$7", "NA"], ",", {}, [1200.5, -3, 7, NAN]),
        (['"$1,200"', '"$15,000"', "$700"], ",", {}, [1200, 15000, 700]),
        (["1.200,5 €", "3 €", "7,5 €"], ";", {}, [1200.5, 3, 7.5]),
        (["12%", "9.5%", "100 %"], ",", {}, [12, 9.5, 100]),
        (["70 kg", "82kg", "999 kg", "?"], ",", {"missing": {"x": 999}}, [70, 82, NAN, NAN]),
        (["1 year", "2 years", "30 years"], ",", {}, [1, 2, 30]),
        (["36 months", "60 months"], ",", {"types": {"x": "numeric"}}, [36, 60]),
        (["1", "-999.0", "gone"], ",", {"missing": [-999, "gone"]}, [1, NAN, NAN]),
    ],
)
def test_numbers(load, table, cells, separator, keys, values):
    np.testing.assert_array_equal(load(table(cells, separator), **keys).X["x"], values)


@pytest.mark.parametrize(
    ("cells", "separator", "line", "says"),
    [
        ([*range(19), "about 5"], ",", 21, "'about 5'"),
        (["7", "1,234"], ";", 3, "data.decimal"),
        (["7", "1.234"], ";", 3, "data.decimal"),
        (["1.5", "2.5", "3,5"], ";", 4, "decimal mark"),
        ([*(f"${i}.50" for i in range(9)), "€3.50"], ",", 11, "unit is '$'"),
        ([*(f"{i} kg" for i in range(9)), "7 lb"], ",", 11, "unit is 'kg'"),
        ([*(f"{i}%" for i in range(9)), "0.5"], ",", 11, "unit is '%'"),
        ([*range(9), "(3)"], ",", 11, "data.types"),
        (["01/01/2025", "03/04/2025"], ",", 3, "data.date_format"),
        (["13/01/2025", "14/01/2025", "01/15/2025"], ",", 4, "'01/15/2025'"),
        (["2025-01-31", "2025-02-30"], ",", 3, "not a date"),
        (["2025-01-31", "2025-13-01"], ",", 3, "not a date"),
        (["2025-01-31T10:00Z", "2025-01-31T11:00"], ",", 3, "not a date"),
    ],
)
def test_flawed_cells(problems, load, table, cells, separator, line, says):
    problem = problems(table(cells, separator))[0]
    assert (problem.place.line, problem.place.column) == (line, 1)
    assert "column 'x'" in problem.message
    assert says in str(problem)
    assert load(table(cells, separator), drop=["x"]).unused["x"].tolist() == list(map(str, cells))
    assert load(table(cells, separator), types={"x": "categorical"}).kinds["x"] == "categorical"


def test_a_column_with_many_words_is_labels_and_noted(load, table):
    data = load(table([1, 2, 3, "5more"]))
    assert data.X["x"].tolist() == ["1", "2", "3", "5more"]
    assert "'5more'" in data.notes[0]


def test_rows_decide_a_type_not_distinct_values(problems, table):
    assert "'few'" in problems(table([1] * 40 + ["few", "many"]))[0].message


def test_missing_applies_to_text_too(load, table):
    text = table(["a", "NA", "?"])
    assert load(text, missing=["?"]).X["x"].fillna("gap").tolist() == ["a", "NA", "gap"]


def test_declared_labels_keep_how_they_are_written(load, table):
    types = {"X": "categorical"}
    assert load(table(["007", "7"]), types=types).X["X"].tolist() == ["007", "7"]
    assert load(table([10, 2]), types=types).X["X"].tolist() == [10, 2]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y", "%d %b %Y"),
        *("%B %d, %Y", "%d-%b-%y", "%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates(load, table, spelling):
    dates = pd.Series(pd.to_datetime(["2024-03-04", "1970-12-31", None, "2024-04-03"]), name="x").dt.as_unit(
        "us"
    )
    data = load(table(dates.dt.strftime(spelling).fillna("NA"), ";"))
    pd.testing.assert_series_equal(data.X["x"], dates)
    assert data.kinds["x"] == "datetime"


def test_date_format_settles_the_order(load, table):
    assert load(table(["03/04/2025", "05/04/2025"]), date_format="%d/%m/%Y").X["x"].dt.day.tolist() == [3, 5]


def test_offsets_give_instants(load, table):
    assert load(table(["2025-01-01T10:00:00Z", "2025-01-01T15:30:00+05:30"])).X["x"].nunique() == 1


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"The parcel came {i} days late and the box was torn" for i in range(30)], "text"),
        (["这个包裹晚到了很多天而且盒子已经破了我非常不满意这次购物体验" + c for c in "甲乙丙丁"], "text"),
        ([f"San Juan {i}" for i in range(30)], "categorical"),
        ([f"Stainless steel water bottle with lid no {i % 5}" for i in range(30)], "categorical"),
        ([f"Market {i}" for i in range(100, 130)], "categorical"),
        (["36 months", "60 months"] * 15, "categorical"),
        ([f"{1960 + i // 2} {['Spring', 'Fall'][i % 2]}" for i in range(60)], "categorical"),
        (["1.2.3", "1.2.10", "2.0.1"], "categorical"),
    ],
)
def test_text_and_labels(load, table, cells, kind):
    assert load(table(cells)).kinds["x"] == kind


def test_read_table_keeps_every_column_and_its_problems(tmp_path):
    (tmp_path / "t.csv").write_text(",when,city,y\n0,03/04/2025,a,1\n1,04/05/2025,b,\n")
    found = read_table(DataSpec(path="t.csv", target="y"), folder=tmp_path)
    assert found.kinds == {"when": "categorical", "city": "categorical", "y": "numeric"}
    assert list(found.frame) == list(found.kinds)
    assert list(found.problems) == ["when"]


def test_many_columns_are_typed_together_as_each_would_be_alone(load):
    kinds = [
        ["1", "-2", "+3"],
        ["1.0", "2", "3"],
        ["1", "NA", "-999"],
        ["", "", ""],
        ["1", "2", str(2**60 + 1)],
    ]
    columns = [*kinds * 4, ["1", "a", "b"], *kinds * 2]

    def text(columns):
        rows = [["y", *(f"x{i}" for i in range(len(columns)))], *zip("123", *columns, strict=True)]
        return "".join(",".join(row) + "\n" for row in rows)

    for keys in ({}, {"missing": ["NA", -999]}):
        alone = pd.concat([load(text([column]), **keys).X for column in columns], axis=1)
        together = load(text(columns), **keys).X
        pd.testing.assert_frame_equal(together, alone.set_axis(together.columns, axis=1), check_exact=True)
