import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import declcv
from tests.forecast.panels import forecast_spec, sales, shifted
from tests.support import assert_close, cli, refusal, run

WHOLE = sales(66)
IS_PAST = WHOLE["month"] < "2023-01-01"


def expected_predictions():
    """What plain scikit-learn predicts for every row that has its lags, once fitted on the past."""
    recent = shifted(WHOLE, 3)
    level = recent.groupby(WHOLE["shop"]).transform(lambda y: y.rolling(4).mean())
    X = pd.DataFrame({"recent": recent, "level": level, "year_ago": shifted(WHOLE, 12)}).dropna()
    trained = X.index[IS_PAST[X.index]]
    model = LinearRegression().fit(X.loc[trained], WHOLE["y"][trained])
    return pd.Series(model.predict(X), X.index)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_the_test_table_continues_the_series(tmp_path, suffix):
    numbered = WHOLE.assign(shop=WHOLE["shop"].map({"a": 7, "b": 10, "c": 9}))
    numbered[IS_PAST].to_csv(tmp_path / "past.csv", index=False, date_format="%Y %b")
    later = (
        numbered[~IS_PAST].query("shop != 7").sample(frac=1, random_state=0).rename(columns={"y": "Sales"})
    )
    getattr(later, f"to_{suffix.replace('xlsx', 'excel')}")(tmp_path / f"later.{suffix}", index=False)
    data = {
        "path": str(tmp_path / "past.csv"),
        "test": str(tmp_path / f"later.{suffix}"),
        "test_derive": {"y": "Sales"},
    }
    test = run(forecast_spec(data=data, metrics=["mae", "mase"])).report.test
    errors = (WHOLE["y"] - expected_predictions()).abs()[later.index]
    scales = (WHOLE["y"] - shifted(WHOLE, 12)).abs()[IS_PAST].groupby(WHOLE["shop"]).mean()
    assert_close(test.metrics["mae"].mean, errors.mean())
    assert_close(test.metrics["mase"].mean, (errors / WHOLE["shop"].map(scales)).mean())
    assert test.notes == ["the final model's training rows end less than a horizon before 4 test rows"]


def test_test_rows_replace_the_training_tables_empty_future():
    spec = forecast_spec(data={"where": "present(y) and present(year_ago)"}, metrics=["mae"])
    test = run(spec, WHOLE.assign(y=WHOLE["y"][IS_PAST]), test=WHOLE[~IS_PAST]).report.test
    assert_close(test.metrics["mae"].mean, (WHOLE["y"] - expected_predictions()).abs()[~IS_PAST].mean())


def test_a_test_table_that_does_not_continue_is_refused():
    assert "not after the training rows" in refusal(forecast_spec(), WHOLE[IS_PAST], test=WHOLE)
    assert "no column 'shop'" in refusal(
        forecast_spec(), WHOLE[IS_PAST], test=WHOLE[~IS_PAST][["month", "y"]]
    )


def test_test_derive_cant_bring_the_target_inside_the_horizon():
    derive = {"year_ago": "lag(y, 12)", "last_price": "lag(price, 1)"}
    spec = forecast_spec(data={"derive": derive, "drop": ["price"], "test_derive": {"price": "y"}})
    priced = WHOLE.assign(price=np.arange(len(WHOLE)) % 5)
    assert "derived from the target" in refusal(spec, priced[IS_PAST], test=priced[~IS_PAST])


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forecast")
    WHOLE[IS_PAST].to_csv(folder / "past.csv", index=False)
    spec = forecast_spec(data={"path": "past.csv", "where": "present(y) and present(year_ago)"})
    (folder / "sales.yaml").write_text(json.dumps(spec))
    assert cli("fit", folder / "sales.yaml", "-o", folder / "sales.skops", "--jobs", 1).exit_code == 0
    return folder / "sales.skops"


def test_predict_goes_as_far_as_each_series_horizon(model_file):
    is_known = IS_PAST & ~((WHOLE["shop"] == "b") & (WHOLE["month"] == "2022-12-01"))
    new = WHOLE.assign(y=WHOLE["y"][is_known]).sample(frac=1, random_state=0)
    with pytest.warns(UserWarning, match=r"beyond the horizon|too little history") as notes:
        predicted = declcv.load_model(model_file).predict(new)["predicted"].set_axis(new.index).sort_index()
    assert str(notes[0].message).startswith("10 rows beyond the horizon")
    last = pd.to_datetime(np.where(WHOLE["shop"] == "b", "2023-02-01", "2023-03-01"))
    expected = expected_predictions().reindex(WHOLE.index).where(WHOLE["month"] <= last)
    assert_close(predicted, expected)


def test_predict_says_what_it_leaves_out(model_file, tmp_path):
    WHOLE.assign(y=WHOLE["y"][IS_PAST]).to_csv(tmp_path / "new.csv", index=False)
    assert "9 rows beyond the horizon" in cli("predict", model_file, tmp_path / "new.csv").stderr
    WHOLE[~IS_PAST].assign(y=np.nan).to_csv(tmp_path / "future.csv", index=False)
    assert "no history" in cli("predict", model_file, tmp_path / "future.csv").stderr


def test_a_row_without_the_history_that_where_asks_for_is_not_imputed():
    result = run(forecast_spec(pipeline=["SimpleImputer"]), WHOLE[IS_PAST])
    recent = WHOLE[WHOLE["month"] >= "2022-01-01"]
    with pytest.warns(UserWarning, match="36 rows with too little history for data.where"):
        predicted = result.predict(recent)["predicted"]
    assert_close(predicted, expected_predictions()[recent.index].where(~IS_PAST))
    with pytest.raises(declcv.DataError, match=r"no row of .* can be predicted"):
        result.predict(WHOLE[~IS_PAST])


def test_a_model_that_trained_on_missing_lags_still_predicts_them():
    spec = forecast_spec(pipeline=["SimpleImputer"], data={"where": "present(y)"})
    assert run(spec, WHOLE[IS_PAST]).predict(WHOLE[~IS_PAST])["predicted"].notna().all()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_future_rows_take_their_lags_from_a_history(model_file, tmp_path, suffix):
    future = WHOLE[~IS_PAST].query("shop != 'a'").sample(frac=1, random_state=0)
    getattr(future[["month", "shop"]], f"to_{suffix}")(tmp_path / f"future.{suffix}", index=False)
    history = model_file.with_name("past.csv")
    out = tmp_path / "out.csv"
    command = cli("predict", model_file, tmp_path / f"future.{suffix}", "--history", history, "-o", out)
    assert "6 rows beyond the horizon" in command.stderr
    expected = expected_predictions()[future.index].where(future["month"] <= "2023-03-01")
    assert_close(pd.read_csv(out, skip_blank_lines=False)["predicted"], expected)


def test_rows_with_a_target_go_on_from_a_history(model_file):
    predicted = declcv.load_model(model_file).predict(WHOLE[~IS_PAST], history=WHOLE[IS_PAST])
    assert_close(predicted["predicted"], expected_predictions()[predicted.index])


@pytest.mark.parametrize(
    ("data", "history", "message"),
    [
        (WHOLE, WHOLE[IS_PAST], "not after the history rows"),
        (WHOLE[~IS_PAST], WHOLE[IS_PAST][["shop", "month"]], "the history needs what the lags read"),
        (WHOLE[~IS_PAST][["shop", "month"]], None, "give the earlier rows as --history"),
    ],
)
def test_a_history_that_is_absent_or_overlaps_is_refused(model_file, data, history, message):
    with pytest.raises(declcv.DataError, match=message):
        declcv.load_model(model_file).predict(data, history=history)


def test_only_a_forecast_takes_a_history():
    result = run({"data": {"target": "y", "features": ["x"]}, "model": "Ridge"}, WHOLE.assign(x=WHOLE.index))
    with pytest.raises(declcv.DataError, match="takes no history"):
        result.predict({"x": 1}, history=WHOLE)


def test_a_history_serves_a_target_that_is_itself_a_difference():
    derive = {"change": "y - lag(y, 1)", "earlier": "lag(change, 3)"}
    data = {"target": "change", "derive": derive, "features": ["earlier"], "where": "present(earlier)"}
    result = run(forecast_spec(data=data), WHOLE[IS_PAST])
    future = WHOLE[WHOLE["month"] == "2023-01-01"]
    earlier = (shifted(WHOLE, 3) - shifted(WHOLE, 4))[future.index].to_frame("earlier")
    predicted = result.predict(future[["shop", "month"]], history=WHOLE[IS_PAST])["predicted"]
    assert_close(predicted, result.refit().predict(earlier))
