"""What a released declcv stored opens whole in this one."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import sklearn

import declcv
from tests.support import cli

STORED = Path(__file__).parent / "stored"
FOLDERS = sorted(file.parent for file in STORED.rglob("report.json"))


def holds(read, stored):
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: str(folder.relative_to(STORED)))
def test_a_stored_report_opens_and_reproduces(folder):
    report = declcv.Report.read(folder / "report.json")
    assert holds(json.loads(report.to_json()), json.loads((folder / "report.json").read_text("utf-8")))
    assert cli("diff", folder, folder).exit_code == 0
    assert cli("reproduce", folder, "--jobs", 1).exit_code == 0


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(STORED / "0.1.0", tmp_path / "release")


def test_reproduce_notes_what_is_now_stated_differently_and_still_sees_a_score_change(release):
    said = " ".join(cli("reproduce", release / "report", "--jobs", 1).stdout.split())
    assert "the interval of brier was 0.026 to 0.291, and is now" in said
    assert "the baseline of f1 was 0.000" in said
    file = release / "report" / "report.json"
    document = json.loads(file.read_text("utf-8"))
    document["candidates"][0]["metrics"]["f1"]["folds"][1] += 1e-6
    file.write_text(json.dumps(document), "utf-8")
    done = cli("reproduce", release / "report", "--jobs", 1)
    assert (done.exit_code, "candidates.0.metrics.f1.folds.1" in done.stdout) == (1, True)


def test_a_stored_report_is_paired_with_a_new_one(release):
    declcv.validate(release / "wards.yaml", jobs=1, cache=False).save(release / "new", html=False)
    done = cli("diff", release / "report", release / "new", "--fail-if-worse")
    assert (done.exit_code, "B has the same brier as A" in done.stdout) == (0, True)


@pytest.mark.parametrize(("version", "table"), [("0.1.0", "wards.csv"), ("0.2.0", "second.csv")])
def test_a_stored_model_predicts_as_it_did(version, table):
    release = STORED / version
    done = cli("predict", release / "model.skops", release / table)
    if not sklearn.__version__.startswith("1.9."):  # These models have no probe rows.
        assert "install scikit-learn==1.9.1" in done.stderr
        return
    expected = pd.read_csv(release / "predicted.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.stdout))[list(expected)], expected)
