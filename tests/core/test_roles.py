import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble, linear_model, metrics
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

import declcv
from declcv.core.roles.time_order import oldest_first
from tests.support import assert_close, folds, refusal, run, spec_of, table

FEATURES = ["x0", "x1", "x2"]


def use(name, **arguments):
    return {"use": name, "with": arguments}


def study(names=(1, 0), rows=150, seed=0):
    """A table with every role, in time order. `names` are the positive class and the other."""
    frame, random = table(rows, 3, seed=seed), np.random.default_rng(seed)
    frame = frame.assign(y=np.where(frame["y"], *names), w=random.uniform(0.1, 3, rows))
    return frame.assign(site=np.arange(rows) % 15, day=np.arange(rows) // 3)


def data_of(*roles, **more):
    columns = {"weights": "w", "groups": "site", "time": "day"}
    return {"features": FEATURES, **{role: columns[role] for role in roles}, **more}


LINEAR, PIPELINE = use("LogisticRegression"), {"steps": ["StandardScaler", "LogisticRegression"]}
CUT = use("FixedThresholdClassifier", estimator=LINEAR, threshold=0.3)


def linear():
    return LogisticRegression().set_fit_request(sample_weight=True)


def pipeline():
    return make_pipeline(StandardScaler().set_fit_request(sample_weight=False), linear())


def cut():
    return ms.FixedThresholdClassifier(linear(), threshold=0.3)


def f1():
    return metrics.get_scorer("f1").set_score_request(sample_weight=True)


# Each wrapper in the spec, and in plain scikit-learn for labels 0 and 1, given its own folds.
WRAPPERS = {
    "threshold": (CUT, lambda cv: cut()),
    "tuned": (
        use("TunedThresholdClassifierCV", estimator=PIPELINE, scoring="f1", cv=2, thresholds=10),
        lambda cv: ms.TunedThresholdClassifierCV(pipeline(), scoring=f1(), cv=cv, thresholds=10),
    ),
    "elimination": (
        use("RFECV", estimator=LINEAR, scoring="f1", cv=2),
        lambda cv: RFECV(linear(), scoring=f1(), cv=cv),
    ),
    "calibrated": (
        use("CalibratedClassifierCV", estimator=PIPELINE, cv=2),
        lambda cv: CalibratedClassifierCV(pipeline(), cv=cv),
    ),
    "voting": (
        use("VotingClassifier", estimators=[CUT, PIPELINE, {**CUT, "name": "again"}]),
        lambda cv: ensemble.VotingClassifier([("a", cut()), ("b", pipeline()), ("c", cut())]),
    ),
    "one against rest": (
        use(
            "FixedThresholdClassifier",
            estimator=use("OneVsRestClassifier", estimator=PIPELINE),
            threshold=0.3,
        ),
        lambda cv: ms.FixedThresholdClassifier(OneVsRestClassifier(pipeline()), threshold=0.3),
    ),
}


def own_folds(rows, roles):
    if "time" in roles:
        days = np.unique(rows["day"])
        splits = ms.TimeSeriesSplit(2).split(days)
        return [[np.flatnonzero(rows["day"].isin(days[side])) for side in split] for split in splits]
    if "groups" in roles:
        splitter = ms.StratifiedGroupKFold(2, shuffle=True, random_state=0)
        return list(splitter.split(rows, rows["y"], rows["site"]))
    return 2


@pytest.mark.parametrize("wrapper", WRAPPERS)
@settings(max_examples=4)
@given(
    st.sets(st.sampled_from(["weights", "groups", "time"])),
    st.sampled_from([("faulty", "sound"), ("worn", "sound"), (1, 2), (0, 1), (False, True)]),
    st.integers(0, 99),
    st.booleans(),
)
def test_roles_hold_in_wrappers_for_any_labels_and_order(wrapper, roles, names, seed, routing):
    model, plain = WRAPPERS[wrapper]
    frame = study(names, seed=seed).sample(frac=1, random_state=seed).reset_index(drop=True)
    spec = spec_of(model, data_of(*roles, positive=names[0]), metrics="f1", validation="holdout")
    with sklearn.config_context(enable_metadata_routing=routing):
        result = run(spec, frame)
    frame["y"] = (frame["y"] == names[0]).astype(int)
    train, test = (
        frame.iloc[side] for side in declcv.load(spec).splits(frame.assign(y=np.where(frame["y"], *names)))[0]
    )
    fit, score = (
        {"sample_weight": part["w"].to_numpy()} if "weights" in roles else {} for part in (train, test)
    )
    with sklearn.config_context(enable_metadata_routing=True):
        fitted = plain(own_folds(train, roles)).fit(train[FEATURES], train["y"], **fit)
    assert_close(folds(result), [metrics.f1_score(test["y"], fitted.predict(test[FEATURES]), **score)])


@pytest.mark.parametrize(
    "model",
    [
        use("BaggingClassifier", estimator=CUT, n_estimators=3),
        use("StackingClassifier", estimators=[LINEAR], final_estimator=CUT, cv=2),
        use("OneVsRestClassifier", estimator=use("RFECV", estimator=LINEAR, scoring="recall", cv=2)),
        use("LogisticRegressionCV", scoring="neg_brier_score", cv=2, Cs=4),
        use("RidgeClassifierCV", scoring="precision", alphas=[1, 1000], class_weight="balanced"),
        {"steps": [use("SequentialFeatureSelector", estimator=LINEAR, scoring="recall", cv=2), LINEAR]},
    ],
    ids=lambda model: model.get("use", "selector"),
)
def test_renaming_the_classes_changes_no_score(model):
    def scores(names):
        spec = spec_of(model, data_of(positive=names[0]), metrics="recall", validation={"n_splits": 2})
        return folds(run(spec, study(names)))

    assert_close(scores(("faulty", "sound")), scores((1, 0)))


def test_a_step_that_the_grid_swaps_in_gets_the_positive_class():
    spec = spec_of("GaussianNB", data_of(positive="bad"), metrics="recall", grid={"model": [CUT]})
    assert run(spec, study(("bad", "good"))).refit()[-1].pos_label == "bad"
    assert declcv.load(spec).param_grid(study(("bad", "good")))[0]["model"][0].pos_label == "bad"


@pytest.mark.parametrize("model", [CUT, use("RFECV", estimator=LINEAR, scoring="f1")])
def test_a_step_never_guesses_the_positive_class(model):
    assert "set data.positive to 1 or 2" in refusal(spec_of(model, data_of()), study((1, 2)))


def test_a_scoring_that_cannot_be_told_the_positive_class_is_refused():
    spec = spec_of(use("LogisticRegressionCV", scoring="recall"), data_of(positive="bad"))
    assert "can't be told the positive class" in refusal(spec, study(("bad", "good")))


class Witness(ClassifierMixin, BaseEstimator):
    """Notes the weights of each fit."""

    weights = []

    def fit(self, X, y, sample_weight=None):
        self.weights.append(sample_weight)
        self.model_ = LogisticRegression().fit(X, y)
        self.classes_, self.coef_ = self.model_.classes_, self.model_.coef_
        return self

    def predict(self, X):
        return self.model_.predict(X)

    def predict_proba(self, X):
        return self.model_.predict_proba(X)


WITNESS = use(f"{__name__}.Witness")
INSIDE = {
    "steps": ["StandardScaler", use("SelectFromModel", estimator=use("LassoCV", alphas=2, cv=2)), WITNESS]
}


@pytest.mark.parametrize(
    "model",
    [
        use("StackingClassifier", estimators=[INSIDE], final_estimator=WITNESS, cv=2),
        use("StackingClassifier", estimators=[WITNESS], final_estimator=INSIDE, cv=2),
        use(
            "CalibratedClassifierCV",
            estimator=use("VotingClassifier", estimators=[WITNESS], voting="soft"),
            cv=2,
        ),
        {"steps": ["TargetEncoder", use("CalibratedClassifierCV", estimator={"steps": [WITNESS]}, cv=2)]},
        use("OneVsOneClassifier", estimator=WITNESS),
        use("RFECV", estimator=WITNESS, cv=2),
        use("RFE", estimator=WITNESS),
        use("AdaBoostClassifier", estimator=WITNESS, n_estimators=1),
    ],
)
def test_weights_reach_every_fit_of_a_wrapped_model(model):
    Witness.weights.clear()
    run(spec_of(model, data_of("weights"), validation="holdout"), study(), allow="tests")
    assert Witness.weights
    assert all(weights is not None and np.ptp(weights) > 0 for weights in Witness.weights)


def test_weights_reach_a_pipeline_behind_a_target_transform():
    frame = study().assign(y=table(150, 3, 0)["y"])
    model = use("TransformedTargetRegressor", regressor={"steps": ["StandardScaler", "Ridge"]})
    wrapped, plain = (
        folds(run(spec_of(m, data_of("weights")), frame)) for m in (model, model["with"]["regressor"])
    )
    assert_close(wrapped, plain)


@pytest.mark.parametrize(
    ("role", "model", "words"),
    [
        (
            "weights",
            use("CalibratedClassifierCV", estimator=use("KNeighborsClassifier")),
            "KNeighborsClassifier can't",
        ),
        ("weights", use("AdaBoostClassifier", estimator=PIPELINE), "AdaBoostClassifier can't"),
        (
            "weights",
            use("BaggingClassifier", estimator={"steps": ["imblearn.over_sampling.SMOTE", LINEAR]}),
            "SMOTE",
        ),
        (
            "groups",
            use("BaggingClassifier", estimator=use("LogisticRegressionCV")),
            "through BaggingClassifier",
        ),
        ("groups", {"steps": ["imblearn.over_sampling.SMOTE", "LogisticRegressionCV"]}, "through SMOTE"),
        ("groups", use("LogisticRegressionCV", cv=use("KFold")), "would ignore data.groups"),
        ("groups", use("SGDClassifier", early_stopping=True), "stops on random rows"),
        ("time", use("GradientBoostingClassifier", n_iter_no_change=3), "stops on random rows"),
        ("time", use("LogisticRegressionCV", cv=use("KFold", shuffle=True)), "would ignore data.time"),
        ("time", use("StackingClassifier", estimators=[LINEAR]), "blocks of time"),
    ],
)
def test_a_role_that_cannot_arrive_is_refused(role, model, words):
    assert words in refusal(spec_of(model, data_of(role)), study())


def test_a_group_splitter_gets_the_groups():
    frame, model = study(), use("CalibratedClassifierCV", estimator=LINEAR, cv=use("GroupKFold", n_splits=3))
    splits = run(spec_of(model, data_of("groups"), validation="holdout"), frame).refit()[-1].cv
    assert [set(frame["site"][train]) & set(frame["site"][test]) for train, test in splits] == [set()] * 3


def series(rows=120):
    frame = table(rows, 3, 0).cumsum().round(1)
    return frame.assign(day=np.arange(rows) // 4, shop=np.resize(list("abc"), rows))


@pytest.mark.parametrize(
    "sections",
    [
        {"model": use("RandomForestRegressor", n_estimators=3), "grid": {"model.max_depth": [1, 4]}},
        {"model": use("StackingRegressor", estimators=["Ridge"], cv=use("KFold", n_splits=3))},
        {"model": "SGDRegressor", "pipeline": ["TargetEncoder", "StandardScaler"], "validation": "holdout"},
    ],
)
def test_with_time_the_order_of_the_file_changes_nothing(sections):
    frame, data = series(), data_of("time", group_duplicates=True)
    spec = spec_of(data=data, **{"validation": {"n_splits": 2}, **sections})
    first, second = run(spec, frame), run(spec, frame.sample(frac=1, random_state=0))
    assert folds(first) == folds(second)
    assert_close(*(result.refit().predict(frame[FEATURES]) for result in (first, second)))


def test_target_encoding_trains_on_the_rows_of_a_single_time():
    frame = series().assign(day=np.arange(120) // 40, x0=np.arange(120) % 4)
    spec = spec_of("Ridge", data_of("time"), pipeline=["TargetEncoder"], validation={"n_splits": 2})
    # Rows of one time reach the steps in the order of their features.
    first, second = (frame[frame["day"] == day].sort_values(FEATURES) for day in (0, 1))
    plain = make_pipeline(TargetEncoder(cv=ms.KFold(5)), linear_model.Ridge())
    expected = plain.fit(first[FEATURES], first["y"]).score(second[FEATURES], second["y"])
    assert_close(folds(run(spec, frame))[0], expected)


def test_a_steps_own_folds_run_forward_with_the_gap():
    frame = series().assign(day=np.arange(120))
    spec = spec_of(use("LassoCV", alphas=5), data_of("time"), validation={"gap": 2, "n_splits": 2})
    plain = linear_model.LassoCV(alphas=5, cv=ms.TimeSeriesSplit(5, gap=2))
    result = run(spec, frame[::-1])
    expected = ms.cross_val_score(plain, frame[FEATURES], frame["y"], cv=ms.TimeSeriesSplit(2, gap=2))
    assert_close(folds(result), expected)
    assert_close(result.refit()[-1].mse_path_, clone(plain).fit(frame[FEATURES], frame["y"]).mse_path_)


@pytest.mark.parametrize("nested", [True, {"n_splits": 2, "test_size": 4}, {"scheme": "holdout"}])
def test_inner_folds_inherit_the_gap_and_the_window(nested):
    frame = series().assign(day=np.arange(120))
    validation = {"gap": 12, "max_train_size": 25, "n_splits": 2, "nested": nested}
    spec = spec_of("Ridge", data_of("time"), validation=validation, grid={"model.alpha": [1, 2]})
    for split in (split for inner in run(spec, frame).experiment.folds.inner for split in inner):
        assert split.test.index.min() - split.train.index.max() == 13


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["a", "b"]), st.integers(0, 2)), min_size=1))
def test_ties_in_time_are_ordered_by_content(rows):
    frame = pd.DataFrame(rows, columns=["time", "kind", "y"])
    order = oldest_first(frame["time"].to_numpy(), frame[["kind"]], None, frame["y"].to_numpy())
    assert [rows[i] for i in order] == sorted(rows)
