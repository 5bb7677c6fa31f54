import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

from declcv.analyses.dependence import analysis
from tests.analyses.mixed import PIPELINE, mixed, plain
from tests.support import assert_close, cohort, refusal, run, spec_of, table


def asking(*columns):
    return {"analyses": {"dependence": list(columns)}, "validation": {"n_splits": 2}}


@pytest.mark.parametrize("classes", [2, 3])
def test_it_is_scikit_learns_with_weights_for_numbers_and_labels(classes):
    frame = mixed(classes=classes).assign(w=np.linspace(0, 3, 150))
    data = {"weights": "w"} | ({"positive": 0} if classes == 2 else {})
    result = run(spec_of("LogisticRegression", data, pipeline=PIPELINE, **asking("x2", "kind")), frame)
    X = frame.drop(columns=["y", "w"])
    model = plain(LogisticRegression()).fit(X, frame.y, logisticregression__sample_weight=frame.w)
    assert len(result.report.dependence) == (2 if classes == 2 else 6)
    for curve in result.report.dependence:
        values = {curve.column: np.array(curve.values, object if curve.column == "kind" else float)}
        options = {"custom_values": values, "sample_weight": frame.w, "categorical_features": ["kind"]}
        means = partial_dependence(model, X, [curve.column], **options).average
        assert_close(curve.mean, 1 - means[0] if classes == 2 else means[curve.label])
    assert result.dependence.value.tolist()[-3:] == ["high", "low", "middle"]


@pytest.mark.parametrize("dropped", [[], ["x0", "square"]])
def test_derived_features_follow_the_column(dropped):
    frame = table(classes=0)
    derive = {"square": "x0 * x0", "ratio": "square / (1 + x1 * x1)"}
    result = run(spec_of("KNeighborsRegressor", {"derive": derive, "drop": dropped}, **asking("x0")), frame)

    def features(rows):
        rows = rows.assign(square=rows.x0**2, ratio=rows.x0**2 / (1 + rows.x1**2))
        return rows.drop(columns=["y", *dropped])

    model = KNeighborsRegressor().fit(features(frame), frame.y)
    (curve,) = result.report.dependence
    assert_close(curve.mean, [model.predict(features(frame.assign(x0=x))).mean() for x in curve.values])
    assert curve.derived == [name for name in derive if name not in dropped]


def test_it_is_that_of_a_calibrated_blend():
    frame = table()
    models = ["LogisticRegression", "KNeighborsClassifier", "GaussianNB"]
    spec = {"data": {"target": "y"}, "model": models, "metrics": ["log_loss"], "search": {"select": "blend"}}
    result = run(spec | {"calibrate": "sigmoid"} | asking("x0"), frame)
    (curve,) = result.report.dependence
    expected = [result.predict(frame.assign(x0=x)).probability_1.mean() for x in curve.values[::9]]
    assert_close(curve.mean[::9], expected)


def test_the_time_to_an_event_has_the_risk_by_the_horizon():
    pytest.importorskip("sksurv")
    frame = cohort()
    target = {"duration": "days", "event": "died", "horizon": float(frame.days.median())}
    result = run(
        spec_of("sksurv.linear_model.CoxPHSurvivalAnalysis", {"target": target}, **asking("x0")), frame
    )
    (curve,) = result.report.dependence
    assert_close(curve.mean[0], result.predict(frame.assign(x0=curve.values[0])).risk.mean())


def test_several_numbers_have_a_curve_each():
    frame = table(classes=0).assign(z=lambda f: 100 * f.x2)
    result = run(spec_of("LinearRegression", {"target": ["y", "z"]}, **asking("x2")), frame)
    assert [curve.quantity for curve in result.report.dependence] == ["predicted y", "predicted z"]
    assert_close(result.report.dependence[1].mean, 100 * np.array(result.report.dependence[1].values))


def test_a_large_array_is_sampled(monkeypatch):
    monkeypatch.setattr(analysis, "MOST_ROWS", 50)
    X = table().drop(columns="y").to_numpy()
    result = run({"model": "LinearRegression", **asking("x1")}, (X, 2 * X[:, 1]))
    (curve,) = result.report.dependence
    assert curve.rows == 50
    assert_close(curve.mean, 2 * np.array(curve.values))


def test_a_lag_stays_and_a_window_over_the_column_is_refused():
    frame = table(classes=0).assign(day=pd.date_range("2020-01-01", periods=120))
    derive = {"before": "lag(x0, 1)", "change": "x0 - before"}
    data = {"time": "day", "derive": derive, "where": "present(before)"}
    (curve,) = run(spec_of("Ridge", data, **asking("x0")), frame).report.dependence
    assert curve.derived == ["change"]
    derive["level"] = "rolling_mean(x0, 2)"
    assert "'level' can't be computed anew" in refusal(spec_of("Ridge", data, **asking("x0")), frame)


@pytest.mark.parametrize(
    ("columns", "message"),
    [(["x9"], "no column 'x9'"), (["y"], "no model gets 'y'"), (["x0", "x0"], "twice")],
)
def test_columns_that_cant_be_set_are_refused(columns, message):
    assert message in refusal(spec_of("Ridge", **asking(*columns)), table(classes=0))
