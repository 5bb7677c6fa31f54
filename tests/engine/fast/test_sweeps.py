"""One contract for every sweep: the reference path's outputs, whichever siblings are swept along."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from declcv.core.recipe import defaults_of
from declcv.engine.fast.registry import SWEEPS
from declcv.engine.fast.sweeps import kernel, trees
from declcv.engine.fitter import ModelFitter
from declcv.engine.plan import Task, explain, plan_bundles
from declcv.engine.setting import Setting
from declcv.engine.walk import Walk
from declcv.loader import loaded_from
from declcv.study.experiment import prepare
from tests.support import assert_close, candidate_folds, run, spec_of, table

TREES = {"n_estimators": [2, 5, 3]}
LIMITS = {"max_depth": [2, 30, None], "min_samples_split": [2, 6]}
NEIGHBOURS = {"n_neighbors": [1, 2, 4, 7, 40, 500], "weights": ["uniform", "distance"]}
KERNELS = {"C": [0.1, 3], "kernel": ["rbf", "linear", "poly"], "gamma": ["scale", 0.3]}
GRIDS = {
    "sklearn.Ridge": {"alpha": [0.01, 1, 30.0], "fit_intercept": [True, False]},
    "sklearn.RidgeClassifier": {"alpha": [0.01, 30.0], "class_weight": [None, "balanced"]},
    "sklearn.SVC": {**KERNELS, "class_weight": [None, "balanced"]},
    "sklearn.SVR": KERNELS,
    "sklearn.MultinomialNB": {"alpha": [0.01, 1, 5.0], "fit_prior": [True, False]},
    **{
        f"{family}{kind}": grid
        for kind in ("Classifier", "Regressor")
        for family, grid in {
            "sklearn.KNeighbors": {**NEIGHBOURS, "algorithm": ["auto", "brute"], "p": [1, 2]},
            "sklearn.RandomForest": {**TREES, "max_depth": [2, 30, None]},
            "sklearn.ExtraTrees": {**TREES, "max_depth": [2, 30, None]},
            "sklearn.DecisionTree": LIMITS,
            "sklearn.ExtraTree": LIMITS,
            "sklearn.AdaBoost": TREES,
            "sklearn.GradientBoosting": {**TREES, "subsample": [0.7]},
            "sklearn.HistGradientBoosting": {"max_iter": [2, 5, 3], "min_samples_leaf": [3]},
            "lightgbm.LGBM": {**TREES, "min_child_samples": [3], "colsample_bytree": [0.7]},
            "xgboost.XGB": {**TREES, "subsample": [0.7]},
        }.items()
    },
}
KINDS = ("plain", "tied", "sparse", "float32", "weighted", "text labels", "missing class", "wide")
DECLINED = {("kernel", "sparse")}


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


def experiment(label, grid, kind="plain", seed=0, frame=None):
    classifier = label.endswith(("Classifier", "SVC", "NB"))
    if frame is None:
        classes = classifier * (2 if kind in ("tied", "weighted") else 3)
        frame = table(90, 80 if kind == "wide" else 4, classes, seed)
    features, data, pipeline = (
        frame.columns.drop(["y", "w"], errors="ignore"),
        {"weights": "w"} if "w" in frame else {},
        [],
    )
    if label.endswith("NB"):
        frame[features] = frame[features].abs()
    if kind in ("tied", "sparse"):
        frame[features] = frame[features].round().astype(int)
    if kind == "sparse":
        pipeline = [{"use": "OneHotEncoder", "with": {"handle_unknown": "ignore"}}]
    if kind == "missing cells":
        frame.loc[::7, features[0]] = np.nan
    if kind == "float32":
        frame[features] = frame[features].astype("float32")
    if kind == "weighted":
        frame["w"], data = np.random.default_rng(seed).uniform(0.2, 3, len(frame)), {"weights": "w"}
    if kind == "text labels" and classifier:
        frame["y"] = frame["y"].map({0: "c", 1: "a", 2: "b"})
    if kind == "missing class" and classifier:
        frame.loc[0, "y"] = 3
    spec = spec_of(
        label.removeprefix("sklearn."),
        data,
        pipeline=pipeline,
        grid={f"model.{key}": values for key, values in grid.items()},
        validation={"scheme": "kfold", "n_splits": 3, "shuffle": False, "nested": False},
    )
    return prepare(loaded_from(spec), frame)


def task_of(prepared, members):
    bundles = plan_bundles([prepared.candidates[member].recipe for member in members], not prepared.reference)
    return Task(prepared.levels.outer.jobs[0], bundles, complete=True)


def walk(prepared, members):
    deliveries = list(Walk(prepared.setting, task_of(prepared, members)))
    outcomes = {key: outcome for delivery in deliveries for key, outcome in delivery.outcomes.items()}
    assert not any(delivery.notes for delivery in deliveries)
    by_member = {member: outcomes[prepared.candidates[member].recipe.key] for member in members}
    return by_member, sum(delivery.model_fits for delivery in deliveries)


def assert_contract(prepared, exact=True, answers=True):
    """With `answers`, no candidate that can be fitted is left to a plain fit."""
    everyone = range(len(prepared.candidates))
    with patch.object(
        ModelFitter, "_fit_plainly", autospec=True, side_effect=ModelFitter._fit_plainly
    ) as plain_fit:
        swept, fits = walk(prepared, everyone)
    for _, model, _ in (call.args for call in plain_fit.call_args_list if answers):
        (member,) = (m for m in everyone if prepared.candidates[m].recipe.chain[-1].key == model.key)
        assert swept[member].error or swept[member].failures or model.args.get("n_neighbors") == 500
    plain, _ = walk(replace(prepared, reference=True), everyone)
    for member in everyone:
        alone = walk(prepared, [member])[0][member]
        assert swept[member].error == plain[member].error
        assert swept[member].failures == plain[member].failures
        np.testing.assert_array_equal(swept[member].scores, alone.scores)
        assert_close(swept[member].scores, plain[member].scores)
        for got, lone, expected in zip(
            *(o.responses for o in (swept[member], alone, plain[member])), strict=True
        ):
            assert got.keys() == expected.keys()
            for method in got:
                np.testing.assert_array_equal(got[method], lone[method])
                (np.testing.assert_array_equal if exact else assert_close)(got[method], expected[method])
    return fits


def test_every_sweep_is_under_contract():
    """Those of scikit-survival are under the same contract among the tests of the time to an event."""
    assert GRIDS.keys() == {label for label in SWEEPS if not label.startswith("sksurv.")}


@pytest.mark.parametrize(
    ("label", "kind"),
    [
        (label, kind)
        for label in GRIDS
        for kind in KINDS
        # Both of these are refused before anything is fitted.
        if not ("KNeighbors" in label and kind == "weighted")
        and not (label == "xgboost.XGBClassifier" and kind == "text labels")
    ],
)
def test_sweep_matches_the_reference_path(label, kind):
    prepared = experiment(label, GRIDS[label], kind)
    name = SWEEPS[label].name
    fits = assert_contract(prepared, name != "neighbours", (name, kind) not in DECLINED)
    if kind == "plain" and SWEEPS[label].arguments and not SWEEPS[label].fits_each:
        assert fits <= len(prepared.candidates) / 2


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([2, 20]), st.booleans(), st.booleans())
def test_neighbours_with_repeated_rows_of_differing_targets(seed, columns, whole, classifier):
    random = np.random.default_rng(seed)
    points = random.normal(size=(200, columns))
    frame = pd.DataFrame((points.round() if whole else points)[random.integers(200, size=240)]).add_prefix(
        "x"
    )
    frame["y"] = random.integers(3, size=240)
    label = f"sklearn.KNeighbors{'Classifier' if classifier else 'Regressor'}"
    assert_contract(
        experiment(label, {**NEIGHBOURS, "n_neighbors": [1, 2, 6, 12]}, frame=frame), exact=classifier
    )


@pytest.mark.parametrize(
    ("label", "grid"),
    [
        ("sklearn.HistGradientBoostingRegressor", {"max_iter": [2, 200, 300], "early_stopping": [True]}),
        ("sklearn.GradientBoostingClassifier", {"n_estimators": [2, 200, 300], "n_iter_no_change": [1]}),
    ],
)
def test_boosting_that_stops_early(label, grid):
    assert assert_contract(experiment(label, grid)) == 1


@settings(max_examples=20)
@given(
    st.integers(0, 10**6),
    st.sampled_from([label for label in GRIDS if SWEEPS[label].related == trees.LIMITS]),
    st.sampled_from(["plain", "tied", "missing cells"]),
    st.fixed_dictionaries(
        {},
        optional={
            "min_samples_leaf": st.sampled_from([3, 0.05]),
            "max_features": st.just(2),
            "max_leaf_nodes": st.just(9),
            "min_impurity_decrease": st.just(0.01),
            "min_weight_fraction_leaf": st.just(0.04),
            "ccp_alpha": st.just(0.02),
            "bootstrap": st.booleans(),
            "class_weight": st.just("balanced"),
        },
    ),
)
def test_trees_under_any_limits(seed, label, kind, args):
    grid = {"max_depth": [3, 5, 7, None], "min_samples_split": [2, 5, 0.1]}
    known = defaults_of(experiment(label, {}).candidates[0].recipe.chain[-1].cls)
    grid |= {name: [value] for name, value in {**args, "n_estimators": 3}.items() if name in known}
    assert_contract(experiment(label, grid, kind, seed))


@pytest.fixture
def grown(monkeypatch):
    """The trees that are fitted one by one."""
    calls, fit = [], DecisionTreeRegressor.fit
    monkeypatch.setattr(DecisionTreeRegressor, "fit", lambda *a, **k: calls.append(1) or fit(*a, **k))
    return calls


@pytest.mark.parametrize("kind", ["plain", "sparse"])
@pytest.mark.parametrize(
    ("label", "size", "each"),
    [("sklearn.DecisionTreeRegressor", {}, 1), ("sklearn.RandomForestRegressor", {"n_estimators": [5]}, 4)],
)
def test_limits_that_stop_no_node_share_their_trees(label, size, each, kind, grown, monkeypatch):
    grid = {"max_depth": [2, 50, None], "min_samples_split": [2, 4], "min_samples_leaf": [2], **size}
    prepared = experiment(label, grid, kind)
    shared, _ = walk(prepared, range(6))
    assert len(grown) == 2 * each
    monkeypatch.setattr(trees, "BUDGET", 0)
    assert [o.scores for o in walk(prepared, range(6))[0].values()] == [o.scores for o in shared.values()]
    assert len(grown) == (2 + 6) * each


def test_a_forest_that_draws_differently_is_fitted_whole(grown, monkeypatch):
    monkeypatch.setattr(RandomForestRegressor, "estimators_samples_", [np.arange(3)])
    assert assert_contract(experiment("sklearn.RandomForestRegressor", TREES)) == 1
    assert not grown


def test_a_worker_stays_with_fits_that_share_work():
    grid = {"max_depth": [2, 3], "min_samples_leaf": [1, 2]}
    prepared = experiment("sklearn.DecisionTreeRegressor", grid)
    task, keys = task_of(prepared, range(4)), [candidate.recipe.key for candidate in prepared.candidates]
    assert list(map(keys.index, task.members)) == [0, 2, 1, 3]
    with patch("declcv.engine.walk.time.perf_counter", side_effect=[0, 0, 0, *[1] * 4, *[9] * 9]):
        deliveries = list(Walk(prepared.setting, task, patience=0.5))
    assert [list(map(keys.index, delivery.outcomes)) for delivery in deliveries] == [[0], [2]]


def test_a_worker_does_not_stay_for_the_same_model_behind_other_preprocessing():
    spec = spec_of("Lasso", pipeline=["StandardScaler"], grid={"standardscaler.with_mean": [True, False]})
    prepared = prepare(loaded_from(spec), table(classes=0))
    task = task_of(prepared, range(2))
    with patch("declcv.engine.walk.time.perf_counter", side_effect=[*[0] * 7, *[1] * 20]):
        deliveries = list(Walk(prepared.setting, task, patience=0.5))
    assert [member for delivery in deliveries for member in delivery.outcomes] == task.members[:1]


@pytest.mark.parametrize("label", ["sklearn.Ridge", "sklearn.RidgeClassifier"])
@pytest.mark.parametrize(("columns", "weighted"), [(4, True), (30, True), (30, False)])
def test_sparse_ridge_stops_where_scikit_learn_does(label, columns, weighted):
    frame = table(90, columns, 3 * label.endswith("Classifier"))
    frame = frame.assign(w=np.linspace(0, 3, 90)) if weighted else frame
    grid = {"alpha": [1e-4, 1, 500], "fit_intercept": [True, False], "max_iter": [None, 4]}
    assert_contract(experiment(label, grid, "sparse", frame=frame))


def test_neighbours_on_several_threads():
    prepared = experiment("sklearn.KNeighborsClassifier", {**NEIGHBOURS, "algorithm": ["brute"]}, "tied")
    with threadpool_limits(2), patch.object(type(prepared), "setting", property(_on_any_threads)):
        assert_contract(prepared)


def _on_any_threads(prepared):
    return Setting({prepared.table.key: prepared.table}, None, prepared.reference)


def test_lightgbm_rounds_that_find_no_split():
    grid = {"n_estimators": [10, 30, 60], "reg_alpha": [3], "subsample": [0.6], "subsample_freq": [1]}
    prepared = experiment("lightgbm.LGBMClassifier", {**grid, "min_child_samples": [3]}, "weighted")
    assert assert_contract(prepared) == 1


@pytest.mark.parametrize("metric", ["nan_euclidean", "correlation"])
def test_neighbours_at_undefined_distances(metric):
    frame = table(90, 2, 0)
    if metric == "correlation":
        frame.loc[np.arange(90) % 9 > 0, ["x0", "x1"]] = 1.0
    else:
        frame = frame.assign(x0=frame.x0.mask(frame.index % 9 > 0), x1=frame.x1.mask(frame.index % 9 == 0))
    grid = {"n_neighbors": [3, 12, 20], "metric": [metric]}
    assert_contract(experiment("sklearn.KNeighborsRegressor", grid, frame=frame), answers=False)


@pytest.mark.parametrize("seed", range(3))
def test_ridge_on_one_column_in_single_precision(seed):
    frame = table(90, 2, 0, seed).drop(columns="x1")
    assert_contract(experiment("sklearn.Ridge", GRIDS["sklearn.Ridge"], "float32", frame=frame))


def test_distances_serve_candidates_that_differ_in_every_argument():
    grid = [{"model.C": [C], "model.gamma": [1 / C]} for C in (1, 2, 3)]
    spec = spec_of("SVC", grid=grid, validation={"nested": False}, metrics="roc_auc")
    with patch.object(kernel, "_pairs", side_effect=kernel._pairs) as pairs:
        shared = run(spec, table())
    assert pairs.call_count == 5
    assert candidate_folds(shared) == candidate_folds(run(spec, table(), reference=True))


def test_a_kernel_is_computed_once_and_only_within_the_budget(monkeypatch):
    calls, pairs = [], kernel._pairs
    monkeypatch.setattr(kernel, "_pairs", lambda *args: calls.append(1) or pairs(*args))
    spec = spec_of("SVC", grid={"model.C": [1, 2], "model.gamma": [0.1, 1]}, validation={"nested": False})
    shared = run(spec, table())
    assert len(calls) == 5
    monkeypatch.setattr(kernel, "BUDGET", 1000)
    assert candidate_folds(run(spec, table())) == candidate_folds(shared)
    assert len(calls) == 5


@pytest.mark.parametrize(
    ("label", "grid", "words"),
    [
        ("sklearn.Ridge", {"alpha": [1, 2]}, "shares one fit across alpha"),
        ("sklearn.Ridge", {"alpha": [1, 2], "solver": ["sag"]}, "solver isn't Cholesky's"),
        (
            "sklearn.RandomForestRegressor",
            {"max_features": [1, 2]},
            "n_estimators, which the grid doesn't vary",
        ),
        (
            "sklearn.RandomForestRegressor",
            {**TREES, **LIMITS},
            "n_estimators, and any identical trees across",
        ),
        (
            "sklearn.DecisionTreeRegressor",
            {"max_depth": [1, 2]},
            "shares any identical trees across max_depth",
        ),
        ("lightgbm.LGBMRegressor", {**TREES, "boosting_type": ["dart"]}, "dart"),
        ("sklearn.Lasso", {"alpha": [1, 2]}, "no sweep"),
    ],
)
def test_the_plan_says_why(label, grid, words):
    assert words in explain([c.recipe.chain[-1] for c in experiment(label, grid).candidates])
