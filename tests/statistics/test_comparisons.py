import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from declcv.core.predictions import Predictions, TrainingSizes
from declcv.statistics.comparisons import Difference, adjusted, difference, gap
from declcv.statistics.spread import Spread
from tests.support import assert_close, folds, metric_of, run, spec_of, table

MAE = metric_of("mae")


def held(errors, **roles):
    return Predictions(np.zeros(len(errors)), [{"predict": errors}], **roles)


def test_two_final_models_get_the_paired_t_test():
    random = np.random.default_rng(0)
    a = random.uniform(1, 5, 500)
    b = a + random.uniform(-0.5, 0.55, 500)
    test, expected = difference(Spread.of(MAE, held(a)), Spread.of(MAE, held(b))), stats.ttest_rel(a, b)
    assert test.interval == pytest.approx(expected.confidence_interval(), abs=1e-4)
    assert test.p_value == pytest.approx(expected.pvalue, rel=0.02)


def test_the_gap_between_two_parts_gets_welchs_test():
    errors, first = np.random.default_rng(0).uniform(1, 5, 500), np.arange(500) < 150
    expected = stats.ttest_ind(errors[first], errors[~first], equal_var=False).confidence_interval()
    for groups in (None, first * 1):
        found = gap(MAE, held(errors, groups=groups), first, ~first)
        assert found.interval == pytest.approx(expected, abs=0.005)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats(-5, 5), min_size=1, max_size=6))
def test_holms_p_values_agree_with_the_intervals(values):
    raw = 2 * stats.t.sf(np.abs(values), 20)
    order = np.argsort(raw)
    holm = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))[np.argsort(order)]
    tests = adjusted([Difference(value, 1, 20, "") for value in values])
    assert_close([test.p_value for test in tests], np.minimum(holm, 1))
    assert all(test.distinct != (test.interval[0] <= 0 <= test.interval[1]) for test in tests)


@pytest.mark.parametrize("scheme", ["kfold", "holdout", "leave_one_out"])
def test_models_are_compared_in_pairs(scheme):
    frame = table(40 if scheme == "leave_one_out" else 300, classes=0)
    models = [{"name": "a", "use": "Ridge"}, {"name": "b", "use": "Ridge"}, "DummyRegressor"]
    report = run(spec_of(models, validation=scheme), frame).report
    same, better, _ = report.comparisons
    assert (same.difference, same.p_value, same.distinct) == (0, 1, False)
    scores = [model.metrics["r2"] for model in report.models]
    assert_close(better.difference, scores[0].mean - scores[2].mean)
    assert_close(scores[0].folds, folds(run(spec_of("Ridge", validation=scheme), frame)))
    assert better.distinct
    assert better.interval[0] > 0


def test_the_same_labels_on_a_few_rows_do_not_prove_models_equal():
    (pair,) = run(
        spec_of(["DummyClassifier", {"name": "b", "use": "DummyClassifier"}]), table(50)
    ).report.comparisons
    assert 0.03 < pair.interval[1] < 0.08


def labelled(truth, wrong, **roles):
    """Cross-validated labels that are right but for the rows `wrong`."""
    labels = truth.copy()
    labels[wrong] = (truth[wrong] + 1) % (truth.max() + 1)
    by_fold = [{"predict": fold} for fold in np.array_split(labels, 4)]
    return Predictions(truth, by_fold, sizes=TrainingSizes(0.75 * len(truth), len(truth)), **roles)


@pytest.mark.parametrize("name", ["balanced_accuracy", "f1_macro", "recall_macro", "precision_macro"])
def test_two_rows_of_difference_are_as_small_on_a_mean_over_classes_as_on_accuracy(name):
    truth = np.arange(400) % 10
    widths = []
    for metric in (metric_of(name, np.arange(10)), metric_of("accuracy", np.arange(10))):
        a, b = (Spread.of(metric, labelled(truth, wrong)) for wrong in ([3, 150], [3, 150, 205, 377]))
        test = difference(a, b)
        assert not test.distinct
        widths.append(np.ptp(test.interval))
    assert widths[0] == pytest.approx(widths[1], rel=0.15)
    assert 4 / 400 < widths[0] / 2 < 7 / 400


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize(
    ("name", "step"),
    [("accuracy", 1 / 401), ("recall", 1 / 21), ("specificity", 1 / 381), ("balanced_accuracy", 1 / 42)],
)
def test_one_row_counts_as_it_does_in_the_metric(name, step, positive):
    truth = np.where(np.arange(400) % 20 == 0, positive, 1 - positive)
    metric = metric_of(name, np.arange(2), positive)
    assert Spread.of(metric, labelled(truth, [])).label_step == pytest.approx(step)
    grouped = labelled(truth, [], groups=np.arange(400) // 2, weights=np.full(400, 7.0))
    assert Spread.of(metric, grouped).label_step == pytest.approx(min(2 * step, 1 / 20))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.floats(-12, 12), st.integers(1, 6))
def test_a_widened_interval_holds_the_plain_one_and_agrees_with_the_p_value(value, comparisons):
    plain = Difference(value, 1, 20, "").among(comparisons)
    widened = Difference(value, 1, 20, "", widening=0.25).among(comparisons)
    low, high = widened.interval
    assert low < plain.interval[0] < plain.interval[1] < high
    assert widened.distinct != (low <= 0 <= high)
