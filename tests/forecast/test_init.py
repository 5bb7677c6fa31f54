import numpy as np
import pandas as pd
import pytest

import declcv
from declcv.starter.draft import draft_spec
from declcv.starter.search_sections import Wishes
from tests.forecast.panels import sales
from tests.support import run


def drafted(frame):
    return draft_spec(frame, "y", Wishes(models=["Ridge"]), {})


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y %b", "%Y-%m"])
def test_a_panel_becomes_a_forecast(tmp_path, spelling):
    frame = sales().assign(shop=lambda frame: frame["shop"].map({"a": 3, "b": 1, "c": 8}))
    frame.rename(columns={"shop": "shop_id"}).to_csv(
        tmp_path / "sales.csv", index=False, date_format=spelling
    )
    draft = draft_spec(tmp_path / "sales.csv", "y", Wishes(models=["Ridge"]), {})
    data = draft.document["data"]
    assert (data["time"], data["groups"]) == ("month", "shop_id")
    assert data["forecast"] == {"horizon": 1, "season": 12}
    assert data["derive"]["lag_12"] == "lag(y, 12)"
    assert "TargetEncoder" not in draft.text
    report = run(draft.document, overrides={"search.n": 1}).report
    assert report.data.features["shop_id"] == "categorical"
    assert report.metric == "mase"
    assert [
        check
        for check in report.checks
        if check.id in ("target-leak", "id-column") and check.status == "warn"
    ] == []


@pytest.mark.parametrize(("frequency", "season"), [("D", 7), ("B", 5), ("h", 24), ("QS", 4), ("YS", None)])
def test_the_season_follows_the_step(frequency, season):
    times = pd.date_range("1900-01-01", periods=120, freq=frequency)
    frame = pd.DataFrame({"at": times, "y": np.random.default_rng(0).normal(size=120).cumsum()})
    data = declcv.init(frame, target="y", models="Ridge").data
    assert (data.time, data.groups, data.forecast.season) == ("at", None, season)


def test_dated_rows_that_dont_follow_each_other_are_no_series():
    frame = sales().assign(y=np.random.default_rng(0).normal(size=180))
    assert "forecast" not in drafted(frame).document["data"]
    assert "# time: month" in drafted(frame).text
    assert "forecast" not in drafted(pd.concat([sales(), sales(seed=1)], ignore_index=True)).document["data"]


def yearly_panel(years, series=40):
    """Series that each rise steadily, with noise."""
    step = np.tile(np.arange(years), series)
    names = np.repeat([f"region {i}" for i in range(series)], years)
    noise = np.random.default_rng(0).normal(size=len(step))
    return pd.DataFrame({"region": names, "year": 2000 + step, "y": 100 + 3 * step + noise})


@pytest.mark.parametrize("years", [12, 14, 20, 29])
def test_many_short_series_become_a_forecast_that_runs(years):
    frame = yearly_panel(years)
    document = drafted(frame).document
    assert (document["data"]["time"], document["data"]["groups"]) == ("year", "region")
    assert document["validation"] == {"n_splits": 5, "test_size": years // 10}
    report = run(document, frame, overrides={"search.n": 2}).report
    assert (report.metric, report.estimate.kind) == ("mase", "nested")


@pytest.mark.parametrize(("years", "series"), [(11, 40), (29, 9), (29, 1)])
def test_few_or_very_short_series_are_no_forecast(years, series):
    assert "forecast" not in drafted(yearly_panel(years, series)).document["data"]


def test_init_names_the_columns_that_a_forecast_takes_as_known():
    assert drafted(sales()).notes == []
    (note,) = drafted(sales().assign(visitors=np.arange(180) % 7 + 0.5)).notes
    assert note.startswith("the forecast takes 'visitors' as known a step ahead")


def test_no_drafted_lag_is_missing_in_the_rows_that_are_kept():
    for frame in (yearly_panel(20), sales()):
        result = run(drafted(frame).document, frame, overrides={"search.n": 1})
        assert result.experiment.data.X.notna().all(axis=None)
