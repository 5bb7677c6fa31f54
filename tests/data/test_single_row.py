"""The quick way for one row gives what `read_new` gives, or declines."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import declcv
from declcv.data import read_new
from declcv.data.single_row import RowReader

DERIVE = {
    "month": "month(day)",
    "age": "days(day, '2020-01-01')",
    "ratio": "real / whole",
    "large": "ratio > 1",
    "size": "'big' if whole > 3 else 'small'",
    "is_red": "colour == 'red'",
}
PLAIN = {"Id": 7, "real": 1.5, "whole": 4, "single": 0.1, "flag": True, "colour": "red", "grade": "a"}
PLAIN |= {"code": "007", "day": "2024-03-05"}
NUMBERS = [0, 3, -99, 2.5, 0.1, 1e300, 2**60, np.inf, np.nan, None, pd.NA, True, "3", "x", np.float32(0.1)]
LABELS = ["red", "a", "b", "new", " red", "", "?", "NA", "007", "7", "7.0", "true", "é", 7, None, np.nan]
DATES = ["2024-02-29 13:05", "2024-02-30", "05/03/2024", "2024-03-05T01:02:03+01:00", None, pd.NaT, 3]
DATES += [date(2021, 1, 2), datetime(2021, 1, 2, 3), pd.Timestamp("2021-01-02", tz="UTC")]
CELLS = dict.fromkeys(["real", "whole", "single", "flag"], NUMBERS) | {"day": DATES}
CELLS |= dict.fromkeys(["colour", "grade", "code"], LABELS)
CHANGES = st.lists(st.sampled_from([(name, cell) for name in CELLS for cell in CELLS[name]]), max_size=2)


@pytest.fixture(scope="module", params=["frame", "file"])
def schema(request, tmp_path_factory):
    frame = pd.DataFrame(
        {
            "Id": range(24),
            "real": np.linspace(0.5, 9, 24),
            "whole": np.arange(24) + 1,
            "single": np.linspace(0, 1, 24, dtype="float32"),
            "flag": [True, False] * 12,
            "colour": ["red", "green", "blue"] * 8,
            "grade": pd.Categorical(["b", "a"] * 12, ["b", "a"], ordered=True),
            "code": ["007", "x1", "8"] * 8,
            "day": pd.date_range("2023-01-01", periods=24, freq="17D"),
            "y": np.arange(24) / 7,
        }
    )
    data = {"target": "y", "id": "Id", "derive": DERIVE}
    if request.param == "file":
        path = tmp_path_factory.mktemp("rows") / "train.csv"
        frame.to_csv(path, index=False)
        data |= {"path": str(path), "missing": ["?", "-99"]}
        frame = None
    spec = {"data": data, "model": "DummyRegressor", "validation": {"n_splits": 2}}
    return declcv.validate(spec, data=frame, jobs=1, cache=False).experiment.data.schema


@settings(max_examples=150, deadline=None, derandomize=True)
@given(changes=CHANGES, as_frame=st.booleans())
def test_a_row_is_read_as_a_table_would_be_or_not_at_all(schema, changes, as_frame):
    cells = PLAIN | dict(changes)
    frame = pd.DataFrame([cells])
    row = RowReader(schema).read(frame if as_frame else cells)
    if row is not None:
        pd.testing.assert_frame_equal(row.X, read_new(schema, frame).X, check_exact=True)
        assert list(row.ids["Id"]) == [7]


@pytest.mark.parametrize("change", [{}, {"real": None}, {"whole": 2.5}, {"colour": "pink"}, {"other": []}])
def test_ordinary_rows_take_the_quick_way(schema, change):
    assert RowReader(schema).read(PLAIN | change) is not None


def test_a_row_that_lacks_a_column_is_left_to_the_error_of_a_table(schema):
    for name in ("day", "flag"):
        assert RowReader(schema).read({key: cell for key, cell in PLAIN.items() if key != name}) is None
