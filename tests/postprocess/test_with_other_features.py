"""Calibration and prediction intervals where they meet the rest of a study."""

import io

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import log_loss

import declcv
from tests.processes import cluster
from tests.support import assert_close, cli, run, spec_of, table

CLASSES = spec_of(
    ["LogisticRegression", "GaussianNB", "KNeighborsClassifier", "RidgeClassifier"],
    {"positive": "faulty"},
    metrics=["log_loss", "roc_auc", "f1"],
    calibrate="sigmoid",
    threshold=0.4,
)
NUMBER = spec_of(["Ridge", "KNeighborsRegressor"], metrics=["rmse"], prediction_interval=0.8)
ANALYSES = {"importance": True, "permutation_test": 3, "learning_curve": True, "subgroups": ["x0"]}
LOG_TARGET = {
    "use": "TransformedTargetRegressor",
    "with": {
        "regressor": {"use": "Ridge"},
        "func": {"ref": "numpy.log"},
        "inverse_func": {"ref": "numpy.exp"},
    },
}


def frame_for(spec, rows=150, seed=0):
    if "calibrate" in spec:
        frame = table(rows, seed=seed)
        return frame.assign(y=frame["y"].map({0: "sound", 1: "faulty"}))
    return table(rows, classes=0, seed=seed)


def assert_post_processed(spec, found):
    if "calibrate" in spec:
        assert (found["predicted"] == "faulty").equals(found["probability_faulty"] >= 0.4)
    else:
        assert (found["lower"] < found["upper"]).all()


each_spec = pytest.mark.parametrize("spec", [CLASSES, NUMBER], ids=["calibrate", "interval"])


@each_spec
@pytest.mark.parametrize(
    "sections",
    [
        {"search": {"select": "blend"}},
        {"search": {"race": True}},
        {"search": {"race": True, "select": "blend"}, "validation": "holdout"},
        {"validation": {"nested": False, "train_scores": True}},
        {"validation": {"repeats": 2}},
        {"analyses": ANALYSES},
    ],
    ids=str,
)
def test_the_test_table_gets_what_the_refitted_winner_predicts(spec, sections):
    test = frame_for(spec, 40, seed=1)
    result = run(spec | sections, frame_for(spec), test=test)
    assert_post_processed(spec, result.predictions)
    assert not result.report.estimate.failed_metrics
    assert not result.report.analysis_notes
    assert not any(candidate.error for candidate in result.report.candidates)
    predicted = result.predict(test)
    assert_post_processed(spec, predicted)
    if "calibrate" in spec:
        expected = log_loss(test["y"], predicted.filter(like="probability"))
        assert_close(result.report.test.metrics["log_loss"].mean, expected)
    else:
        assert_close(
            result.report.prediction_interval.test.width, (predicted["upper"] - predicted["lower"]).mean()
        )


def test_a_blend_is_calibrated_and_not_its_members():
    result = run(
        CLASSES | {"search": {"select": "blend"}, "model": CLASSES["model"][1:3]}, frame_for(CLASSES, 400)
    )
    calibrated = result.refit()[-1].estimator_
    assert type(calibrated.estimator_).__name__ == "VotingClassifier"


def test_a_log_target_has_bounds_in_its_own_units():
    frame = table(2000, classes=0)
    frame["y"] = np.exp(frame["y"] / 2)
    found = run(spec_of(LOG_TARGET, prediction_interval=0.9), frame).predictions
    held = found["actual"].between(found["lower"], found["upper"])
    assert held.groupby(pd.qcut(found["predicted"], 4)).mean().between(0.86, 0.94).all()


@each_spec
def test_the_cache_the_reference_and_workers_give_the_same_report(spec):
    frame = frame_for(spec)
    expected = run(spec, frame).report
    plain = {key: spec[key] for key in ("data", "model")} | {"metrics": spec["metrics"][-1:]}
    run(plain, frame, cache=True)
    for options in ({"cache": True}, {"cache": True}, {"reference": True}, {"jobs": 2}):
        assert run(spec, frame, **options).report == expected


def test_dask_gives_the_same_report(tmp_path):
    pytest.importorskip("distributed")
    with cluster(tmp_path, workers=1) as address:
        for spec in (CLASSES, NUMBER):
            assert run(spec, frame_for(spec), client=address).report == run(spec, frame_for(spec)).report


@pytest.mark.parametrize("spec", [CLASSES, CLASSES | {"calibrate": "isotonic"}, NUMBER])
def test_the_commands(spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = frame_for(spec).assign(lower=[f"r{row}" for row in range(150)])
    frame.to_csv("a.csv", index=False)
    data = spec["data"] | {"path": "a.csv", "id": "lower"}
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(spec | {"data": data, "search": {"select": "blend"}}))
    for command in (
        "check a.yaml",
        "validate a.yaml -o one --no-html -j 1",
        "validate a.yaml -o two --no-html -j 1 --set model=" + spec["model"][0] + " --set search.select=best",
        "reproduce one -j 1",
        "diff one two",
        "fit a.yaml -o a.skops -j 1",
    ):
        done = cli(*command.split())
        assert done.exit_code == 0, done.output
        assert "--allow" not in done.output
    stored = pd.read_csv("one/predictions.csv")
    assert_post_processed(spec, stored)
    id_column = "lower (id)" if "prediction_interval" in spec else "lower"
    assert stored[id_column].tolist() == frame["lower"].tolist()
    expected = declcv.validate("a.yaml", jobs=1).predict("a.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(cli("predict", "a.skops", "a.csv").stdout)), expected
    )
    pd.testing.assert_frame_equal(declcv.load_model("a.skops").predict("a.csv"), expected)
