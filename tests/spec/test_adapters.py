import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import declcv
from tests.support import assert_close, candidate_folds, folds, refusal, run, spec_of, table

WOOD = 'wood [kind], "dried"'
BOOSTERS = {
    "lightgbm.LGBMClassifier": (
        {"n_estimators": 5, "min_data_per_group": 5},
        lambda **given: LGBMClassifier(**given, verbose=-1, n_jobs=1),
    ),
    "xgboost.XGBClassifier": (
        {"n_estimators": 5, "colsample_bytree": 0.7},
        lambda **given: XGBClassifier(**given, enable_categorical=True, n_jobs=1),
    ),
    "catboost.CatBoostClassifier": (
        {"n_estimators": 5},
        lambda **given: CatBoostClassifier(**given, cat_features=[1], verbose=0, allow_writing_files=False),
    ),
    "HistGradientBoostingClassifier": ({"max_iter": 5}, HistGradientBoostingClassifier),
}


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


def boards(classes=("faulty", "sound")):
    frame = table(240, 2, len(classes))
    wood = np.array(["ash", "elm", "oak", "yew", "fir", None])[(frame["y"] * 3 + np.arange(240) % 4) % 6]
    frame.insert(1, WOOD, pd.array(wood, "str"))
    return frame.assign(y=np.array(classes)[frame["y"]])


def booster(name, **more):
    return {"use": name, "with": BOOSTERS[name][0] | more}


def halves(model, **sections):
    return spec_of(model, **{"validation": {"n_splits": 2}, "metrics": "log_loss", **sections})


@pytest.mark.parametrize("classes", [("faulty", "sound"), (3, 5, 9)])
@pytest.mark.parametrize("name", BOOSTERS)
def test_a_booster_takes_a_csv_as_its_library_takes_categories(name, classes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = boards(classes)
    frame.to_csv("d.csv", index=False)
    result = run(halves(booster(name), data={"path": "d.csv"}))
    train, test = declcv.load(halves(booster(name))).splits(frame)[0]
    wood = frame[WOOD].fillna("none") if "catboost" in name else frame[WOOD].astype("category")
    X = pd.DataFrame({"x0": frame["x0"], "wood": wood, "x1": frame["x1"]})
    y, (given, make) = pd.factorize(frame["y"], sort=True)[0], BOOSTERS[name]
    plain = make(**given, random_state=0).fit(X.iloc[train], y[train])
    assert_close(folds(result)[0], log_loss(y[test], plain.predict_proba(X.iloc[test])))
    assert not result.run.warnings

    fitted, new = result.refit(), frame.drop(columns="y").assign(**{WOOD: "teak"})
    assert fitted.predict(new).shape == (240,)
    assert set(fitted.predict(new)) <= set(classes)
    assert not [part for part in fitted.get_params().values() if "declcv" in type(part).__module__]
    assert [path.name for path in tmp_path.iterdir()] == ["d.csv"]


LIGHT, XG = booster("lightgbm.LGBMClassifier"), booster("xgboost.XGBClassifier")


@pytest.mark.parametrize(
    "pipeline",
    [
        [{"columns": [{"select": "numeric", "steps": "SimpleImputer"}, {"select": "categorical"}]}],
        [{"columns": [{"select": "numeric", "steps": "StandardScaler"}], "remainder": "passthrough"}],
        [{"use": "imblearn.under_sampling.RandomUnderSampler"}],
        [{"use": "SimpleImputer", "with": {"strategy": "most_frequent"}}],
    ],
)
def test_labels_that_pass_through_other_steps_stay_categories(pipeline):
    fitted = run(halves(XG, pipeline=pipeline), boards()).refit()
    assert sorted(fitted[-1].estimators_[0].feature_types) == ["c", "q", "q"]


@pytest.mark.parametrize(
    "model",
    [
        {"use": "VotingClassifier", "with": {"estimators": [LIGHT, XG], "voting": "soft"}},
        {"use": "CalibratedClassifierCV", "with": {"estimator": XG, "cv": 2}},
    ],
)
def test_a_wrapped_booster_is_adapted_and_weighted(model):
    frame = boards().assign(w=np.linspace(0.1, 3, 240))
    weighted, plain = (folds(run(halves(model, data={role: "w"}), frame)) for role in ("weights", "drop"))
    assert weighted != plain
    assert max(weighted + plain) < np.log(2)


@pytest.mark.parametrize(
    "pipeline", [[], [{"use": "FunctionTransformer", "with": {"func": {"ref": "numpy.tanh"}}}]]
)
def test_any_column_names(pipeline):
    frame, spec = (
        table(),
        halves([LIGHT, XG], pipeline=pipeline, validation={"n_splits": 2, "nested": False}),
    )
    odd = frame.set_axis(["a b", "a_b", "x<1", "[c]", "y"], axis=1)
    assert candidate_folds(run(spec, odd)) == candidate_folds(run(spec, frame))


def test_nullable_and_category_columns_of_a_frame():
    frame = boards().assign(x1=lambda f: f["x1"].round().mask(f["x1"] > 1))
    expected = folds(run(halves(XG), frame))
    assert folds(run(halves(XG), frame.astype({"x1": "Int64", WOOD: "category"}))) == expected
    assert folds(run(halves(XG), frame.convert_dtypes())) == expected


@pytest.mark.parametrize("name", BOOSTERS)
def test_monotone_constraints_by_column_name(name):
    argument = "monotonic_cst" if name.startswith("Hist") else "monotone_constraints"
    frame = boards()
    spec = halves(booster(name, **{argument: {"x1": 1}}))
    spec["data"]["positive"] = "faulty"
    fitted = run(spec, frame).refit()
    rising = frame.drop(columns="y").iloc[[0] * 30].assign(x1=np.linspace(-3, 3, 30))
    assert (np.diff(fitted.predict_proba(rising)[:, 0]) >= 0).all()


def test_grid_search_gets_the_adapted_candidates():
    frame, cv = boards(), {"n_splits": 2, "nested": False}
    spec = declcv.load(spec_of(XG, grid={"model.max_depth": [1, 3]}, validation=cv))
    search = GridSearchCV(spec.build_pipeline(frame), spec.param_grid(frame), cv=spec.splits(frame))
    search.fit(*spec.load_data(frame))
    assert_close(run(spec, frame).candidates["accuracy_mean"], search.cv_results_["mean_test_score"])


@pytest.mark.parametrize("dtype", ["bool", "boolean"])
def test_a_lone_boolean_gets_through_the_imputer(dtype):
    frame = table().assign(flag=lambda f: (f["y"] > 0).astype(dtype))
    steps = [{"use": "SimpleImputer", "with": {"strategy": "most_frequent"}}, "OneHotEncoder"]
    branches = {"columns": [{"select": "categorical", "steps": steps}], "remainder": "drop"}
    assert folds(run(spec_of("BernoulliNB", pipeline=[branches]), frame)) == [1] * 5


@pytest.mark.parametrize(("labels", "max_bins"), [(400, 255), (12, 8)])
def test_histogram_boosting_takes_a_category_column_with_more_labels_than_bins(labels, max_bins):
    frame = table(1600, 2).assign(shop=[f"shop {i % labels}" for i in range(1600)])
    spec = halves(booster("HistGradientBoostingClassifier", max_bins=max_bins))
    assert folds(run(spec, frame.astype({"shop": "category"}))) == folds(run(spec, frame))


def test_skrub_is_known_and_seeded():
    frame = table(100).assign(note=[f"board {i * 37 % 91} of lot {i % 7}" for i in range(100)])
    spec = halves(LIGHT, pipeline="skrub.TableVectorizer")
    assert folds(run(spec, frame)) == folds(run(spec, frame))
    encoder = {"use": "skrub.MinHashEncoder", "with": {"n_components": 2}}
    branches = {"columns": [{"select": ["note"], "steps": [encoder]}], "remainder": "passthrough"}
    assert run(halves("GaussianNB", pipeline=[branches]), frame).refit()[-1].n_features_in_ == 6
    assert "the network" in refusal(halves(LIGHT, pipeline="skrub.TextEncoder"), frame)
