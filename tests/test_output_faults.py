"""A fault in a text, a table or a figure costs only itself, and is reported."""

import json
from pathlib import Path

import pytest

from declcv import RunError
from declcv.report.folder import planned_files
from tests.support import cli, run, spec_of, table

TABLES = {f"tables/{name}.{form}" for name in ("metrics", "folds") for form in ("csv", "tex")}


def broken(*arguments, **keywords):
    raise KeyError("on purpose")


@pytest.fixture(scope="module")
def result():
    return run(spec_of("GaussianNB"), table(40))


@pytest.fixture
def specs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(40).to_csv("d.csv", index=False)
    for name in "ab":
        Path(f"{name}.yaml").write_text("data: {path: d.csv, target: y}\nmodel: GaussianNB\n")
    return ["a.yaml", "b.yaml"]


@pytest.mark.parametrize(
    ("function", "lost"),
    [
        ("to_markdown", "report.md"),
        ("to_yaml", "spec.yaml"),
        ("candidate_table", "candidates.csv"),
        ("prediction_table", "predictions.csv"),
    ],
)
def test_only_the_faulty_file_is_lost(result, tmp_path, monkeypatch, function, lost):
    result.save(tmp_path, html=False)
    monkeypatch.setattr(f"declcv.result.{function}", broken)
    with pytest.raises(RunError, match=f"(?s)written without {lost}.*KeyError: 'on purpose'") as caught:
        result.save(tmp_path, html=False)
    assert isinstance(caught.value.__cause__.exceptions[0], KeyError)
    kept = set(planned_files(html=False)) - {lost}
    assert {path.name for path in tmp_path.iterdir()} == {*kept, "tables"}
    assert set(json.loads((tmp_path / "run.json").read_text())["files"]) == kept - {"run.json"} | TABLES


def test_a_table_that_fails_halfway_leaves_no_part_behind(result, tmp_path, monkeypatch):
    monkeypatch.setattr("declcv.report.csv_text._rounded", broken)
    with pytest.raises(RunError, match=r"without candidates\.csv, predictions\.csv"):
        result.save(tmp_path, html=False)
    kept = {"report.json", "run.json", "spec.yaml", "report.md", "tables", "metrics.tex", "folds.tex"}
    assert {path.name for path in tmp_path.rglob("*")} == kept


def test_a_fault_in_one_table_costs_only_that_table(result, tmp_path, monkeypatch):
    monkeypatch.setattr("declcv.report.table_files._with_interval", broken)
    with pytest.raises(RunError, match=r"(?s)without tables/metrics.*on purpose"):
        result.save(tmp_path, html=False)
    assert (tmp_path / "report.json").exists()
    assert {path.name for path in (tmp_path / "tables").iterdir()} == {"folds.csv", "folds.tex"}


@pytest.mark.parametrize("debug", [False, True])
def test_faulty_text_costs_no_report_and_no_later_spec(specs, monkeypatch, debug):
    monkeypatch.setattr("declcv.report.text.terminal.summary", broken)
    monkeypatch.setattr("declcv.result.to_markdown", broken)
    outcome = cli("validate", *specs, "--no-html", "-j", 1, *(["--debug"] if debug else []))
    assert outcome.exit_code == 3
    assert Path("reports/a/report.json").exists()
    assert Path("reports/b/report.json").exists()
    assert "b.yaml: no summary: declcv failed: KeyError" in outcome.stderr
    assert outcome.stderr.count("in broken") == (4 if debug else 0)


def test_a_faulty_summary_costs_no_model(specs, monkeypatch):
    monkeypatch.setattr("declcv.report.text.terminal.fit_summary", broken)
    outcome = cli("fit", "a.yaml", "-o", "a.skops", "-j", 1)
    assert (outcome.exit_code, "on purpose" in outcome.stderr) == (3, True)
    assert cli("predict", "a.skops", "d.csv").exit_code == 0
