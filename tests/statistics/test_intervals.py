import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mean_absolute_error

from declcv.core.predictions import Predictions, TrainingSizes
from declcv.statistics.intervals import estimated
from declcv.statistics.spread import Spread
from tests.support import assert_close, function_metric, metric_of, run, spec_of, table

SEPARABLE = pd.DataFrame({"x": np.arange(30) % 2 * 10 + np.arange(30) / 100, "y": np.arange(30) % 2})
MAE = metric_of("mae")


def estimate(spec, frame):
    report = run(spec, frame).report
    return report.estimate.metrics[report.metric]


def held(errors, folds=5, **roles):
    """Predictions that miss a truth of 0 by `errors`. `folds` is a count, or the positions to cut at."""
    return Predictions(
        np.zeros(len(errors)), [{"predict": e} for e in np.array_split(errors, folds)], **roles
    )


def width(metric, predictions):
    return np.ptp(estimated(Spread.of(metric, predictions)).interval)


@pytest.fixture
def errors():
    return np.random.default_rng(0).uniform(1, 2, 2000)


def test_a_final_model_on_many_rows_gets_the_t_interval_of_its_losses(errors):
    score = estimated(Spread.of(MAE, held(errors, 1)))
    assert score.interval == pytest.approx(stats.ttest_1samp(errors, 0).confidence_interval(), abs=2e-4)
    assert score.interval_method == "standard error of the test rows, allowing for skew"


def test_the_training_sets_widen_it_and_most_on_the_better_side():
    score = estimate(spec_of("Ridge", metrics="mae"), table(3000, classes=0))
    error = np.sqrt(1 - 2 / np.pi) / np.sqrt(3000)
    assert 1.96 < (score.interval[1] - score.mean) / error < (score.mean - score.interval[0]) / error < 2.8
    assert_close(score.std, np.std(score.folds))


def test_a_long_tail_stretches_the_worse_side():
    score = estimated(Spread.of(metric_of("rmse"), held(np.random.default_rng(0).lognormal(size=200))))
    assert score.interval[1] - score.mean > 1.5 * (score.mean - score.interval[0])


def test_a_small_fold_counts_as_much_as_it_does_in_the_mean(errors):
    parts = np.split(errors, [1950])
    expected = np.sqrt(sum(stats.sem(part) ** 2 for part in parts)) / 2
    assert Spread.of(MAE, held(errors, [1950])).error == pytest.approx(expected, rel=0.05)


def test_folds_that_differ_beyond_chance_get_their_own_t_interval(errors):
    shifts = np.array([0, 1, 3, 0.5])
    expected = np.ptp(stats.ttest_1samp(shifts, 0).confidence_interval())
    assert width(MAE, held(errors + np.repeat(shifts, 500), 4)) == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("metric", [MAE, function_metric(mean_absolute_error)])
def test_copies_of_a_row_add_nothing(metric, errors):
    """They may be one group, or the same row in repeated folds."""
    once, rows = errors[:200], np.arange(200)
    grouped = held(np.repeat(once, 4), groups=np.repeat(rows, 4))
    repeated = held(np.tile(once, 4), 20, positions=np.tile(rows, 4))
    for copies in (grouped, repeated):
        assert width(metric, copies) == pytest.approx(width(metric, held(once)), rel=0.02)


def test_errors_that_persist_in_time_widen_it(errors):
    persistent = np.repeat(errors[:100], 20)
    timed = held(persistent, 1, time=np.arange(2000))
    assert width(MAE, timed) > 2.5 * width(MAE, held(persistent, 1))
    with_groups = held(persistent, 1, time=np.arange(2000), groups=np.arange(2000) % 50)
    assert "stretches of time" in estimated(Spread.of(MAE, with_groups)).interval_method


def test_periods_get_at_least_the_corrected_t_interval(errors):
    periods = held(
        errors + np.repeat([0, 0.3, 0.1, 0.4], 500), 4, time=np.arange(2000), sizes=TrainingSizes(1250, 2500)
    )
    error = periods.scores(MAE).std(ddof=1) * np.sqrt(1 / 4 + 500 / 1250)
    assert width(MAE, periods) == pytest.approx(2 * stats.t.ppf(0.975, 3) * error, rel=1e-4)


def test_a_few_positive_rows_that_rank_alike_are_no_certainty():
    y = np.isin(np.arange(150), np.arange(118, 126)).astype(int)
    lucky = Predictions(y, [{"decision_function": np.arange(150.0)}])
    score = estimated(Spread.of(metric_of("roc_auc", np.arange(2), 1), lucky))
    assert score.mean == pytest.approx(118 / 142)
    assert score.interval[0] == pytest.approx(0.63, abs=0.01)


def test_the_users_total_is_on_the_scale_of_a_fold(errors):
    total = function_metric(lambda y, said: np.abs(y - said).sum(), higher_is_better=False)
    assert Spread.of(total, held(errors)).error == pytest.approx(400 * stats.sem(errors), rel=0.3)


def test_folds_may_rank_on_different_scales():
    random, y = np.random.default_rng(0), np.arange(200) % 2
    parts = np.split(y + random.normal(size=200), 2)
    alike = Predictions(y, [{"decision_function": part} for part in parts])
    proba = stats.logistic.cdf(parts[1])
    mixed = alike.with_responses([alike.by_fold[0], {"predict_proba": np.column_stack([1 - proba, proba])}])
    auc = metric_of("roc_auc", np.arange(2), 1)
    assert estimated(Spread.of(auc, mixed)) == estimated(Spread.of(auc, alike))


def test_a_part_is_pooled_and_one_group_falls_back_on_its_rows(errors):
    groups = np.arange(2000) % 4
    score = estimated(Spread.of(MAE, held(errors, groups=groups), groups == 1))
    assert (score.mean, score.pooled) == (pytest.approx(errors[1::4].mean()), True)
    assert np.ptp(score.interval) == pytest.approx(2 * 1.96 * stats.sem(errors[1::4]), rel=0.05)


def test_stratified_folds_do_not_hide_the_luck_of_the_class_shares():
    frame = table(150).assign(y=np.arange(150) < 20)
    score = estimate(spec_of("DummyClassifier"), frame)
    assert len(set(score.folds)) == 1
    assert score.interval == pytest.approx(stats.binomtest(130, 150).proportion_ci(method="wilson"), abs=0.01)


@pytest.mark.parametrize("scheme", ["stratified_kfold", "leave_one_out", "holdout", "shuffle_split"])
def test_a_perfect_score_keeps_some_width(scheme):
    score = estimate(spec_of("GaussianNB", validation=scheme), SEPARABLE)
    assert score.mean == score.interval[1] == 1
    assert 0.6 < score.interval[0] < 0.9


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_the_unit_of_the_target_only_scales_it(unit, errors):
    plain, scaled = (held(errors * factor, sizes=TrainingSizes(1600, 2000)) for factor in (1, unit))
    assert width(MAE, scaled) / unit == pytest.approx(width(MAE, plain), rel=1e-4)


def test_one_test_row_is_no_certainty():
    assert width(MAE, held(np.array([2.0]), 1)) > 10


def test_a_loss_of_zero_keeps_some_width():
    score = estimate(spec_of("DecisionTreeRegressor", metrics="mae"), SEPARABLE)
    assert score.mean == score.interval[0] == 0
    assert 0.03 < score.interval[1] < 0.1


@pytest.mark.parametrize(("metric", "perfect"), [("mae", 0), ("rmse", 0), ("r2", 1)])
@pytest.mark.parametrize("validation", ["kfold", "holdout", {"scheme": "kfold", "repeats": 3}])
def test_an_exact_fit_of_many_different_numbers_is_no_luck(metric, perfect, validation):
    x = np.random.default_rng(0).normal(size=40)
    spec = spec_of("LinearRegression", metrics=metric, validation=validation)
    score = estimate(spec, pd.DataFrame({"x": x, "y": 5000 * x + 3}))
    assert score.interval == pytest.approx((perfect, perfect), abs=1e-9)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(6, 40), st.sampled_from(["accuracy", "f1", "brier", "roc_auc"]))
def test_an_interval_holds_its_estimate_within_the_range(seed, rows, name):
    random, metric = np.random.default_rng(seed), metric_of(name, np.arange(2), seed % 2)
    y = np.arange(rows) % 2
    proba = np.clip(y * random.random() + random.random(rows) - 0.3, 0, 1).round(1)
    said = [
        {"predict": (part > 0.5) * 1, "predict_proba": np.column_stack([1 - part, part])}
        for part in np.array_split(proba, 3)
    ]
    weights = random.uniform(0.1, 3, rows) if seed % 3 else None
    score = estimated(
        Spread.of(metric, Predictions(y, said, weights, sizes=TrainingSizes(rows * 2 / 3, rows)))
    )
    assert 0 <= score.interval[0] <= score.mean <= score.interval[1] <= 1
    assert score.interval[0] < score.interval[1]
