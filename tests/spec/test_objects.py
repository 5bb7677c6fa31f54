"""scikit-learn's own objects as a spec. The search that they describe is the oracle."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline as resampling
from imblearn.under_sampling import RandomUnderSampler
from scipy import stats
from sklearn import model_selection as ms
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score, fbeta_score, get_scorer, make_scorer, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import declcv
from declcv.spec.compile.axes import read_axis
from declcv.spec.objects.grids import shortened
from tests.support import assert_close, folds, refusal, run, spec_of, table

FRAME = table(60)
X, y = FRAME.drop(columns="y"), FRAME.y
MIXED = X.assign(kind=list("abc") * 20)
C = {"C": [0.01, 1]}


def doubled(X):
    return 2 * X


def means(result):
    return [candidate.metrics[result.report.metric].mean for candidate in result.report.candidates]


def grid(estimator, params, **options):
    return ms.GridSearchCV(estimator, params, **{"cv": 2, "scoring": "roc_auc", **options})


def pipe(*steps):
    return Pipeline([*((f"s{i}", step) for i, step in enumerate(steps)), ("svc", SVC())])


def branches(*transformers, **options):
    return ColumnTransformer([(f"b{i}", *branch) for i, branch in enumerate(transformers)], **options)


NUMBERS, LABELS = make_column_selector(dtype_include=np.number), make_column_selector(dtype_exclude="number")
WRITABLE = {
    "bare": grid(SVC(class_weight={0: 2, 1: 1}), {"C": np.logspace(-2, 2, 5)}, cv=None, scoring=None),
    "by dtype": grid(
        pipe(branches((StandardScaler(), NUMBERS), (OneHotEncoder(dtype=np.float32), LABELS))),
        {"s0__b0__with_std": [True, False], "svc__gamma": ("scale", 1)},
    ),
    "by position": grid(
        pipe(branches(("drop", [4]), (make_pipeline(PCA()), [0, 1]), remainder=MinMaxScaler((0, 9)))),
        {"s0__b1__pca__n_components": [1, 2]},
    ),
    "swapped branch": grid(
        pipe(make_column_transformer((PCA(), X.columns[:2]), ("passthrough", ["x3"]))),
        [{"s0__pca": ["drop", "passthrough"]}, {"s0__pca": [PCA()], "s0__pca__n_components": [1]}],
    ),
    "pandas output": grid(
        pipe(
            branches((StandardScaler(), ["x0", "x1"])).set_output(transform="pandas"),
            branches((FunctionTransformer(np.tanh), ["b0__x0"])),
        ),
        {"svc__C": [1, 9]},
    ),
    "swapped model": grid(
        Pipeline([("scale", None), ("clf", "passthrough")]),
        [{"clf": [SVC()], "clf__C": [0.1, 1], "scale": [None, MinMaxScaler()]}, {"clf": [GaussianNB()]}],
        cv=ms.KFold(2),
    ),
    "ensemble": grid(
        make_pipeline(
            make_union(PCA(1), "drop"),
            VotingClassifier([("a", GaussianNB()), ("b", LogisticRegression())], voting="soft"),
        ),
        {"votingclassifier__b__C": [0.01, 1], "votingclassifier__weights": [None, (1, 9)]},
    ),
    "sampler": grid(resampling(RandomUnderSampler(random_state=4), SVC()), {"svc__C": [0.1, 1]}),
    "scorers": grid(SVC(), C, scoring={"a": "accuracy", "f2": make_scorer(fbeta_score, beta=2)}, refit="f2"),
    "scores": grid(SVC(), C, scoring=make_scorer(roc_auc_score, response_method="decision_function")),
    "random": ms.RandomizedSearchCV(
        SVC(),
        {"C": stats.loguniform(0.01, 9), "gamma": stats.uniform(0.1, 2), "degree": stats.randint(1, 4)},
        n_iter=3,
        cv=ms.KFold(2, shuffle=True, random_state=5),
        scoring=get_scorer("roc_auc"),
        random_state=7,
    ),
    "other distribution": ms.RandomizedSearchCV(SVC(), {"C": stats.expon()}, n_iter=2, cv=2, random_state=1),
}


def agrees(search, spec, features, **options):
    expected = search.fit(features, y, **options).cv_results_
    result = run(spec, (features, y), overrides={"validation.nested": False}, **options)
    assert_close(means(result), expected.get("mean_test_score", expected.get(f"mean_test_{search.refit}")))
    return result


@pytest.mark.parametrize("name", WRITABLE)
def test_a_search_and_its_yaml_score_as_scikit_learn_does(name, tmp_path):
    search, features = WRITABLE[name], MIXED if name.startswith("by") else X
    result = agrees(search, search, features)
    (tmp_path / "s.yaml").write_text(declcv.from_sklearn(search).to_yaml())
    assert means(run(tmp_path / "s.yaml", (features, y), overrides={"validation.nested": False})) == means(
        result
    )
    assert_close(result.refit().predict(features), search.predict(features))


def test_the_yaml_is_short():
    pipeline = make_pipeline(StandardScaler(), PCA(whiten=True), SVC(kernel="poly"))
    params = {"svc__C": np.logspace(-3, 2, 6), "pca__n_components": range(1, 9)}
    assert declcv.from_sklearn(ms.GridSearchCV(pipeline, params, cv=3)).to_yaml().splitlines()[1:] == [
        "pipeline:",
        "- StandardScaler",
        "- use: PCA",
        "  with: {whiten: true}",
        "model:",
        "  name: svc",
        "  use: SVC",
        "  with: {kernel: poly}",
        "grid:",
        "  svc.C:",
        "    logspace: [-3, 2, 6]",
        "  pca.n_components:",
        "    range: [1, 9]",
        "validation: {n_splits: 3, shuffle: false}",
    ]


NUMBER = st.integers(-9, 9) | st.floats(-5, 5)
AXES = (
    st.builds(np.linspace, NUMBER, NUMBER, st.integers(1, 9))
    | st.builds(np.logspace, NUMBER, NUMBER, st.integers(1, 9))
    | st.builds(np.arange, st.integers(-9, 9), st.integers(10, 30), st.integers(1, 4)).map(np.flip)
    | st.lists(NUMBER | st.booleans(), min_size=1, max_size=7).map(lambda values: np.array(values, object))
)


@given(AXES)
def test_a_shortened_axis_has_the_same_values_and_types(axis):
    assert repr(list(read_axis(shortened(axis.tolist()), False).values)) == repr(axis.tolist())


def local_step():
    class Local(StandardScaler):
        pass

    return Local()


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (FunctionTransformer(lambda X: X**2), "pipeline.0.with.func.ref: a lambda has no name to write"),
        (local_step(), "Local has no name"),
        (FrozenEstimator(PCA(2).fit(X[:9])), "FrozenEstimator object has no name"),
        (PCA(2, svd_solver="randomized", random_state=np.random.RandomState(0)), "RandomState object"),
        (branches(("passthrough", slice(0, 2)), (PCA(1), lambda X: ["x2", "x3"])), "slice object"),
        (FunctionTransformer(pd.DataFrame.drop, kw_args={"columns": ["x0"]}), "dict object"),
    ],
)
def test_an_object_without_a_name_runs_but_is_not_written(step, words):
    search = grid(pipe(step), {"svc__C": [0.1, 1]})
    spec = declcv.from_sklearn(search)
    agrees(search, spec, X)
    with pytest.raises(declcv.SpecError, match=words):
        spec.to_yaml()


def test_own_code_needs_allow_only_in_a_file(tmp_path):
    spec = declcv.from_sklearn(make_pipeline(FunctionTransformer(doubled), SVC()))
    (tmp_path / "s.yaml").write_text(spec.to_yaml())
    assert f"# Run with --allow {__name__}\n" in spec.to_yaml()
    assert "is not from a module that a spec may use" in refusal(tmp_path / "s.yaml", (X, y))
    assert means(run(tmp_path / "s.yaml", (X, y), allow=__name__)) == means(run(spec, (X, y)))


@pytest.mark.parametrize(
    "cv",
    [
        4,
        ms.KFold(3, shuffle=True, random_state=3),
        ms.RepeatedStratifiedKFold(n_splits=2, random_state=1),
        ms.ShuffleSplit(3, random_state=2),
        ms.StratifiedShuffleSplit(3, train_size=0.5, random_state=0),
        ms.TimeSeriesSplit(3, gap=2),
        ms.PredefinedSplit(np.arange(60) % 3 - 1),
        list(ms.ShuffleSplit(2, test_size=0.3, random_state=0).split(X)),
        ms.GroupKFold(3),
        ms.GroupShuffleSplit(random_state=1),
        ms.LeavePGroupsOut(2),
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_cv_gives_the_outer_folds(cv):
    groups = np.arange(60) % 4 if "Group" in type(cv).__name__ else None
    result = run(grid(GaussianNB(), {}, cv=cv, scoring=None), (X, y), groups=groups)
    expected = ms.check_cv(cv, y, classifier=True).split(X, y, groups)
    assert [(set(s.train.index), set(s.test.index)) for s in result.experiment.folds.outer] == [
        (set(train), set(test)) for train, test in expected
    ]


def test_roles_hold_whatever_cv_says():
    groups, search = np.arange(60) // 5, ms.GridSearchCV(SVC(), C, cv=3)
    assert run(search, (X, y), groups=groups).report.spec["validation"]["scheme"] == "stratified_group_kfold"
    assert run(search, (X, y), time=groups).report.spec["validation"]["scheme"] == "time_series"
    assert "both sides" in refusal(search.set_params(cv=ms.KFold()), (X, y), groups=groups)
    assert "also in training" in refusal(search.set_params(cv=list(ms.KFold().split(X))), (X, y), groups=y)
    assert "needs groups" in refusal(search.set_params(cv=ms.GroupKFold()), (X, y))


def test_the_estimate_is_nested_and_the_search_is_left_unfitted():
    search, target = ms.GridSearchCV(Ridge(), {"alpha": [1, 9, 30]}, cv=ms.KFold(5)), X.x0 + y
    result = run(search, (X, target))
    assert not hasattr(search, "best_params_")
    assert_close(folds(result), ms.cross_val_score(search.set_params(cv=4), X, target, cv=5))


def test_a_dict_may_hold_objects():
    live = {
        "pipeline": [StandardScaler, ("f", FunctionTransformer()), {"use": PCA, "with": {"n_components": 2}}],
        "model": [SVC(C=2), ("tree", DecisionTreeClassifier())],
        "grid": {"f.func": [np.tanh, None], "svc.gamma": stats.loguniform(0.1, 1)},
        "search": {"method": "random", "n": 2},
        "validation": ms.KFold(3, shuffle=True, random_state=4),
        "metrics": [make_scorer(fbeta_score, beta=2)],
    }
    text = {
        "pipeline": [
            "StandardScaler",
            {"name": "f", "use": "FunctionTransformer"},
            live["pipeline"][2] | {"use": "PCA"},
        ],
        "model": [{"use": "SVC", "with": {"C": 2}}, {"name": "tree", "use": "DecisionTreeClassifier"}],
        "grid": {"f.func": [{"ref": "numpy.tanh"}, None], "svc.gamma": {"loguniform": [0.1, 1]}},
        "seed": 4,
        "validation": {"scheme": "kfold", "n_splits": 3},
        "metrics": [
            {
                "name": "fbeta_score",
                "ref": "sklearn.metrics.fbeta_score",
                "with": {"beta": 2},
                "needs": "predict",
                "higher_is_better": True,
            }
        ],
    }
    assert declcv.load(spec_of(**live)) == declcv.load(spec_of(**live | text))


def test_a_grid_in_a_specs_form_may_go_with_a_live_pipeline():
    written = {"s0": [{"use": "PCA", "with": {"whiten": True}}, "StandardScaler"], "svc.C": {"range": [1, 3]}}
    assert declcv.load({"model": pipe(PCA()), "grid": written}).grid == written


def test_a_dicts_keys_add_to_its_search():
    spec = declcv.load({"model": grid(SVC(), C), "validation": {"nested": False}, "metrics": ["f1"]})
    assert (spec.validation.n_splits, spec.validation.nested, spec.metrics) == (2, False, ("f1",))


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (grid(SVC(), C, scoring=lambda model, X, y: 0), "make_scorer"),
        (grid(SVC(), C, refit=lambda results: 0), "a function as refit"),
        (grid(SVC(), {"gama": [1]}), "did you mean 'gamma'?"),
        (grid(SVC(), {"C": 1}), "square brackets"),
        (make_pipeline(PCA().set_output(transform="polars"), SVC()), "only 'pandas'"),
        (PCA(), "neither a classifier nor a regressor"),
        ({"model": "SVC", "seed": object()}, "seed: this key takes plain values"),
        (SVC, "a spec is a path, a dict"),
    ],
)
def test_refusals(spec, words):
    assert words in refusal(spec, (X, y))


def test_a_frame_needs_its_target_named():
    assert "data=(X, y)" in refusal(SVC(), FRAME)
    assert means(run(SVC(), FRAME, overrides={"data.target": "y"})) == means(run(SVC(), (X, y)))


@pytest.mark.parametrize(
    "methods",
    [None, "predict_proba", ("decision_function", "predict_proba"), ("predict_proba", "decision_function")],
)
@pytest.mark.parametrize("function", [roc_auc_score, average_precision_score])
def test_a_scorer_keeps_its_response_methods_for_every_model(function, methods):
    scorer = make_scorer(function, response_method=methods) if methods else make_scorer(function)
    models = [GaussianNB(), LogisticRegression()]
    if isinstance(methods, tuple):
        models.append(SVC())
    search = grid(Pipeline([("clf", GaussianNB())]), {"clf": models}, scoring=scorer)
    agrees(search, search, X)
    drop_in = declcv.GridSearchCV(search.estimator, search.param_grid, scoring=scorer, cv=2).fit(X, y)
    assert not drop_in.sharing.plain
    assert_close(drop_in.cv_results_["mean_test_score"], search.cv_results_["mean_test_score"])


def test_a_single_split_selects_on_inner_folds_unless_nesting_is_off():
    cv = ms.PredefinedSplit(np.where(np.arange(60) < 40, -1, 0))
    search = grid(SVC(), {"C": [0.01, 1, 100]}, cv=cv, scoring="accuracy")
    agrees(search, search, X)
    inner = grid(
        SVC(), search.param_grid, cv=ms.StratifiedKFold(5, shuffle=True, random_state=0), scoring="accuracy"
    )
    inner.fit(X[:40], y[:40])
    result = run(search, (X, y))
    assert_close(means(result), inner.cv_results_["mean_test_score"])
    assert_close(result.report.estimate.metrics["accuracy"].mean, inner.score(X[40:], y[40:]))


def test_one_random_state_may_serve_the_candidates_the_folds_and_the_model():
    state = np.random.RandomState(0)
    tree = DecisionTreeClassifier(max_features=1, random_state=state)
    cv = ms.KFold(3, shuffle=True, random_state=state)
    search = ms.RandomizedSearchCV(
        tree, {"ccp_alpha": stats.uniform(0, 0.1)}, n_iter=3, cv=cv, random_state=state
    )
    result = run(search, (X, y), overrides={"validation.nested": False})
    assert_close(means(result), search.fit(X, y).cv_results_["mean_test_score"])
