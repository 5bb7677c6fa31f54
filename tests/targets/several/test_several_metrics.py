"""The metrics of several targets, against scikit-learn's."""

import warnings

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from declcv.core.responses import PREDICT, PROBA, repeated
from declcv.targets.several import SeveralLabels, SeveralNumbers

SHAPES = st.tuples(st.integers(3, 30), st.integers(2, 5), st.integers(0, 2**31), st.booleans())
NUMBER_METRICS = [SeveralNumbers().metric(metric.name) for metric in SeveralNumbers().named_metrics()]
LABEL_METRICS = [SeveralLabels().metric(m.name) for m in SeveralLabels().named_metrics() if not m.problems]
SHORT_NAMES = {
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}


class Regressor(RegressorMixin, BaseEstimator):
    def predict(self, responses):
        return responses[PREDICT]


class Classifier(ClassifierMixin, BaseEstimator):
    classes_ = [np.arange(2)] * 2

    def predict(self, responses):
        return responses[PREDICT]

    def predict_proba(self, responses):
        return [np.column_stack([1 - column, column]) for column in responses[PROBA].T]


def amounts(rows, columns, seed, weighted):
    random = np.random.default_rng(seed)
    truth, predicted = random.integers(1, 9, (2, rows, columns)) * 10.0 ** np.arange(columns)
    return truth, {PREDICT: predicted}, random.uniform(0.1, 2, rows) if weighted else None


def indicators(rows, columns, seed, weighted):
    random = np.random.default_rng(seed)
    truth = (random.random((rows, columns)) < random.uniform(0.1, 0.7, columns)).astype(int)
    shares = (random.integers(1, 7, truth.shape) + 3 * truth) / 10
    responses = {PREDICT: (shares > 0.5).astype(int), PROBA: shares}
    return truth, responses, random.uniform(0.1, 2, rows) if weighted else None


def expected_of_labels(name, truth, responses, weights):
    if name == "hamming":
        return sk.hamming_loss(truth, responses[PREDICT], sample_weight=weights)
    if loss := {"log_loss": sk.log_loss, "brier": sk.brier_score_loss}.get(name):
        columns = zip(truth.T, responses[PROBA].T, strict=True)
        return np.mean([loss(*column, sample_weight=weights, labels=[0, 1]) for column in columns])
    return sk.get_scorer(name)(Classifier(), responses, truth, sample_weight=weights)


@pytest.mark.parametrize("metric", NUMBER_METRICS, ids=lambda metric: metric.name)
@settings(max_examples=10)
@given(SHAPES)
def test_numbers_score_as_in_scikit_learn(metric, shape):
    truth, responses, weights = amounts(*shape)
    assume(metric.requires.is_met(truth))
    scorer = sk.get_scorer(SHORT_NAMES.get(metric.name, metric.name))
    expected = scorer(Regressor(), responses, truth, sample_weight=weights)
    expected = -expected if metric.name in SHORT_NAMES else expected
    assert metric.score(truth, responses, weights) == pytest.approx(expected, rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("metric", LABEL_METRICS, ids=lambda metric: metric.name)
@settings(max_examples=12)
@given(SHAPES)
def test_labels_score_as_in_scikit_learn(metric, shape):
    truth, responses, weights = indicators(*shape)
    assume(not metric.ranks or metric.requires.is_met(truth))
    with warnings.catch_warnings(action="ignore"):
        expected = expected_of_labels(metric.name, truth, responses, weights)
        assert metric.score(truth, responses, weights) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "metric",
    [m for m in NUMBER_METRICS + LABEL_METRICS if m.gradient and not m.negated],
    ids=lambda m: m.name,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_gradient_is_the_slope_by_a_rows_weight(metric):
    truth, responses, weights = (amounts if metric in NUMBER_METRICS else indicators)(40, 3, 1, True)
    shares = weights / weights.sum()
    slopes = metric.gradient(metric, truth, responses[metric.method_in(responses)], shares)
    score = metric.score(truth, responses, shares)
    nudged = np.array([metric.score(truth, responses, shares + 1e-7 * row) for row in np.eye(40)[:8]])
    np.testing.assert_allclose((nudged - score) / 1e-7, (slopes - shares @ slopes)[:8], rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("name", ["accuracy", "hamming", "f1_micro", "f1_macro"])
def test_no_set_of_labels_beats_the_constant(name):
    truth, _, weights = indicators(60, 3, 2, True)
    metric = SeveralLabels().metric(name)

    def signed_score(constant):
        return metric.signed(metric.score_or_nan(truth, repeated(constant, 60), weights))

    rivals = [signed_score({PREDICT: np.array([labels])}) for labels in np.ndindex(2, 2, 2)]
    assert signed_score(metric.constant.fit(metric, truth, weights)) == pytest.approx(max(rivals))
