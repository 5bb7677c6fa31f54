import logging

import numpy as np
import optuna
import pytest
from sklearn.linear_model import Lasso
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVR

from declcv.spec.compile.axes import read_axis
from tests.support import assert_close, candidate_folds, folds, refusal, run, spec_of, table

ALPHA = {"model.alpha": {"loguniform": [0.001, 1000]}}
KERNEL = {"model.C": {"loguniform": [0.1, 100]}, "model.gamma": {"loguniform": [0.001, 1]}}
FLAT = {"nested": False}


def bayes(n, **options):
    return {"method": "bayes", "n": n, **options}


def test_proposals_have_exact_scores_and_gather_where_those_are_good():
    frame, verbosity = table(classes=0), optuna.logging.get_verbosity()
    result = run(spec_of("Lasso", grid=ALPHA, search=bayes(25), validation=FLAT), frame)
    alphas = result.candidates["model.alpha"]
    cv = KFold(5, shuffle=True, random_state=0)
    expected = [
        cross_val_score(Lasso(alpha), frame.drop(columns="y"), frame.y, cv=cv) for alpha in alphas[-2:]
    ]
    assert_close(candidate_folds(result)[-2:], expected)
    assert alphas.nunique() == 25
    assert (alphas[10:] < 0.3).mean() > (alphas[:10] < 0.3).mean() + 0.2
    assert "optuna" in result.report.versions
    assert optuna.logging.get_verbosity() == verbosity == logging.INFO


def test_each_outer_fold_proposes_for_itself_and_the_report_lists_its_choice():
    frame = table(classes=0)
    result = run(spec_of("SVR", grid=KERNEL, search=bayes(30)), frame)
    report, X = result.report, frame.drop(columns="y")
    assert [c.status for c in report.candidates[:30]] == ["ok"] * 30
    assert {c.status for c in report.candidates[30:]} == {"inner"}
    for choice, split, score in zip(
        report.estimate.choices, result.experiment.folds.outer, folds(result), strict=True
    ):
        assert report.candidates[choice.candidate].params == choice.params
        train, test = split.train.index, split.test.index
        model = SVR(C=choice.params["model.C"], gamma=choice.params["model.gamma"]).fit(
            X.iloc[train], frame.y[train]
        )
        assert_close(score, model.score(X.iloc[test], frame.y[test]))
    assert pytest.approx(report.best.params["model.C"]) == result.refit()[-1].C


def test_small_spaces_lists_of_grids_and_failures():
    models = [{"name": "near", "use": "KNeighborsRegressor"}, {"name": "line", "use": "Ridge"}]
    grid = [
        {"near.n_neighbors": [1, 5, 999], "near.weights": ["uniform", "distance"]},
        {"near.p": [1]},
        {"line.alpha": {"lograndint": [1, 1000]}},
    ]
    found = run(spec_of(models, grid=grid, search=bayes(12), validation=FLAT), table(classes=0)).candidates
    assert found.model.value_counts().to_dict() == {"line": 12, "near": 7}
    assert (found.status == "failed").sum() == 2


def test_lograndint_is_even_over_the_orders_of_magnitude():
    distribution, random = read_axis({"lograndint": [1, 1000]}, True).distribution, np.random.RandomState(0)
    draws = np.array([distribution.rvs(random_state=random) for _ in range(600)])
    assert (draws.min(), draws.max() < 1000) == (1, True)
    assert np.bincount(np.log10(draws).astype(int)) / 600 == pytest.approx([1 / 3] * 3, abs=0.06)
    spec = spec_of("Ridge", grid={"model.alpha": {"lograndint": [0, 9]}}, search=bayes(3))
    assert "whole numbers from 1" in refusal(spec, table(classes=0))
