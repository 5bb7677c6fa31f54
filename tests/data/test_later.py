import json

import numpy as np
import pandas as pd
import pytest

from declcv.data import describe_features, read_features, read_new
from declcv.errors import DataError

TRAINING = "size;n;code;ok;day;y\n1,5;1;A1;true;31/01/2025;1\n2,25;2;007;false;01/02/2025;2\n?;3;B;true;?;3\n"


@pytest.fixture
def reread(tmp_path):
    def reread(dataset, data, **options):
        if isinstance(data, str):
            (tmp_path / "new.csv").write_text(data, encoding=options.get("encoding", "utf-8"))
            data = tmp_path / "new.csv"
        return read_features(json.loads(json.dumps(describe_features(dataset))), data, **options)

    return reread


def test_the_training_file_reads_back_equal(load, reread):
    dataset = load(TRAINING, missing=["?"])
    pd.testing.assert_frame_equal(reread(dataset, TRAINING), dataset.X)


@pytest.mark.parametrize(
    "text",
    [
        "size;n;code;ok;day\n1,250;4;007;TRUE;03/04/2025\n",
        "Day,extra,OK,Code,N,Size\n2025-04-03,x,true,007,4.0,1.250\n",
    ],
)
def test_one_row_is_read_as_in_training(load, reread, text):
    dataset = load(TRAINING)
    X = reread(dataset, text)
    assert X.iloc[0].tolist() == [1.25, 4, "007", True, pd.Timestamp("2025-04-03")]
    assert X.dtypes.equals(dataset.X.dtypes)


def test_a_frame_is_given_the_training_dtypes(load, reread):
    columns = {"f": np.float32([1, 2]), "i": np.int8([1, 2]), "c": pd.Categorical(["b", "a"], ["b", "a"])}
    dataset = load(pd.DataFrame(columns | {"y": [1, 2]}))
    X = reread(dataset, pd.DataFrame({"c": ["a", "new"], "i": [1, 300], "f": [1, 2]}))
    assert (X["f"].dtype, X["i"].tolist(), X["c"].cat.codes.tolist()) == (np.float32, [1, 300], [1, 2])


def test_categories_of_any_type_read_back_equal(load, reread):
    frame = pd.DataFrame({"band": pd.cut([1, 2, 3], 2), "y": [1, 2, 3]})
    pd.testing.assert_frame_equal(reread(load(frame), frame), frame[["band"]])


def test_options_override_the_reading(load, reread):
    assert reread(load("x,y\na,1\nb,2\n"), "x\né\n", encoding="cp1252")["x"].tolist() == ["é"]


def test_the_training_mark_does_not_settle_another_dialect(load, reread):
    with pytest.raises(DataError, match="decimals or for thousands"):
        reread(load("x,n,y\n1.5,1,1\n2.5,2,2\n"), "x;n\n4,125;1\n")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("size,n,ok,day\n1,1,true,2025-01-01\n", "no column 'code'"),
        ("size,n,code,ok,day\nbig,1,A,true,2025-01-01\n", "'big', which is not a number"),
        ("size,n,code,ok,day\n1,1,A,maybe,2025-01-01\n", "'maybe', which is not true or false"),
    ],
)
def test_problems(load, reread, text, says):
    with pytest.raises(DataError, match=says):
        reread(load(TRAINING), text)


@pytest.mark.parametrize(
    ("features", "text", "values"),
    [
        (["a", "b"], "a,b\n1,1\n,\n\n3,3\n,\n\n", [1, np.nan, 3, np.nan]),
        (["a"], 'a\n1\n\n3\n""\n\n', [1, np.nan, 3, np.nan]),
    ],
)
def test_a_row_of_missing_cells_is_kept(load, reread, features, text, values):
    np.testing.assert_array_equal(reread(load("a,b,y\n1,1,1\n2,2,2\n", features=features), text)["a"], values)


def test_an_empty_row_of_a_sheet_is_kept(load, reread, tmp_path):
    pd.DataFrame({"a": [1, None, 3]}).to_excel(tmp_path / "new.xlsx", index=False)
    np.testing.assert_array_equal(reread(load("a,y\n1,1\n2,2\n"), tmp_path / "new.xlsx")["a"], [1, np.nan, 3])


def test_labels_of_a_training_frame_are_not_tidied_in_a_file(load, reread):
    assert reread(load(pd.DataFrame({"s": [" a", "b "], "y": [1, 2]})), "s,n\n a,1\nb ,2\n").s.tolist() == [
        " a",
        "b ",
    ]


FIRST = "code,site,w,h,day,y\n007,A1,70,2,31/01/2025,no\n008,01,80,1,01/02/2025,yes\n009,A1,9,1,02/02/2025,\n"
SHAPED = {
    "classifier": True,
    "id": "code",
    "where": "present(y)",
    "derive": {"square": "h ** 2", "bmi": "w / square", "dow": "weekday(day)"},
    "features": ["site", "bmi", "dow"],
}


def test_new_data_is_derived_and_keeps_every_row(load, tmp_path):
    (tmp_path / "new.csv").write_text(
        "H,W,day,site,code,bmi,y\n2,60,03/02/2025,01,010,0,\n1,5,04/02/2025,A1,11,0,no\n"
    )
    description = json.loads(json.dumps(describe_features(load(FIRST, **SHAPED))))
    new = read_new(description, tmp_path / "new.csv", keep=["w"])
    assert new.X.to_dict("list") == {"site": ["01", "A1"], "bmi": [15, 5], "dow": [0, 1]}
    assert new.kept.to_dict("list") == {"code": ["010", "11"], "w": ["60", "5"]}
    assert (new.target.fillna("").tolist(), new.selected.tolist()) == (["", "no"], [False, True])


def test_a_table_without_a_target_is_still_read(load):
    frame = pd.DataFrame({"site": ["01"], "w": [8], "h": [2], "day": ["2025-02-03"]})
    new = read_new(describe_features(load(FIRST, **SHAPED)), frame)
    assert (new.X.bmi[0], new.target, new.selected, list(new.kept)) == (2, None, None, [])


@pytest.mark.parametrize("text", ["3,é,9\n", "3,é\n", "b,a\né,3\n"])
def test_new_data_may_be_saved_like_the_training_file_or_have_a_header(load, tmp_path, text):
    dataset = load("1,é,1\n2,u,2\n".encode("cp1252"), names=["a", "b", "y"], encoding="cp1252")
    for encoding in ("cp1252", "utf-8"):
        (tmp_path / "new.csv").write_text(text, encoding=encoding)
        assert read_features(describe_features(dataset), tmp_path / "new.csv").iloc[0].tolist() == [3, "é"]


def test_numbers_where_training_had_words_are_refused(load, reread):
    dataset = load("size,y\n<=20,1\n>20,2\n", derive={"large": "size != '<=20'"}, drop="size")
    with pytest.raises(DataError, match="had words in training"):
        reread(dataset, "size\n18\n40\n")


def test_new_data_has_the_training_unit_or_none(load, reread):
    dataset = load("m,n,y\n70 kg,1,1\n80 kg,2,2\n90 kg,3,3\n")
    assert reread(dataset, "m,n\n5 kg,1\n6,1\n").m.tolist() == [5, 6]
    for text in ("m,n\n5 lb,1\n", "m,n\n5,1%\n"):
        with pytest.raises(DataError, match=r"new\.csv:2"):
            reread(dataset, text)


def test_a_test_table_in_another_format_gets_the_first_ones_types(load, tmp_path):
    columns = {"y": ["yes", None, "yes"], "site": "01", "w": [4, 5, 6], "h": 1, "day": "03/02/2025"}
    pd.DataFrame(columns).to_excel(tmp_path / "test.xlsx", index=False)
    data = load(FIRST, **SHAPED, test="test.xlsx", groups="code")
    assert data.test.X.to_dict("list") == {"site": ["01"] * 2, "bmi": [4, 6], "dow": [0, 0]}
    assert data.test.X.dtypes.equals(data.X.dtypes)
    assert (data.test.y.tolist(), data.test.classes.tolist()) == (["yes"] * 2, ["no", "yes"])
    assert (data.test.file_rows.tolist(), data.test.groups, data.test.column("W").tolist()) == (
        [0, 2],
        None,
        [4, 6],
    )


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("x,y\n1,a\n2,c\n", "u.csv:3:3: the target column 'y' has 'c', which is not a class"),
        ("x,z\n1,a\n", "u.csv has no column 'y'"),
        ("z,y\n1,a\n", "u.csv has no column 'x'"),
        ("x,y\nlots,a\n", "'lots', which is not a number"),
    ],
)
def test_problems_in_a_test_table(problems, tmp_path, text, says):
    (tmp_path / "u.csv").write_text(text)
    assert says in str(problems("x,y\n1,a\n2,b\n", classifier=True, test="u.csv")[0])


def test_a_test_table_that_is_not_there_has_its_own_key(problems):
    assert problems("x,y\n1,1\n2,2\n", test="u.csv")[0].key == ("data", "test")


def test_a_test_table_may_name_and_code_its_columns_in_its_own_way(load, problems, tmp_path):
    (tmp_path / "u.csv").write_text("years,size,status\n50,15,1\n60,35,\n70,40,0\n")
    first = "age,size,recur,y\n40,small,1,0\n45,large,0,0\n"
    derive = {"event": "recur == 1 or y == 1", "decade": "age // 10"}
    keys = {
        "target": "event",
        "derive": derive,
        "where": "present(event)",
        "classifier": True,
        "test": "u.csv",
    }
    recoded = {"age": "years", "size": "'large' if size > 20 else 'small'", "event": "status == 1"}
    test = load(first, **keys, test_derive=recoded).test
    assert test.X.to_dict("list") == {"age": [50, 70], "size": ["small", "large"], "decade": [5, 7]}
    assert test.y.tolist() == [True, False]
    assert "data.test_derive" in problems(first, **keys)[0].hint
    assert "from the target" in problems(first, **keys, test_derive=recoded | {"age": "status"})[0].message
