import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import Pipeline

import declcv
from tests.processes import ROOT
from tests.support import assert_close, cli, run, table

SPEC = "data: {path: data.csv, target: y}\nmodel: LogisticRegression\n"


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table().to_csv("data.csv", index=False)
    Path("study.yaml").write_text(SPEC)


def validate(*options):
    return cli("validate", "study.yaml", "--no-html", "--jobs", 1, *options)


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*.*")}


@pytest.mark.parametrize("path", sorted(ROOT.glob("specs/*.yaml")), ids=lambda path: path.stem)
def test_every_example_runs_and_so_does_its_resolved_spec(path):
    result = run(path, cache=True)
    assert result.report.passed
    assert not result.run.warnings
    again = run(result.save("out", html=False) / "spec.yaml", cache=True).report
    paths = {"spec": {"data": {"path", "test"}}}
    assert again.model_dump(exclude=paths) == result.report.model_dump(exclude=paths)


def test_the_report_folder():
    done = validate()
    assert done.exit_code == 0
    assert snapshot("reports/study").keys() == {
        "report.json",
        "run.json",
        "spec.yaml",
        "candidates.csv",
        "predictions.csv",
        "report.md",
        *(f"tables/{name}.{form}" for name in ("metrics", "folds") for form in ("csv", "tex")),
    }
    assert "path: ../../data.csv" in Path("reports/study/spec.yaml").read_text()
    assert json.loads(Path("reports/study/report.json").read_text())["spec"]["data"]["path"] == "data.csv"
    spec = declcv.load("study.yaml")
    expected = cross_val_predict(
        LogisticRegression(), *spec.load_data(), cv=spec.splits(), method="predict_proba"
    )
    assert_close(pd.read_csv("reports/study/predictions.csv")[["probability_0", "probability_1"]], expected)


def test_json_writes_no_files_and_ignores_the_working_directory(monkeypatch):
    here = validate("--json").stdout
    assert not Path("reports").exists()
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert cli("validate", "../study.yaml", "--json", "--no-cache").stdout == here


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (("--set", "gates=[{metric: accuracy, min: 0.99}]", "--quiet"), 1, "Gate failed"),
        (("--set", "model.C=-1"), 2, "--set model.C"),
        (("--set", "seed"), 2, "KEY=VALUE"),
        (("--set", "data.path=absent.csv"), 2, "absent.csv"),
        (("--jobs", 0), 2, "jobs"),
        (("--out", "data.csv"), 2, "not a writable folder"),
        (("--set", "model={use: KNeighborsClassifier, with: {n_neighbors: 999}}"), 3, "n_neighbors"),
    ],
)
def test_exit_statuses(options, status, words):
    done = validate(*options)
    assert done.exit_code == status
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_own_code_is_cached_only_under_a_tag():
    def cached(*options):
        validate("--set", "model=tests.estimators.Model", "--allow", "tests", "-o", "out", *options)
        return json.loads(Path("out/run.json").read_text())["fits"]["cached"]

    assert [cached(*["--cache-tag", tag] * bool(tag)) for tag in ("", "", "a", "a", "b")] == [0, 0, 0, 5, 0]


def test_several_specs_share_the_cache_and_end_in_one_table():
    Path("bayes.yaml").write_text("extends: study.yaml\nmodel: GaussianNB\n")
    Path("same.yaml").write_text("extends: study.yaml\n")
    Path("fails.yaml").write_text("extends: study.yaml\nmodel: MultinomialNB\n")
    done = validate("fails.yaml", "bayes.yaml", "same.yaml", "-o", "all")
    assert (done.exit_code, "fails.yaml: the model failed" in done.stderr) == (3, True)
    assert json.loads(Path("all/same/run.json").read_text())["fits"]["done"] == 0
    ranking = cli("diff", "all/study", "all/bayes", "all/same").stdout
    assert "study (A)" in ranking
    assert done.stdout.endswith(ranking)
    assert [report["name"] for report in json.loads(validate("same.yaml", "--json").stdout)] == [
        "study",
        "same",
    ]


def test_several_specs_are_all_checked_before_any_runs():
    Path("bad.yaml").write_text(SPEC + "sed: 1")
    Path("other.yaml").write_text(SPEC + "name: Study")
    for other, says in (("bad.yaml", "bad.yaml:3:1"), ("other.yaml", "its own 'name'")):
        done = validate(other)
        assert (done.exit_code, says in done.stderr, Path("reports").exists()) == (2, True, False)


def test_debug_shows_the_traceback():
    assert "Traceback" in validate("--set", "model.C=-1", "--debug").stderr


def test_a_deprecated_argument_is_shown_once_with_its_line():
    Path("study.yaml").write_text(
        SPEC.replace("LogisticRegression", "\n  use: LogisticRegression\n  with: {penalty: l2}")
    )
    errors = validate().stderr
    assert errors.count("FutureWarning") == 1
    assert "study.yaml:4:10: FutureWarning" in errors


def test_check_fits_nothing_and_reports_every_spec(monkeypatch):
    monkeypatch.setattr(LogisticRegression, "fit", None)
    Path("bad.yaml").write_text(SPEC + "sed: 1")
    done = cli("check", "bad.yaml", "study.yaml")
    assert done.exit_code == 2
    assert "bad.yaml:3:1" in done.stderr
    assert "5-fold" in done.stdout


def test_a_users_file_is_never_replaced():
    Path("spec.yaml").write_text("# mine")
    assert validate("--out", ".").exit_code == 2
    assert Path("spec.yaml").read_text() == "# mine"
    validate("--out", "out")
    Path("out/notes.txt").write_text("mine")
    assert validate("--out", "out", "--set", "seed=1").exit_code == 0
    assert Path("out/notes.txt").read_text() == "mine"


def test_a_hand_written_spec_in_a_reports_folder_is_never_replaced():
    validate("--out", ".")
    Path("spec.yaml").write_text(f"# Notes.\n{SPEC}")
    assert "has been edited" in cli("validate", "spec.yaml", "--out", ".").stderr
    assert Path("spec.yaml").read_text() == f"# Notes.\n{SPEC}"


def test_a_full_disk_leaves_the_previous_report_whole(monkeypatch):
    validate("--out", "out")
    before, room = snapshot("out"), iter(range(3))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    done = validate("--out", "out", "--set", "seed=1")
    assert (done.exit_code, "No space left" in done.stderr) == (3, True)
    assert snapshot("out") == before


def test_refit_is_the_winner_on_all_rows():
    result = run("study.yaml", overrides={"grid": {"model.C": [1e-6, 1]}, "metrics": "log_loss"})
    pipeline, (X, y) = result.refit(), declcv.load("study.yaml").load_data()
    assert type(pipeline) is Pipeline
    assert_close(pipeline.predict_proba(X), LogisticRegression(C=1).fit(X, y).predict_proba(X))


def test_help_imports_nothing_heavy():
    code = "import sys, declcv.cli; print(*{'numpy', 'pydantic', 'rich', 'yaml'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT).stdout == "\n"
    )
