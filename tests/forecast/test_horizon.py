import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LassoCV
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

import declcv
from tests.forecast.panels import LAGS, forecast_spec, sales, shifted
from tests.support import assert_close, refusal, run

ALPHAS = {"model.alpha": [1e2, 1e7, 1e9]}
BOOSTER = {"use": "HistGradientBoostingRegressor", "with": {"max_iter": 8, "min_samples_leaf": 3}}
ROSE = {"target": "rose", "derive": {"rose": "y > lag(y, 1)", **LAGS, "rose_then": "1 * lag(rose, 3)"}}
ENCODER = [
    {
        "columns": [
            {"select": ["shop"], "steps": ["TargetEncoder"]},
            {"select": "numeric", "steps": ["StandardScaler"]},
        ]
    }
]
PROCEDURES = {
    "nested": forecast_spec("Ridge", grid=ALPHAS),
    "race": forecast_spec("Ridge", grid=ALPHAS, search={"race": True}, metrics=["mase"]),
    "holdout": forecast_spec("Ridge", grid=ALPHAS, validation={"scheme": "holdout", "test_size": 36}),
    "step's folds": forecast_spec({"use": "LassoCV", "with": {"alphas": 5, "cv": 2}}),
    "encoder": forecast_spec(data={"features": ["shop", *LAGS]}, pipeline=ENCODER),
    "early stopping": forecast_spec(BOOSTER | {"early_stopping": 2}),
    "blend": forecast_spec("Ridge", grid=ALPHAS, search={"select": "blend"}, metrics=["mase"]),
    "interval": forecast_spec(prediction_interval=0.8),
    "threshold": forecast_spec("GaussianNB", ROSE, threshold={"maximize": "f1"}, calibrate="sigmoid"),
    "whole times left out": forecast_spec(
        "Ridge", {"where": "present(year_ago) and month(month) != 5"}, grid=ALPHAS
    ),
}


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_no_prediction_depends_on_a_target_inside_its_horizon(procedure):
    frame = sales()
    months = frame["month"].unique()
    before = run(PROCEDURES[procedure], frame).predictions
    outputs = before.columns.difference(["actual"])

    @settings(max_examples=4, deadline=None, derandomize=True)
    @given(st.integers(46, 56), st.integers(0, 99))
    def check(start, seed):
        noise = np.random.default_rng(seed).uniform(0.2, 5, len(frame))
        changed = frame.assign(y=frame["y"] * np.where(frame["month"] >= months[start], noise, 1))
        after = run(PROCEDURES[procedure], changed).predictions
        is_safe = (frame["month"][before["row"]] <= months[start + 2]).to_numpy()
        assert is_safe.any()
        pd.testing.assert_frame_equal(after[outputs][is_safe], before[outputs][is_safe], check_exact=True)
        assert not after[outputs][~is_safe].equals(before[outputs][~is_safe])

    check()


@pytest.mark.parametrize(
    "derive",
    [
        {"near": "lag(y, 2)"},
        {"near": "rolling_mean(y, 6)"},
        {"near": "lag(y, 3) + rolling_max(lag(y, 1), 9)"},
        {"a": "lag(y, 1)", "b": "log(a)", "near": "lag(b, 1)"},
    ],
)
def test_a_feature_inside_the_horizon_is_refused(derive):
    message = refusal(forecast_spec(data={"derive": derive, "where": None, "features": ["near"]}), sales())
    assert "the feature 'near'" in message
    assert "lag(y, 3)" in message


def test_lags_add_up_along_a_chain():
    data = {"derive": {"a": "lag(y, 1)", "far": "lag(a, 2)"}, "where": "present(far)", "features": ["far"]}
    features, _ = declcv.load(forecast_spec(data=data)).load_data(sales())
    assert_close(features["far"], shifted(sales(), 3).dropna())


@pytest.mark.parametrize(
    ("target", "near"),
    [("log(y)", "lag(y, 2)"), ("y - lag(y, 12)", "lag(goal, 2)"), ("lag(y, 3)", "lag(y, 5)")],
)
def test_the_horizon_holds_for_a_derived_targets_sources(target, near):
    data = {"target": "goal", "derive": {"goal": target, "near": near}, "where": "present(near)"}
    assert "the feature 'near' is derived from 'y'" in refusal(forecast_spec(data=data), sales())


@pytest.mark.parametrize(
    "validation",
    [{"gap": 1}, {"gap": 0}, {"scheme": "holdout", "gap": 1}, {"nested": {"n_splits": 2, "gap": 1}}],
)
def test_a_gap_inside_the_horizon_is_refused(validation):
    assert "needs a gap of at least 2" in refusal(forecast_spec(validation=validation), sales())


def test_default_folds_shrink_to_make_room_for_the_horizon():
    data = {"forecast": {"horizon": 12}, "derive": {"year_ago": "lag(y, 12)"}}
    report = run(forecast_spec(data=data, validation={}), sales()).report
    assert [(fold.train, fold.test) for fold in report.folds] == [(21 + 18 * i, 18) for i in range(5)]


def test_predefined_folds_must_leave_the_horizon_free():
    frame = sales().assign(part=lambda frame: np.where(frame["month"] < "2022-01-01", "train", "test"))
    frame = frame[frame["shop"] == "a"].drop(columns="shop")
    sections = {"grid": ALPHAS, "validation": {"column": "part"}}
    assert "2 rows that aren't known yet" in refusal(
        forecast_spec("Ridge", {"groups": None}, **sections), frame
    )
    where = "present(year_ago) and (month < '2021-11-01' or part == 'test')"
    assert (
        run(forecast_spec("Ridge", {"groups": None, "where": where}, **sections), frame).report.folds[0].test
        == 12
    )


def test_a_splitter_from_python_must_leave_the_horizon_free():
    frame = sales()[:60].drop(columns="shop")
    data = forecast_spec(data={"groups": None})["data"]
    splits = [(np.arange(30), np.arange(30, 48))]
    with pytest.raises(declcv.SpecError, match="aren't known yet"):
        run(GridSearchCV(LassoCV(), {}, cv=splits), frame, overrides={"data": data})


def test_a_steps_folds_get_the_gap():
    frame = sales()[:60].drop(columns="shop")
    spec = declcv.load(forecast_spec({"use": "LassoCV", "with": {"alphas": 9}}, {"groups": None}))
    X, y = spec.load_data(frame)
    expected = [
        LassoCV(alphas=9, cv=TimeSeriesSplit(5, gap=2)).fit(X.iloc[train], y[train]).predict(X.iloc[test])
        for train, test in TimeSeriesSplit(2, test_size=6, gap=2).split(X)
    ]
    assert_close(run(spec, frame).predictions["predicted"], np.concatenate(expected))
    given_folds = {"use": "LassoCV", "with": {"cv": {"use": "TimeSeriesSplit"}}}
    assert "too small a gap" in refusal(forecast_spec(given_folds), sales())


def test_a_permutation_test_of_lags_is_refused():
    assert "shuffled target" in refusal(forecast_spec(analyses={"permutation_test": 5}), sales())
