import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import declcv
from declcv.data import load_dataset
from declcv.errors import DataError
from declcv.spec.models.data import DataSpec
from declcv.targets import Classes, Number
from tests.forecast.panels import forecast_spec, sales, shifted
from tests.support import assert_close, refusal


def load(frame, derive, **keys):
    spec = DataSpec(**{"target": "y", "time": "month", "groups": "shop", "derive": derive} | keys)
    return load_dataset(spec, folder=None, frame=frame, target=Number())


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from(["mean", "sum", "min", "max", "std"]),
    st.integers(1, 20),
    st.integers(2, 20),
    st.sets(st.integers(16, 47), max_size=10),
)
def test_they_equal_pandas_on_the_complete_calendar(statistic, lag, window, absent):
    whole = sales(16).assign(x=lambda frame: frame["y"].where(frame.index != 5))
    known = whole["x"].where(~whole.index.isin(absent)).groupby(whole["shop"])
    expected = {
        "lagged": known.shift(lag),
        "twice": known.shift(lag + 2),
        "rolled": known.transform(lambda x: x.rolling(window).agg(statistic)),
        "both": known.transform(lambda x: x.shift(lag).rolling(window).agg(statistic)),
    }
    derive = {
        "lagged": f"lag(x, {lag})",
        "twice": "lag(lagged, 2)",
        "rolled": f"rolling_{statistic}(x, {window})",
        "both": f"rolling_{statistic}(lagged, {window})",
    }
    rows = whole.drop(absent).sample(frac=1, random_state=0)
    features = load(rows, derive, features=list(derive)).X
    np.testing.assert_allclose(features, pd.DataFrame(expected).loc[rows.index], rtol=1e-7)


def test_short_series_far_apart_in_time():
    frame = pd.DataFrame({"shop": np.arange(120) // 3, "month": np.arange(120), "y": np.arange(120.0) ** 2})
    assert_close(load(frame, {"before": "lag(y, 2)"}).X["before"], shifted(frame, 2))


def test_any_type_of_column_can_be_lagged():
    frame = sales(4).assign(
        word=list("pqrs") * 3,
        flag=[True, False] * 6,
        long=2**60 + np.arange(12),
        sent=lambda frame: frame["month"].dt.tz_localize("Europe/Paris"),
    )
    names = ["word", "flag", "long", "sent"]
    features = load(frame, {f"last_{name}": f"lag({name}, 1)" for name in names}).X
    for name in names:
        assert features[f"last_{name}"].isna().tolist() == [True, False, False, False] * 3
        assert features[f"last_{name}"][1:4].tolist() == frame[name][:3].tolist()


def test_lags_see_the_rows_that_where_leaves_out():
    frame = sales(20)
    data = load(frame, {"before": "lag(y, 1) * 2"}, where="month(month) != 5 and lag(y, 2) > 0")
    kept = (frame["month"].dt.month != 5) & (shifted(frame, 2) > 0)
    assert_close(data.X["before"], 2 * shifted(frame, 1)[kept])
    assert data.notes == ()


def test_the_time_and_the_series_may_be_derived():
    frame = sales(20)
    parts = frame.assign(year=frame["month"].dt.year, m=frame["month"].dt.month).drop(columns="month")
    derive = {"t": "12 * year + m", "series": "shop + '!'", "before": "lag(y, 1)"}
    assert_close(load(parts, derive, time="t", groups="series").X["before"], shifted(frame, 1))


def test_a_derived_target_is_missing_where_its_lag_is():
    frame = sales(20)
    derive = {"rose": "y > lag(y, 1)", "before": "lag(rose, 1)"}
    spec = DataSpec(target="rose", time="month", groups="shop", derive=derive, where="present(rose)")
    data = load_dataset(spec, folder=None, frame=frame, target=Classes())
    assert data.y.tolist() == (frame["y"] > shifted(frame, 1))[shifted(frame, 1).notna()].tolist()
    assert list(data.X) == ["before"]


def test_two_rows_of_a_series_at_one_time_are_an_error():
    frame = pd.concat([sales(6), sales(6)[7:8]], ignore_index=True)
    with pytest.raises(DataError, match="'shop' already has a row whose 'month' is '2018-02-01"):
        load(frame, {"before": "lag(y, 1)"})


@pytest.mark.parametrize(
    ("times", "is_even"),
    [
        (pd.date_range("2020-01-31", periods=30, freq="ME"), True),
        (pd.date_range("2020-03-20", periods=30, freq="D", tz="Europe/Paris"), True),
        (pd.date_range("2020-03-28", periods=30, freq="h", tz="Europe/Paris"), True),
        (pd.date_range("2020-01-01", periods=31, freq="MS").delete(9), False),
        (np.delete(np.arange(31), 9), False),
    ],
)
def test_uneven_steps_get_a_note(times, is_even):
    frame = pd.DataFrame({"month": times, "y": np.arange(30.0) % 7})
    notes = load(frame, {"before": "lag(y, 1)"}, groups=None).notes
    assert any("uneven" in note for note in notes) != is_even


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"derive": {"year_ago": "lag(y, 0)"}}, "a whole number from 1"),
        ({"derive": {"year_ago": "lag(y, -3)"}}, "a whole number from 1"),
        ({"derive": {"year_ago": "lag(y, y)"}}, "a whole number from 1"),
        ({"derive": {"year_ago": "lag(5, 3)"}}, "needs a column"),
        ({"derive": {"year_ago": "rolling_mean(shop, 3)"}}, "needs a number"),
        ({"derive": {"year_ago": "shift(y, 3)"}}, "write lag(x, steps)"),
        ({"time": None, "forecast": None}, "a lag needs a time order"),
        ({"time": None}, "'forecast' needs a time order"),
        ({"time": "year_ago"}, "can't be derived from one"),
        ({"test_derive": {"recent": "lag(y, 1)"}}, "test_derive can't look back"),
    ],
)
def test_misuse_is_named(data, message):
    assert message in refusal(forecast_spec(data=data), sales())


def test_the_groups_may_be_a_feature_only_if_the_folds_follow_time():
    frame = sales().assign(x=1.0)
    data = {"target": "y", "groups": "shop", "features": ["shop", "x"]}
    model = "DummyRegressor"
    assert list(declcv.load({"data": data | {"time": "month"}, "model": model}).load_data(frame)[0]) == [
        "shop",
        "x",
    ]
    assert "can't be a feature" in refusal({"data": data, "model": model}, frame)
