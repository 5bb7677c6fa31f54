import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from declcv.core.responses import DECISION, PROBA
from declcv.core.threshold import EVERY_ROW, NO_ROW
from declcv.core.trade_off import TradeOff
from declcv.engine.fast.formulas import with_shortcut
from declcv.postprocess.threshold.goal import Goal
from tests.support import metric_of

CLASSES = np.array([0, 1])
SAMPLES = st.tuples(
    st.integers(0, 999), st.sampled_from([12, 60, 900]), st.sampled_from([1, 6]), st.booleans()
)


def sample(seed, rows, digits, weighted):
    random = np.random.default_rng(seed)
    y = np.append([0, 1], random.random(rows - 2) < 0.3).astype(int)
    risk = (1 / (1 + np.exp(1 - y - random.normal(size=rows)))).round(digits)
    return y, risk, random.uniform(0.2, 3, rows) if weighted else None


def tuned(goal, y, risk, weights):
    return goal.tune(y, {PROBA: np.column_stack([1 - risk, risk])}, weights)


@settings(max_examples=20)
@given(SAMPLES, st.sampled_from([0.5, 0.9, 1.0]))
def test_a_rate_is_met_at_the_threshold_of_scikit_learns_curves(drawn, level):
    y, risk, weights = sample(*drawn)
    false, true, cuts = metrics.roc_curve(y, risk, sample_weight=weights, drop_intermediate=False)
    precision, _, precision_cuts = metrics.precision_recall_curve(y, risk, sample_weight=weights)
    expected = {
        "sensitivity": cuts[true >= level - 1e-12][:1],
        "specificity": cuts[1 - false >= level - 1e-12][-1:],
        "precision": precision_cuts[precision[:-1] >= level - 1e-12][:1],
    }
    for rate, cut in expected.items():
        threshold = tuned(Goal(1, rate, level), y, risk, weights)
        assert threshold.meets_goal == bool(len(cut))
        if len(cut):
            ends = {np.inf: NO_ROW, risk.min(): EVERY_ROW}
            assert threshold.value == pytest.approx(ends.get(cut[0], cut[0]), abs=1e-11)


@settings(max_examples=20)
@given(SAMPLES, st.sampled_from(["f1", "accuracy", "balanced_accuracy", "matthews_corrcoef"]))
def test_no_threshold_beats_the_tuned_one(drawn, name):
    y, risk, weights = sample(*drawn)
    metric = with_shortcut(metric_of(name, CLASSES, 1))
    threshold = tuned(Goal(1, metric=metric), y, risk, weights)

    def score(cut):
        return metric.score(y, {"predict": (risk >= cut).astype(int)}, weights)

    assert score(threshold.value) >= max(map(score, [*np.unique(risk[y == 1]), 0, 2])) - 1e-9


def test_the_reported_digits_call_the_same_rows_positive():
    y, risk = np.array([0, 0, 1, 1]), np.array([0, 1, 2, 3]) / 3
    threshold = tuned(Goal(1, "sensitivity", 1), y, risk, None)
    assert threshold.value == 0.666666666666
    assert list(risk >= threshold.value) == list(y)


def test_a_decision_function_is_turned_round_for_a_positive_class_that_sorts_first():
    y, said = np.array([0, 0, 1, 1]), {DECISION: np.array([-2.0, 0.5, 1, 3])}
    threshold = Goal(0, "sensitivity", 1).tune(y, said, None)
    assert threshold.value == -0.5
    assert list(threshold.labels(said)) == list(y)


def test_rows_without_weight_give_no_threshold():
    curve = TradeOff.of(np.array([True, True, False]), np.array([0.9, 0.5, 0.1]), np.array([0, 2.0, 1]))
    assert list(curve.thresholds) == [0.5, 0.1]
    assert list(curve.precision) == [1, 2 / 3]
