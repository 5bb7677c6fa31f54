"""Each metric of a time to an event equals scikit-survival's, and its gradient is its derivative."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sksurv import metrics as oracle
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import SurvivalFunctionEstimator

from declcv.core.influence import closed_form
from declcv.core.roles import TrainingRoles
from declcv.targets.event import TimeToEvent
from declcv.targets.event.follow_up import follow_up
from declcv.targets.event.responses import RISK, RISKS, SCORE, times_up_to
from tests.support import assert_close

HORIZON = 10.0
TARGET = TimeToEvent(horizon=HORIZON)
NAMES = [metric.name for metric in TARGET.named_metrics()]


def cohort(random, rows, step, leaving=25):
    """The truth and a true model's responses. Durations are multiples of `step`, and so are the scores."""
    scores = np.round(random.normal(size=rows) / step * 4) * step / 4
    ends = random.exponential(15 * np.exp(-scores))
    left = random.exponential(leaving, rows)
    truth = follow_up(ends <= left, np.floor(np.minimum(ends, left) / step) * step)
    risks = 1 - np.exp(-np.outer(np.exp(scores), times_up_to(HORIZON)) / 15)
    return truth, {SCORE: scores, RISK: risks[:, -1], RISKS: risks}


@st.composite
def studies(draw):
    """Training rows, test rows and responses for those: with or without ties, and durations of 0."""
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    step = draw(st.sampled_from([1e-6, 0.5, 2.5]))
    train, _ = cohort(random, 150, step)
    test, responses = cohort(random, draw(st.integers(8, 90)), step)
    assume(all(TARGET.metric(name).requires.is_met(test) for name in NAMES))
    return train, test, responses


def with_derived(train, test, responses, train_weights=None, weights=None):
    derived = TARGET.derived_responses(TARGET.methods, TrainingRoles(train, train_weights))
    tested = TrainingRoles(test, weights)
    return responses | {name: derive(responses[source], tested) for name, (source, derive) in derived.items()}


def score(name, train, test, responses):
    return TARGET.metric(name).score(test, with_derived(train, test, responses), None)


def cut(truth):
    """Without what happens after the horizon, for which scikit-survival may have no censoring weight."""
    is_early = truth["duration"] <= HORIZON
    return follow_up(truth["event"] & is_early, np.where(is_early, truth["duration"], HORIZON + 1e-7))


@given(studies())
def test_the_metrics_of_rank_are_scikit_survivals(study):
    train, test, responses = study
    scores = responses[SCORE]
    harrell = oracle.concordance_index_censored(test["event"], test["duration"], scores)[0]
    assert_close(score("c_index", *study), harrell)
    assert_close(score("uno_c_index", *study), oracle.concordance_index_ipcw(train, test, scores, HORIZON)[0])
    assert_close(
        score("roc_auc", *study), oracle.cumulative_dynamic_auc(train, cut(test), scores, HORIZON)[1]
    )


@given(studies())
def test_the_brier_scores_are_scikit_survivals(study):
    train, test, responses = study
    test["duration"][test["duration"].argmin()] = 0  # Its times must lie within the test rows' follow-up.
    brier = oracle.brier_score(train, cut(test), 1 - responses[RISK], HORIZON)[1][0]
    assert_close(score("brier", *study), brier)
    integrated = oracle.integrated_brier_score(train, cut(test), 1 - responses[RISKS], times_up_to(HORIZON))
    assert_close(score("integrated_brier", *study), integrated)


@given(studies())
def test_calibration_is_that_of_kaplan_meier_and_of_a_cox_model(study):
    _, test, responses = study
    risk = responses[RISK]
    observed = 1 - SurvivalFunctionEstimator().fit(test).predict_proba([HORIZON])[0]
    assert_close(score("observed_to_expected", *study), observed / risk.mean())
    assume(len(test) > 30 and risk.max() < 1 - 1e-6)
    cox = CoxPHSurvivalAnalysis(tol=1e-14).fit(np.log(-np.log1p(-risk))[:, None], cut(test))
    assert score("calibration_slope", *study) == pytest.approx(cox.coef_[0], abs=1e-6)


def test_scores_within_a_hundred_millionth_are_tied():
    truth = follow_up([True, True, False], [1, 2, 3])
    assert TARGET.metric("c_index").score(truth, {SCORE: np.array([1, 1 + 5e-9, 0])}, None) == 2.5 / 3


@pytest.mark.parametrize("name", NAMES)
def test_a_whole_weight_is_that_many_rows(name):
    random = np.random.default_rng(0)
    train, _ = cohort(random, 150, 0.5)
    test, responses = cohort(random, 80, 0.5)
    train_counts = random.integers(0, 4, len(train))
    counts = random.integers(0, 4, len(test))
    weighted = with_derived(train, test, responses, 1.0 * train_counts, 1.0 * counts)
    copies = {method: response.repeat(counts, axis=0) for method, response in responses.items()}
    expected = score(name, train.repeat(train_counts), test.repeat(counts), copies)
    assert_close(TARGET.metric(name).score(test, weighted, 1.0 * counts), expected)


@pytest.mark.parametrize("name", NAMES)
def test_the_gradient_is_the_derivative_by_each_weight(name):
    random = np.random.default_rng(1)
    test, responses = cohort(random, 40, 0.5)
    responses = with_derived(test, test, responses)
    metric = TARGET.metric(name)
    weights = random.uniform(0.5, 2, len(test))
    changes = [
        metric.score(test, responses, weights * (1 + nudge))
        - metric.score(test, responses, weights * (1 - nudge))
        for nudge in 1e-4 * np.eye(len(test))
    ]
    terms = closed_form(metric, test, responses[metric.needs[0]], weights)
    np.testing.assert_allclose(terms, np.array(changes) / 2e-4, atol=1e-7)


def test_test_rows_that_are_censored_otherwise_give_their_own_weights():
    random = np.random.default_rng(2)
    train, _ = cohort(random, 2000, 0.01, leaving=1000)
    test, responses = cohort(random, 1000, 0.01, leaving=10)
    survival = 1 - responses[RISK]
    expected = oracle.brier_score(test, cut(test), survival, HORIZON)[1][0]
    assert_close(score("brier", train, test, responses), expected)
    assert oracle.brier_score(train, cut(test), survival, HORIZON)[1][0] < 0.7 * expected


def test_a_slope_that_is_infinite_or_undefined_is_an_error():
    truth = follow_up([True, True, False], [1, 2, 30])
    slope = TARGET.metric("calibration_slope")
    with pytest.raises(ValueError, match="infinite"):
        slope.score(truth, {RISK: np.array([0.9, 0.5, 0.1])}, None)
    with pytest.raises(ValueError, match="risks that vary"):
        slope.score(truth, {RISK: np.full(3, 0.5)}, None)
