"""The formats in which tables are published."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tests.support import run, spec_of, table


def arff(frame):
    types = {"f": "real", "i": "integer", "M": 'date "yyyy-MM-dd"'}
    heading = [f"@ATTRIBUTE '{name}' {types.get(frame[name].dtype.kind, 'string')}" for name in frame]
    rows = frame.to_csv(header=False, index=False, na_rep="?", quotechar="'")
    return "\n".join(["% A comment", "@relation r", *heading, "", "@DATA", rows])


def test_the_same_table_gives_the_same_report_in_every_format(tmp_path):
    frame = (
        table(40, 2)
        .round(6)
        .assign(
            n=np.arange(40) % 7,
            hole=np.resize([1.5, np.nan, 0], 40),
            city=np.resize(["São Paulo", "a, b", "c"], 40),
            day=pd.date_range("2024-01-01", periods=40),
        )
    )
    writers = {
        **{
            f"t.csv{suffix}": lambda path: frame.to_csv(path, index=False)
            for suffix in ("", ".zip", ".bz2", ".xz")
        },
        "t.txt": lambda path: frame.to_csv(path, sep="\t", index_label=False),
        "t.xlsx": lambda path: frame.to_excel(path, index=False),
        "t.parquet": frame.to_parquet,
        "t.feather": frame.to_feather,
        "t.jsonl.gz": lambda path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
        "t.arff": lambda path: path.write_text(arff(frame), encoding="utf-8"),
        "t.dta": lambda path: frame.to_stata(
            path, write_index=False, version=118, convert_dates={"day": "td"}
        ),
        "t.sav": lambda path: pyreadstat.write_sav(frame, path),
        "t.xpt": lambda path: pyreadstat.write_xport(frame, path),
    }
    branches = [
        {"select": "numeric", "steps": ["SimpleImputer"]},
        {"select": "categorical", "steps": ["OneHotEncoder"]},
    ]
    reports = {}
    for name, write in writers.items():
        write(tmp_path / name)
        data = {
            "path": str(tmp_path / name),
            "where": "n > 0",
            "derive": {"w": "weekday(day)"},
            "drop": "day",
        }
        spec = spec_of("RidgeClassifier", data, pipeline=[{"columns": branches}], validation={"n_splits": 2})
        reports[name] = run(spec).report.model_dump(
            exclude={"spec": {"data": {"path"}}, "data": {"reading", "notes"}}
        )
    assert [name for name, report in reports.items() if report != reports["t.csv"]] == []


@pytest.mark.parametrize("name", ["t.sav", "t.dta"])
def test_value_labels_and_missing_codes(load, tmp_path, name):
    frame = pd.DataFrame({"sex": [1, 2, 9], "age": [30, 99, 41], "pay": [1.5, -1, 2], "y": [1, 2, 3]})
    labels = {"sex": {1: "male", 2: "female", 9: "unknown"}, "age": {99: "refused"}}
    if name == "t.sav":
        pyreadstat.write_sav(
            frame, tmp_path / name, variable_value_labels=labels, missing_ranges={"pay": [-1]}
        )
    else:
        frame = frame.assign(pay=[1.5, "a", 2.0])
        pyreadstat.write_dta(
            frame, tmp_path / name, variable_value_labels=labels, missing_user_values={"pay": ["a"]}
        )
    data = load(None, name=name)
    assert data.X.fillna(0).to_dict("list") == {
        "sex": ["male", "female", "unknown"],
        "age": [30, 99, 41],
        "pay": [1.5, 0, 2],
    }
    assert "is 'refused'" in data.notes[0]
    X = load(None, name=name, missing={"sex": 9, "age": 99}).X
    assert X[["sex", "age"]].isna().to_dict("list") == {
        "sex": [False, False, True],
        "age": [False, True, False],
    }


def test_arff_declares_its_types(load, problems):
    text = '@relation r\n@attribute k{1,2}\n@attribute "a b" string\n@attribute y REAL\n'
    text += "@data\n1, 'it\\'s, %' ,1 % so\n%\n2,?,2\n"
    data = load(text, name="t.arff")
    assert (data.kinds["k"], data.X["a b"].fillna("").tolist(), data.y.tolist()) == (
        "categorical",
        ["it's, %", ""],
        [1, 2],
    )
    assert [problems(text + row, name="t.arff")[0].place.line for row in ("1,a\n", "1,a,b\n", "{0 1}\n")] == [
        9
    ] * 3


def test_a_zip_holds_one_table_besides_its_notes(load, problems, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        for name in ("set/", "set/t.data", "set/t.names", "README.txt", "__MACOSX/set/._t.data"):
            archive.writestr(name, "x,y\n1,2\n3,4\n" if name == "set/t.data" else "")
    assert load(None, name="t.zip").rows == 2
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("u.csv", "x,y\n")
    assert "2 tables: 'set/t.data' and 'u.csv'" in problems(None, name="t.zip")[0].message


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("t.rds", b"\x1f\x8b", "R's own format (.rds) is not supported"),
        ("t.tar.gz", b"\x1f\x8b", "(.tar) is not supported"),
        ("t.json", b"[]", "JSON (.json) is not supported"),
        ("t.csv", gzip.compress(b"x,y\n", mtime=0), "it is compressed (.gz)"),
        ("t.jsonl", b"[1", "not JSON Lines"),
        ("t.arff", b"x,y\n", "not ARFF"),
        *(
            (f"t.{suffix}", b"x,y\n1,2\n", "can't read")
            for suffix in ["zip", "bz2", "xz", "feather", "dta", "sav", "xpt", "sas7bdat"]
        ),
    ],
)
def test_a_format_that_cannot_be_read_is_named(problems, name, content, says):
    assert says in problems(content, name=name)[0].message


@pytest.mark.parametrize("name", ["t.csv.zip", "t.jsonl.gz", "t.parquet"])
def test_the_limit_on_unpacked_size_covers_each_kind_of_packing(problems, tmp_path, monkeypatch, name):
    monkeypatch.setattr("declcv.data.read.datafile._ALWAYS", 0)
    monkeypatch.setattr("declcv.data.read.datafile._RATIO", 10)
    frame = pd.DataFrame({"x": np.zeros(50_000), "y": 1})
    frame.to_parquet(tmp_path / name) if name == "t.parquet" else frame.to_csv(tmp_path / name, index=False)
    assert "unpacks to more than" in problems(None, name=name)[0].message
