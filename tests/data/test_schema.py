from datetime import date, time

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from declcv.data import Schema, read_new, shared_codes
from declcv.data.names import Names
from declcv.errors import DataError

TRAINING = "size;n;code;ok;day;y\n1,5;1;A1;true;31/01/2025;1\n2,25;2;007;false;01/02/2025;2\n?;3;B;true;?;3\n"


def saved(dataset):
    """The schema as it comes back from a saved model."""
    return Schema.model_validate_json(dataset.schema.model_dump_json())


@pytest.fixture
def reread(tmp_path):
    def reread(dataset, data, **options):
        if isinstance(data, str):
            (tmp_path / "new.csv").write_text(data, encoding=options.get("encoding", "utf-8"))
            data = tmp_path / "new.csv"
        return read_new(saved(dataset), data, **options).X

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
    new = read_new(saved(load(FIRST, **SHAPED)), tmp_path / "new.csv", keep=["w"])
    assert new.X.to_dict("list") == {"site": ["01", "A1"], "bmi": [15, 5], "dow": [0, 1]}
    assert new.kept.to_dict("list") == {"code": ["010", "11"], "w": ["60", "5"]}
    assert (new.target.squeeze(axis=1).fillna("").tolist(), new.selected.tolist()) == (
        ["", "no"],
        [False, True],
    )


def test_a_table_without_a_target_is_still_read(load):
    frame = pd.DataFrame({"site": ["01"], "w": [8], "h": [2], "day": ["2025-02-03"]})
    new = read_new(saved(load(FIRST, **SHAPED)), frame)
    assert (new.X.bmi[0], new.target, new.selected, list(new.kept)) == (2, None, None, [])


@pytest.mark.parametrize("text", ["3,é,9\n", "3,é\n", "b,a\né,3\n"])
def test_new_data_may_be_saved_like_the_training_file_or_have_a_header(load, tmp_path, text):
    dataset = load("1,é,1\n2,u,2\n".encode("cp1252"), names=["a", "b", "y"], encoding="cp1252")
    for encoding in ("cp1252", "utf-8"):
        (tmp_path / "new.csv").write_text(text, encoding=encoding)
        assert read_new(saved(dataset), tmp_path / "new.csv").X.iloc[0].tolist() == [3, "é"]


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
    assert (data.test.y.tolist(), data.test.target.classes.tolist()) == (["yes"] * 2, ["no", "yes"])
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


def write_sav(path, values, labels=None):
    frame = pd.DataFrame({"c": values, "y": np.arange(len(values), dtype=float)})
    pyreadstat.write_sav(frame, path, variable_value_labels={"c": labels} if labels else None)
    return path


SIDES = {1: "left", 2: "right", 9: "refused"}


@pytest.mark.parametrize(
    ("trained", "values", "labels", "expected"),
    [
        ([1, 2, 9], [2, 1, 3], SIDES, ["right", "left", "3"]),
        ([1, 2, 9], [2, 1], None, ["right", "left"]),
        ([1, 2, 9], [0, 1], {0: "left", 1: "right"}, ["left", "right"]),
        ([1, 2, 3], [2, 1], SIDES, [2, 1]),
        ([1, 2, 3], [0, 1], {0: "left", 1: "right"}, [1, 2]),
        ([1, 2, 3], ["right", "3"], None, [2, 3]),
    ],
)
def test_codes_or_labels_are_those_of_training(load, reread, tmp_path, trained, values, labels, expected):
    write_sav(tmp_path / "a.sav", trained, SIDES)
    later = write_sav(tmp_path / "b.sav", values, labels)
    dataset = load(None, name="a.sav", test="b.sav")
    assert dataset.test.X.c.tolist() == reread(dataset, later).c.tolist() == expected
    assert not [note for note in dataset.test.notes if "keeps its codes" in note]


@pytest.mark.parametrize(("text", "expected"), [("L\nR", ["R", "L"]), ("Left\nRight", ["Right", "Left"])])
def test_a_text_file_shows_whether_it_had_codes_or_labels(load, reread, tmp_path, text, expected):
    dataset = load("y,c\n" + "".join(f"{y},{c}\n" for y, c in enumerate(text.split())))
    later = write_sav(tmp_path / "b.sav", ["R", "L"], {"L": "Left", "R": "Right"})
    assert reread(dataset, later).c.tolist() == expected


@pytest.mark.parametrize("missing", ["9", "refused"])
def test_a_missing_code_is_missing_by_its_label_too(load, reread, tmp_path, missing):
    write_sav(tmp_path / "a.sav", [1, 2, 9], SIDES)
    X = reread(load(None, name="a.sav", missing=[missing]), "c\n9\nrefused\n1\n")
    assert X.c.isna().tolist() == [True, True, False]


def test_groups_have_the_codes_or_labels_of_training(load, tmp_path):
    for name, groups in (("a.sav", [1, 2, 3]), ("b.sav", [2, 1, 1])):
        frame = pd.DataFrame({"g": groups, "x": 1, "y": [1, 2, 3]})
        pyreadstat.write_sav(frame, tmp_path / name, variable_value_labels={"g": SIDES})
    data = load(None, name="a.sav", test="b.sav", groups="g")
    assert shared_codes(pd.Series(data.group_names), pd.Series(data.test.group_names))[1].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("trained", "cell", "expected"),
    [
        (["007", "A", "B"], "7", "007"),
        (["7", "A", "B"], "7.0", "7"),
        (["1.1", "1.10", "A"], "1.100", "1.100"),
        (["12000", "A", "B"], "12E3", "12E3"),
        (["TRUE", "FALSE", "unknown"], "True", "TRUE"),
        ([" a", "a ", "b"], "a", "a"),
    ],
)
def test_a_label_is_matched_by_value_unless_its_spelling_matters(load, reread, trained, cell, expected):
    dataset = load(pd.DataFrame({"c": trained, "y": [1, 2, 3]}))
    assert reread(dataset, f"c,other\n{cell},1\n").c.tolist() == [expected]


def test_booleans_where_training_had_other_words_are_refused(load, reread):
    with pytest.raises(DataError, match="had words in training"):
        reread(load("c,y\nyes,1\nno,2\n"), pd.DataFrame({"c": [True, False]}))


def test_classes_with_spaces_are_found_in_a_text_file(load, tmp_path):
    (tmp_path / "u.csv").write_text("x,y\n1,yes\n2,no\n")
    frame = pd.DataFrame({"x": [1, 2], "y": pd.Categorical([" no", " yes"])})
    assert load(frame, classifier=True, test="u.csv").test.y.tolist() == [" yes", " no"]


def test_a_boolean_that_gains_a_gap_stays_a_number_for_boosters(load, reread):
    lightgbm = pytest.importorskip("lightgbm")
    dataset = load("ok,y\n" + "true,1\nfalse,0\n" * 30, derive={"said": "str(ok) + '!'"})
    model = lightgbm.LGBMRegressor(n_estimators=50, verbose=-1, n_jobs=1).fit(dataset.X[["ok"]], dataset.y)
    X = reread(dataset, "ok,n\ntrue,1\n,2\nfalse,3\n")
    assert model.predict(X[["ok"]])[[0, 2]].round().tolist() == [1, 0]
    assert X.said[[0, 2]].tolist() == dataset.X.said[:2].tolist()


WINTER, SUMMER = "2025-01-15 08:00", "2025-07-15 08:00"


def trained_at(load, times):
    """A data set with the hour of each time, from a file's cells or from a zoned index."""
    frame = pd.DataFrame({"t": times, "y": [1, 2]})
    data = frame.to_csv(index=False) if isinstance(times, list) else frame
    return load(data, derive={"h": "hour(t)"})


@pytest.mark.parametrize(
    ("times", "cells"),
    [
        ([WINTER, SUMMER], [f"{WINTER}+01:00", f"{SUMMER}+02:00"]),
        ([WINTER, SUMMER], [f"{SUMMER}+02:00"]),
        ([f"{WINTER}+01:00"] * 2, [WINTER, SUMMER]),
        ([f"{WINTER}+01:00"] * 2, [f"{SUMMER}+02:00"]),
        ([f"{WINTER}+01:00"] * 2, ["2025-01-15 07:00Z"]),
        ([f"{WINTER}+01:00", f"{SUMMER}+02:00"], [f"{SUMMER}+02:00"]),
        (pd.DatetimeIndex([WINTER, SUMMER], tz="Europe/Oslo"), [WINTER, SUMMER]),
        (pd.DatetimeIndex([WINTER, SUMMER], tz="dateutil/Europe/Oslo"), ["2025-07-15 06:00Z"]),
    ],
)
def test_eight_o_clock_stays_eight_o_clock(load, reread, times, cells):
    dataset = trained_at(load, times)
    assert dataset.X.h.tolist() == [8, 8]
    assert reread(dataset, "\n".join(["t", *cells])).h.tolist() == [8] * len(cells)


def test_a_zone_that_is_taken_for_granted_is_noted(load):
    dataset = trained_at(load, pd.DatetimeIndex([WINTER, SUMMER], tz="Europe/Oslo"))
    notes = read_new(saved(dataset), pd.DataFrame({"t": [WINTER]})).notes
    assert notes == ["column 't' has no time zone, so it is read in that of training, Europe/Oslo"]


@pytest.mark.parametrize(
    ("times", "cell", "says"),
    [
        ([f"{WINTER}+01:00", f"{SUMMER}+02:00"], WINTER, "several offsets"),
        (pd.DatetimeIndex([WINTER, SUMMER], tz="Europe/Oslo"), "2025-10-26 02:30", "showed twice"),
        (pd.DatetimeIndex([WINTER, SUMMER], tz="Europe/Oslo"), "2025-03-30 02:30", "skipped"),
    ],
)
def test_a_local_time_that_is_no_one_instant_is_refused(load, reread, times, cell, says):
    with pytest.raises(DataError, match=says):
        reread(trained_at(load, times), f"t\n{cell}\n")


def test_the_time_of_a_test_table_has_the_training_zone(load, tmp_path):
    (tmp_path / "u.csv").write_text(f"t,x,y\n{SUMMER},1,1\n")
    data = load(f"t,x,y\n{WINTER}+02:00,1,1\n{SUMMER}+02:00,2,2\n", time="t", test="u.csv")
    assert data.test.times[0] == data.times[-1]


@pytest.mark.parametrize(
    "categories",
    [
        pd.date_range("2025-01-01", periods=2),
        pd.date_range("2025-01-01", periods=2, freq="200D", tz="Europe/Oslo"),
        pd.period_range("2025-01", periods=2, freq="M"),
        pd.to_timedelta([1, 2], unit="h"),
        pd.interval_range(0, 2),
        pd.Index([True, False]),
    ],
    ids=lambda index: str(index.dtype),
)
def test_categories_that_are_not_text_come_back_from_text(load, reread, categories):
    frame = pd.DataFrame({"c": pd.Categorical(categories), "y": [1, 2]})
    pd.testing.assert_frame_equal(
        reread(load(frame), frame.to_csv(index=False)), frame[["c"]], check_freq=False
    )


@pytest.mark.parametrize(
    "values",
    [
        pd.period_range("2025-01", periods=2, freq="M"),
        [date(2025, 1, 1), date(2025, 1, 2)],
        pd.Categorical([date(2025, 1, 1), date(2025, 1, 2)]),
        [time(8), time(9, 30)],
    ],
    ids=["periods", "dates", "categories of dates", "times"],
)
def test_a_training_frames_objects_come_back_from_text(load, reread, values):
    frame = pd.DataFrame({"c": values, "y": [1, 2]})
    pd.testing.assert_frame_equal(reread(load(frame), frame.to_csv(index=False)), frame[["c"]])
    assert reread(load(frame), "c,y\n,1\n").c.isna().all()
    with pytest.raises(DataError, match="'soon', which is not a"):
        reread(load(frame), "c,y\nsoon,1\n")


def test_a_well_typed_frame_is_not_copied(load):
    frame = pd.DataFrame({"x": [0.5, 1.5], "c": ["a", "b"], "y": [1, 2]})
    X = read_new(load(frame).schema, frame).X
    assert np.shares_memory(X.x.to_numpy(), frame.x.to_numpy())


def test_a_schema_stores_no_ids_names_or_free_text(load):
    rows = range(150)
    columns = {"id": [f"P{row}x" for row in rows], "name": [f"Name{row}x" for row in rows], "y": rows}
    columns["note"] = [f"a rather long note on the patient Note{row % 90}x" for row in rows]
    stored = load(pd.DataFrame(columns), id="id").schema.model_dump_json()
    assert not any(value in stored for value in ("P7x", "Name7x", "Note7x"))


def test_the_features_that_0_2_0_saved_become_a_schema(tmp_path):
    """Saved models hold such a description, so this text must never be edited."""
    stored = """{
      "columns": [{"name": "w", "kind": "numeric", "dtype": "int64"},
        {"name": "m", "kind": "numeric", "dtype": "int64"},
        {"name": "c", "kind": "categorical", "given": "category", "categories": [" a", "b"], "ordered": false,
         "dtype": "str"}],
      "reading": {"format": "csv", "units": {"w": "kg", "cost": "$"}, "day_first": {"Seen": true}},
      "data": {"derive": {"m": "month(seen)"}, "weights": "cost", "target": "y"},
      "target": {"name": "y", "kind": "categorical", "words": true, "dtype": "str", "as_text": true},
      "where_inputs": {}, "inputs": {"seen": {"name": "seen", "kind": "datetime", "dtype": "datetime64[us]"}},
      "names": null}"""
    (tmp_path / "new.csv").write_text("w,seen,c,cost,y\n70 kg,03/04/2025,a,$2,no\n")
    new = read_new(Schema.model_validate_json(stored), tmp_path / "new.csv")
    assert new.X.iloc[0].tolist() == [70, 4, " a"]
    assert (new.target.squeeze(axis=1).tolist(), new.weights.tolist()) == (["no"], [2])


def test_a_long_chain_of_derived_columns_is_evaluated_once_for_each_table(load, tmp_path, monkeypatch):
    lookups = []
    find = Names.__call__
    monkeypatch.setattr(Names, "__call__", lambda names, typed: lookups.append(typed) or find(names, typed))
    (tmp_path / "u.csv").write_text("d0,y\n5,1\n")
    derive = {f"d{step}": f"d{step - 1} + 1" for step in range(1, 301)}
    data = load("d0,y\n1,1\n2,2\n", derive=derive, features=["d300"], test="u.csv")
    assert (data.X.d300.tolist(), data.test.X.d300.tolist()) == ([301, 302], [305])
    assert len(lookups) < 50 * len(derive)


def test_the_gaps_of_a_files_booleans_are_nan_in_any_later_table(load, reread):
    dataset = load("ok,y\ntrue,1\nfalse,2\n,3\n")
    later = pd.DataFrame({"ok": [True, None, pd.NA]})
    assert repr(reread(dataset, later)["ok"].tolist()) == "[True, nan, nan]"


@pytest.mark.parametrize("gap", [None, np.nan])
@pytest.mark.parametrize("labels", [[True, False], ["red", "blue"]])
def test_later_gaps_are_the_object_that_the_training_frame_had(load, reread, labels, gap):
    dataset = load(pd.DataFrame({"x": pd.Series([*labels, gap], dtype=object), "a": 1, "y": [1, 2, 3]}))
    frame = pd.DataFrame({"x": pd.Series([labels[0], None, np.nan], dtype=object), "a": 1})
    for later in frame, frame.to_csv(index=False):
        assert repr(reread(dataset, later)["x"].tolist()) == repr([labels[0], gap, gap])
