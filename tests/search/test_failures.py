"""Which failures disqualify a candidate, and which metrics are pooled."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import explained_variance_score, r2_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

import declcv
from tests.support import assert_close, run, spec_of, table

RMSLE = "neg_root_mean_squared_log_error"
SCHEMES = [{}, {"scheme": "holdout"}, {"scheme": "leave_one_out", "nested": False}, {"train_scores": True}]


def skewed():
    """The weakly penalized ridge wins, and predicts values below -1, which have no RMSLE."""
    return table(40, classes=0).assign(y=lambda frame: np.exp(frame.y))


def ridge(metrics, validation, **sections):
    return spec_of(
        "Ridge", grid={"model.alpha": [20, 1e6]}, metrics=metrics, validation=validation, **sections
    )


def fails_below_zero(y_true, y_predicted):
    if y_predicted.min() < 0:
        raise ValueError("below zero")
    return np.abs(y_true - y_predicted).mean()


PICKY = {"name": "picky", "ref": f"{__name__}.fails_below_zero", "higher_is_better": False}


@pytest.mark.parametrize("validation", SCHEMES)
def test_a_later_metric_fails_alone(validation):
    alone = run(ridge(["mae"], validation), skewed()).report
    gate = {"metric": "picky", "max": 99}
    result = run(ridge(["mae", PICKY, "mse"], validation, gates=[gate]), skewed(), allow="tests")
    report = result.report
    assert (report.best, report.estimate.metrics["mae"]) == (alone.best, alone.estimate.metrics["mae"])
    assert [list(c.metrics) for c in report.candidates] == [["mae", "mse"], ["mae", "picky", "mse"]]
    assert report.candidates[0].error == "picky: ValueError: below zero"
    assert report.passed == ("picky" in report.estimate.metrics) == (not report.estimate.failed_metrics)


@pytest.mark.parametrize("validation", SCHEMES)
def test_the_first_metric_disqualifies_pooled_or_not(validation):
    report = run(ridge([PICKY], validation), skewed(), allow="tests").report
    assert [c.status for c in report.candidates] == ["failed", "ok"]
    assert report.best.candidate == 1


def test_a_pooled_first_metric_that_always_fails_is_a_clear_error():
    spec = spec_of("Ridge", metrics=[RMSLE], validation="leave_one_out")
    with pytest.raises(declcv.RunError, match="the model failed: ValueError"):
        run(spec, table(20, classes=0))


@pytest.mark.parametrize("validation", ["leave_one_group_out", {"scheme": "group_kfold", "n_splits": 6}])
def test_skill_scores_are_pooled_when_each_test_fold_is_one_group(validation):
    frame = table(60, classes=0).assign(site=np.repeat(np.arange(6), 10))
    said = cross_val_predict(
        Ridge(), frame.filter(like="x"), frame.y, groups=frame.site, cv=LeaveOneGroupOut()
    )
    own = {"name": "own", "ref": "sklearn.metrics.r2_score", "higher_is_better": True}
    metrics = ["r2", "explained_variance", own, "mae"]
    found = run(spec_of("Ridge", {"groups": "site"}, metrics=metrics, validation=validation), frame)
    scores = found.report.estimate.metrics.values()
    expected = [score(frame.y, said) for score in (r2_score, explained_variance_score, r2_score)]
    assert_close([score.mean for score in scores][:3], expected)
    assert [score.pooled for score in scores] == [True, True, True, False]


def test_a_candidate_that_fails_only_on_inner_folds_is_out_only_there():
    frame = table(50, classes=0)
    grid = {"model.n_neighbors": [35, 30]}  # An outer training set has 40 rows, and an inner one 30.
    spec = spec_of("KNeighborsRegressor", grid=grid, metrics=["mae"])
    report = run(spec, frame).report
    assert [candidate.status for candidate in report.candidates] == ["ok", "ok"]
    assert [choice.candidate for choice in report.estimate.choices] == [1] * 5
    assert "1 candidate failed only on inner folds" in report.method.notes[-1]
