import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from declcv.targets.smooth_calibration import smooth_curve
from tests.support import run, spec_of


def drawn(rows, seed=0):
    """Outcomes whose true probability is the square of the predicted one."""
    random = np.random.default_rng(seed)
    predicted = random.uniform(0.05, 0.95, rows)
    return random.random(rows) < predicted**2, predicted, np.ones(rows)


def restricted_cubic(x, knots):
    """Harrell's basis, which spans the same curves."""
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([x, slopes[:, :-1] - slopes[:, -1:]])


def test_the_curve_is_a_logistic_regression_on_a_restricted_cubic_spline():
    hit, predicted, _ = drawn(600)
    weights = np.linspace(1, 3, 600)
    curve = smooth_curve(hit, predicted, weights)
    knots = np.quantile(logit(predicted), [0.05, 0.35, 0.65, 0.95])
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    model.fit(restricted_cubic(logit(predicted), knots), hit, weights)
    expected = model.predict_proba(restricted_cubic(logit(curve.predicted), knots))[:, 1]
    np.testing.assert_allclose(curve.observed, expected, atol=1e-6)


def test_the_band_covers_the_truth_about_as_often_as_it_says():
    curves = [smooth_curve(*drawn(500, seed)) for seed in range(100)]
    covered = [np.mean((c.low <= c.predicted**2) & (c.predicted**2 <= c.high)) for c in curves]
    assert 0.9 < np.mean(covered) < 0.98


def test_testing_each_row_again_doesnt_narrow_the_band():
    once = smooth_curve(*drawn(400))
    thrice = smooth_curve(*(np.tile(values, 3) for values in drawn(400)), np.tile(np.arange(400), 3))
    np.testing.assert_allclose(np.mean(thrice.high - thrice.low), np.mean(once.high - once.low), rtol=0.02)


def test_there_is_none_for_few_rows_few_values_or_separated_outcomes():
    hit, predicted, weights = drawn(400)
    assert smooth_curve(*drawn(15)) is None
    assert smooth_curve(hit, predicted.round(), weights) is None
    assert smooth_curve(predicted > 0.5, predicted, weights) is None


def test_a_true_cox_models_curve_follows_the_diagonal_despite_heavy_censoring():
    pytest.importorskip("sksurv")
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    event = random.exponential(np.exp(-x))
    lost = random.exponential(1, 3000)
    frame = pd.DataFrame({"x": x, "days": np.minimum(event, lost), "died": event <= lost})
    target = {"duration": "days", "event": "died", "horizon": 0.7}
    spec = spec_of(
        "sksurv.linear_model.CoxPHSurvivalAnalysis", {"target": target}, validation={"n_splits": 2}
    )
    lines = run(spec, frame).plot("calibration").axes[0].lines
    predicted, observed = max(lines, key=lambda line: len(line.get_xdata())).get_data()
    assert len(predicted) > 100
    np.testing.assert_allclose(observed, predicted, atol=0.05)
