import io
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import declcv
from declcv.cli import app


@pytest.fixture
def expected(cli, spec, people):
    people.replace({"left": "<=50K"}).to_csv("people.csv", index=False)
    cli("fit", spec(), "-o", "m.skops")
    return declcv.load_model("m.skops").predict("people.csv")


@pytest.mark.parametrize("out", ["p.csv", "p.parquet"])
def test_columns_are_chosen_ordered_and_renamed(cli, expected, people, out):
    for _ in range(2):
        cli(
            "predict",
            "m.skops",
            "people.csv",
            "--columns",
            'y=predicted, "a,b=code",probability_<=50K',
            "-o",
            out,
        )
    found = pd.read_csv(out, dtype={"a,b": str}) if out == "p.csv" else pd.read_parquet(out)
    wanted = {"y": expected.predicted, "a,b": people.code, "probability_<=50K": expected["probability_<=50K"]}
    pd.testing.assert_frame_equal(found, pd.DataFrame(wanted))
    renamed = declcv.load_model("m.skops").predict(people, columns={"p": "probability_<=50K"})
    assert renamed.p.tolist() == expected["probability_<=50K"].tolist()


@pytest.mark.parametrize(
    ("columns", "says"),
    [
        ("code,y=predictd", "did you mean 'predicted'"),
        ("x,x=predicted", "a name of its own"),
        ("", "no column"),
    ],
)
def test_columns_that_cannot_be_had_are_refused(cli, expected, columns, says):
    assert says in cli("predict", "m.skops", "people.csv", "--columns", columns, status=2).stderr


def test_standard_input_is_read_as_a_file_is(expected, people):
    def piped(content):
        return CliRunner().invoke(app, ["predict", "m.skops", "-"], input=content)

    as_text = people.to_csv(index=False, sep=";", decimal=",")
    for content in (as_text, people.to_parquet(), people.to_json(orient="records", lines=True)):
        pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(piped(content).stdout)), expected)
    for content in ("x\n1\n", "x,other\n1,2\nbig,3\n", ""):
        done = piped(content)
        assert done.exit_code == 2
        assert "standard input" in done.stderr
        assert "input.csv" not in done.stderr


def test_an_extension_of_another_format_is_refused(cli, expected):
    for out in ("p.xlsx", "p.JSON", "p.csv.gz", "p.tsv"):
        assert "can't write" in cli("predict", "m.skops", "people.csv", "-o", out, status=2).stderr
    for out in ("m.pkl", "m.joblib", "m.onnx", "m.csv"):
        assert ".skops" in cli("fit", "spec.yaml", "-o", out, status=2).stderr
    assert sorted(path.name for path in Path().glob("[pm].*")) == ["m.skops"]


def test_a_parquet_file_of_data_is_not_replaced(cli, expected, people):
    people.to_parquet("data.parquet")
    cli("predict", "m.skops", "people.csv", "-o", "data.parquet", status=2)
    pd.testing.assert_frame_equal(pd.read_parquet("data.parquet"), people)


@pytest.mark.parametrize("out", ["truth.csv", "truth.parquet"])
def test_true_labels_under_the_same_header_are_replaced_only_by_force(cli, expected, people, out):
    truth = pd.DataFrame({"code": people.code, "risk": "known"})
    Path(out).write_bytes(truth.to_csv(index=False).encode() if out == "truth.csv" else truth.to_parquet())
    before = Path(out).read_bytes()
    command = ("predict", "m.skops", "people.csv", "--columns", "code,risk=predicted", "-o", out)
    assert "--force" in cli(*command, status=2).stderr
    assert Path(out).read_bytes() == before
    cli(*command, "--force")
    cli(*command)
    found = pd.read_csv(out) if out == "truth.csv" else pd.read_parquet(out)
    assert found.risk.tolist() == expected.predicted.tolist()
    cli("predict", "m.skops", "people.csv", "-o", "people.csv", "--force", status=2)


def test_a_report_in_place_of_a_model_gets_commands_that_work(cli, spec):
    cli("validate", spec(), "-o", "out")
    command = f"declcv fit {Path('out/spec.yaml')} -o model.skops"
    for given in ("out", "out/report.json"):
        assert command in cli("predict", given, "people.csv", status=2).stderr
    assert "declcv fit spec.yaml" in cli("predict", "spec.yaml", "people.csv", status=2).stderr
    cli(*command.split()[1:])
    cli("predict", "model.skops", "people.csv")


def test_a_test_table_without_the_target_gets_the_commands_that_predict_it(cli, spec, people):
    people.drop(columns="y").to_csv("new.csv", index=False)
    said = cli("validate", spec(data={"test": "new.csv"}), status=2).stderr
    assert "`declcv predict model.skops new.csv`" in said


def test_a_few_rows_are_not_scored(cli, expected):
    for rows, is_scored in ((19, False), (20, True)):
        pd.read_csv("people.csv")[:rows].to_csv("new.csv", index=False)
        assert ("accuracy" in cli("predict", "m.skops", "new.csv").stderr) == is_scored
