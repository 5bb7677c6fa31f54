import socket
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import declcv
from declcv.models import tracking

pytestmark = pytest.mark.filterwarnings("ignore")  # MLflow and SQLAlchemy warn of their own deprecations.


@pytest.fixture(autouse=True)
def mlflow(monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path.as_posix()}/mlflow.db")
    monkeypatch.setattr(sys, "path", list(sys.path))  # Loading a model adds its code to this.
    import mlflow

    return mlflow


def test_runs_and_a_model_are_logged_in_a_real_store(cli, spec, people, mlflow):
    Path("halving.py").write_text("def halve(X):\n    return X / 2\n")
    step = {"use": "FunctionTransformer", "with": {"func": {"ref": "halving.halve"}}}
    data = {"id": "code", "derive": {"twice": "2 * x"}, "features": ["twice", "other"]}
    path = spec(data=data, pipeline=[step], grid={"model.C": [1e-6, 1]}, metrics=["log_loss", "accuracy"])
    Path("out").mkdir()
    Path("out/private.txt").write_text("not the report's")
    cli("validate", path, "-o", "out", "--mlflow", "--allow", "halving")
    said = cli("fit", path, "-o", "m.skops", "--mlflow", "--allow", "halving").stderr
    fitted, validated = mlflow.MlflowClient().search_runs(["0"])
    report = declcv.Report.read(Path("out/report.json"))
    for run in (fitted, validated):
        assert run.info.status == "FINISHED"
        assert (run.data.params["model.C"], run.data.params["winner"]) == ("1", report.best.model)
        for name, estimate in report.estimate.metrics.items():
            assert run.data.metrics[name] == estimate.mean
            assert run.data.metrics[f"{name}_low"] == estimate.interval[0]
    logged = mlflow.MlflowClient().list_artifacts(validated.info.run_id, "report")
    assert {Path(file.path).name for file in logged} == {file.name for file in Path("out").iterdir()} - {
        "private.txt"
    }

    expected = declcv.load_model("m.skops", allow="halving").predict(people)
    Path("halving.py").unlink()
    Path("m.skops").unlink()
    del sys.modules["halving"]
    uri = f"runs:/{fitted.info.run_id}/model"
    assert uri in said
    served = mlflow.pyfunc.load_model(uri)
    pd.testing.assert_frame_equal(served.predict(people), expected)
    with pytest.raises(mlflow.MlflowException, match="no column 'other'") as refused:
        served.predict(people.drop(columns="other"))
    assert refused.value.get_http_status_code() == 400
    assert not list(Path().rglob("*.pkl"))
    del sys.modules["halving"]


@pytest.mark.parametrize("listens", [False, True], ids=["closed", "silent"])
def test_a_tracker_that_is_down_costs_no_report_and_no_model(cli, spec, monkeypatch, listens):
    monkeypatch.setattr(tracking, "_SECONDS_TO_ANSWER", 0.3)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    threads = set(threading.enumerate())
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port.getsockname()[1]}")
        assert "Not logged in MLflow" in cli("validate", spec(), "-o", "out", "--mlflow", "-q").stderr
        assert "Not logged in MLflow" in cli("fit", spec(), "-o", "m.skops", "--mlflow", "-q").stderr
    for thread in set(threading.enumerate()) - threads:
        thread.join(1)
    assert declcv.Report.read(Path("out/report.json")).passed
    assert len(declcv.load_model("m.skops").predict("people.csv")) == 80


def test_without_mlflow_nothing_is_run(cli, spec, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    assert "extra 'mlflow'" in cli("fit", spec(), "-o", "m.skops", "--mlflow", status=2).stderr
    assert not Path("m.skops").exists()
