"""A spec scores the same whichever way its classes sort, and whatever they are called."""

import pickle

import lightgbm
import numpy as np
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

import declcv
from declcv.core.roles.stopping_metrics import first_class_aucpr_loss, first_class_average_precision
from tests.core.test_roles import FEATURES, data_of, study, use
from tests.support import assert_close, folds, refusal, run, spec_of, table

LIGHTGBM, XGBOOST = "lightgbm.LGBMClassifier", "xgboost.XGBClassifier"
CATBOOST, HISTOGRAM = "catboost.CatBoostClassifier", "HistGradientBoostingClassifier"
SMALL = {
    LIGHTGBM: {"n_estimators": 8, "min_child_samples": 8, "reg_lambda": 3, "subsample_freq": 1},
    XGBOOST: {"n_estimators": 8, "max_depth": 2},
    "xgboost.XGBRFClassifier": {"n_estimators": 3, "max_depth": 2},
    # The shrinkage that CatBoost adds to monotone constraints moves probabilities by 1e-4 with the order.
    CATBOOST: {"iterations": 8, "depth": 2, "learning_rate": 0.3, "model_shrink_rate": 0},
    HISTOGRAM: {"max_iter": 8, "min_samples_leaf": 8},
    "DecisionTreeClassifier": {"max_depth": 2, "min_samples_leaf": 15},
    "RandomForestClassifier": {"n_estimators": 4, "max_depth": 2, "min_samples_leaf": 15},
    "ExtraTreesClassifier": {"n_estimators": 4, "max_depth": 2, "min_samples_leaf": 15},
}
FAULTY, ONES = ("faulty", "sound"), (1, 0)
NAMES = [FAULTY, ("worn", "sound"), (1, 2), (0, 1), (False, True)]
SIGNS = [1, -1, 1]
BY_COLUMN = dict(zip(FEATURES, SIGNS, strict=True))
WEIGHTS = st.sampled_from([0.25, 3, 8])
BY_LABEL = st.just({"POSITIVE": 4, "OTHER": 1})


def one_of(**forms):
    """One argument, under one of its names and in one of that name's forms."""
    return st.sampled_from([{name: form} for name, listed in forms.items() for form in listed])


def some_of(*parts, **optional):
    """Arguments from each of the parts, and perhaps the optional ones."""
    drawn = st.tuples(*parts, st.fixed_dictionaries({}, optional=optional))
    return drawn.map(lambda dicts: {name: value for part in dicts for name, value in part.items()})


WEIGHT = st.fixed_dictionaries({"scale_pos_weight": WEIGHTS})
ARGUMENTS = {
    LIGHTGBM: some_of(
        WEIGHT,
        one_of(monotone_constraints=[SIGNS, BY_COLUMN], mc=["1,-1,1"], monotonic_cst=[SIGNS, None]),
        one_of(pos_bagging_fraction=[0.6, 1], neg_subsample=[0.7]),
        class_weight=BY_LABEL,
    ),
    XGBOOST: some_of(
        WEIGHT,
        one_of(monotone_constraints=[SIGNS, BY_COLUMN, "(1,-1,1)", None]),
        one_of(
            reg_lambda=[None, 4], alpha=[0.5], min_split_loss=[1], min_child_weight=[4], **{"lambda": [4]}
        ),
        base_score=st.just(0.2),
    ),
    "xgboost.XGBRFClassifier": WEIGHT,
    CATBOOST: some_of(
        one_of(monotone_constraints=[SIGNS, BY_COLUMN, "(1,-1,1)", "0:1,1:-1", "x1:-1,x2:1", None]),
        WEIGHT
        | one_of(class_weights=[[1, 4], {"POSITIVE": 4, "OTHER": 1}, {"OTHER": 1, "POSITIVE": 4}])
        | st.just({"class_names": ["POSITIVE", "OTHER"], "class_weights": [4, 1]}),
    ),
    HISTOGRAM: some_of(one_of(monotonic_cst=[SIGNS, BY_COLUMN]), class_weight=BY_LABEL),
    **dict.fromkeys(
        ["DecisionTreeClassifier", "RandomForestClassifier", "ExtraTreesClassifier"],
        some_of(one_of(monotonic_cst=[SIGNS]), class_weight=BY_LABEL),
    ),
}
WRAPPERS = [
    lambda model: model,
    lambda model: use("VotingClassifier", estimators=[model, "GaussianNB"], voting="soft"),
    lambda model: use("FixedThresholdClassifier", estimator=model, threshold=0.3),
    lambda model: use("OneVsRestClassifier", estimator=model),
]


def named(value, names):
    """The value with the labels in place of POSITIVE and OTHER."""
    if isinstance(value, dict):
        return {named(key, names): named(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [named(item, names) for item in value]
    return {"POSITIVE": names[0], "OTHER": names[1]}.get(value, value)


def model_of(name, **arguments):
    return use(name, **{**SMALL.get(name, {}), **arguments})


def spec_for(model, names, *roles, **sections):
    data = data_of(*roles, positive=names[0])
    sections = {"metrics": "log_loss", "validation": "holdout", **sections}
    return named(spec_of(model, data, **sections), names)


def result_for(model, names, *roles, **sections):
    """The result on one split of the same rows, since a stratified one depends on the classes' order."""
    validation = {"scheme": "holdout", "stratify": False, "nested": False}
    return run(spec_for(model, names, *roles, validation=validation, **sections), study(names, 240))


def assert_as_with_ones(model, names=FAULTY, *roles, **sections):
    got, want = (result_for(model, labels, *roles, **sections) for labels in (names, ONES))
    np.testing.assert_allclose(folds(got), folds(want), rtol=1e-5)
    return got, want


@pytest.mark.parametrize("name", ARGUMENTS)
@settings(max_examples=8)
@given(st.data(), st.sampled_from(NAMES), st.sampled_from(WRAPPERS))
def test_any_arguments_score_as_with_ones_for_any_labels(name, data, names, wrapper):
    assert_as_with_ones(wrapper(model_of(name, **data.draw(ARGUMENTS[name]))), names)


@pytest.mark.parametrize("name", [LIGHTGBM, XGBOOST, CATBOOST])
def test_the_weight_is_the_librarys_own_and_the_refit_is_plain(name):
    model, frame = model_of(name, scale_pos_weight=6), study(FAULTY, 240)
    got, _ = assert_as_with_ones(model, FAULTY, "weights")
    X, ones = frame[FEATURES], (frame["y"] == "faulty").astype(int)
    plain = declcv.load(spec_of(model, data_of())).build_pipeline()[-1].fit(X, ones, sample_weight=frame["w"])
    assert plain.get_params()["scale_pos_weight"] == 6
    fitted = got.refit()
    assert list(fitted.classes_) == list(FAULTY)
    np.testing.assert_allclose(fitted.predict_proba(X)[:, 0], plain.predict_proba(X)[:, 1], atol=1e-5)
    assert list(fitted.predict(X) == "faulty") == list(plain.predict(X) == 1)
    assert b"declcv" not in pickle.dumps(clone(fitted))


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        (LIGHTGBM, {"metric": "average_precision"}),
        (LIGHTGBM, {"metrics": ["average_precision", "auc"]}),
        (XGBOOST, {"eval_metric": "aucpr"}),
        (XGBOOST, {"eval_metric": ["auc", "error@0.3"]}),
        (CATBOOST, {"eval_metric": "AUC"}),
    ],
)
@pytest.mark.parametrize("roles", [(), ("weights",)])
def test_early_stopping_is_on_the_positive_class(name, metric, roles):
    rounds = {"iterations" if name == CATBOOST else "n_estimators": 40}
    model = {**model_of(name, **rounds, **metric), "early_stopping": {"rounds": 4, "fraction": 0.3}}
    got, _ = assert_as_with_ones(model, FAULTY, *roles)
    assert b"declcv" not in pickle.dumps(got.refit())


@pytest.mark.parametrize("weighted", [False, True])
def test_the_areas_that_stop_a_booster_are_the_libraries_own(weighted):
    frame = study()
    X, y = frame[FEATURES].to_numpy(), frame["y"].to_numpy()
    weights = frame["w"].to_numpy() if weighted else np.ones(len(y))
    model = xgboost.XGBClassifier(n_estimators=3, max_depth=2, eval_metric="aucpr", n_jobs=1)
    model.fit(X, y, eval_set=[(X, y)], sample_weight_eval_set=[weights], verbose=False)
    area = -first_class_aucpr_loss(1 - y, model.predict_proba(X)[:, 0], weights)
    assert area == pytest.approx(model.evals_result_["validation_0"]["aucpr"][-1], abs=1e-6)
    model = lightgbm.LGBMClassifier(n_estimators=3, metric="average_precision", n_jobs=1, verbose=-1)
    model.fit(X, y, sample_weight=weights, eval_X=X, eval_y=y, eval_sample_weight=[weights])
    _, area, _ = first_class_average_precision(1 - y, model.predict_proba(X)[:, 0], weights)
    (scores,) = model.evals_result_.values()
    assert area == pytest.approx(scores["average_precision"][-1], abs=1e-6)


@pytest.mark.parametrize(
    "sections",
    [
        {"grid": {"model.scale_pos_weight": [1, 5], "model.mc": [SIGNS, [0, 0, 0]]}},
        {"grid": {"model.scale_pos_weight": {"loguniform": [1, 9]}}, "search": {"method": "bayes", "n": 4}},
    ],
)
def test_the_values_of_a_search_act_on_the_positive_class(sections):
    got, want = assert_as_with_ones(model_of(LIGHTGBM), FAULTY, **sections)
    for column in ("log_loss_mean", *got.candidates.filter(like="scale_pos_weight")):
        np.testing.assert_allclose(got.candidates[column], want.candidates[column], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "grid"),
    [
        (LIGHTGBM, {"model.scale_pos_weight": [1, 5]}),
        (HISTOGRAM, {"model.monotonic_cst": [SIGNS, [0, 1, 0]]}),
    ],
)
def test_grid_search_cv_gets_the_same_candidates(name, grid):
    frame = study(FAULTY, 240)
    spec = spec_for(model_of(name), FAULTY, grid=grid, validation={"n_splits": 2, "nested": False})
    loaded = declcv.load(spec)
    search = GridSearchCV(
        loaded.build_pipeline(frame),
        loaded.param_grid(frame),
        scoring="neg_log_loss",
        cv=loaded.splits(frame),
    )
    scores = -search.fit(frame[FEATURES], frame["y"]).cv_results_["mean_test_score"]
    assert_close(run(spec, frame).candidates["log_loss_mean"], scores)


@pytest.mark.parametrize(
    "member",
    [
        use("LogisticRegression", class_weight={"POSITIVE": 5}),
        use("GaussianNB", priors={"OTHER": 0.1, "POSITIVE": 0.9}),
        use("BernoulliNB", class_prior={"POSITIVE": 0.9, "OTHER": 0.1}),
        use("DummyClassifier", strategy="constant", constant="POSITIVE"),
        {
            "steps": [
                use("imblearn.over_sampling.RandomOverSampler", sampling_strategy={"POSITIVE": 400}),
                "LogisticRegression",
            ]
        },
    ],
    ids=lambda member: member.get("use", "sampler"),
)
@pytest.mark.parametrize("names", [FAULTY, (1, 2)])
def test_classes_are_named_by_their_labels_inside_an_ensemble(member, names):
    inside, _ = assert_as_with_ones(use("VotingClassifier", estimators=[member], voting="soft"), names)
    assert_close(folds(inside), folds(result_for(member, names)))


@pytest.mark.parametrize(
    "arguments",
    [
        {"class_weights": {"top": 1, "mid": 5, "low": 2}},
        {"class_weights": [5, 2, 1], "class_names": ["mid", "low", "top"]},
        {"class_weights": [2, 5, 1]},
    ],
)
def test_catboost_weights_several_classes_by_their_labels(arguments):
    frame = table(150, 3)
    frame["y"] = np.array(["low", "mid", "top"])[np.digitize(frame["x0"] + frame["y"], [0, 1])]
    spec = spec_of(model_of(CATBOOST, **arguments), metrics="log_loss", validation="holdout")
    train, test = (frame.iloc[side] for side in declcv.load(spec).splits(frame)[0])
    plain = declcv.load(spec_of(model_of(CATBOOST, class_weights=[2, 5, 1]))).build_pipeline()
    plain.fit(train[FEATURES], train["y"])
    assert_close(folds(run(spec, frame)), [log_loss(test["y"], plain.predict_proba(test[FEATURES]))])


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (use("GaussianNB", priors=[0.9, 0.1]), "priors: {faulty: ..., sound: ...}"),
        (use("GaussianNB", priors={"faulty": 1}), "leave out the class 'sound'"),
        (use("BaggingClassifier", estimator=use("SVC", class_weight={1: 5})), "goes by position"),
        (use(CATBOOST, class_names=["faulty", "fine"]), "leave out the class 'sound'"),
        (use(CATBOOST, loss_function="Focal:focal_alpha=0.2;focal_gamma=2"), "loss_function acts on"),
        ({**use(CATBOOST, eval_metric="F1"), "early_stopping": True}, "eval_metric acts on"),
        (use(LIGHTGBM, scale_pos_weight=3, class_weight="balanced"), "beside class_weight"),
        (use(XGBOOST, scale_pos_weight=0), "a number above 0"),
    ],
)
def test_what_cannot_follow_the_positive_class_is_refused(model, words):
    assert words in refusal(spec_for(model, FAULTY), study(FAULTY))


def test_only_arguments_that_take_sides_need_a_positive_class():
    def spec(weight):
        model = model_of(LIGHTGBM, scale_pos_weight=weight, mc=[0, 0, 0], metric="average_precision")
        return spec_of(model, data_of(), validation="holdout")

    assert "scale_pos_weight depends on which class is positive" in refusal(spec(3), study(FAULTY))
    assert folds(run(spec(1), study(FAULTY)))[0] > 0.5


@pytest.mark.parametrize(
    ("name", "arguments", "grid"),
    [
        (LIGHTGBM, {"boosting_type": "dart"}, None),
        (LIGHTGBM, {"boost": "DART"}, None),
        (LIGHTGBM, {}, {"model.boosting": ["gbdt", "dart"]}),
        (XGBOOST, {"booster": "dart"}, None),
        (XGBOOST, {}, {"model.booster": ["gbtree", "gblinear"]}),
    ],
)
def test_boosting_that_rewrites_its_rounds_cannot_stop_early(name, arguments, grid):
    spec = spec_of({**use(name, **arguments), "early_stopping": 2}, data_of(), grid=grid or {})
    assert "can't stop early with" in refusal(spec, study())
