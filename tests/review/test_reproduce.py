import json
import shutil
from pathlib import Path

import pytest

import declcv

REPORT = Path("reports/spec")


@pytest.fixture
def report(cli, spec):
    cli("validate", spec(grid={"model.C": [0.1, 1]}, validation={"n_splits": 2, "nested": False}))


def edit(path, change):
    """Change the value at a dotted path of the stored report."""
    document = json.loads((REPORT / "report.json").read_text())
    *steps, last = (int(part) if part.isdigit() else part for part in path.split("."))
    node = document
    for step in steps:
        node = node[step]
    node[last] = change(node[last])
    (REPORT / "report.json").write_text(json.dumps(document))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.usefixtures("report")
def test_another_clone_reproduces_from_anywhere_and_writes_nothing(cli, tmp_path, monkeypatch):
    Path("clone").mkdir()
    for name in ("reports", "people.csv"):
        shutil.move(name, "clone")
    monkeypatch.setenv("DECLCV_CACHE_DIR", str(tmp_path / "cache"))
    before = files(tmp_path)
    assert "Reproduced" in cli("reproduce", "clone" / REPORT).stdout
    assert files(tmp_path) == before


@pytest.mark.usefixtures("report")
def test_moved_data_is_named_with_an_option(cli, people):
    Path("people.csv").unlink()
    people.to_csv("moved.tsv", sep="\t", index=False)
    assert "--data" in cli("reproduce", REPORT, status=2).stderr
    assert cli("reproduce", REPORT, "--data", "gone.csv", status=2).stderr.startswith("--data: there is no")
    assert "another format" in cli("reproduce", REPORT, "--data", "moved.tsv").stdout


def test_a_run_on_a_frame_needs_its_data(cli, spec, people):
    declcv.validate(spec(), data=people, jobs=1).save(REPORT, html=False)
    assert "DataFrame" in cli("reproduce", REPORT, status=2).stderr
    people.to_parquet("frame.parquet")
    cli("reproduce", REPORT, "--data", "frame.parquet")


@pytest.mark.usefixtures("report")
def test_changed_data_differs(cli, people):
    people.iloc[1:].to_csv("people.csv", index=False)
    said = cli("reproduce", REPORT, status=1).stdout
    assert "rows: 80 -> 79" in said
    assert "differences in data, folds, scores" in said
    assert max(map(len, said.splitlines())) <= 80


@pytest.mark.usefixtures("report")
def test_an_edited_spec_differs_even_if_the_scores_do_not(cli):
    path = REPORT / "spec.yaml"
    path.write_text(path.read_text().replace("threads: 1", "threads: 2"))
    said = cli("reproduce", REPORT, status=1).stdout
    assert "threads: 1 -> 2" in said
    assert "differences in spec (" in said


@pytest.mark.usefixtures("report")
@pytest.mark.parametrize(
    ("path", "change", "part"),
    [
        ("estimate.metrics.accuracy.mean", lambda value: value + 1e-8, "scores"),
        ("candidates.1.metrics.accuracy.folds.1", lambda value: value - 0.01, "scores"),
        ("candidates", lambda value: value[:1], "scores"),
        ("best.params", lambda value: {"model.C": 5}, "winner"),
        ("folds.0.fingerprint", lambda value: "0", "folds"),
        ("data.hash", lambda value: "0", "data"),
        ("spec.seed", lambda value: 1, "spec"),
    ],
)
def test_an_edited_report_differs(cli, path, change, part):
    edit(path, change)
    assert f"differences in {part} (" in cli("reproduce", REPORT, "--quiet", status=1).stdout


@pytest.mark.usefixtures("report")
def test_other_versions_and_rounding_are_no_difference(cli):
    edit("versions.numpy", lambda value: "1.0")
    edit("estimate.metrics.accuracy.mean", lambda value: value + 1e-11)
    said = cli("reproduce", REPORT).stdout
    assert "numpy: 1.0 ->" in said
    assert "despite other versions" in said


def test_a_test_table_is_reproduced_and_compared(cli, spec, people):
    people.assign(x=people.x + 0.1).to_csv("later.csv", index=False)
    cli("validate", spec(data={"test": "later.csv"}))
    cli("reproduce", REPORT)
    people.assign(x=people.x + 0.2).to_csv("later.csv", index=False)
    assert "the test table differs" in cli("reproduce", REPORT, status=1).stdout
    cli("validate", "spec.yaml", "--out", "other")
    assert "test.accuracy" in cli("diff", REPORT, "other").stdout


def test_a_failed_gate_is_no_difference(cli, spec):
    cli("validate", spec(gates=[{"metric": "accuracy", "min": 0.999}]), status=1)
    assert "a gate fails" in cli("reproduce", REPORT).stdout


def test_a_folder_without_a_report_is_refused(cli):
    assert "can't read the report" in cli("reproduce", ".", status=2).stderr
