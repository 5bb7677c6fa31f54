import gzip
import subprocess
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest

CLEAN = "size,n,city,y\n4.58,1,São Paulo,10.5\n2.25,2,None,4.25\n,3,NA,8.75\n6.1,4,Oslo,11.5\n"
HEADER, BODY = CLEAN.split("\n", 1)
EUROPE = CLEAN.replace(",", ";").replace(".", ",")


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def quote_all(separator, quote='"'):
    return each_line(lambda line: separator.join(quote + cell + quote for cell in line.split(",")))


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPE,
    "quoted decimal commas": quote_all(",").replace(".", ","),
    "sep line": "sep=;\n" + EUROPE,
    "byte-order mark": "\ufeff" + CLEAN,
    "byte-order mark and quotes": "\ufeff" + quote_all(","),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "single quotes": quote_all(",", "'"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": quote_all(", "),
    "title": "Sales, 2025\n\n" + CLEAN,
    "title in cells": "Sales,,,\n,,,\n" + CLEAN,
    "title that is the target": "y\n" + CLEAN,
    "metadata": "Exported,2025-01-01\nBy,Ann\n" + CLEAN,
    "long title": "Sales by size, city, and year\n\n" + CLEAN,
    "title as wide as the table": "# By size, city, year, and more\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + "   \n",
    "bare separators": CLEAN + ",,,\n,,\n",
    "trailing separator": each_line(lambda line: line + ","),
    "trailing separator in rows": HEADER + "\n" + each_line(lambda line: line + ",", BODY),
    "trailing separator in header": HEADER + ",\n" + BODY,
    "row numbers": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "header spelling": "SIZE , N,City, Y\n" + BODY,
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "marker": CLEAN.replace("\n,3", "\n#N/A,3"),
}


@pytest.mark.parametrize("form", SAME)
def test_same_result_as_the_clean_file(load, form):
    data = load(SAME[form], features=["size", "n", "city"])
    expected = {
        "size": [4.58, 2.25, np.nan, 6.1],
        "n": [1, 2, 3, 4],
        "city": ["São Paulo", "None", "NA", "Oslo"],
    }
    pd.testing.assert_frame_equal(data.X, pd.DataFrame(expected), check_exact=True)
    assert data.y.tolist() == [10.5, 4.25, 8.75, 11.5]
    assert load(SAME[form]).fingerprint == load(CLEAN).fingerprint


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (gzip.compress(CLEAN.encode(), mtime=0), {"name": "t.CSV.GZ"}),
        (CLEAN, {"name": "данные 1.TXT"}),
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (CLEAN.replace(",", "~"), {"separator": "~"}),
        (CLEAN.replace(",", "\t"), {"separator": "\\t"}),
        ('a,"b,c,y\n' + CLEAN, {"skip_rows": 1}),
    ],
)
def test_names_and_overrides(load, content, keys):
    assert load(content, **keys).fingerprint == load(CLEAN).fingerprint


def test_reading_is_recorded(load):
    data = load("Sales\n\n" + EUROPE)
    assert data.reading == {
        "format": "csv",
        "encoding": "utf-8",
        "separator": ";",
        "skip_rows": 2,
        "decimal": ",",
    }
    assert "'Sales'" in data.notes[0]
    assert "'NA', 'None'" in data.notes[1]


def test_place_counts_titles_blank_lines_and_quoted_line_breaks(load):
    data = load('Title\n\nnote,X,y\n"a\nb",1,2\n\n,,\n"c,\nd", 34,5\n', features=["note", "x"])
    place = data.place(1, "x")
    assert (place.line, place.column, place.text, place.width) == (9, 5, 'd", 34,5', 2)
    assert data.X["note"].tolist() == ["a\nb", "c,\nd"]


@pytest.mark.parametrize(
    ("content", "line", "says"),
    [
        (CLEAN + "1,2,Rio, RJ,3\n", 6, "5 cells, but the header has 4"),
        (CLEAN.replace("2,None,", ""), 3, "2 cells, but the header has 4"),
        (CLEAN + "Source: us", 6, "1 cell,"),
        (HEADER + "\n" + each_line(lambda line: "r," + line, BODY), 2, "5 cells"),
        ("x,y,\n1,2,\n3,4,5\n", 3, "no name"),
        ('y,x\n1,a\n2,"b\n3,c\n4,d\n', 3, "quote is not closed"),
        ('y,x\n1,"a\n2,b\n3,"c\n4,d\n', 2, "quote is not closed"),
        (CLEAN + "Total,10,,35\n", 6, "totals"),
        (CLEAN + ",10,,35\n", 6, "totals"),
        (HEADER + "\nm2,,,EUR\n" + BODY, 2, "units"),
        ("x, x,y\n1,2,3\n", 1, "both named 'x'"),
        (HEADER + "\n", 1, "no rows"),
        (" \n", None, "empty"),
        (CLEAN.encode("cp1252"), 2, "data.encoding"),
        (CLEAN.encode("utf-16"), 1, "data.encoding"),
        ("x,y\n" + "a,1\nb,2\n" * 50 + "c\0d,3\n", 102, "NUL"),
        (("x,y\n" + "a,1\nb,2\n" * 5000 + "é,3\n").encode("cp1252"), 10002, "0xe9"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_problems_in_the_file(problems, content, line, says):
    problem = problems(content)[0]
    assert problem.place.line == line
    assert says in str(problem)
    assert problem.hint


def test_a_label_named_total_is_not_a_totals_row(load):
    assert load("x,y\npartial,1\nnone,5\ntotal,2\n").rows == 3


def test_a_row_of_data_is_not_taken_for_the_header(problems):
    assert "no column 'y'" in problems("vote,party\nn,a\ny,b\nn,c\n")[0].message


@pytest.mark.parametrize(
    "keys",
    [{"encoding": "utf-9"}, {"separator": ";;"}, {"skip_rows": 99}, {"date_format": "%Q"}, {"path": "u.csv"}],
)
def test_problems_in_the_spec_have_a_key(problems, keys):
    (problem,) = problems(CLEAN, **keys)
    assert (problem.key, problem.place) == (("data", *keys), None)


def test_repeated_problems_are_counted(problems):
    found = problems(CLEAN + "1,2\n" * 2 + BODY * 5 + "1,2\n" * 8)
    assert len(found) == 3
    assert "7 more" in found[-1].message


def test_late_cells_of_a_long_file_decide_too(load, problems):
    rows = "".join(f"{i},{i},{i % 7}\n" for i in range(60_000))
    data = load(f"x,z,y\n{rows}1.5,NA,1\n")
    assert data.X.iloc[-1].tolist() == pytest.approx([1.5, np.nan], nan_ok=True)
    (problem,) = problems(f"x,z,y\n{rows}1,NA,1\n1,soon,1\n")
    assert (problem.place.line, problem.place.column) == (60_003, 3)


def test_a_plain_file_imports_no_other_reader(tmp_path):
    (tmp_path / "t.csv").write_text(EUROPE, encoding="utf-8")
    code = (
        "import sys, pathlib; from declcv.data import load_dataset;"
        "from declcv.spec.models.data import DataSpec;"
        "from declcv.targets import Number;"
        "load_dataset(DataSpec(path='t.csv', target='y'), folder=pathlib.Path(), target=Number());"
        "print({'clevercsv', 'python_calamine', 'pyarrow.parquet', 'sklearn.datasets'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "set()"
