import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.svm import LinearSVC

from declcv.core.threshold import EVERY_ROW, NO_ROW
from declcv.formats import Report
from declcv.report.text.markdown import to_markdown
from tests.support import assert_close, candidate_folds, cli, folds, refusal, run, spec_of, table

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
FRAME = table(200).assign(y=lambda f: np.where((f.y == 1) & (f.x2 > -0.5), "ill", "well"))
X, ILL = FRAME.drop(columns="y"), FRAME.y.eq("ill").to_numpy()
GRID = {"model.C": [0.001, 0.03, 1]}
HARD_VOTE = {"use": "VotingClassifier", "with": {"estimators": [{"use": "GaussianNB"}]}}


def spec(threshold, model="LogisticRegression", data=None, **sections):
    sections = {"metrics": ["f1", "sensitivity", "roc_auc"], **sections}
    return spec_of(model, {"positive": "ill", **(data or {})}, threshold=threshold, **sections)


def for_sensitivity(truth, scores, level=0.9, weights=None):
    _, rates, cuts = metrics.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    return cuts[np.argmax(rates >= level - 1e-12)]


def test_a_fixed_threshold_selects_and_scores_as_scikit_learns_does():
    plain = FixedThresholdClassifier(LogisticRegression(), threshold=0.3, pos_label="ill")
    f1 = metrics.make_scorer(metrics.f1_score, pos_label="ill")
    search = GridSearchCV(plain, {"estimator__C": GRID["model.C"]}, scoring=f1, cv=FOLDS).fit(X, FRAME.y)
    result = run(spec(0.3, grid=GRID, validation={"nested": False}), FRAME)
    assert_close(np.mean(candidate_folds(result), axis=1), search.cv_results_["mean_test_score"])
    assert list(result.refit().predict(X)) == list(search.predict(X))
    assert list(result.predictions.predicted == "ill") == list(result.predictions.probability_ill >= 0.3)
    auc = cross_val_score(search.best_estimator_.estimator, X, FRAME.y, cv=FOLDS, scoring="roc_auc")
    assert_close(folds(result, "roc_auc"), auc)


@pytest.mark.parametrize("model", [LogisticRegression, LinearSVC])
def test_a_tuned_threshold_comes_from_the_inner_folds(model):
    weights = np.linspace(0.5, 2, len(X))
    splits, cuts, found, scores = list(FOLDS.split(X, FRAME.y)), [], [], np.zeros(len(X))

    def said(train, test):
        fitted = model().fit(X.iloc[train], FRAME.y[train], sample_weight=weights[train])
        rows = X.iloc[test]
        return (
            fitted.predict_proba(rows)[:, 0]
            if model is LogisticRegression
            else -fitted.decision_function(rows)
        )

    for train, test in splits:
        others = [other for _, other in splits if other is not test]
        inner, rows = [said(np.setdiff1d(train, other), other) for other in others], np.concatenate(others)
        cuts.append(for_sensitivity(ILL[rows], np.concatenate(inner), weights=weights[rows]))
        scores[test] = said(train, test)
        found.append(metrics.recall_score(ILL[test], scores[test] >= cuts[-1], sample_weight=weights[test]))
    result = run(spec({"sensitivity": 0.9}, model.__name__, {"weights": "w"}), FRAME.assign(w=weights))
    threshold = result.report.threshold
    np.testing.assert_allclose(
        [threshold.value, *threshold.folds], [for_sensitivity(ILL, scores, weights=weights), *cuts], atol=1e-6
    )
    assert_close(folds(result, "sensitivity"), found)
    assert_close(candidate_folds(result, "sensitivity"), [found])
    assert list(result.refit().predict(X) == "ill") == list(said(X.index, X.index) >= threshold.value)


def test_candidates_compete_at_their_own_thresholds():
    result = run(spec({"maximize": "f1"}, grid=GRID), FRAME)
    risk = cross_val_predict(
        LogisticRegression(C=0.001), X, ILL, cv=list(FOLDS.split(X, FRAME.y)), method="predict_proba"
    )[:, 1]
    precision, recall, cuts = metrics.precision_recall_curve(ILL, risk)
    cut = cuts[np.nanargmax((precision * recall / (precision + recall + 1e-300))[:-1])]
    expected = [metrics.f1_score(ILL[test], risk[test] >= cut) for _, test in FOLDS.split(X, FRAME.y)]
    assert_close(candidate_folds(result)[0], expected)  # At its own cut, this model calls no row positive.


@pytest.mark.parametrize("search", [{}, {"race": True}, {"method": "bayes", "n": 3}])
def test_no_test_row_reaches_its_own_threshold_or_choice(search):
    own = spec({"maximize": "f1"}, grid=GRID, search=search, validation="kfold")
    before = run(own, FRAME)
    tested = FRAME.index.isin(before.predictions.query("fold == 2").row)
    spoilt = FRAME.assign(y=FRAME.y.mask(tested, np.where(ILL, "well", "ill")), x0=FRAME.x0.mask(tested, 9))
    first, second = before.report, run(own, spoilt).report
    assert first.threshold.folds[2] == second.threshold.folds[2]
    assert first.threshold.folds != second.threshold.folds
    assert first.estimate.choices[2].params == second.estimate.choices[2].params


def test_a_flat_search_and_a_hold_out_still_tune_within_the_training_rows():
    alone = run(spec({"specificity": 0.8}, validation={"train_scores": True}), FRAME)
    flat = run(
        spec(
            {"specificity": 0.8},
            grid={"model.C": [1.0], "model.max_iter": [100, 200]},
            validation={"nested": False},
        ),
        FRAME,
    )
    assert flat.report.threshold.folds == alone.report.threshold.folds
    assert folds(flat) == folds(alone)
    train, _ = next(FOLDS.split(X, FRAME.y))
    risk = LogisticRegression().fit(X.iloc[train], ILL[train]).predict_proba(X.iloc[train])[:, 1]
    on_training = metrics.f1_score(ILL[train], risk >= alone.report.threshold.folds[0])
    assert_close(alone.report.estimate.metrics["f1"].train_folds[0], on_training)
    held = run(spec({"specificity": 0.8}, validation="holdout"), FRAME).report.threshold
    assert held.folds == [held.value]


def test_a_goal_out_of_reach_is_said():
    result = run(spec({"precision": 0.99}, "DummyClassifier"), FRAME)
    assert "No threshold gave a precision of 0.99 in 6 of the 6" in result.report.threshold.notes[0]


def test_a_stack_with_its_default_final_model_has_probabilities():
    stack = {**HARD_VOTE, "use": "StackingClassifier"}
    assert run(spec(0.3, stack, validation="holdout"), FRAME).report.threshold.scale == "probability"


def test_the_saved_model_applies_it(tmp_path):
    FRAME.to_csv(tmp_path / "d.csv", index=False)
    text = "data: {path: d.csv, target: y, positive: ill}\nmodel: LogisticRegression\nthreshold: 0.1\n"
    (tmp_path / "s.yaml").write_text(text)
    assert cli("fit", tmp_path / "s.yaml", "-o", tmp_path / "m.skops", "--jobs", 1).exit_code == 0
    rows = cli("predict", tmp_path / "m.skops", tmp_path / "d.csv").stdout.splitlines()[1:]
    expected = LogisticRegression().fit(X, ILL).predict_proba(X)[:, 1] >= 0.1
    assert [row.startswith("ill,") for row in rows] == list(expected)


def weak_signal():
    """Whatever `x` is, a row is most likely `common`."""
    random = np.random.default_rng(0)
    x = random.integers(0, 2, 400)
    return pd.DataFrame({"x": x, "y": np.where(random.random(400) < 0.07 + 0.06 * x, "rare", "common")})


@pytest.mark.parametrize("model", ["LogisticRegression", "LinearSVC"])
@pytest.mark.parametrize(("positive", "value"), [("rare", NO_ROW), ("common", EVERY_ROW)])
def test_a_tuned_threshold_may_call_no_row_positive_or_every_row(model, positive, value):
    frame = weak_signal()
    result = run(spec({"maximize": "accuracy"}, model, {"positive": positive}, metrics=["accuracy"]), frame)
    stored = Report.model_validate_json(result.report.to_json())
    assert [stored.threshold.value, *stored.threshold.folds] == [value] * 6
    assert stored.estimate.metrics["accuracy"].mean == pytest.approx(frame.y.eq("common").mean())
    text = " ".join((str(result) + to_markdown(result.report)).split())
    assert ("for no row" if value == NO_ROW else "for every row") in text
    assert "e+38" not in text
    assert max(map(abs, result.plot("threshold").axes[0].get_xlim())) < 10
    far_out = pd.DataFrame({"x": [-1000, 0, 1, 1000]})
    assert set(result.refit().predict(far_out)) == set(result.predict(far_out).predicted) == {"common"}


def test_a_saved_model_calls_no_row_positive(tmp_path):
    weak_signal().to_csv(tmp_path / "d.csv", index=False)
    text = (
        "data: {path: d.csv, target: y, positive: rare}\nmodel: GaussianNB\nthreshold: {maximize: accuracy}\n"
    )
    (tmp_path / "s.yaml").write_text(text)
    (tmp_path / "new.csv").write_text("x\n0\n1\n1000\n")
    assert cli("fit", tmp_path / "s.yaml", "-o", tmp_path / "m.skops", "--jobs", 1).exit_code == 0
    rows = cli("predict", tmp_path / "m.skops", tmp_path / "new.csv").stdout.splitlines()[1:]
    assert [row.split(",")[0] for row in rows] == ["common"] * 3


def test_a_specificity_that_only_calling_no_row_reaches_is_met():
    report = run(spec({"specificity": 0.9}, "DummyClassifier", metrics=["specificity"]), FRAME).report
    assert report.estimate.metrics["specificity"].mean == 1
    assert not report.threshold.notes


@pytest.mark.parametrize(
    ("own", "frame", "words"),
    [
        (spec_of("LogisticRegression", threshold=0.2), table(classes=3), "two classes, and the target has 3"),
        (spec_of("Ridge", threshold=0.2), table(classes=0), "the target is a number"),
        (spec_of("LogisticRegression", threshold=0.2), FRAME, "set data.positive"),
        (spec(0.2, "LinearSVC", metrics=["f1"]), FRAME, "add calibrate: sigmoid"),
        (spec({"maximize": "f1"}, HARD_VOTE, metrics=["f1"]), FRAME, "needs probabilities or scores"),
        (spec(20), FRAME, "between 0 and 1"),
        (spec({"sensitivity": 0.9, "precision": 0.5}), FRAME, "one goal"),
        (spec({"maximize": "roc_auc"}), FRAME, "no threshold changes roc_auc"),
        (spec({"maximize": "balanced_acuracy"}), FRAME, "did you mean 'balanced_accuracy'"),
        (spec({"minimize": "f1"}), FRAME, "write maximize"),
    ],
)
def test_bad_input(own, frame, words):
    assert words in (message := refusal(own, frame))
    assert message.startswith("threshold")
