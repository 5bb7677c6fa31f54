import json
from pathlib import Path

import pytest

import declcv
from tests.support import cli, folds, refusal, run, table

BASE = """name: base
data: {path: d.csv, target: y, drop: [x2, x3]}
pipeline: [StandardScaler]
model: {use: SVC, with: {C: 3}}
grid: {model.gamma: [1, 2]}
validation: kfold
metrics: [f1, accuracy]
"""


@pytest.fixture(autouse=True)
def family(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("common").mkdir()
    table().to_csv("common/d.csv", index=False)
    Path("common/base.yaml").write_text(BASE)


def written(text, name="child.yaml"):
    Path(name).write_text(text)
    return name


def test_mappings_merge_and_steps_grids_and_lists_are_replaced():
    own = "data: {drop: [x3]}\nmodel: {use: NuSVC}\ngrid: {model.nu: [0.2]}\n"
    own += "validation: {n_splits: 3}\npipeline:\n"
    whole = {
        "name": "child",
        "data": {"path": "common/d.csv", "target": "y", "drop": ["x3"]},
        "model": "NuSVC",
        "grid": {"model.nu": [0.2]},
        "validation": {"scheme": "kfold", "n_splits": 3},
        "metrics": ["f1", "accuracy"],
    }
    assert declcv.load(written(f"extends: common/base.yaml\n{own}")) == declcv.load(whole)


def test_paths_follow_the_file_that_has_them():
    Path("runs").mkdir()
    written("extends: base.yaml\nseed: 2\n", "common/middle.yaml")
    spec = declcv.load(written("extends: ../common/middle.yaml\n", "runs/last.yaml"))
    assert (spec.name, spec.seed, spec.load_data()[0].shape) == ("last", 2, (120, 2))
    assert declcv.load({"extends": "common/middle.yaml", "model": "SVC"}).data.path == "common/d.csv"
    assert declcv.load("runs/last.yaml", overrides={"extends": "../common/base.yaml"}).seed == 0


def test_errors_point_into_the_file_that_has_the_key():
    written(BASE.replace("x3", "x9").replace("accuracy", "acuracy"), "common/base.yaml")
    text = refusal(written("extends: common/base.yaml\nmodel: SVD\ngrid:\ndata: {positive: 1}\n"))
    assert [line.split(": ")[0] for line in text.splitlines() if ".yaml:" in line] == [
        "child.yaml:2:8",
        str(Path("common/base.yaml:7:15")),
    ]
    assert "base.yaml:2:43" in refusal(written("extends: common/base.yaml\ndata: {positive: 1}\n"))


@pytest.mark.parametrize(
    ("extends", "words"),
    [
        ("child.yaml", "child.yaml:1:10: a spec can't extend itself"),
        ("other.yaml", "other.yaml:1:10: a spec can't extend itself: child.yaml -> other.yaml -> "),
        ("base.yaml", "child.yaml:1:10: there is no spec base.yaml"),
        ("[a.yaml, b.yaml]", "one spec"),
        ("common/d.csv", "a spec is a mapping"),
    ],
)
def test_refusals(extends, words):
    written("extends: common/../child.yaml\n", "other.yaml")
    assert words in refusal(written(f"extends: {extends}\n"))


def test_the_reports_spec_stands_alone():
    result = run(written("extends: common/base.yaml\ngrid: null\nsearch: null\n"))
    result.save("out", html=False)
    Path("common/base.yaml").unlink()
    assert "extends" not in json.loads(Path("out/report.json").read_text())["spec"]
    assert folds(run("out/spec.yaml")) == folds(result)
    assert cli("reproduce", "out", "--jobs", 1).exit_code == 0
