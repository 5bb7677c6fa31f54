import json

import numpy as np
import pandas as pd
import pytest

from declcv.data import describe_features, read_features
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
