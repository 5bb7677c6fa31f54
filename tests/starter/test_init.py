from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import declcv
from declcv.spec.yaml.source import Source
from declcv.starter.draft import draft_spec
from declcv.starter.search_sections import Wishes

QUICK = {"model.forest.n_estimators": 2, "grid": {}, "search": {}}


@pytest.fixture
def init(cli):
    """The text and the values of the spec for a table."""

    def init(frame, *options, target="y"):
        frame.to_csv("t.csv", index=False)
        text = cli("init", "t.csv", "--target", target, *options).stdout
        Path("t.yaml").write_text(text, encoding="utf-8")
        return text, Source(text, "t.yaml").value

    return init


def run(overrides=QUICK):
    report = declcv.validate("t.yaml", jobs=1, cache=False, overrides=overrides).report
    assert [candidate.error for candidate in report.candidates if candidate.error] == []
    return report


def table(y, **columns):
    return pd.DataFrame({"x": np.random.default_rng(0).normal(size=len(y)), **columns, "y": y})


def messy():
    i = np.arange(120)
    return table(
        np.where(i % 3, "stayed", "left"),
        row=i + 1,
        ticket=[f"T{n}" for n in i],
        patient_id=i // 4 + 500,
        age=np.where(i % 7, i % 50, np.nan),
        colour=np.resize(["red", "blue", None, "green"], 120),
        member=i % 2 == 0,
        smoker=np.resize([True, False, None], 120),
        town=[f"town {n % 40}" for n in i],
        remark=[f"the visit number {n} went much as it was planned" if n % 5 else None for n in i],
        seen=pd.date_range("2024-01-01", periods=120),
        empty=None,
        weight=["heavy", *(i[1:] % 9)],
    )


def test_a_messy_table_runs_and_its_model_takes_missing_cells_and_new_labels(init, cli):
    text, spec = init(messy())
    assert spec["data"]["drop"] == ["patient_id", "seen", "empty", "weight"]
    assert spec["data"]["id"] == ["row", "ticket"]
    assert [branch["select"] for branch in spec["pipeline"][0]["columns"]] == [
        "numeric",
        "categorical",
        ["town"],
        ["remark"],
    ]
    assert spec["data"]["derive"] == {"seen_month": "month(seen)", "seen_weekday": "weekday(seen)"}
    assert "'heavy'" in text
    assert max(map(len, text.splitlines())) <= 80
    cli(
        "fit",
        "t.yaml",
        "-o",
        "m.skops",
        "--set",
        "grid={}",
        "--set",
        "search={}",
        "--set",
        "model.forest.n_estimators=2",
        "--set",
        "validation={n_splits: 2, nested: false}",
    )
    Path("new.csv").write_text(
        "x,age,colour,member,smoker,town,remark,seen\n,,pink,,,Rome,,\n1,,,true,false,,hi,2025-12-01\n"
    )
    assert len(cli("predict", "m.skops", "new.csv").stdout.splitlines()) == 3


@pytest.mark.parametrize("hint", ["groups: patient_id", "time: seen"])
def test_roles_are_hints_that_work_once_uncommented(init, cli, hint):
    text, spec = init(messy())
    assert not {"groups", "time"} & spec["data"].keys()
    Path("t.yaml").write_text(text.replace(f"# {hint}", hint))
    role, column = hint.split(": ")
    assert getattr(declcv.load("t.yaml").data, role) == column
    cli("check", "t.yaml", "--quiet")


@pytest.mark.parametrize(
    ("y", "options", "task", "metric", "folds"),
    [
        ([0.5, 1.5] * 15, [], "classification", "roc_auc", 5),
        ([1, 2, 3] * 10, [], "classification", "balanced_accuracy", 5),
        ([1, 2, 3] * 10, ["--task", "regression"], "regression", "rmse", 5),
        (list(range(15)) * 2, [], "regression", "rmse", 5),
        (["a"] * 26 + ["b"] * 4, [], "classification", "roc_auc", 4),
        (["a"] * 27 + ["b"] * 3, [], "classification", "accuracy", 4),
        (["a", "b"] * 15 + ["c"], [], "classification", "accuracy", 4),
        (["a"] * 28 + ["b"] * 2, [], "classification", "roc_auc", 2),
        ([1.5, 2.5, 4, 8, 3], [], "regression", "rmse", 2),
    ],
)
def test_the_task_metric_and_folds_suit_the_target(init, y, options, task, metric, folds):
    _, spec = init(table(y), *options)
    report = run(QUICK if "grid" in spec else {})
    assert (report.task, report.metric, len(report.folds)) == (task, metric, folds)


def test_digits_held_as_text_are_noted():
    frame = pd.DataFrame({"age": (np.arange(40) % 7).astype(str), "y": np.arange(40) % 2})
    frame.to_json("t.jsonl", orient="records", lines=True)
    _, notes = draft_spec(Path("t.jsonl"), "y", Wishes(), {})
    assert "'age' holds digits as text" in notes[0]


def test_a_large_table_gets_boosting(init):
    init(table(np.arange(2000) % 17 / 2))
    report = run({"model.boosting.max_iter": 2, "validation": {"n_splits": 2, "nested": False}})
    assert [model.name for model in report.models] == ["linear", "boosting"]
    assert declcv.load("t.yaml").search.race


def test_rows_without_a_target_are_left_out(init):
    _, spec = init(table([0, 1, None] * 10).rename(columns={"y": "the class"}), target="the class")
    assert spec["data"]["where"] == "present(`the class`)"
    assert run().data.rows == 20


@pytest.mark.parametrize("floor", [0, 0.1])
def test_a_skewed_target_is_offered_a_logarithm(init, floor):
    frame = table(np.zeros(60))
    init(frame.assign(y=np.exp(2 + frame.x) - np.exp(2 + frame.x.min()) + floor))
    assert "log_linear" in [model.name for model in run().models]


def test_names_of_any_spelling_stay_text(init):
    names = [
        "no",
        "1e3",
        "007",
        "a: b",
        "#x",
        "[q], r",
        "null",
        "numeric",
        "年齢",
        "it's",
        "a\nb: c",
        "w " * 70 + "w",
    ]
    labels = [f"k{n % 40}" for n in range(120)]
    frame = table([0, 1] * 60, **dict.fromkeys(names, labels), **{f"{name}!": None for name in names})
    _, spec = init(frame.rename(columns={"y": "true"}), target="true")
    features = list(declcv.load("t.yaml").load_data()[0])
    assert spec["data"]["target"] == "true"
    assert spec["pipeline"][0]["columns"][1]["select"] == features[1:]
    assert len(features[1:]) == len(spec["data"]["drop"]) == len(names)


def test_the_file_gets_a_path_for_its_folder_and_replaces_nothing_unasked(cli, people):
    arguments = ("init", "people.csv", "--target", "Y", "-o")
    cli(*arguments, "specs/a.yaml")
    assert declcv.load("specs/a.yaml").data.path == "../people.csv"
    Path("specs/a.yaml").write_text("mine")
    assert "--force" in cli(*arguments, "specs/a.yaml", status=2).stderr
    assert Path("specs/a.yaml").read_text() == "mine"
    cli(*arguments, "specs/a.yaml", "--force")
    assert declcv.load("specs/a.yaml").data.target == "y"
    cli(*arguments, "people.csv", "--force", status=2)
    assert pd.read_csv("people.csv").shape == people.shape


def test_reading_options_are_named_in_errors_and_kept_in_the_spec(cli):
    table(["é", "None"] * 10).to_csv("t.csv", index=False, encoding="cp1252")
    arguments = ("init", "t.csv", "--target", "y")
    assert "--encoding" in cli(*arguments, status=2).stderr
    assert "--missing to ''" in cli(*arguments, "--encoding", "cp1252", status=2).stderr
    data = Source(cli(*arguments, "--encoding", "cp1252", "--missing", "").stdout, "").value["data"]
    assert (data["encoding"], data["missing"]) == ("cp1252", [])


@pytest.mark.parametrize(
    ("frame", "options", "says"),
    [
        (table([0, 1] * 10), ["--target", "yy"], "did you mean 'y'"),
        (table([None] * 10), [], "every row needs a value"),
        (table(["a"] * 10), [], "one class only"),
        (table(list("abcdefghij")), [], "too few rows per class"),
        (table(["a", "b"] * 10), ["--task", "regression"], "needs numbers"),
        (pd.DataFrame({"id": range(20), "y": [0, 1] * 10}), [], "no column can be a feature"),
        (table([0, 1] * 10), ["--decimal", "x"], "decimal can't be 'x'"),
    ],
)
def test_a_table_that_cannot_run_gets_no_spec(cli, frame, options, says):
    frame.to_csv("t.csv", index=False)
    assert says in cli("init", "t.csv", "--target", "y", "-o", "t.yaml", *options, status=2).stderr
    assert not Path("t.yaml").exists()
