"""`select: blend`: its choice, its fits and its final model, against plain scikit-learn."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, mean_squared_error
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from declcv import RunError, load_model
from declcv.core.predictions import Predictions
from declcv.models.winner import save_model
from declcv.postprocess.blend import postprocessor, sample
from declcv.postprocess.blend.greedy import STEPS, greedy_weights
from declcv.study import search as study_search
from tests.support import assert_close, cli, folds, metric_of, refusal, run, spec_of, table

BLEND = {"select": "blend"}
TREE = {"max_depth": 3, "random_state": 0}
REGRESSORS = [
    {"name": "linear", "use": "Ridge"},
    {"name": "near", "use": "KNeighborsRegressor"},
    {"name": "tree", "use": "DecisionTreeRegressor", "with": TREE},
]
CLASSIFIERS = [
    {"name": "linear", "use": "LogisticRegression"},
    {"name": "near", "use": "KNeighborsClassifier"},
    {"name": "tree", "use": "DecisionTreeClassifier", "with": TREE},
]
GRID = {"near.n_neighbors": [3, 5, 9, 15], "tree.max_depth": [1, 2, 3, 5]}


def bent(rows=200, labels=(), seed=0):
    """A table on which a linear model and a flexible one each see part of the target."""
    frame = table(rows, classes=0, seed=seed)
    y = frame.y + 2 * frame.x2.abs()
    if not labels:
        return frame.assign(y=y)
    return frame.assign(y=np.array(labels)[(y.rank() * len(labels) // (rows + 1)).astype(int)])


def vote(members, classes=False):
    """scikit-learn's ensemble of some of a report's members, for the three models without a grid."""
    weights = [member.weight for member in members]
    if classes:
        models = [LogisticRegression(), KNeighborsClassifier(), DecisionTreeClassifier(**TREE)]
        named = [(str(member.candidate), models[member.candidate]) for member in members]
        return VotingClassifier(named, voting="soft", weights=weights)
    models = [Ridge(), KNeighborsRegressor(), DecisionTreeRegressor(**TREE)]
    return VotingRegressor([(str(m.candidate), models[m.candidate]) for m in members], weights=weights)


def splits_of(result):
    return [(split.train.index, split.test.index) for split in result.experiment.folds.outer]


def plain_greedy(y, columns):
    """Caruana's selection on squared errors, trying every column at every step."""
    drawn = []
    path = []
    for _ in range(STEPS):
        losses = [
            mean_squared_error(y, columns[:, [*drawn, c]].mean(axis=1)) for c in range(columns.shape[1])
        ]
        drawn.append(int(np.argmin(losses)))
        path.append(round(min(losses), 10))
    kept = drawn[: np.argmin(path) + 1]
    return {column: count / len(kept) for column, count in Counter(kept).items()}


def test_the_weights_are_those_of_greedy_selection_on_scikit_learns_out_of_fold_predictions():
    frame = bent()
    X = frame.drop(columns="y")
    result = run(spec_of(REGRESSORS, search=BLEND, metrics=["mse"]), frame)
    models = [Ridge(), KNeighborsRegressor(), DecisionTreeRegressor(**TREE)]
    columns = np.column_stack([cross_val_predict(m, X, frame.y, cv=splits_of(result)) for m in models])
    members = result.report.best.members
    assert len(members) > 1
    assert {m.candidate: m.weight for m in members} == pytest.approx(plain_greedy(frame.y, columns))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(2, 30))
def test_trying_only_promising_candidates_loses_next_to_nothing(seed, count):
    random = np.random.default_rng(seed)
    y = random.normal(size=200)
    errors = random.normal(size=(200, 4)) @ random.normal(size=(4, count)) / 2 + random.normal(
        size=(200, count)
    )
    columns = y[:, None] + 2 * random.normal(size=(200, 1)) + errors
    order = np.argsort(((columns - y[:, None]) ** 2).mean(axis=0))
    pool = {c: {"predict": columns[:, c]} for c in order.tolist()}
    found = greedy_weights(pool, lambda means: (-np.mean((means["predict"] - y) ** 2),))

    def loss(weights):
        return np.mean((columns[:, list(weights)] @ list(weights.values()) - y) ** 2)

    assert sum(found.values()) == pytest.approx(1)
    assert loss(found) <= loss({order[0]: 1})
    assert loss(found) <= 1.01 * loss(plain_greedy(y, columns))


@pytest.mark.parametrize(
    ("labels", "scorer"),
    [
        ((), "r2"),
        ((), "neg_mean_absolute_error"),
        (("no", "yes"), "roc_auc"),
        (("no", "yes"), "accuracy"),
        (("a", "b", "c"), "neg_log_loss"),
        (("a", "b", "c"), "f1_macro"),
    ],
)
def test_every_score_and_the_final_model_are_those_of_a_voting_ensemble(labels, scorer):
    frame = bent(labels=labels)
    X = frame.drop(columns="y")
    models = CLASSIFIERS if labels else REGRESSORS
    result = run(spec_of(models, search=BLEND, metrics=[scorer]), frame)
    report = result.report
    single = run(spec_of(models, metrics=[scorer]), frame)
    assert result.run.fits.done == single.run.fits.done
    assert report.blend.single == single.report.estimate.metrics[scorer]
    assert report.models == single.report.models

    splits = splits_of(result)
    expected = []
    for members, (train, test) in zip(report.blend.folds, splits, strict=True):
        model = vote(members, labels).fit(X.iloc[train], frame.y[train])
        expected.append(get_scorer(scorer)(model, X.iloc[test], frame.y[test]))
    assert_close(folds(result), expected)

    assert report.best.is_blend
    final = vote(report.best.members, labels)
    assert_close(
        report.estimate.selection_score, cross_val_score(final, X, frame.y, cv=splits, scoring=scorer).mean()
    )
    assert report.estimate.selection_score >= single.report.estimate.selection_score
    refitted = result.refit()
    assert type(refitted[-1]) is type(final)
    method = "predict_proba" if labels else "predict"
    assert_close(getattr(refitted, method)(X), getattr(final.fit(X, frame.y), method)(X))


SEARCHES = {
    "grid": {},
    "race": {"race": True},
    "bayes": {"method": "bayes", "n": 3},
    "time limit": {"race": True, "time_limit": "1h"},
}


@pytest.mark.parametrize("name", SEARCHES)
def test_no_folds_test_rows_reach_its_blend(name):
    if name == "bayes":
        pytest.importorskip("optuna")
    frame = bent()
    spec = spec_of(REGRESSORS, grid=GRID, search=BLEND | SEARCHES[name], validation={"scheme": "kfold"})
    before = run(spec, frame)
    tested = splits_of(before)[0][1]
    after = run(spec, frame.assign(y=frame.y.mask(frame.index.isin(tested), -3 * frame.y)))
    assert len(before.report.blend.folds[0]) > 1
    assert_close(after.predictions.predicted[tested], before.predictions.predicted[tested])


def test_a_race_leaves_a_weak_but_different_model_its_share():
    models = [{"name": "linear", "use": "Ridge"}, {"name": "tree", "use": "DecisionTreeRegressor"}]
    grid = {"linear.alpha": {"logspace": [-3, 1, 60]}, "tree.max_depth": [1, 10, 12, None]}
    report = run(spec_of(models, grid=grid, search=BLEND | {"race": True}), bent(400)).report
    linear, tree = (model.metrics["r2"].mean for model in report.models)
    assert tree < linear
    assert any(candidate.status == "dropped" for candidate in report.candidates)
    assert {report.candidates[member.candidate].model for member in report.best.members} == {"linear", "tree"}


def test_the_shortlist_is_fitted_again_if_not_all_responses_fit_in_memory(monkeypatch):
    monkeypatch.setattr(postprocessor, "SHORTLIST", 4)
    spec = spec_of(REGRESSORS, grid=GRID, search=BLEND)
    kept = run(spec, bent())
    monkeypatch.setattr(study_search, "_BLEND_BYTES", 0)
    refitted = run(spec, bent())
    assert refitted.report == kept.report
    assert kept.run.fits.done < refitted.run.fits.done < 2 * kept.run.fits.done


def test_many_rows_are_sampled_within_each_fold_and_class_as_far_as_the_rarest_allows():
    folds_of_zeros = [{"predict": np.zeros(10_000)}] * 4
    auc = metric_of("roc_auc", np.arange(2))
    for rare, weights, stride in (
        (10, None, 8),
        (40, None, 2),
        (400, None, 1),
        (10, np.arange(40_000) < 9000, 1),
    ):
        truth = (np.arange(40_000) % rare == 0).astype(int)
        predictions = Predictions(truth, folds_of_zeros, None if weights is None else weights.astype(float))
        found = sample.sample_of(predictions, sample.sampled_rows(predictions, truth, auc))
        assert list(found.fold_sizes) == [10_000 // stride] * 4
        assert found.truth.mean() == truth.mean()


def test_a_sample_of_the_rows_gives_nearly_the_same_blend(monkeypatch):
    spec = spec_of(REGRESSORS, search=BLEND, validation={"nested": False})
    whole = run(spec, bent(3000)).report
    monkeypatch.setattr(sample, "ENOUGH_ROWS", 1000)
    sampled = run(spec, bent(3000)).report
    assert sampled.best.members != whole.best.members
    assert sampled.estimate.selection_score == pytest.approx(whole.estimate.selection_score, abs=0.003)


def test_a_flat_search_makes_no_further_fit_and_a_hold_out_one_for_each_member():
    for validation, more in (({"nested": False}, 0), ({"scheme": "holdout"}, None)):
        single = run(spec_of(REGRESSORS, grid=GRID, validation=validation), bent())
        result = run(spec_of(REGRESSORS, grid=GRID, validation=validation, search=BLEND), bent())
        most = len(result.report.best.members) - 1 if more is None else more
        assert result.report.best.is_blend
        assert 0 <= result.run.fits.done - single.run.fits.done <= most
    assert result.report.blend.folds == [result.report.best.members]


def test_a_member_that_fails_on_the_test_rows_is_named_and_is_not_left_out():
    frame = bent().assign(x3=lambda frame: frame.x3.abs(), y=lambda frame: frame.y + frame.x0)
    refuses_negatives = {"use": "SkewedChi2Sampler", "with": {"n_components": 1}}
    columns = [{"select": ["x2"]}, {"select": ["x3"], "steps": [refuses_negatives]}]
    picky = {"name": "near", "steps": [{"columns": columns, "remainder": "drop"}, "KNeighborsRegressor"]}
    spec = spec_of([REGRESSORS[0], picky], search=BLEND, validation={"scheme": "holdout"})
    result = run(spec, frame)
    assert result.report.best.is_blend
    assert result.report.best.model == "linear"
    frame.loc[splits_of(result)[0][1][0], "x3"] = -5
    with pytest.raises(RunError, match=r"a blend that has near\) failed on the held-out split"):
        run(spec, frame)


def test_the_blend_is_calibrated_as_one_model():
    frame = bent(300, ("no", "yes"))
    X = frame.drop(columns="y")
    result = run(spec_of(CLASSIFIERS, search=BLEND, metrics=["log_loss"], calibrate="sigmoid"), frame)
    assert result.report.best.is_blend
    oracle = CalibratedClassifierCV(
        vote(result.report.best.members, True), cv=splits_of(result), ensemble=False
    )
    assert result.refit().predict_proba(X) == pytest.approx(oracle.fit(X, frame.y).predict_proba(X), abs=1e-4)


def test_candidates_that_predict_alike_make_no_blend():
    result = run(spec_of("Ridge", grid={"model.tol": [1e-3, 1e-4]}, search=BLEND), bent())
    assert [(member.candidate, member.weight) for member in result.report.best.members] == [(0, 1)]
    assert type(result.refit()[-1]) is Ridge
    assert "no blend scored better" in " ".join(str(result).split())


def test_a_model_without_probabilities_wins_alone_or_not_at_all():
    frame = bent(300, ("no", "yes"))
    weak = [
        {"name": "bayes", "use": "BernoulliNB"},
        {"name": "stump", "use": "DecisionTreeClassifier", "with": {"max_depth": 1}},
    ]
    report = run(spec_of([*weak, "SVC"], search=BLEND, metrics=["roc_auc"]), frame).report
    assert (report.best.model, len(report.best.members), report.blend.left_out) == ("svc", 1, ["svc"])
    report = run(spec_of([*CLASSIFIERS, "LinearSVC"], search=BLEND, metrics=["roc_auc"]), frame).report
    assert report.best.is_blend
    assert 3 not in {member.candidate for member in report.best.members}


@pytest.mark.parametrize(("threshold", "criterion"), [(0.3, "f1"), ({"maximize": "f1"}, "roc_auc")])
def test_a_threshold_cuts_the_blended_probability(threshold, criterion):
    frame = bent(300, ("ill", "well"))
    X = frame.drop(columns="y")
    spec = spec_of(CLASSIFIERS, {"positive": "ill"}, search=BLEND, metrics=["f1"], threshold=threshold)
    result = run(spec, frame)
    report = result.report
    assert report.best.is_blend
    assert report.blend.criterion == criterion
    assert result.run.fits.done == run({**spec, "search": {}}, frame).run.fits.done
    probability = vote(report.best.members, True).fit(X, frame.y).predict_proba(X)[:, 0]
    assert list(result.predict(X).predicted == "ill") == list(probability >= report.threshold.value)


def test_weights_decide_the_blend():
    """Each half of the rows has a model that suits it, and only one half counts."""
    frame = table(400, classes=0)
    is_linear = frame.x3 > 0
    frame["y"] = np.where(is_linear, frame.x0, 3 * np.sign(frame.x1))
    models = [REGRESSORS[0], REGRESSORS[2]]
    for counted, favourite in ((is_linear, 0), (~is_linear, 1)):
        weighted = frame.assign(w=counted.astype(float))
        best = run(spec_of(models, {"weights": "w"}, search=BLEND, metrics=["mae"]), weighted).report.best
        assert best.members[0].candidate == favourite
        assert best.members[0].weight > 0.9


@pytest.mark.parametrize(
    ("roles", "sections"),
    [
        (
            {"groups": "g"},
            {"metrics": ["r2"], "validation": {"scheme": "leave_one_group_out", "nested": False}},
        ),
        ({"time": "g"}, {"metrics": ["mase", "rmse"]}),
        ({"weights": "g"}, {"validation": {"repeats": 2, "train_scores": True}}),
    ],
)
def test_the_test_table_gets_the_predictions_of_the_refitted_blend_under_any_role(roles, sections):
    frame = bent(240).assign(g=np.repeat(np.arange(1, 41), 6))
    test = bent(40, seed=1).assign(g=50)
    spec = spec_of([REGRESSORS[0], REGRESSORS[2]], roles, search=BLEND, **sections)
    result = run(spec, frame, test=test)
    assert result.report.best.is_blend
    assert_close(result.predict(test).predicted, result.test_predictions.predicted)
    assert run(spec, frame, test=test, reference=True).report.best == result.report.best


def stopped(use, **arguments):
    return {"use": use, "with": {"n_estimators": 30, **arguments}, "early_stopping": {"rounds": 3}}


@pytest.mark.parametrize("labels", [(), ("ill", "well"), ("a", "b", "c")])
def test_a_saved_blend_of_unlike_members_predicts_what_was_scored(labels, tmp_path):
    for library in ("xgboost", "lightgbm", "imblearn"):
        pytest.importorskip(library)
    frame = bent(340, labels).assign(kind=["p", "q"] * 170)
    coded = {"columns": [{"select": "numeric"}, {"select": "categorical", "steps": ["OrdinalEncoder"]}]}
    if labels:
        sampled = {
            "name": "sampled",
            "steps": [coded, "imblearn.under_sampling.RandomUnderSampler", "LogisticRegression"],
        }
        models = [stopped("xgboost.XGBClassifier", max_depth=2), stopped("lightgbm.LGBMClassifier"), sampled]
    else:
        frame["y"] = np.exp(frame.y / 4)
        logged = {
            "regressor": {"use": "Ridge"},
            "func": {"ref": "numpy.log"},
            "inverse_func": {"ref": "numpy.exp"},
        }
        linear = {"name": "log", "steps": [coded, {"use": "TransformedTargetRegressor", "with": logged}]}
        models = [stopped("xgboost.XGBRegressor", max_depth=2), stopped("lightgbm.LGBMRegressor"), linear]
    train, test = frame[:300], frame[300:]
    spec = spec_of(
        models, search=BLEND, metrics=["log_loss" if labels else "rmse"], validation={"n_splits": 3}
    )
    result = run(spec, train, test=test)
    assert {0, 2} <= {member.candidate for member in result.report.best.members}
    train.to_csv(tmp_path / "train.csv", index=False)
    test.to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "spec.yaml").write_text(json.dumps({**spec, "data": {"target": "y", "path": "train.csv"}}))
    fitted = cli("fit", tmp_path / "spec.yaml", "-o", tmp_path / "blend.skops")
    assert fitted.exit_code == 0, fitted.output
    done = cli("predict", tmp_path / "blend.skops", tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    assert done.exit_code == 0, done.output
    for name, column in pd.read_csv(tmp_path / "out.csv").items():
        expected = result.test_predictions[name]
        assert list(column) == (pytest.approx(list(expected)) if column.dtype.kind == "f" else list(expected))


def test_the_cache_answers_a_second_run_and_scores_alone_do_not_change_the_blend(tmp_path):
    spec = spec_of(REGRESSORS, grid=GRID, search=BLEND)
    run({**spec, "search": {}}, bent(), cache=tmp_path)
    first = run(spec, bent(), cache=tmp_path)
    second = run(spec, bent(), cache=tmp_path)
    assert second.run.fits.done == 0
    assert first.report == second.report == run(spec, bent()).report


def test_a_blend_with_birch_in_its_members_can_be_saved(tmp_path):
    steps = [{"use": "Birch", "with": {"threshold": 1.5}}]
    spec = spec_of(REGRESSORS, pipeline=steps, search=BLEND, prediction_interval=0.8)
    frame = bent()
    result = run({**spec, "validation": {"n_splits": 3}}, frame)
    assert result.report.best.is_blend
    expected = result.predict(frame)
    save_model(result.refit, result.experiment, result.report, tmp_path / "m.skops")
    assert_close(load_model(tmp_path / "m.skops").predict(frame), expected)


def test_on_dask():
    distributed = pytest.importorskip("distributed")
    spec = spec_of(REGRESSORS, search=BLEND, validation={"n_splits": 3})
    with distributed.Client(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as client:
        assert run(spec, bent(), client=client).report == run(spec, bent()).report


@pytest.mark.parametrize(
    ("models", "sections", "words"),
    [
        ("GaussianNB", {}, "there is only one"),
        (["SVC", "GaussianNB"], {}, "with probabilities, which SVC doesn't give"),
        (["GaussianNB", {"name": "blend", "use": "BernoulliNB"}], {}, "rename the model"),
        (CLASSIFIERS, {"grid": GRID, "search": BLEND | {"prefer": {"tree.max_depth": "low"}}}, "drop one"),
    ],
)
def test_conflicts_are_refused(models, sections, words):
    assert words in refusal(spec_of(models, **{"search": BLEND, **sections}), table())
