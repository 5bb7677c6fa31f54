"""Any rows of the training table, saved in any format that can hold them, give the features that it had."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from declcv.data import Schema, load_dataset, read_new
from declcv.spec.models.data import DataSpec
from declcv.targets import Number

ROWS = 12
CODES = {1: "low", 2: "high", 8: "other", 9: "other"}


def cycled(values, dtype=None):
    return pd.Series([values[row % len(values)] for row in range(ROWS)], dtype=dtype)


def times(zone=None):
    """Noon in UTC, every 40 days, so both in winter and in summer."""
    utc = pd.Series(pd.date_range("2024-01-13 12:00", periods=ROWS, freq="40D", tz="UTC"))
    return utc.dt.tz_convert(zone).mask(np.arange(ROWS) == 5)


COLUMNS = {
    "whole": cycled([1, -2, 300]),
    "whole_gaps": cycled([1, None, 300], "Int64"),
    "big": cycled([2**60 + 1, 2**60 + 2, 5]),
    "real": cycled([0.1, 2.0, np.nan, -1234.5]),
    "single": cycled([0.1, 0.7, 2, np.nan], "float32"),
    "flag": cycled([True, False, False]),
    "flag_gaps": cycled([True, None, False], object),
    "label": cycled(["a", "Zoë", None, "b c"], "str"),
    "code": cycled(["007", "A1", "B2", "1.50", "TRUE", "x"], "str"),
    "spaced": cycled([" own", " rent", "other "], "category"),
    "ordered": cycled(["lo", "hi", None], pd.CategoricalDtype(["lo", "mid", "hi"], ordered=True)),
    "numbered": cycled([30, 10, 20], "category"),
    "band": pd.cut(cycled([1.5, 5, 9]), 3),
    "prose": pd.Series([f"a note of several words on row number {row}" for row in range(ROWS)]),
    "local": times(),
    "zoned": times("Europe/Oslo"),
    "duration": pd.to_timedelta(cycled([90, 1500, None]), unit="min"),
    "labelled": cycled([1, 2, 8, 9]),
    "part_labelled": cycled([1, 2, 3]),
}
DERIVED = {
    "local": "hour(local)",
    "zoned": "hour(zoned)",
    "single": "single >= 0.7",
    "whole_gaps": "str(whole_gaps) + 'x'",
    "flag_gaps": "str(flag_gaps) + 'x'",
    "big": "big % 10",
    "spaced": "spaced == ' own'",
}


def value_labels(frame):
    return {name: CODES for name in frame if name.endswith("labelled")}


def as_text(frame):
    """The frame for a format that has no categories, and takes single precision as it prints."""
    frame = frame.copy()
    for name, values in frame.items():
        if values.dtype == "category":
            frame[name] = values.astype("str" if name != "numbered" else int)
        elif values.dtype == "float32":
            frame[name] = values.astype("str").astype(float)
    return frame


def write_json_lines(frame, path):
    def plain(cell):
        return cell.item() if isinstance(cell, np.generic) else str(cell)

    records = as_text(frame).astype(object).where(frame.notna(), None).to_dict("records")
    path.write_text("".join(json.dumps(record, default=plain) + "\n" for record in records))


def write_statistical(write):
    def save(frame, path):
        frame = as_text(frame)
        for name in frame.columns.intersection(["flag", "flag_gaps", "whole_gaps"]):
            frame[name] = frame[name].astype(float)
        for name in frame.select_dtypes("str"):
            frame[name] = frame[name].fillna("").astype(object)
        write(frame, path, variable_value_labels=value_labels(frame))

    return save


NOT_IN_DOUBLES = {"big", "zoned", "duration"}
FORMATS = {
    "frame": (None, set()),
    "csv": (lambda frame, path: frame.to_csv(path, index=False), set()),
    "txt": (lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","), set()),
    "parquet": (lambda frame, path: frame.to_parquet(path), {"band"}),
    "feather": (lambda frame, path: frame.to_feather(path), {"band"}),
    "jsonl": (write_json_lines, set()),
    "xlsx": (lambda frame, path: as_text(frame).to_excel(path, index=False), NOT_IN_DOUBLES),
    "dta": (write_statistical(pyreadstat.write_dta), NOT_IN_DOUBLES),
    "sav": (write_statistical(pyreadstat.write_sav), NOT_IN_DOUBLES),
}
"""How each format is written, and the columns that it can't hold."""


def saved(frame, format, path):
    write = FORMATS[format][0]
    if write is None:
        return frame
    path = path.with_suffix(f".{format}")
    write(frame, path)
    return path


def as_objects(values):
    return [None if pd.isna(value) else value for value in values.astype(object)]


def assert_same_features(found, trained):
    assert list(found) == list(trained)
    for name, expected in trained.items():
        assert as_objects(found[name]) == as_objects(expected), name
        if (
            isinstance(expected.dtype, np.dtype) and expected.dtype != object
        ) or expected.dtype == "category":
            assert found[name].dtype == expected.dtype, name
        if expected.dtype == "category":
            assert found[name].cat.codes.tolist() == expected.cat.codes.tolist(), name


def check(first, second, names, rows):
    table = pd.DataFrame({name: COLUMNS[name] for name in names}).assign(y=np.arange(ROWS) / 4)
    derive = {f"from_{name}": DERIVED[name] for name in names if name in DERIVED}
    with TemporaryDirectory() as folder:
        training = saved(table, first, Path(folder, "first"))
        later = saved(table.iloc[rows].reset_index(drop=True), second, Path(folder, "second"))
        paths = {
            key: str(data) for key, data in (("path", training), ("test", later)) if isinstance(data, Path)
        }
        dataset = load_dataset(
            DataSpec(target="y", derive=derive, **paths),
            folder=Path(),
            frame=None if "path" in paths else training,
            test_frame=None if "test" in paths else later,
            target=Number(),
        )
        trained = dataset.X.iloc[rows].reset_index(drop=True)
        assert_same_features(dataset.test.X, trained)
        schema = Schema.model_validate_json(dataset.schema.model_dump_json())
        assert_same_features(read_new(schema, later).X, trained)


def held_by(*formats):
    return [name for name in COLUMNS if not any(name in FORMATS[format][1] for format in formats)]


@pytest.mark.parametrize("second", FORMATS)
@pytest.mark.parametrize("first", FORMATS)
def test_every_type_in_every_pair_of_formats(first, second):
    check(first, second, held_by(first, second), [0, 3, 5, 6])


@settings(max_examples=60)
@given(st.sampled_from(list(FORMATS)), st.sampled_from(list(FORMATS)), st.data())
def test_any_rows_in_any_format(first, second, data):
    names = data.draw(st.lists(st.sampled_from(held_by(first, second)), min_size=1, max_size=6, unique=True))
    rows = data.draw(st.lists(st.integers(0, ROWS - 1), min_size=1, max_size=3))
    check(first, second, names, rows)
