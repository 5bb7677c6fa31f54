import inspect

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict, cross_validate

import declcv
from declcv.engine.fast.formulas import with_shortcut
from declcv.targets import KINDS, Classes, Number
from tests.support import assert_close, folds, metric_of, refusal, run, spec_of, table, target_of

CV = StratifiedKFold(5, shuffle=True, random_state=0)

LOSSES = {
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "log_loss": "neg_log_loss",
    "brier": "neg_brier_score",
}


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([0, 2, 3]))
def test_formulas_give_the_bits_of_scikit_learn(seed, weighted, classes):
    random = np.random.default_rng(seed)
    weights = random.uniform(0.1, 2, 70) if weighted else None
    if classes:
        y, proba = np.resize(np.arange(classes), 70), random.dirichlet(np.ones(classes), 70)
        responses = {"predict": proba.argmax(axis=1), "predict_proba": proba[random.integers(20, size=70)]}
        names = [
            "accuracy",
            "balanced_accuracy",
            "f1_macro",
            "precision_macro",
            "f1_weighted",
            "recall_weighted",
            "matthews_corrcoef",
            "roc_auc_ovr",
            "average_precision",
            "log_loss",
            "neg_brier_score",
        ]
        if classes == 2 and seed % 3 == 0:
            responses["decision_function"] = random.normal(size=70).round(1)
        names += ["roc_auc", "f1", "precision", "recall"] * (classes == 2)
    else:
        y, responses, names = (
            random.normal(size=70),
            {"predict": random.normal(size=70)},
            ["r2", "mse", "rmse", "mae", "neg_mean_absolute_percentage_error", "neg_median_absolute_error"],
        )
    for name in names:
        metric = metric_of(name, np.arange(classes) if classes else None, seed % 2)
        quick, plain = (m.score(y, responses, weights) for m in (with_shortcut(metric), metric))
        assert quick == (pytest.approx(plain, rel=1e-14) if weighted else plain), name


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_every_scorer_by_name(classes):
    frame = table(classes=classes)
    frame["y"] += 0 if classes else 20
    model = LogisticRegression() if classes else Ridge()
    target = target_of(np.arange(classes) if classes else None, 1)
    names = [metric.name for metric in target.named_metrics() if not metric.problems]
    assert {name for name in metrics.get_scorer_names() if not name.endswith("_samples")} <= {
        *KINDS.metric_names
    }
    names = [name for name in names if name in (*LOSSES, *metrics.get_scorer_names())]
    names = [name for name in names if not (name == "top_k_accuracy" and classes == 2)]
    spec = declcv.load(spec_of(type(model).__name__, metrics=names))
    scorers = {name: LOSSES.get(name, name) for name in names}
    expected = cross_validate(model, *spec.load_data(frame), cv=spec.splits(frame), scoring=scorers)
    result = run(spec, frame)
    for name in names:
        assert_close(folds(result, name), expected[f"test_{name}"] * (-1 if name in LOSSES else 1))
        score = result.report.estimate.metrics[name]
        assert target.metric(name).bounds[0] <= score.interval[0] <= score.mean <= score.interval[1]


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_the_positive_class_and_weights_reach_fit_and_metrics(positive):
    frame = table().assign(y=lambda f: f["y"].map({0: "bad", 1: "good"}), w=np.arange(120) % 7 + 1)
    custom = {
        "name": "f2",
        "ref": "sklearn.metrics.fbeta_score",
        "with": {"beta": 2},
        "higher_is_better": True,
    }
    names = ["f1", "average_precision", custom]
    result = run(spec_of("LogisticRegression", {"positive": positive, "weights": "w"}, metrics=names), frame)
    X, y, w = frame.drop(columns=["y", "w"]), frame["y"], frame["w"]
    for i, (train, test) in enumerate(CV.split(X, y)):
        model = LogisticRegression().fit(X.iloc[train], y[train], sample_weight=w[train])
        truth, called = y[test] == positive, model.predict(X.iloc[test]) == positive
        score = model.decision_function(X.iloc[test]) * (1 if positive == "good" else -1)
        expected = [
            metrics.f1_score(truth, called, sample_weight=w[test]),
            metrics.average_precision_score(truth, score, sample_weight=w[test]),
            metrics.fbeta_score(truth, called, beta=2, sample_weight=w[test]),
        ]
        assert_close([score.folds[i] for score in result.report.estimate.metrics.values()], expected)


def test_a_likelihood_ratio_follows_the_positive_class():
    names = ["positive_likelihood_ratio", "recall"]
    first, second = (run(spec_of("GaussianNB", {"positive": p}, metrics=names), table(300)) for p in (0, 1))
    assert_close(folds(first), np.divide(folds(first, "recall"), 1 - np.array(folds(second, "recall"))))


@pytest.mark.parametrize("name", sorted({*metrics.get_scorer_names()} & {*KINDS.metric_names}))
def test_it_is_known_which_scorers_take_weights(name):
    function = repr(metrics.get_scorer(name)).removeprefix("make_scorer(").partition(",")[0]
    takes = (
        hasattr(metrics, function)
        and "sample_weight" in inspect.signature(getattr(metrics, function)).parameters
    )
    metric = next(
        m for kind in (Classes, Number, *KINDS.kinds) for m in kind().named_metrics() if m.name == name
    )
    assert metric.takes_weights == (takes and "_ovo" not in name)


def test_labels_1_and_2_do_not_settle_the_positive_class():
    frame = table().assign(y=lambda f: f["y"] + 1)
    assert "set data.positive to 1 or 2" in refusal(spec_of("SVC", metrics=["recall"]), frame)


def test_own_metrics_get_labels_and_the_positive_column():
    frame = table().assign(y=lambda f: f["y"].map({0: "a", 1: "b"}))
    own = [
        {"name": "profit", "ref": "tests.estimators.profit", "with": {"gain": 3}, "higher_is_better": True},
        {
            "name": "p",
            "ref": "tests.estimators.mean_probability",
            "needs": "predict_proba",
            "truth": "labels",
            "higher_is_better": False,
        },
    ]
    result = run(spec_of("GaussianNB", {"positive": "a"}, metrics=[*own, "accuracy"]), frame, allow="tests")
    assert_close(folds(result, "profit"), 4 * np.array(folds(result, "accuracy")) - 1)
    assert_close(folds(result, "p"), result.predictions.groupby("fold")["probability_a"].mean())


@pytest.mark.parametrize("names", [("bad", "good"), ("worse", "good"), (0, 1), (2, 1)])
def test_library_functions_follow_the_positive_class(names):
    frame = table()
    functions = {
        "roc_auc_score": ("roc_auc", {}),
        "average_precision_score": ("average_precision", {}),
        "log_loss": ("neg_log_loss", {"labels": list(names)}),
        "brier_score_loss": ("neg_brier_score", {}),
        "recall_score": ("recall", {"pos_label": names[0]}),
        "precision_score": ("precision", {}),
    }
    listed = [
        {"name": f"_{name}", "ref": f"sklearn.metrics.{name}", "with": keywords, "higher_is_better": True}
        for name, (_, keywords) in functions.items()
    ]
    spec = spec_of("LogisticRegression", {"positive": names[0]}, metrics=listed)
    result = run(spec, frame.assign(y=np.where(frame["y"], *names)))
    scorers = [scorer for scorer, _ in functions.values()]
    plain = cross_validate(LogisticRegression(), frame.drop(columns="y"), frame["y"], cv=CV, scoring=scorers)
    for name, (scorer, _) in functions.items():
        assert_close(folds(result, f"_{name}"), abs(plain[f"test_{scorer}"]))


def own_auc(y, score):
    return metrics.roc_auc_score(y, score)


def test_an_own_function_must_name_its_truth_when_the_positive_class_sorts_first():
    frame = table().assign(y=lambda f: f["y"].map({0: "a", 1: "b"}))
    own = {"name": "auc", "ref": f"{__name__}.own_auc", "needs": "predict_proba", "higher_is_better": True}
    unclear = spec_of("GaussianNB", {"positive": "a"}, metrics=[own])
    assert "add truth: binary" in refusal(unclear, frame, allow="tests")
    result = run({**unclear, "metrics": [{**own, "truth": "binary"}, "roc_auc"]}, frame, allow="tests")
    assert_close(folds(result, "auc"), folds(result, "roc_auc"))


def test_a_score_is_never_nan():
    broken = {"name": "odd", "ref": "tests.estimators.not_a_number", "higher_is_better": True}
    with pytest.raises(declcv.RunError, match="odd is nan"):
        run(spec_of("GaussianNB", metrics=[broken]), table(), allow="tests")


def test_metrics_that_one_row_leaves_undefined_are_pooled():
    frame = table(30, classes=0)
    scores = run(
        spec_of("Ridge", validation="leave_one_out", metrics=["r2", "rmse", "mae"]), frame
    ).report.estimate.metrics
    predicted = cross_val_predict(Ridge(), frame.drop(columns="y"), frame["y"], cv=LeaveOneOut())
    functions = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    assert_close(
        [score.mean for score in scores.values()], [function(frame["y"], predicted) for function in functions]
    )
    assert [score.pooled for score in scores.values()] == [True, True, False]


def test_a_search_selects_on_a_pooled_metric():
    frame = table(30)
    spec = spec_of(
        "LogisticRegression",
        grid={"model.C": [1e-3, 10]},
        validation={"scheme": "leave_one_out", "nested": False},
        metrics="f1",
    )
    X, y = frame.drop(columns="y"), frame["y"]
    expected = [
        metrics.f1_score(y, cross_val_predict(LogisticRegression(C=C), X, y, cv=LeaveOneOut()))
        for C in (1e-3, 10)
    ]
    result = run(spec, frame)
    assert_close(result.candidates["f1_mean"], expected)
    assert result.report.best.candidate == np.argmax(expected)


def test_ranking_metrics_are_never_pooled():
    message = refusal(spec_of("SVC", validation="leave_one_out", metrics="roc_auc"), table(20))
    assert "pooling" in message
    assert "stratified_kfold" in message


def test_log_loss_covers_a_class_that_training_lacks():
    frame = table(60)
    frame.loc[0, "y"] = -1
    result = run(
        spec_of("LogisticRegression", validation={"scheme": "kfold", "shuffle": False}, metrics="log_loss"),
        frame,
    )
    X, y = frame.drop(columns="y"), frame["y"]
    proba = LogisticRegression().fit(X[12:], y[12:]).predict_proba(X[:12])
    assert_close(
        folds(result)[0], metrics.log_loss(y[:12], np.column_stack([np.zeros(12), proba]), labels=[-1, 0, 1])
    )
    assert len(folds(result)) == 5
