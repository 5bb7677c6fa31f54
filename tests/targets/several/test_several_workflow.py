"""Several targets from the table to the report and the saved model, and what is refused on the way."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score

import declcv
from tests.support import assert_close, cli, folds, refusal, run
from tests.targets.several.tables import FEATURES, LABELS, NUMBERS, indicators, labels, numbers, spec_for

KINDS = [(numbers, NUMBERS, "Ridge"), (labels, LABELS, "LogisticRegression")]
MIXED = labels().assign(fat=numbers(150).fat, size=["s", "l"] * 75)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (spec_for(["fat", "news"], "Ridge"), "must all be numbers"),
        (spec_for(["fat", "art"], "Ridge"), "must all be numbers"),
        (spec_for(["fat", "news"], "LogisticRegression"), "'fat' has 150 different values"),
        (spec_for(["size", "news"], "LogisticRegression"), "which is positive?"),
        (spec_for(LABELS, "LogisticRegression", {"positive": "maybe"}), "no target has the value 'maybe'"),
        (spec_for(["fat", "sport"], "Ridge", {"positive": 1}), "no positive class"),
        (spec_for(["fat", "fat"], "Ridge"), "listed twice"),
        (spec_for(["fat", "FAT"], "Ridge"), "the same column"),
        (spec_for([], "Ridge"), "is empty"),
        (spec_for(["fat", "fatt"], "Ridge"), "no column 'fatt'"),
        (spec_for(["fat", "sport"], "Rigde"), "did you mean"),
        (spec_for("fat", "MultiTaskLasso"), "several targets at once"),
        (spec_for(LABELS, "LogisticRegression", threshold=0.3), "threshold is for one target"),
        (spec_for(LABELS, "LogisticRegression", calibrate="sigmoid"), "calibrate is for one column"),
        (spec_for(["fat", "a"], "Ridge", prediction_interval=0.9), "prediction_interval"),
        (
            spec_for(LABELS, ["GaussianNB", "LogisticRegression"], search={"select": "blend"}),
            "can't be blended",
        ),
        (spec_for(LABELS, "LinearSVC", metrics=["roc_auc"]), "OneVsRestClassifier"),
        (spec_for(LABELS, "LogisticRegression", metrics=["f1"]), "use f1_macro"),
        (spec_for(LABELS, "LogisticRegression", metrics=["neg_log_loss"]), "use log_loss"),
        (spec_for(["fat", "a"], "Ridge", metrics=["neg_max_error"]), "not a metric for multi-output"),
        (spec_for("news", "GaussianNB", metrics=["f1_samples"]), "not a metric for classification"),
        (spec_for(LABELS, "GaussianNB", pipeline=["imblearn.over_sampling.SMOTE"]), "SMOTE reads one target"),
        (spec_for(LABELS, "GaussianNB", pipeline=["TargetEncoder"]), "TargetEncoder reads one target"),
        (spec_for(LABELS, "GaussianNB", pipeline=["SelectKBest"]), "SelectKBest reads one target"),
    ],
)
def test_refusals(spec, words):
    assert words in refusal(spec | {"data": {"features": ["b", "c"], **spec["data"]}}, MIXED)


def test_a_missing_target_is_refused_with_its_row():
    frame = numbers().assign(fat=lambda frame: frame.fat.mask(frame.index == 3))
    assert "row 3" in refusal(spec_for(NUMBERS, "Ridge"), frame)


def test_steps_that_can_read_several_targets_are_kept():
    selector = {"use": "SelectFromModel", "with": {"estimator": {"use": "Ridge"}, "max_features": 2}}
    assert run(spec_for(NUMBERS, "Ridge", pipeline=[selector]), numbers()).refit()[-1].n_features_in_ == 2
    each = {
        "use": "MultiOutputRegressor",
        "with": {
            "estimator": {
                "steps": [
                    {
                        "use": "SelectKBest",
                        "with": {"k": 1, "score_func": {"ref": "sklearn.feature_selection.f_regression"}},
                    },
                    "Ridge",
                ]
            }
        },
    }
    fitted = run(spec_for(NUMBERS, each), numbers()).refit()[-1]
    assert fitted.estimators_[2][0].get_feature_names_out().tolist() == ["d"]


def test_positive_settles_the_labels_that_have_it_even_if_it_sorts_first():
    frame = labels()
    recoded = frame.assign(news=frame.news.map({"yes": "breaking", "no": "other"}))
    result = run(
        spec_for(LABELS, "LogisticRegression", {"positive": "breaking"}, metrics=["f1_macro"]), recoded
    )
    plain = run(spec_for(LABELS, "LogisticRegression", metrics=["f1_macro"]), frame)
    assert folds(result) == folds(plain)
    assert_close(result.predictions.probability_news, plain.predictions.probability_news)
    assert (result.predictions.predicted_news == "breaking").equals(plain.predictions.predicted_news == "yes")


def test_every_form_of_y_gives_the_same_scores():
    X, y = labels()[FEATURES], indicators(labels())
    forms = [y, y.tolist(), y.astype(bool), sparse.csr_array(y), labels()[LABELS]]
    first, *others = (folds(run({"model": "GaussianNB"}, (X, form))) for form in forms)
    assert all(scores == first for scores in others)
    assert "y has 3 columns, and data.target names 2" in refusal(spec_for(["p", "q"], "GaussianNB"), (X, y))


def test_the_summary_has_a_row_for_each_target_and_a_note_on_units():
    plain = run(spec_for(NUMBERS, "Ridge"), numbers())
    assert plain.report.metric == "r2"
    assert all(any(name in line and " to " in line for line in str(plain).splitlines()) for name in NUMBERS)
    assert "units" not in str(plain)
    summary = " ".join(str(run(spec_for(NUMBERS, "Ridge", metrics=["mae"]), numbers())).split())
    assert "mae averages errors in each target's own units, and fat makes up 9" in summary


def test_a_test_table_scores_each_target():
    train, test = numbers(), numbers(40, seed=1)
    result = run(spec_for(NUMBERS, "Ridge"), train, test=test[test.columns[::-1]])
    predicted = Ridge().fit(train[FEATURES], train[NUMBERS]).predict(test[FEATURES])
    expected = r2_score(test[NUMBERS], predicted, multioutput="raw_values")
    assert_close([target.test["r2"].mean for target in result.report.targets], expected)
    assert_close(result.report.test.metrics["r2"].mean, expected.mean())
    moved = run(spec_for(NUMBERS, "Ridge"), train, test=test.assign(protein=test.protein + 9))
    assert moved.report.test.target_moved.column == "protein"
    assert "'maybe'" in refusal(spec_for(LABELS, "GaussianNB"), labels(), test=labels(9).assign(news="maybe"))


@pytest.mark.parametrize(("make", "targets", "model"), KINDS)
def test_every_analysis_runs_and_is_drawn(make, targets, model, tmp_path):
    analyses = {"importance": True, "subgroups": ["a"], "permutation_test": 19, "learning_curve": True}
    result = run(spec_for(targets, model, analyses=analyses, validation={"n_splits": 2}), make())
    assert result.report.analysis_notes == []
    assert result.report.permutation_test.p_value == pytest.approx(0.05)
    assert not [check for check in result.report.checks if "failed on this data" in check.message]
    result.save(tmp_path / "report")
    assert "Each target" in (tmp_path / "report" / "report.html").read_text("utf-8")


def test_coefficients_are_listed_by_target():
    frame = labels().drop(columns="art")
    result = run(spec_for(LABELS[:2], "LogisticRegression", analyses={"importance": {"repeats": 1}}), frame)
    found = result.coefficients.set_index(["label", "term"]).value
    assert_close(found["news"][FEATURES], LogisticRegression().fit(frame[FEATURES], frame.news).coef_[0])


def test_checks_look_beyond_the_first_target():
    frame = numbers().sort_values("fat").assign(leak=lambda frame: frame.protein * 2.5)
    result = run(
        spec_for(NUMBERS, "Ridge", {"features": ["a", "leak"]}, validation={"shuffle": False}),
        frame.assign(water=numbers().water.to_numpy()),
    )
    messages = {check.id: check.message for check in result.report.checks if check.status == "warn"}
    assert "'protein'" in messages["target-leak"]
    assert "'fat'" in messages["sorted-rows"]


def test_copied_rows_are_found_and_can_tie_in_time():
    frame = pd.concat([numbers(60).assign(day=range(60))] * 2, ignore_index=True)
    result = run(spec_for(NUMBERS, "Ridge", {"drop": "day"}), frame)
    (check,) = (check for check in result.report.checks if check.id == "duplicate-rows")
    assert "have a duplicate in training" in check.message
    frame.loc[60:, "fat"] += 1
    in_time = spec_for(NUMBERS, "Ridge", {"time": "day"})
    assert folds(run(in_time, frame)) == folds(run(in_time, frame[::-1]))


def test_diff_does_not_pair_reports_with_other_positive_values(tmp_path):
    for positive in ("yes", "no"):
        spec = spec_for(LABELS, "GaussianNB", {"positive": positive}, validation={"scheme": "kfold"})
        run(spec, labels()).save(tmp_path / positive, html=False)
    assert "the positive classes differ" in " ".join(
        cli("diff", tmp_path / "yes", tmp_path / "no").output.split()
    )


def test_a_forecast_of_several_targets_has_the_naive_baseline():
    steps = np.random.default_rng(0).normal(size=(80, 2)).cumsum(axis=0)
    frame = pd.DataFrame(steps, columns=["p", "q"]).assign(t=range(80))
    data = {"time": "t", "derive": {"p1": "lag(p, 1)", "q1": "lag(q, 1)"}, "where": "present(p1)"}
    result = run(spec_for(["p", "q"], "Ridge", data, metrics=["mae"]), frame)
    assert "1 step earlier" in result.report.baseline.strategy
    assert_close(
        np.mean([target.baselines["mae"] for target in result.report.targets]),
        result.report.baseline.metrics["mae"].mean,
    )


@pytest.mark.parametrize(("make", "targets", "model"), KINDS)
def test_the_commands(make, targets, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = make()
    frame.to_csv("table.csv", index=False)
    frame[FEATURES].head(5).to_csv("new.csv", index=False)

    def succeeds(*arguments):
        result = cli(*arguments)
        assert result.exit_code == 0, result.output
        return result.output

    succeeds(
        "init", "table.csv", *(f"--target={name}" for name in targets), "--model", model, "-o", "first.yaml"
    )
    assert declcv.load("first.yaml").load_data()[1].shape == (len(frame), 3)
    for name, step in (
        ("a", model),
        ("b", "KNeighbors" + ("Regressor" if model == "Ridge" else "Classifier")),
    ):
        (tmp_path / f"{name}.yaml").write_text(json.dumps(spec_for(targets, step, {"path": "table.csv"})))
        succeeds("validate", f"{name}.yaml", "-o", name, "-j", 1)
    assert "B is worse than A" in succeeds("diff", "a", "b")
    succeeds("reproduce", "a", "-j", 1)
    succeeds("fit", "a.yaml", "-o", "model.skops", "-j", 1)
    succeeds("predict", "model.skops", "table.csv", "-o", "known.csv")
    succeeds("predict", "model.skops", "new.csv", "-o", "new_predictions.csv")
    predicted = pd.read_csv("new_predictions.csv")
    if model == "Ridge":
        expected = Ridge().fit(frame[FEATURES], frame.fat).predict(frame[FEATURES].head(5))
        assert_close(predicted.predicted_fat, expected)
    else:
        expected = LogisticRegression().fit(frame[FEATURES], frame.news)
        assert predicted.predicted_news.tolist() == expected.predict(frame[FEATURES].head(5)).tolist()
        assert_close(predicted.probability_news, expected.predict_proba(frame[FEATURES].head(5))[:, 1])


def test_init_leaves_out_rows_that_lack_a_target_and_does_not_blend():
    frame = numbers().assign(fat=lambda frame: frame.fat.mask(frame.index < 3))
    spec = declcv.init(frame, target=NUMBERS, budget="10s")
    assert spec.load_data(frame)[1].shape == (117, 3)
    with pytest.raises(declcv.SpecError, match="must all be numbers"):
        declcv.init(MIXED, target=["fat", "news"])


@pytest.mark.parametrize("where", ["processes", "dask"])
def test_workers_give_the_same_report(where):
    spec = spec_for(
        LABELS,
        "LogisticRegression",
        grid={"model.C": [0.1, 1]},
        metrics=["f1_macro", "roc_auc"],
        validation={"n_splits": 3},
    )
    expected = run(spec, labels()).report
    if where == "processes":
        assert run(spec, labels(), jobs=2).report == expected
        return
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert run(spec, labels(), client=client).report == expected
