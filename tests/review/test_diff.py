from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from declcv.review.changes import changes
from declcv.review.diff import Diff
from declcv.review.stored_report import StoredReport
from tests.support import run, spec_of, table

BLIND = {"features": ["other"]}


@pytest.fixture
def report(cli, spec):
    def report(folder, **sections):
        cli("validate", spec(**sections), "--out", folder)
        return folder

    return report


@pytest.fixture
def gate(cli):
    """What `diff --fail-if-worse` says, on one line."""

    def gate(*arguments, status):
        said = cli("diff", *arguments, "--fail-if-worse", status=status).stdout
        assert max(map(len, said.splitlines())) <= 80
        return " ".join(said.split())

    return gate


@pytest.mark.parametrize("metric", ["accuracy", "log_loss", "neg_log_loss"])
def test_worse_follows_the_metric(cli, report, gate, metric):
    a, b = report("a", metrics=metric), report("b", metrics=metric, data=BLIND)
    assert f"B is worse than A on {metric}" in gate(a, b, status=1)
    assert f"B is better than A on {metric}" in gate(b, a, status=0)
    assert f"B has the same {metric}" in gate(a, a, status=0)
    assert "within the margin" in gate(a, b, "--margin", 1, status=0)
    assert "worse" in cli("diff", a, b).stdout


def test_other_features_on_the_same_rows_are_paired(report, gate):
    report("a")
    report("b", data=BLIND)
    said = gate("a", "b", status=1)
    assert "Paired on the same rows" in said
    assert "features removed: x" in said
    Path("b/predictions.csv").unlink()
    assert "can't be matched" in gate("b", "a", status=1)


@pytest.mark.parametrize(
    ("sections", "why"),
    [
        ({"seed": 1}, "the folds differ"),
        ({"metrics": "roc_auc"}, "B has no accuracy"),
        ({"data": {"target": "amount"}, "model": "Ridge"}, "B has no accuracy"),
        (
            {"grid": {"model.C": [1, 2]}, "validation": {"n_splits": 2, "nested": False}},
            "B's estimate is the optimistic",
        ),
    ],
)
def test_reports_that_cannot_be_compared_fail_the_gate(cli, report, gate, sections, why):
    a, b = report("a", data=BLIND), report("b", **sections)
    assert f"Can't tell whether B is worse: {why}" in gate(a, b, status=1)
    cli("diff", a, b)


def test_another_target_on_the_same_folds_is_not_paired(report, gate, people):
    settings = {"data": {"target": "amount"}, "model": "Ridge", "metrics": "rmse"}
    report("a", **settings)
    people.assign(amount=people.amount / 10).to_csv("people.csv", index=False)
    assert "Not paired: the rows' targets or weights differ" in gate("a", report("b", **settings), status=1)


def test_without_predictions_the_folds_get_the_corrected_t_test(report, gate):
    a = StoredReport.read(Path(report("a", validation="stratified_kfold")))
    b = StoredReport.read(Path(report("b", validation="stratified_kfold", model="DummyClassifier")))
    Path("b/predictions.csv").write_text("row,fold\n1,x\n")
    each = np.subtract(*(side.report.estimate.metrics["accuracy"].folds for side in (b, a)))
    t, test = (
        stats.t(4, each.mean(), each.std(ddof=1) * np.sqrt(1 / 5 + 16 / 64)),
        Diff(a, b).paired("accuracy"),
    )
    assert (*test.interval, test.p_value) == pytest.approx((*t.interval(0.95), 2 * t.sf(0)))
    assert "For accuracy: corrected t over the folds" in gate("a", "b", status=1)


KAPPA = {"name": "kappa", "ref": "sklearn.metrics.cohen_kappa_score", "higher_is_better": True}


@pytest.mark.parametrize(
    ("validation", "metric", "roles"),
    [
        ("stratified_kfold", "roc_auc", {"weights": "w"}),
        ("holdout", "log_loss", {}),
        ("holdout", KAPPA, {}),
        ("leave_one_out", "f1", {}),
        ({"n_splits": 2, "repeats": 2}, "accuracy", {}),
        ({}, "brier", {"groups": "unit"}),
        ({}, "accuracy", {"time": "unit"}),
    ],
)
def test_two_reports_get_the_test_of_two_models_in_one(validation, metric, roles, tmp_path):
    frame = table(40).assign(y=lambda frame: frame["y"].map({0: "=ill", 1: "007"}), w=np.arange(40) % 3 + 1)
    data = {"positive": "=ill", "features": ["x0", "x1"], **roles}

    def result(model):
        spec = spec_of(model, data, validation=validation, metrics=[metric])
        return run(spec, frame.assign(unit=np.arange(40) // 2))

    for model in ("DummyClassifier", "GaussianNB"):
        result(model).save(tmp_path / model, html=False)
    a, b = StoredReport.read(tmp_path / "DummyClassifier"), StoredReport.read(tmp_path / "GaussianNB")
    test, (expected,) = (
        Diff(a, b).paired(a.report.metric),
        result(["GaussianNB", "DummyClassifier"]).report.comparisons,
    )
    assert test.method == expected.method
    assert (*test.interval, test.p_value) == pytest.approx((*expected.interval, expected.p_value), rel=1e-4)


def test_changes_of_spec_and_winner_are_listed_as_text(report, gate):
    a = report("a", model=[{"name": "one", "use": "LogisticRegression"}])
    b = report(
        "b", model=[{"name": "[b]\x1b", "use": "LogisticRegression"}], metrics=["accuracy", "f1_macro"]
    )
    said = gate(a, f"{b}/report.json", status=0)
    assert "model.one: removed" in said
    assert "Winner model: one -> [b]\ufffd" in said


def test_a_missing_report_is_an_error(report, cli):
    assert "can't read the report" in cli("diff", report("a"), "b", status=2).stderr


def test_changes_go_by_name_but_show_a_new_order():
    a, b = {"name": "a", "C": 1e-12}, {"name": "b", "C": 1}
    assert list(map(str, changes([a, b], [b | {"C": 1.0}]))) == [
        'a: removed {"name": "a", "C": 1e-12}',
        "b.C: 1 -> 1.0",
    ]
    assert "0.name: a -> b" in map(str, changes([a, b], [b, a]))
    assert list(map(str, changes(a, a | {"C": 1e-11}))) == ["C: 1e-12 -> 1e-11"]


def test_folds_in_time_stay_paired_when_other_features_reorder_the_rows_of_one_time(tmp_path):
    frame = table(classes=0).assign(day=np.arange(120) // 4)

    def stored(name, features, **validation):
        spec = spec_of("Ridge", {"time": "day", "features": features}, validation=validation)
        return StoredReport.read(run(spec, frame).save(tmp_path / name, html=False))

    both = stored("both", ["x0", "x1"])
    diff = Diff(both, stored("one", ["x1"]))
    assert diff.unpaired is None
    assert diff.paired("r2").p_value < 0.05
    assert Diff(both, stored("gap", ["x0", "x1"], gap=1)).unpaired == "the folds differ"
