"""`no-better-than-baseline`, `grid-edge`, `unstable-selection` and `overfit`."""

import re

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

DIABETES = {"builtin": "diabetes"}


@pytest.mark.parametrize(
    ("scheme", "rows", "metric"),
    [
        ("stratified_kfold", 300, "accuracy"),
        ("stratified_kfold", 300, "f1"),
        ("kfold", 300, "f1_macro"),
        ("kfold", 300, "log_loss"),
        ("holdout", 300, "roc_auc"),
        ("leave_one_out", 40, "accuracy"),
        ("leave_one_out", 40, "f1"),
    ],
)
def test_noise_is_told_from_signal(scheme, rows, metric, table, rng, fitted):
    frame = table(rows, 2).assign(y=rng.permutation(rows) % 2)
    spec = {"model": "GaussianNB", "validation": scheme, "metrics": [metric]}
    assert fitted(frame, **spec)["no-better-than-baseline"].status == "warn"
    frame["x0"] += 4 * frame["y"]
    assert fitted(frame, **spec)["no-better-than-baseline"].status == "pass"


def test_a_model_that_is_worse(table, rng, fitted):
    frame = table().assign(y=rng.normal(size=400))
    assert "worse" in fitted(frame, model="DecisionTreeRegressor")["no-better-than-baseline"].message


def test_a_later_metric_that_is_worse(table, fitted):
    frame = table().assign(y=lambda frame: frame["x0"] + frame["x1"] + frame["x2"] * 2 > 3).drop(columns="x2")
    for weight, status in ((None, "pass"), ("balanced", "warn")):
        model = {"use": "LogisticRegression", "with": {"class_weight": weight}}
        metrics = ["roc_auc", "brier", "specificity", "calibration_slope"]
        check = fitted(frame, model=model, metrics=metrics)["no-better-than-baseline"]
        assert check.status == status
    assert check.message.startswith("On brier the model is worse than the baseline: brier is 0.")
    assert "CalibratedClassifierCV" in check.message


def test_a_metric_that_the_baseline_lacks(table, fitted):
    hinge = {"name": "hinge", "ref": "sklearn.metrics.hinge_loss", "needs": "decision_function"}
    checks = fitted(table(), model="LinearSVC", metrics=[hinge | {"higher_is_better": False}])
    check = checks["no-better-than-baseline"]
    assert check.status == "pass"
    assert "shuffled" in check.message


@pytest.mark.parametrize(
    ("model", "grid", "expected"),
    [
        ("Ridge", {"model.alpha": [10, 100, 1000]}, "low end of model.alpha (10)"),
        ("Ridge", {"model.alpha": [1, 10, 100]}, "low end of model.alpha (1)"),
        ("KNeighborsRegressor", {"model.n_neighbors": [1, 2, 3]}, "high end of model.n_neighbors (3)"),
        ("Ridge", {"model.alpha": [10, 100]}, "skip"),
        ("Ridge", {"model.alpha": [0, 10, 100]}, "pass"),
        ("Ridge", {"model.alpha": [1e-8, 1e-7, 1e-6]}, "pass"),
        ("Ridge", [{"model.alpha": [10, 100, 1000]}, {"model.alpha": [1e-9, 0.01]}], "pass"),
        ("ElasticNet", {"model.l1_ratio": [0.2, 0.6, 1]}, "pass"),
        ("ElasticNet", {"model.l1_ratio": [0.2, 0.6, 0.9]}, "high end of model.l1_ratio"),
        ("DecisionTreeRegressor", {"model.random_state": [1, 2, 3]}, "skip"),
        ("DecisionTreeRegressor", {"model.max_leaf_nodes": [2, 3, 4, None]}, "pass"),
        # The scores for 2 to 5 leaves are 0.215, 0.318, 0.339 and 0.336.
        ("DecisionTreeRegressor", {"model.max_leaf_nodes": [2, 3, 4]}, "pass"),
    ],
)
def test_grid_edges(model, grid, expected, fitted):
    check = fitted(None, DIABETES, model=model, grid=grid, validation={"nested": False})["grid-edge"]
    assert check.status == (expected if expected in ("pass", "skip") else "warn")
    assert check.status != "warn" or expected in check.message


@pytest.mark.parametrize(("alphas", "status"), [([3, 30, 300], "warn"), ([1e-8, 1e-7, 1e-6], "pass")])
def test_grid_edges_count_the_candidates_that_lost_a_race(alphas, status, fitted):
    model, grid = {"use": "Ridge", "with": {"solver": "svd"}}, {"model.alpha": alphas}
    checks = fitted(None, DIABETES, model=model, grid=grid, search={"race": True})
    assert checks["grid-edge"].status == status


@pytest.mark.parametrize(("values", "further", "status"), [([1, 4, 30], 200, "pass"), ([1, 2, 4], 8, "warn")])
def test_an_end_is_reported_only_if_the_next_value_gains(values, further, status, fitted):
    X, y = load_diabetes(return_X_y=True)
    folds = KFold(5, shuffle=True, random_state=0)
    *scores, beyond = (
        cross_val_score(KNeighborsRegressor(k), X, y, cv=folds).mean() for k in [*values, further]
    )
    assert scores == sorted(scores)
    assert (beyond > scores[-1]) == (status == "warn")
    spec = {"grid": {"model.n_neighbors": values}, "validation": {"nested": False}}
    assert fitted(None, DIABETES, model="KNeighborsRegressor", **spec)["grid-edge"].status == status


def test_a_draw_near_the_end_with_worse_ones_beyond_it_passes(table, fitted):
    frame = table(300, 2, regression=True)
    steps = np.digitize(frame["x0"], frame["x0"].quantile([0.2, 0.4, 0.6, 0.8]))
    frame["y"] = steps + frame.pop("x1") / 3
    spec = {"grid": {"model.max_leaf_nodes": {"randint": [4, 45]}}, "search": {"method": "random", "n": 99}}
    checks = fitted(frame, model="DecisionTreeRegressor", **spec, validation={"nested": False})
    assert checks["grid-edge"].status == "pass"


@pytest.mark.parametrize(("n", "status"), [(7, "pass"), (60, "warn")])
def test_draws_of_several_keys_need_a_clear_trend(n, status, fitted):
    grid = {"model.alpha": {"loguniform": [3, 100]}, "model.tol": {"loguniform": [1e-6, 1e-3]}}
    spec = {"grid": grid, "search": {"method": "random", "n": n}, "validation": {"nested": False}}
    assert fitted(None, DIABETES, model="Ridge", **spec)["grid-edge"].status == status


def test_ends_that_cannot_go_further(table, fitted):
    frame = table(200, 2, regression=True).assign(y=lambda frame: np.sin(9 * frame["x0"]), x1=0)
    grid = {"model.n_neighbors": [1, 20, 40]}
    assert fitted(frame, model="KNeighborsRegressor", grid=grid)["grid-edge"].status == "pass"
    frame = table(200, 3, regression=True).assign(y=lambda frame: frame["x0"] + frame["x1"] + frame["x2"])
    checks = fitted(frame, pipeline=["PCA"], model="Ridge", grid={"pca.n_components": [1, 2, 3]})
    assert checks["grid-edge"].status == "pass"


@pytest.mark.parametrize(("trees", "status"), [([1, 2, 8], "warn"), ([18, 19, 20], "pass")])
def test_more_trees_must_gain_clearly(trees, status, table, fitted):
    spec = {"model": "RandomForestRegressor", "grid": {"model.n_estimators": trees}}
    assert (
        fitted(table(200, regression=True), **spec, validation={"nested": False})["grid-edge"].status
        == status
    )


@pytest.mark.parametrize(("bounds", "status"), [([3, 1000], "warn"), ([1e-4, 100], "pass")])
def test_distributions(bounds, status, fitted):
    spec = {"grid": {"model.alpha": {"loguniform": bounds}}, "search": {"method": "random", "n": 30}}
    assert fitted(None, DIABETES, model="Ridge", **spec)["grid-edge"].status == status


def test_selection_by_luck_is_unstable(table, rng, fitted):
    frame = table(100, 30).assign(y=rng.permutation(100) % 2)
    model = {"use": "DecisionTreeClassifier", "with": {"max_features": 1}}
    check = fitted(frame, model=model, grid={"model.random_state": {"range": [0, 20]}})["unstable-selection"]
    assert check.status == "warn"
    assert "one_standard_error" in check.message


def test_different_winners_that_score_alike_are_fine(fitted):
    spec = {"model": "Ridge", "grid": {"model.alpha": {"logspace": [-4, -1, 10]}}}
    check = fitted(None, DIABETES, **spec)["unstable-selection"]
    assert check.status == "pass"
    assert "different candidates" in check.message
    assert fitted(None, DIABETES, **spec, validation={"nested": False})["unstable-selection"].status == "skip"


@pytest.mark.parametrize("metric", ["r2", "rmse", "neg_mean_absolute_error"])
def test_overfit(metric, fitted):
    spec = {"metrics": [metric], "validation": {"train_scores": True}}
    assert fitted(None, DIABETES, model="DecisionTreeRegressor", **spec)["overfit"].status == "warn"
    assert fitted(None, DIABETES, model="Ridge", **spec)["overfit"].status == "pass"
    assert fitted(None, DIABETES, model="Ridge")["overfit"].status == "skip"


def test_scores_in_the_thousands_are_written_out(fitted):
    checks = fitted(None, DIABETES, model="Ridge", metrics=["mse"], validation={"train_scores": True})
    assert re.match(r"mse is 3,\d{3}, against [56],\d{3} for", checks["no-better-than-baseline"].message)
    assert re.match(r"mse is 3,\d{3} on the training rows and 3,\d{3} on", checks["overfit"].message)
