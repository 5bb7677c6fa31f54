"""Which failures disqualify a candidate, and which metrics are pooled."""

import numpy as np
import pandas as pd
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


def line_with_one_far_row(validation, fold):
    """Rows on a line, and the same with one of a fold's test rows where a good fit predicts below zero."""
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 200)
    frame = pd.DataFrame({"x": x, "y": 3 * x + 5 + random.normal(0, 0.3, 200)})
    row = declcv.load(spec_of("Ridge", validation=validation)).splits(frame)[fold][1][0]
    return frame, frame.assign(x=frame.x.mask(frame.index == row, -5))


SEARCHES = [{}, {"race": True}, {"method": "bayes", "n": 2}, {"method": "bayes", "n": 2, "race": True}]
GOOD_AND_FLAT = {"model.alpha": [0.01, 1e4]}


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("validation", "fold", "words"),
    [
        ("holdout", 0, r"the winner \(model with alpha=0.01\) failed on the held-out"),
        ("kfold", 2, r"the winner of fold 3 \(model with alpha=0.01\)"),
    ],
)
def test_a_failure_on_test_rows_does_not_choose_another_winner(search, validation, fold, words):
    spec = spec_of("Lasso", grid=GOOD_AND_FLAT, metrics=[PICKY], validation=validation, search=search)
    clean, spoilt = line_with_one_far_row(validation, fold)
    assert run(spec, clean, allow="tests").report.estimate.choices[fold].params == {"model.alpha": 0.01}
    # The fold's inner fits are shared with folds that do see the row, and fail there.
    with pytest.raises(declcv.RunError, match=f"{words}.*below zero"):
        run(spec, spoilt, allow="tests")


def test_a_step_that_fails_on_a_folds_test_rows_does_not_choose_its_winner():
    frame = table(100, classes=0).assign(kind=["usual"] * 99 + ["rare"])
    hot = {"select": "categorical", "steps": [{"name": "hot", "use": "OneHotEncoder"}]}
    grid = [
        {"prep.categorical.hot.handle_unknown": ["error"], "model.alpha": [0.01]},
        {"prep.categorical.hot.handle_unknown": ["ignore"], "model.alpha": [5]},
    ]
    pipeline = [{"name": "prep", "columns": [{"select": "numeric"}, hot]}]
    spec = spec_of("Lasso", pipeline=pipeline, grid=grid, validation={"shuffle": False})
    with pytest.raises(
        declcv.RunError, match=r"(?s)the winner of fold 5.*unknown categories.*handle_unknown"
    ):
        run(spec, frame)


def test_a_model_whose_own_winner_fails_loses_only_its_own_estimate():
    models = [{"name": "line", "use": "Lasso"}, {"name": "near", "use": "KNeighborsRegressor"}]
    grid = {"line.alpha": [3, 1e4], "near.n_neighbors": [3]}
    spec = spec_of(models, grid=grid, metrics=[PICKY], validation="holdout")
    _, spoilt = line_with_one_far_row("holdout", 0)
    report = run(spec, spoilt, allow="tests").report
    assert report.best.model == "near"
    assert [bool(model.metrics) for model in report.models] == [False, True]
    assert [candidate.status for candidate in report.candidates] == ["ok"] * 3
    assert "line has no estimate" in report.method.notes[-1]


def fails_on_many_calls(y_true, y_predicted):
    if len(y_true) == 50 and y_predicted.mean() > 0.9:
        raise ValueError("too many")
    return (y_true == y_predicted).mean()


def test_a_failure_at_a_tuned_threshold_does_not_choose_another_winner():
    metric = {"name": "picky", "ref": f"{__name__}.fails_on_many_calls", "higher_is_better": True}
    validation = {"scheme": "holdout", "test_size": 0.25}
    grid = {"model.strategy": ["prior"]}
    models = [{"name": "fit", "use": "LogisticRegression"}, {"name": "model", "use": "DummyClassifier"}]
    spec = spec_of(models, grid=grid, metrics=[metric], validation=validation, threshold={"sensitivity": 0.7})
    frame = table(200)
    assert run(spec, frame, allow="tests").report.best.model == "fit"
    tested = frame.index.isin(declcv.load(spec, allow="tests").splits(frame)[0][1])
    with pytest.raises(declcv.RunError, match=r"the winner \(fit\) failed.*too many"):
        run(spec, frame.assign(x0=frame.x0.mask(tested, 99)), allow="tests")
