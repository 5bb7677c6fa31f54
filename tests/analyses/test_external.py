import numpy as np
import pytest
from sklearn.metrics import f1_score, recall_score, roc_auc_score

from declcv.report.text.methods import methods
from tests.analyses.mixed import PIPELINE, mixed
from tests.support import assert_close, refusal, run, spec_of, table


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", index=False)
        return str(path)

    return save


def overlap(report):
    return next(check for check in report.checks if check.id == "test-overlap")


def test_the_refitted_winner_is_scored_and_the_test_rows_choose_nothing(saved):
    train, test = (mixed(rows, seed=rows).assign(w=np.linspace(1, 2, rows)) for rows in (150, 90))
    model = {"use": "RandomForestClassifier", "with": {"n_estimators": 3}}
    sections = {
        "pipeline": PIPELINE,
        "grid": {"model.max_depth": [1, 4]},
        "metrics": ["roc_auc", "f1"],
        "threshold": {"sensitivity": 0.8},
        "validation": {"n_splits": 4},
    }
    gates = [{"metric": "test.roc_auc", "min": 0.6}, {"metric": "test.f1", "min": 0.99}]
    result = run(spec_of(model, {"test": saved(test), "weights": "w"}, gates=gates, **sections), train)
    report, refitted = result.report, result.refit()
    expected = [
        roc_auc_score(test.y, refitted.predict_proba(test)[:, 1], sample_weight=test.w),
        f1_score(test.y, refitted.predict(test), sample_weight=test.w),
        recall_score(test.y, refitted.predict(test), sample_weight=test.w),
    ]
    assert_close(result.test["mean"][:3], expected)
    assert report.test.rows == 90
    assert (result.test.low < result.test["mean"]).all()
    assert [gate.passed for gate in report.gates] == [True, False]
    assert overlap(report).status == "pass"
    assert not report.test.moved
    assert not report.test.target_moved
    without = run(spec_of(model, {"weights": "w"}, **sections), train).report
    assert (without.estimate, without.best, without.threshold) == (
        report.estimate,
        report.best,
        report.threshold,
    )


def test_shared_rows_groups_ids_and_times_are_counted(saved):
    rows = table(200, classes=0).round(3).assign(role=np.arange(200) // 4, code=[f"p{i}" for i in range(200)])
    train, test = rows[:122], rows[119:]
    report = run(
        spec_of("Ridge", {"path": saved(train), "test": saved(test), "groups": "role", "id": "code"})
    ).report
    assert report.test.shared.model_dump() == {
        "rows": 3,
        "rows_expected": 0,
        "rows_by_chance": 0,
        "ids": 3,
        "groups": 5,
        "times": None,
    }
    assert overlap(report).status == "warn"
    assert "5 with a role" in overlap(report).message
    report = run(spec_of("Ridge", {"test": saved(rows[122:]), "time": "role", "drop": "code"}), train).report
    assert report.test.shared.times == 2
    assert "2 whose role is no later" in overlap(report).message


def test_rows_that_repeat_by_chance_are_no_warning(saved):
    train, test = (table(300, 2, seed=seed).gt(0).astype(int) for seed in (0, 1))
    report = run(spec_of("GaussianNB", {"test": saved(test)}), train).report
    assert report.test.shared.rows == 300
    assert overlap(report).status == "pass"


def test_what_has_moved_is_named(saved):
    test = mixed(400, seed=1)
    test = test.assign(x0=test.x0 + 1, x2=np.nan, kind=test.kind.replace("low", "high"), y=0)
    spec = spec_of(
        "LogisticRegression", {"test": saved(test)}, pipeline=PIPELINE, metrics=["roc_auc", "accuracy"]
    )
    result = run(spec, mixed(400))
    moved = result.moved.set_index("column")
    assert list(moved.index) == ["x2", "x0", "kind"]
    assert moved.rows.x2 == "missing"
    assert moved.test.x2 == 1
    assert moved.rows.x0.startswith("above 0.")
    assert moved.test.x0 - moved.train.x0 == pytest.approx(0.4, abs=0.1)
    assert result.report.test.target_moved.test == 0
    assert result.report.test.failed_metrics == {"roc_auc": "the test rows lack a row of every class"}


def test_a_test_table_that_the_model_cannot_read_costs_no_report(saved):
    spec = spec_of("LogisticRegression", {"test": saved(mixed(seed=1).assign(kind="new"))}, pipeline=PIPELINE)
    result = run(spec | {"gates": {"metric": "test.accuracy", "min": 0}}, mixed())
    assert "unknown categories" in result.report.test.failed_metrics["accuracy"]
    assert not result.report.passed


def test_bad_input(saved):
    assert "'x1'" in refusal(spec_of("GaussianNB", {"test": saved(table().drop(columns="x1"))}), table())
    assert ".csv:" in refusal(spec_of("GaussianNB", {"test": saved(table(classes=3))}), table())
    assert "data.test" in refusal(spec_of("GaussianNB", gates={"metric": "test.accuracy", "min": 0}), table())


def test_the_rows_that_where_leaves_out_are_counted(saved):
    train, test = (table(120).assign(age=np.arange(120) + start) for start in (0, -30))
    result = run(spec_of("LogisticRegression", {"test": saved(test), "where": "age >= 10"}), train)
    assert (result.report.test.rows, result.report.test.excluded) == (80, 40)
    assert "leaves out 40 of its 120 rows" in " ".join(str(result).split())
    assert "which left out 40." in methods(result.report)


@pytest.mark.parametrize("spelling", ["{}", "{}.0", "{:04}", " {} "])
@pytest.mark.parametrize("dtype", ["int64", "float32", "str"])
def test_ids_and_groups_are_compared_by_value(saved, dtype, spelling):
    train = table(120).assign(id=np.arange(120), g=np.arange(120) // 3).astype({"id": dtype, "g": dtype})
    ids = np.arange(90, 210)
    test = table(120).assign(id=list(map(spelling.format, ids)), g=list(map(spelling.format, ids // 3)))
    spec = spec_of("LogisticRegression", {"test": saved(test), "id": "id", "groups": "g"})
    shared = run(spec, train).report.test.shared
    assert (shared.ids, shared.groups) == (30, 30)
