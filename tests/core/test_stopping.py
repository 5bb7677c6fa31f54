import lightgbm
import numpy as np
import pytest
from sklearn.metrics import r2_score
from sklearn.model_selection import ShuffleSplit
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import declcv
from declcv.core.roles import TrainingRoles
from declcv.core.roles.stopping import EarlyStopping, stopping_facts
from tests.support import assert_close, candidate_folds, folds, refusal, run, spec_of, table

NAMES = ["lightgbm.LGBM", "xgboost.XGB", "catboost.CatBoost", "HistGradientBoosting"]


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


def booster(name, rounds=3):
    length = "max_iter" if name.startswith("Hist") else "n_estimators"
    return {"use": name, "with": {length: 20_000, "learning_rate": 0.5}, "early_stopping": {"rounds": rounds}}


def test_the_stopping_rows_go_through_preprocessing_that_never_saw_them():
    frame = table(300, classes=0).assign(w=np.linspace(0.5, 2, 300))
    inner = {"steps": ["StandardScaler", booster("lightgbm.LGBMRegressor")]}
    exp = {"func": {"ref": "numpy.arcsinh"}, "inverse_func": {"ref": "numpy.sinh"}}
    model = {"use": "TransformedTargetRegressor", "with": {"regressor": inner, **exp}}
    spec = spec_of(model, {"weights": "w"}, validation="holdout")
    ((train, test),) = declcv.load(spec).splits(frame)
    kept, held = (
        train[np.sort(side)] for side in next(ShuffleSplit(1, test_size=0.1, random_state=0).split(train))
    )
    X, y, w = frame.drop(columns=["y", "w"]), frame["y"].to_numpy(), frame["w"].to_numpy()
    X = StandardScaler().fit(X.iloc[kept]).transform(X)
    plain = lightgbm.train(
        {"learning_rate": 0.5, "verbose": -1, "seed": 0, "num_threads": 1, "early_stopping_round": 3},
        data := lightgbm.Dataset(X[kept], np.arcsinh(y[kept]), weight=w[kept]),
        20_000,
        [data.create_valid(X[held], np.arcsinh(y[held]), w[held])],
    )
    expected = r2_score(y[test], np.sinh(plain.predict(X[test])), sample_weight=w[test])
    assert_close(folds(run(spec, frame)), [expected])


@pytest.mark.parametrize("name", NAMES)
def test_each_library_stops_with_labels_weights_and_groups(name):
    frame = table(200).assign(kind=list("pq") * 100, site=np.arange(200) % 20, w=np.linspace(0.5, 2, 200))
    frame["y"] = frame["y"].map({0: "no", 1: "yes"})
    spec = spec_of(
        booster(f"{name}Classifier"),
        {"groups": "site", "weights": "w"},
        grid={"model.early_stopping.rounds": [1, 4]},
        metrics="log_loss",
        validation={"n_splits": 2, "nested": False},
    )
    result = run(spec, frame)
    assert candidate_folds(result) == candidate_folds(run(spec, frame, reference=True))
    assert not result.run.warnings
    assert len(result.report.estimate.rounds) == 2
    fitted = result.refit()
    assert 0 < stopping_facts(fitted)["rounds"] < 100
    assert fitted.score(frame.drop(columns=["y", "site", "w"]), frame["y"]) > 0.7


def test_the_stopping_rows_follow_the_roles():
    y, rule = np.arange(100) % 10 == 0, EarlyStopping(5, 0.2, gap=2, stratified=True)
    kept, held = rule.split(TrainingRoles(y))
    assert (len(kept), y[held].sum()) == (80, 2)
    kept, held = rule.split(TrainingRoles(y, groups=(groups := np.arange(100) // 5)))
    assert (len(held), set(groups[kept]) & set(groups[held])) == (20, set())
    kept, held = rule.split(TrainingRoles(y, groups=groups, time=np.arange(100) // 2))
    assert (kept.tolist(), held.tolist()) == (list(range(76)), list(range(80, 100)))


def test_histogram_boosting_stops_by_the_roles_where_it_would_stop_at_random():
    frame, model = table(10_500, 2, 0), {"use": "HistGradientBoostingRegressor", "with": {"max_iter": 2}}
    spec = spec_of(model, {"time": "day"}, validation="holdout")
    result = run(spec, frame.assign(day=np.arange(10_500)))
    assert result.refit()[-1].early_stopping is True
    assert not result.report.estimate.rounds  # The hold-out trains on fewer than 10,000 rows.
    assert_close(folds(result), folds(run(spec, frame.assign(day=np.arange(10_500)), reference=True)))
    assert run(spec, frame[:100].assign(day=np.arange(100))).experiment.candidates[0].recipe.stopping is None


def test_too_few_groups_to_stop_on():
    spec = spec_of(booster("lightgbm.LGBMClassifier"), {"groups": "site"}, validation={"n_splits": 2})
    with pytest.raises(declcv.RunError, match="can't spare any"):
        run(spec, table().assign(site=np.arange(120) % 2))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"use": "SVC", "early_stopping": True}, "SVC has no early_stopping"),
        (
            {"use": "CalibratedClassifierCV", "with": {"estimator": booster("xgboost.XGBClassifier")}},
            "can't reach it",
        ),
        (booster("xgboost.XGBClassifier", 0), "rounds"),
    ],
)
def test_early_stopping_where_it_cannot_work(model, words):
    assert words in refusal(spec_of(model), table())
