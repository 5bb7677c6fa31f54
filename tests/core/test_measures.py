import numpy as np
import pytest
from scipy import optimize, special
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit

from declcv.core.roles import TrainingRoles
from declcv.targets.classes import measures
from declcv.targets.number.naive import Scales
from tests.support import assert_close, folds, refusal, run, spec_of, table

CLINICAL = ["sensitivity", "specificity", "ppv", "npv", "calibration_slope", "calibration_intercept"]


@pytest.mark.parametrize(("names", "weighted"), [(("ill", "well"), True), ((1, 0), False)])
def test_clinical_metrics(names, weighted):
    frame = table(200)
    X, y, w = frame.drop(columns="y"), frame["y"], 1.0 + weighted * (np.arange(200) % 3)
    spec = spec_of("LogisticRegression", {"positive": names[0], "weights": "w"}, metrics=CLINICAL)
    result = run(spec, frame.assign(y=np.where(y, *names), w=w))
    train, test = next(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    model = LogisticRegression().fit(X.iloc[train], y[train], sample_weight=w[train])
    y, w, logits = y[test], w[test], model.decision_function(X.iloc[test])
    (npv, ppv), (specificity, sensitivity), *_ = metrics.precision_recall_fscore_support(
        y, logits > 0, sample_weight=w
    )
    slope = LogisticRegression(C=np.inf, tol=1e-10).fit(logits[:, None], y, sample_weight=w).coef_[0, 0]
    intercept = optimize.brentq(lambda a: w @ (y - special.expit(a + logits)), -9, 9)
    expected = [sensitivity, specificity, ppv, npv, slope, intercept]
    assert [folds(result, name)[0] for name in CLINICAL] == pytest.approx(expected, abs=1e-6)


def test_calibration_survives_certain_predictions_and_refuses_separation():
    y, risk = np.array([0, 0, 1, 0, 1, 1, 1]), np.array([0, 0, 0, 1, 1, 1, 1.0])
    slope = np.log(3 * 2) / (2 * special.logit(1 - 1e-12))
    assert measures.calibration_slope(y, risk, None) == pytest.approx(slope, rel=1e-4)
    assert measures.calibration_intercept(y, np.zeros(7), None) == pytest.approx(np.log(4 / 3 * 1e12))
    with pytest.raises(ValueError, match="separate the classes"):
        measures.calibration_slope(y, y * 0.5 + 0.2, None)


def test_mase_is_scaled_by_each_folds_training_rows():
    frame = table(90, classes=0).cumsum().assign(day=np.arange(90))
    result = run(spec_of("Ridge", {"time": "day"}, metrics="mase"), frame[::-1])
    X, y = frame.drop(columns=["y", "day"]).to_numpy(), frame["y"].to_numpy()
    expected = [
        abs(Ridge().fit(X[train], y[train]).predict(X[test]) - y[test]).mean() / abs(np.diff(y[train])).mean()
        for train, test in TimeSeriesSplit().split(X)
    ]
    assert_close(folds(result), expected)
    assert not result.report.estimate.metrics["mase"].higher_is_better


def test_the_naive_forecast_stays_within_a_group():
    y, groups, time = np.array([1, 100, 2, 103]), np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
    assert Scales.of(TrainingRoles(y, time=time, series=groups)).overall == 2


@pytest.mark.parametrize(
    ("model", "name", "words"),
    [
        ("Ridge", "mase", "needs a time order"),
        ("Ridge", "msle", "`declcv schema` lists all"),
        ("GaussianNB", "calibration_slope", "can't be the first metric"),
    ],
)
def test_a_metric_that_does_not_apply(model, name, words):
    assert words in refusal(spec_of(model, metrics=name), table())


def test_the_calibration_intercept_of_certain_predictions_expects_the_observed_count():
    for seed in range(100):
        random = np.random.default_rng(seed)
        y = (random.random(100) < 0.7).astype(int)
        risk = (random.random(100) < 0.4).astype(float)
        intercept = measures.calibration_intercept(y, risk, None)
        logits = special.logit(risk.clip(1e-12, 1 - 1e-12))
        assert special.expit(logits + intercept).sum() == pytest.approx(y.sum())
