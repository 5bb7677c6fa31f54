"""Searches with several targets, against plain scikit-learn."""

import numpy as np
import pytest
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier, MultiOutputRegressor
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import declcv
from tests.support import assert_close, candidate_folds, folds, refusal, run
from tests.targets.several.tables import FEATURES, LABELS, NUMBERS, indicators, labels, numbers, spec_for

FOLDS = KFold(3, shuffle=True, random_state=0)
FLAT = {"scheme": "kfold", "n_splits": 3, "nested": False}
TREES = {"n_estimators": [2, 5], "max_depth": [2, None]}
REGRESSORS = [
    (linear_model.Ridge(), {"alpha": [1, 100]}),
    (linear_model.MultiTaskLasso(), {"alpha": [0.1, 1]}),
    (neighbors.KNeighborsRegressor(), {"n_neighbors": [1, 4], "weights": ["uniform", "distance"]}),
    (tree.DecisionTreeRegressor(random_state=0), {"max_depth": [2, 30, None]}),
    (ensemble.RandomForestRegressor(random_state=0), TREES),
    (ensemble.BaggingRegressor(random_state=0), {"n_estimators": [2, 3]}),
    (neural_network.MLPRegressor(random_state=0), {"max_iter": [2, 3]}),
    (
        TransformedTargetRegressor(linear_model.Ridge(), transformer=StandardScaler()),
        {"regressor__alpha": [1, 9]},
    ),
]
CLASSIFIERS = [
    (linear_model.RidgeClassifier(), {"alpha": [1, 100]}),
    (OneVsRestClassifier(svm.LinearSVC(random_state=0)), {"estimator__C": [0.01, 1]}),
    (ClassifierChain(linear_model.LogisticRegression()), {"estimator__C": [0.01, 1]}),
    (neighbors.KNeighborsClassifier(), {"n_neighbors": [1, 4]}),
    (tree.DecisionTreeClassifier(random_state=0), {"max_depth": [2, 30, None]}),
    (ensemble.RandomForestClassifier(random_state=0), TREES),
    (ensemble.ExtraTreesClassifier(random_state=0, class_weight="balanced"), TREES),
    (neural_network.MLPClassifier(random_state=0), {"max_iter": [2, 3]}),
]
WRAPPED = [
    (svm.SVR, {"C": [1, 10]}),
    (ensemble.GradientBoostingRegressor, {"n_estimators": [2, 5]}),
    (ensemble.HistGradientBoostingRegressor, {"max_iter": [2, 5]}),
    (linear_model.LogisticRegression, {"C": [0.01, 1]}),
    (ensemble.HistGradientBoostingClassifier, {"max_iter": [2, 5]}),
]

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::sklearn.exceptions.UndefinedMetricWarning"
)


def oracle(search, metric):
    return np.array([search.cv_results_[f"split{fold}_test_{metric}"] for fold in range(3)]).T


@pytest.mark.parametrize(("model", "grid"), REGRESSORS + CLASSIFIERS, ids=lambda value: type(value).__name__)
def test_a_model_of_several_targets_gives_the_numbers_of_scikit_learn(model, grid):
    if (model, grid) in REGRESSORS:
        X, y, metrics = numbers()[FEATURES], numbers()[NUMBERS], ["r2", "neg_mean_absolute_error"]
    else:
        X, y, metrics = labels()[FEATURES], indicators(labels()), ["f1_samples", "roc_auc", "accuracy"]
    search = GridSearchCV(model, grid, cv=FOLDS, scoring=metrics, refit=metrics[0])
    result = run(search, (X, y), overrides={"validation.nested": False})
    search.fit(X, y)
    for metric in metrics:
        assert_close(candidate_folds(result, metric), oracle(search, metric))
    assert result.run.notes == []


@pytest.mark.parametrize(("cls", "grid"), WRAPPED, ids=lambda value: getattr(value, "__name__", ""))
def test_a_model_of_one_target_is_wrapped_and_keeps_its_grid_keys(cls, grid):
    if cls.__name__.endswith(("Regressor", "SVR")):
        frame, targets, y, wrapper, metric = (
            numbers(),
            NUMBERS,
            numbers()[NUMBERS],
            MultiOutputRegressor,
            "r2",
        )
    else:
        frame, targets, y, wrapper, metric = (
            labels(),
            LABELS,
            indicators(labels()),
            MultiOutputClassifier,
            "roc_auc",
        )
    frame["w"] = 1 + np.arange(len(frame)) % 3
    ((key, values),) = grid.items()
    spec = spec_for(
        targets,
        cls.__name__,
        {"weights": "w"},
        grid={f"model.{key}": values},
        validation=FLAT,
        metrics=[metric],
    )
    result = run(spec, frame)
    model = wrapper(cls() if cls is svm.SVR else cls(random_state=0))
    search = GridSearchCV(model, {f"estimator__{key}": values}, cv=FOLDS, scoring=[metric], refit=False)
    with threadpool_limits(1):
        search.fit(frame[FEATURES], y, sample_weight=frame.w.to_numpy(float))
    assert_close(candidate_folds(result), oracle(search, metric))
    assert list(result.report.best.params) == [f"model.{key}"]
    assert type(result.refit()[-1]) is wrapper


def test_nesting_equals_scikit_learn():
    frame = numbers()
    search = GridSearchCV(linear_model.Ridge(), {"alpha": [1, 10, 100]}, cv=KFold(3))
    validation = {"n_splits": 3, "nested": {"scheme": "kfold", "n_splits": 3, "shuffle": False}}
    result = run(spec_for(NUMBERS, "Ridge", grid={"model.alpha": [1, 10, 100]}, validation=validation), frame)
    assert_close(folds(result), cross_val_score(search, frame[FEATURES], frame[NUMBERS], cv=FOLDS))


def test_a_number_as_cv_leaves_labels_unstratified_as_in_scikit_learn():
    X, y = labels()[FEATURES].to_numpy(), indicators(labels())
    search = GridSearchCV(linear_model.RidgeClassifier(), {"alpha": [1]}, cv=3, scoring="f1_macro")
    result = run(search, (X, y))
    assert_close(folds(result), cross_val_score(search.estimator, X, y, cv=3, scoring="f1_macro"))
    assert [target.name for target in result.report.targets] == ["y0", "y1", "y2"]


def test_the_search_class_equals_its_parent():
    X, y = numbers()[FEATURES], numbers()[NUMBERS]
    ours, theirs = (
        cls(linear_model.Ridge(), {"alpha": [1, 9]}).fit(X, y) for cls in (declcv.GridSearchCV, GridSearchCV)
    )
    assert_close(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert_close(ours.predict(X), theirs.predict(X))


def test_preprocessing_is_fitted_once_for_all_targets_and_candidates(monkeypatch):
    shapes = []
    fit = StandardScaler.fit
    monkeypatch.setattr(StandardScaler, "fit", lambda self, X, y: shapes.append(y.shape) or fit(self, X, y))
    scaler = {"use": "StandardScaler", "with": {"copy": False}}
    spec = spec_for(
        NUMBERS, "HuberRegressor", pipeline=[scaler], grid={"model.alpha": [1, 2, 3]}, validation=FLAT
    )
    result = run(spec, numbers())
    assert result.run.fits.preprocessing == 3
    assert shapes == [(80, 3)] * 3


def test_a_forest_is_grown_once_for_all_its_sizes():
    spec = spec_for(LABELS, "RandomForestClassifier", grid={"model.n_estimators": [2, 4, 6]}, validation=FLAT)
    assert run(spec, labels()).run.fits.done <= 3 + 3


@pytest.mark.parametrize("booster", ["GradientBoostingClassifier", "lightgbm.LGBMClassifier"])
def test_a_wrapped_booster_is_fitted_once_for_all_its_lengths(booster):
    grid = {"model.n_estimators": [2, 4, 6, 8]}
    spec = spec_for(LABELS, booster, grid=grid, validation=FLAT, metrics=["roc_auc", "f1_macro"])
    shared, plain = (run(spec, labels(), reference=reference) for reference in (False, True))
    assert shared.run.fits.done <= 3 + 3
    assert shared.run.notes == []
    for metric in spec["metrics"]:
        assert_close(candidate_folds(shared, metric), candidate_folds(plain, metric))


def test_each_target_has_the_scores_of_a_study_of_its_own():
    frame = numbers()
    sections = {"validation": FLAT, "metrics": ["r2", "mae"]}
    result = run(spec_for(NUMBERS, "Ridge", **sections), frame)
    for target in result.report.targets:
        alone = run(spec_for(target.name, "Ridge", {"features": FEATURES}, **sections), frame).report
        for name, score in alone.estimate.metrics.items():
            assert_close(target.metrics[name].folds, score.folds)
            assert target.metrics[name].interval == pytest.approx(score.interval, rel=1e-5)
            assert_close(target.baselines[name], alone.baseline.metrics[name].mean)
    assert_close(
        result.targets.query("metric == 'r2'").score.mean(), result.report.estimate.metrics["r2"].mean
    )


def test_each_label_has_the_score_of_its_column():
    frame = labels()
    result = run(
        spec_for(LABELS, "LogisticRegression", validation=FLAT, metrics=["f1_samples", "roc_auc"]), frame
    )
    for target, y in zip(result.report.targets, indicators(frame).T, strict=True):
        expected = cross_validate(
            linear_model.LogisticRegression(), frame[FEATURES], y, cv=FOLDS, scoring=["f1", "roc_auc"]
        )
        assert target.positives == y.sum()
        for name in ("f1", "roc_auc"):
            assert_close(target.metrics[name].folds, expected[f"test_{name}"])


@pytest.mark.parametrize("model", ["LogisticRegression", "RandomForestClassifier", "lightgbm.LGBMClassifier"])
@pytest.mark.parametrize("reference", [False, True])
def test_a_label_that_a_fold_lacks_is_treated_as_a_rare_class(model, reference):
    frame = labels().assign(art=np.arange(150) == 7)
    step = {"use": model, "with": {} if model == "LogisticRegression" else {"n_estimators": 3}}
    result = run(spec_for(LABELS, step, metrics=["f1_macro", "log_loss"]), frame, reference=reference)
    assert result.report.estimate.metrics["f1_macro"].pooled
    assert result.predictions.set_index("row").probability_art[7] == 0
    (check,) = (check for check in result.report.checks if check.id == "rare-class")
    assert check.status == "warn"
    assert "of 'art'" in check.message
    assert "a test fold lacks" in refusal(spec_for(LABELS, step, metrics=["roc_auc"]), frame)


def test_default_folds_share_out_a_rare_label():
    frame = labels().assign(art=np.arange(150) < 5)
    result = run(spec_for(LABELS, "LogisticRegression", metrics=["roc_auc"]), frame)
    assert result.predictions.groupby("fold").actual_art.sum().tolist() == [1] * 5


@pytest.mark.parametrize("booster", ["lightgbm.LGBM", "xgboost.XGB", "HistGradientBoosting"])
@pytest.mark.parametrize("kind", ["Regressor", "Classifier"])
def test_boosters_stop_early_and_read_labels(booster, kind):
    frame, targets = (numbers(150), NUMBERS) if kind == "Regressor" else (labels(), LABELS)
    frame["colour"] = ["red", "green", "blue"] * 50
    rounds = "max_iter" if booster.startswith("Hist") else "n_estimators"
    model = {"use": booster + kind, "with": {rounds: 200, "learning_rate": 0.7}, "early_stopping": 2}
    spec = spec_for(targets, model, validation={"n_splits": 2})
    result = run(spec, frame)
    assert all(0 < count < 200 for count in result.report.estimate.rounds)
    assert_close(folds(result), folds(run(spec, frame, reference=True)))


@pytest.mark.parametrize("role", ["groups", "time"])
def test_a_step_with_folds_of_its_own_follows_the_roles(role):
    frame = labels().assign(visit=np.arange(150) // 5)
    model = {"use": "CalibratedClassifierCV", "with": {"cv": 2, "ensemble": True}}
    result = run(
        spec_for(LABELS, model, {role: "visit"}, metrics=["roc_auc"], validation={"n_splits": 2}), frame
    )
    splits = result.refit()[-1].estimators_[0].cv
    assert all(not set(frame.visit[train]) & set(frame.visit[test]) for train, test in splits)


@pytest.mark.parametrize("search", [{"race": True}, {"method": "bayes", "n": 6}])
def test_racing_and_bayes_find_the_better_end(search):
    grid = {"model.alpha": {"loguniform": [1, 1e4]} if "n" in search else [1, 1e3, 1e4]}
    result = run(spec_for(NUMBERS, "Ridge", grid=grid, search=search), numbers())
    assert result.report.best.params["model.alpha"] < 1e3


def test_models_are_compared_on_labels():
    result = run(spec_for(LABELS, ["LogisticRegression", "DummyClassifier"], metrics=["f1_macro"]), labels())
    (comparison,) = result.report.comparisons
    assert comparison.distinct


def test_the_cache_tells_positive_values_apart():
    frame = labels().assign(sport=lambda frame: frame.sport.map({0: "no", 1: "yes"}))
    scores = {}
    for positive in ("yes", "no", "yes"):
        spec = spec_for(
            ["sport", "news"],
            "LogisticRegression",
            {"positive": positive, "drop": "art"},
            metrics=["f1_macro"],
            validation=FLAT,
        )
        result = run(spec, frame, cache=True)
        assert (result.run.fits.done == 0) == (positive in scores)
        scores[positive] = folds(result)
    assert scores["yes"] != scores["no"]
