import numpy as np
import pandas as pd
import pytest

import declcv
from declcv.review.diff import Diff
from declcv.review.stored_report import StoredReport
from tests.forecast.panels import LAGS, forecast_spec, sales, shifted
from tests.support import assert_close, folds, refusal, run


def by_fold(errors, result):
    rows = result.predictions.set_index("row")
    return errors[rows.index].groupby(rows["fold"]).mean()


def errors_of(result):
    rows = result.predictions.set_index("row")
    return (rows["actual"] - rows["predicted"]).abs()


def leak_check(result):
    return next(check for check in result.report.checks if check.id == "target-leak")


@pytest.mark.parametrize(
    ("forecast", "lag", "words"),
    [
        ({"horizon": 1}, 1, "the value 1 step earlier"),
        ({"horizon": 3, "season": 12}, 12, "the latest known value of the same season"),
        ({"horizon": 15, "season": 12}, 24, "the latest known value of the same season"),
    ],
)
def test_the_baseline_is_the_best_naive_forecast(forecast, lag, words):
    frame = sales(84)
    data = {"forecast": forecast, "derive": {"far": "lag(y, 24)"}, "where": "present(far)"}
    result = run(forecast_spec(data=data, metrics=["mae"]), frame)
    assert result.report.baseline.strategy == words
    assert_close(
        result.report.baseline.metrics["mae"].folds, by_fold((frame["y"] - shifted(frame, lag)).abs(), result)
    )


def test_across_a_gap_the_baseline_takes_the_latest_value_even_if_where_leaves_it_out():
    whole = sales()
    frame = whole.drop([175, 176]).reset_index(drop=True)
    data = {
        "forecast": {"horizon": 1},
        "where": "present(year_ago) and month(month) != 3",
        "features": ["year_ago"],
    }
    result = run(forecast_spec(data=data, metrics=["mae"]), frame)
    assert_close(
        result.report.baseline.metrics["mae"].folds, by_fold((frame["y"] - shifted(frame, 1)).abs(), result)
    )


def test_the_baseline_of_classes_is_the_earlier_class():
    frame = sales().assign(y=lambda frame: np.where((frame.index % 60 // 9) % 2, "busy", "quiet"))
    derive = {"before": "lag(y, 1) == 'busy'"}
    data = {"forecast": None, "derive": derive, "where": "present(lag(y, 1))"}
    result = run(forecast_spec("GaussianNB", data, metrics=["accuracy"]), frame)
    assert_close(
        result.report.baseline.metrics["accuracy"].folds, by_fold(frame["y"] == shifted(frame, 1), result)
    )


@pytest.mark.parametrize("season", [12, None])
@pytest.mark.parametrize("weighted", [False, True])
def test_mase_scales_each_series_by_its_own_training_rows(season, weighted):
    frame = sales().assign(w=lambda frame: 1.0 + weighted * (frame.index % 3))
    data = {"forecast": {"horizon": 3, "season": season}, "weights": "w"}
    result = run(forecast_spec(data=data, metrics=["mase"]), frame)
    frame["naive"] = (frame["y"] - shifted(frame, season or 1)).abs() * frame["w"]
    expected = []
    for _, tested in frame.loc[errors_of(result).index].groupby(result.predictions["fold"].to_numpy()):
        known = frame["month"].between("2019-01-01", tested["month"].min() - pd.DateOffset(months=3))
        sums = frame[known].groupby("shop")[["naive", "w"]].sum()
        scaled = errors_of(result)[tested.index] / tested["shop"].map(sums["naive"] / sums["w"])
        expected.append(np.average(scaled, weights=tested["w"]))
    assert_close(folds(result), expected)


def test_mase_is_by_series_without_a_forecast_too():
    frame = sales().assign(x=lambda frame: np.log(frame["y"]))
    data = {"forecast": None, "derive": None, "where": None}
    result = run(forecast_spec(data=data, metrics=["mase"], validation={"scheme": "holdout"}), frame)
    scales = (
        (frame["y"] - shifted(frame, 1)).abs().drop(errors_of(result).index).groupby(frame["shop"]).mean()
    )
    assert_close(folds(result), [(errors_of(result) / frame["shop"].map(scales)).mean()])


def test_the_cache_knows_the_season(tmp_path):
    def score(season, cache):
        spec = forecast_spec(data={"forecast": {"horizon": 3, "season": season}}, metrics=["mase"])
        return folds(run(spec, sales(), cache=cache))

    assert score(12, tmp_path) != score(6, tmp_path) == score(6, False)


def test_smape():
    frame = sales()
    result = run(forecast_spec(metrics=["smape"]), frame)
    rows = result.predictions.set_index("row")
    expected = 2 * errors_of(result) / (rows["actual"].abs() + rows["predicted"].abs())
    assert_close(folds(result), by_fold(expected, result))


def test_the_report_scores_each_series_and_period():
    frame = sales()
    result = run(forecast_spec(metrics=["r2", "mae"]), frame)
    errors = errors_of(result)
    naive = (frame["y"] - shifted(frame, 12)).abs()[errors.index]
    assert result.by_series["series"].tolist() == ["a", "b", "c"]
    for table, column in ((result.by_series, "shop"), (result.by_period, "month")):
        assert_close(table["score"], errors.groupby(frame[column]).mean())
        assert_close(table["baseline"], naive.groupby(frame[column]).mean())
    assert "3 steps ahead; mae beats" in str(result)
    lines = result.plot("forecast-series-worst").axes[0].lines
    worst = result.by_series.set_index("series").eval("score / baseline").idxmax()
    assert_close(lines[0].get_ydata(), frame["y"][frame["shop"] == worst][-12:])
    assert [line.get_label() for line in lines] == ["actual", "forecast", "baseline"]


def test_honest_lags_and_the_series_id_are_no_leak():
    spec = forecast_spec("DummyRegressor", {"features": ["shop", "town", *LAGS]})
    assert leak_check(run(spec, sales().assign(town=lambda frame: frame["shop"] + "ton"))).status == "pass"


def handmade(**features):
    frame = sales()
    return frame.assign(
        **{name: frame.groupby("shop")["y"].transform(make) for name, make in features.items()}
    )


HANDMADE = {"forecast": None, "derive": None, "where": "present(made)"}


def test_a_handmade_lag_is_named_and_becomes_the_baseline():
    frame = handmade(made=lambda y: y.shift(1))
    validation = {"n_splits": 2, "test_size": 6, "gap": 11}
    result = run(forecast_spec(data=HANDMADE, validation=validation, metrics=["mae"]), frame)
    message = leak_check(result).message
    assert message.startswith("'made' is the target at lag 1.")
    assert "forecast.horizon" in message
    assert_close(
        result.report.baseline.metrics["mae"].folds, by_fold((frame["y"] - frame["made"]).abs(), result)
    )


def test_a_handmade_lag_must_respect_a_stated_horizon():
    data = HANDMADE | {"forecast": {"horizon": 3}}
    for make in (lambda y: y.shift(2), lambda y: y.shift(2).rolling(3).mean().round(3)):
        assert "from 2 steps back" in refusal(forecast_spec(data=data), handmade(made=make))
    assert leak_check(run(forecast_spec(data=data), handmade(made=lambda y: y.shift(3)))).status == "pass"


def test_a_lag_of_a_copy_of_the_target_must_respect_the_horizon():
    data = {"derive": {"year_ago": "lag(cents, 1) / 100"}, "features": ["year_ago"]}
    assert "from 1 step back" in refusal(forecast_spec(data=data), handmade(cents=lambda y: 100 * y))


@pytest.mark.parametrize("window", [1, 3, 12])
def test_a_feature_that_holds_the_present_is_still_a_leak(window):
    frame = handmade(made=lambda y: y.rolling(window).mean(), honest=lambda y: y.shift(3).bfill())
    data = HANDMADE | {"forecast": {"horizon": 3}}
    check = leak_check(run(forecast_spec(data=data), frame))
    assert check.status == "warn"
    assert "'made'" in check.message
    assert "honest" not in check.message


def test_rare_events_that_are_unrelated_are_no_lag():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((600, 30)) < 0.03).astype(int).add_prefix("x")
    frame = frame.assign(day=np.arange(600), y=frame.pop("x0"))
    spec = declcv.load({"data": {"target": "y", "time": "day"}, "model": "Ridge"})
    assert leak_check(run(spec, frame)).status == "pass"


@pytest.mark.parametrize("search", [{}, {"select": "blend"}])
def test_diff_tests_mase_on_the_rows_of_a_hold_out(tmp_path, search):
    stored = []
    for alpha in 1, 1000:
        sections = {"grid": {"model.alpha": [alpha, 9 * alpha]}, "validation": {"scheme": "holdout"}}
        result = run(forecast_spec("Ridge", metrics=["mase"], search=search, **sections), sales())
        rows = result.predictions
        assert_close(
            [((rows["actual"] - rows["predicted"]).abs() / rows["mase_scale"]).mean()], folds(result)
        )
        stored.append(StoredReport.read(result.save(tmp_path / str(alpha), html=False)))
    low, high = Diff(*stored).paired("mase").interval
    assert low < stored[1].scores["mase"].mean - stored[0].scores["mase"].mean < high


def test_folds_in_time_that_lack_a_class_are_not_told_to_stratify():
    frame = pd.DataFrame({"x": np.arange(60) % 7, "day": range(60), "y": [0, 1] * 25 + [0] * 10})
    spec = {"data": {"target": "y", "time": "day"}, "model": "GaussianNB", "metrics": ["average_precision"]}
    message = refusal(spec, frame)
    assert "use fewer folds with a larger test_size" in message
    assert run(spec | {"validation": {"n_splits": 2, "test_size": 20}}, frame).report.passed
