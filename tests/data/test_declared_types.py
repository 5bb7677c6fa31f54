"""What a file says of its columns: precision, whole numbers, zones, date formats and labels."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import pytest

LONG = [None, 10**17 + 1, 10**17 + 2, 10**17 + 2, 10**17 + 3, 10**17 + 4]
FORMATS = ["csv", "parquet", "feather", "jsonl", "polars", "nullable", "object"]


@pytest.fixture
def load_as(load, tmp_path):
    """Load Arrow columns, and a target beside them, from a file or a frame of some form."""

    def load_as(form, columns, **keys):
        rows = len(next(iter(columns.values())))
        table = pa.table({"a": np.arange(rows) / 2, "y": np.arange(rows) % 2} | columns)
        objects = pd.DataFrame(table.to_pydict(), dtype=object)
        frames = {
            "polars": lambda: pl.from_arrow(table),
            "nullable": lambda: table.to_pandas(types_mapper=pd.ArrowDtype),
            "object": lambda: objects,
        }
        if form in frames:
            return load(frames[form](), **keys)
        writers = {
            "csv": lambda path: objects.to_csv(path, index=False),
            "parquet": lambda path: pyarrow.parquet.write_table(table, path),
            "feather": lambda path: pyarrow.feather.write_feather(table, path),
            "jsonl": lambda path: path.write_text("\n".join(map(json.dumps, table.to_pylist()))),
        }
        writers[form](tmp_path / f"t.{form}")
        return load(None, name=f"t.{form}", **keys)

    return load_as


@pytest.mark.parametrize("form", ["parquet", "polars", "nullable"])
@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("x >= 0.7", [1, 2, 3, 4]),
        ("0.1 >= x or x in [99.9]", [0, 3]),
        ("x * 10 == 7 or x == 999999999", [1, 4]),
        ("x == double and x < 1", [0, 1, 2]),
        ("str(x) == '0.7' or max(x, 0.5) == 0.9", [1, 2]),
    ],
)
def test_single_precision_is_compared_as_it_prints(load_as, form, where, rows):
    doubles = [0.1, 0.7, 0.9, 99.9, 999999999.0, None]
    columns = {"x": pa.array(doubles, pa.float32()), "double": doubles}
    assert load_as(form, columns, where=where).file_rows.tolist() == rows


@pytest.mark.parametrize("dtype", ["float32", "Float32", "category"])
def test_missing_codes_match_single_precision(load, dtype):
    x = pd.Series(np.float32([0.1, 99.9, 999999999, 9.96921e36, 3])).astype(dtype)
    data = load(pd.DataFrame({"x": x, "y": range(5)}), missing={"x": [99.9, 999999999, 9.96921e36, 1e300]})
    assert data.X.x.isna().tolist() == [False, True, True, True, False]


@pytest.mark.parametrize("form", FORMATS)
def test_long_whole_numbers_beside_a_null_keep_their_roles(load_as, form):
    def load_with(**keys):
        return load_as(form, {"g": LONG}, where="present(g)", **keys)

    assert load_with(groups="g").groups.tolist() == [0, 1, 1, 2, 3]
    assert load_with(time="g").time.tolist() == [0, 1, 1, 2, 3]
    assert load_with(fold_column="g").fold.tolist() == LONG[1:]
    assert list(map(int, load_with(id="g").ids.g)) == LONG[1:]
    assert load_with(target="g", classifier=True).y.tolist() == LONG[1:]
    assert load_as(form, {"g": LONG}, types={"g": "categorical"}).X.g.nunique() == 4


@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl"])
def test_short_whole_numbers_beside_a_null(load_as, form):
    columns = {"n": [None, 1, 2, 1], "other": [1, 2, 3, 4]}
    assert load_as(form, columns).X.dtypes[["n", "other"]].tolist() == [np.float64, np.int64]
    assert (
        load_as(form, columns, target="n", where="present(n)", classifier=True).target.classes.dtype
        == np.int64
    )
    assert str(load_as(form, columns, id="n").ids.n[1]) == "1"


@pytest.mark.parametrize("form", FORMATS)
def test_expressions_keep_long_whole_numbers_exact_beside_a_null(load_as, form):
    derive = {
        "last": "g % 10",
        "third": f"g == {LONG[2]}",
        "spelled": "'no ' + str(g + 1)",
        "kept": f"max(g, {LONG[4]}) - {LONG[1]}",
        "chosen": f"({LONG[1]} if a > 1 else None) % 10",
        "undefined": "g % 0",
    }
    X = load_as(form, {"g": LONG}, derive=derive, where=f"g != {LONG[5]}").X
    assert X["last"].fillna(0).tolist() == [0, 1, 2, 2, 3]
    assert X.third.tolist() == [False, False, True, True, False]
    assert X.spelled.dropna().tolist() == [f"no {g + 1}" for g in LONG[1:5]]
    assert X.kept.fillna(0).tolist() == [0, 2, 2, 2, 2]
    assert X.chosen.fillna(0).tolist() == [0, 0, 0, 1, 1]
    assert X.undefined.isna().all()


def test_unsigned_hashes_are_exact_in_expressions(load_as):
    hashes = pa.array([2**64 - 1, 2**64 - 2, None, 7], pa.uint64())
    for form in ("csv", "parquet", "jsonl"):
        X = load_as(form, {"g": hashes}, derive={"last": "g % 10"}, where=f"g != {2**64 - 2}").X
        assert X["last"].fillna(0).tolist() == [5, 0, 7]


def test_a_missing_code_rounds_no_long_number(load_as):
    data = load_as("parquet", {"g": [-1, *LONG[1:]]}, missing={"g": [-1, LONG[2]]})
    assert data.X.g.isna().tolist() == [True, False, True, True, False, False]


BERLIN = pd.date_range("2025-03-29 23:00", periods=6, freq="h", tz="Europe/Berlin")


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_dates_with_one_offset_keep_their_clock(load_as, form):
    seen = pd.date_range("2025-01-01", periods=6, freq="h", tz="America/St_Johns")
    columns = {"seen": seen, "same": seen.tz_convert("UTC"), "local": seen.tz_localize(None)}
    derive = {
        "h": "hour(seen)",
        "apart": "days(seen, same)",
        "beside": "days(seen, local)",
        "first": "min(seen, same)",
    }
    X = load_as(form, columns, derive=derive, where="seen >= '2025-01-01T05:30Z'").X
    assert X.h.tolist() == X.seen.dt.hour.tolist() == [2, 3, 4, 5]
    assert X.apart.tolist() == X.beside.tolist() == [0] * 4
    assert X["first"].tolist() == seen[2:].tolist()
    assert load_as(form, columns, where="seen >= '2025-01-01 03:00'").rows == 3


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_dates_across_the_start_of_summer_time(load_as, form):
    derive = {"h": "hour(seen)", "since": "round(24 * days(seen, '2025-03-29T22:00Z'))"}
    X = load_as(form, {"seen": BERLIN}, derive=derive, where="seen >= '2025-03-30'").X
    assert X.h.tolist() == [0, 1, 3, 4, 5]
    assert X.since.tolist() == [1, 2, 3, 4, 5]


def test_a_given_date_format_keeps_the_offset(load):
    text = "t,y\nWed Oct 10 20:19:24 -0330 2018,1\nThu Oct 11 01:00:00 -0330 2018,2\n"
    X = load(text, date_format="%a %b %d %H:%M:%S %z %Y", derive={"h": "hour(t)"}).X
    assert X.h.tolist() == [20, 1]


def test_a_zoned_constant_needs_a_zoned_column(problems):
    text = "t,y\n2025-01-01 10:00,1\n2025-01-02 10:00,2\n"
    assert "the column has none" in problems(text, where="t > '2025-01-01T00:00+09:00'")[0].message


@pytest.mark.parametrize(
    ("pattern", "cell", "date"),
    [
        ('"yy/MM/dd"', "21/03/02", "2021-03-02"),
        ("MM-dd-yyyy", "03-02-2021", "2021-03-02"),
        ("yyyyMMdd", "20210302", "2021-03-02"),
        ("\"d MMM yy 'at' hh:mm a\"", "'2 Mar 21 at 01:30 PM'", "2021-03-02 13:30"),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"", "2021-03-02T01:30:00.250+0900", "2021-03-02 01:30:00.25+09:00"),
        ("", "2021-03-02T01:30:00", "2021-03-02 01:30"),
    ],
)
def test_arff_dates_follow_their_declared_format(load, pattern, cell, date):
    text = f"@relation r\n@attribute d date {pattern}\n@attribute y real\n@data\n{cell},1\n?,2\n"
    dates = load(text, name="t.arff").X.d
    assert (str(dates[0]), dates.isna()[1]) == (str(pd.Timestamp(date)), True)


def test_arff_strings_of_digits_are_labels(load):
    text = "@relation r\n@attribute zip string\n@attribute y real\n@data\n007,1\n7,2\n"
    assert load(text, name="t.arff").X.zip.tolist() == ["007", "7"]


@pytest.mark.parametrize(
    ("name", "display_format", "number", "expected"),
    [
        ("t.dta", "%tdDD/NN/CCYY", 366, pd.Timestamp("1961-01-01")),
        ("t.dta", "%-td", -1, pd.Timestamp("1959-12-31")),
        ("t.dta", "%tcCCYY-NN-DD_HH:MM", 1_893_456_001_001, pd.Timestamp("2020-01-01 00:00:01.001")),
        ("t.dta", "%tC", 1_893_456_027_000, pd.Timestamp("2020-01-01")),
        ("t.dta", "%tw", 53, pd.Timestamp("1961-01-08")),
        ("t.dta", "%tm", 722, pd.Timestamp("2020-03-01")),
        ("t.dta", "%tq", -1, pd.Timestamp("1959-10-01")),
        ("t.dta", "%th", 3, pd.Timestamp("1961-07-01")),
        ("t.dta", "%ty", 2020, 2020),
        ("t.sav", "TIME8", 100_000, pd.Timedelta(seconds=100_000)),
        ("t.sav", "DTIME11", -90_000, pd.Timedelta(hours=-25)),
        ("t.sav", "MTIME8.2", 90.5, pd.Timedelta(seconds=90.5)),
        ("t.sav", "MOYR8", 13_797_216_000, pd.Timestamp("2020-01-01")),
        ("t.xpt", "MONYY7.", 366, pd.Timestamp("1961-01-01")),
        ("t.xpt", "DTDATE9.", 86_400, pd.Timestamp("1960-01-02")),
        ("t.xpt", "TIME8.", 100_000, pd.Timedelta(seconds=100_000)),
    ],
)
def test_a_display_format_makes_dates_and_durations(load, tmp_path, name, display_format, number, expected):
    write = {"t.dta": pyreadstat.write_dta, "t.sav": pyreadstat.write_sav, "t.xpt": pyreadstat.write_xport}
    frame = pd.DataFrame({"x": [number, np.nan], "y": [1, 2]})
    write[name](frame, tmp_path / name, variable_format={"x": display_format})
    x = load(None, name=name).X.x
    assert (x[0], x.isna()[1]) == (expected, True)


@pytest.mark.parametrize("name", ["t.sav", "t.dta"])
def test_two_codes_with_one_label_stay_apart(load, tmp_path, name):
    write = pyreadstat.write_sav if name == "t.sav" else pyreadstat.write_dta
    labels = {"job": {1: "nurse", 8: "other", 9: "other"}}
    write(pd.DataFrame({"job": [1, 8, 9], "y": [1, 2, 3]}), tmp_path / name, variable_value_labels=labels)
    data = load(None, name=name)
    assert data.X.job.tolist() == ["nurse", "other (8)", "other (9)"]
    assert "'other (8)'" in data.notes[0]
    assert load(None, name=name, missing=["other"]).X.job.isna().tolist() == [False, True, True]


@pytest.mark.parametrize("gap", ["\t", "  \t", "\t "])
@pytest.mark.parametrize(
    "keys", [{"names": ["y", "size", "n", "name"]}, {"header": False, "target": "c1"}, {}]
)
def test_spaces_then_a_tab_before_a_quoted_name(load, gap, keys):
    header = "" if keys else f"y   size   n{gap}name\n"
    rows = [f'{i}   {90 + i}.0   {i % 3}{gap}"van\t{i}{" xl" * (i % 2)}"\n' for i in range(9)]
    assert load(header + "".join(rows), **keys).X.iloc[1].tolist() == [91, 1, "van\t1 xl"]


def test_a_tab_after_a_comma_hides_no_quote(load):
    assert load('y,name\n1, \t"a, b"\n2,\t"c"\n').X.name.tolist() == ["a, b", "c"]


def test_spaces_within_the_cells_of_a_tabbed_file_separate_nothing(load):
    text = "".join(f"Model {i}\t{i}\t{i % 2}\n" for i in range(9))
    assert load(text, header=False, target="c3").X.c1[1] == "Model 1"


def test_digits_that_json_lines_holds_as_text_are_noted(load_as):
    columns = {"n": ["10", None, "30"]}
    assert "data.types can make it numeric" in load_as("jsonl", columns).notes[0]
    assert load_as("jsonl", columns, types={"n": "numeric"}).X.n.sum() == 40
