"""Logs a finished run, and perhaps its saved model, in MLflow."""

import os
import re
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from declcv.engine.provenance import release_of
from declcv.errors import Problem, SpecError
from declcv.files import check_output
from declcv.models.upgrade import distribution_of
from declcv.report.model import Report
from declcv.report.text.markdown import to_markdown
from declcv.version import __version__

_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # MLflow's own retries keep a command waiting for minutes when the tracker is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_SECONDS_TO_ANSWER = 10
_REFUSED_IN_NAMES = re.compile(r"[^\w.\- ]")


def require_mlflow() -> None:
    """Raise `SpecError` if MLflow is not installed, so that no search is run in vain."""
    if find_spec("mlflow") is None:
        raise SpecError(Problem("--mlflow needs MLflow", "install declcv with its extra 'mlflow'"))


def log_report(report: Report, files: Sequence[Path]) -> str:
    """Log a validation in MLflow with its report's `files`, or its texts if none. Returns "run ID"."""
    with _started_run(report) as run_id:
        import mlflow

        for path in files:
            is_in_subfolder = path.parent != files[0].parent
            mlflow.log_artifact(str(path), f"report/{path.parent.name}" if is_in_subfolder else "report")
        if not files:
            _log_report_texts(report)
    return f"run {run_id}"


def log_model(report: Report, path: Path, allow: Sequence[str]) -> str:
    """Log a run with the saved model at `path`, and return the URI that loads or serves the model."""
    packages = {name.partition(".")[0] for name in allow}.intersection(sys.modules)
    user_code = sorted(name for name in packages if release_of(name) is None)
    with _started_run(report) as run_id:
        import mlflow

        _log_report_texts(report)
        mlflow.pyfunc.log_model(
            name="model",
            python_model=str(Path(__file__).with_name("mlflow_model.py")),
            artifacts={"model": path.absolute().as_uri()},
            model_config={"allow": list(allow)} if allow else None,
            code_paths=list(map(_source_of, user_code)) or None,
            pip_requirements=_requirements(report.versions),
        )
    return f"runs:/{run_id}/model"


@contextmanager
def _started_run(report: Report) -> Iterator[str]:
    """Start an MLflow run, log the winner's settings and the scores in it, and give the block its id."""
    with _environment(_DEFAULTS):
        import mlflow

        _require_tracker(mlflow.get_tracking_uri())
        tags = {"data_hash": report.data.hash, "estimate": report.estimate.kind, "passed": str(report.passed)}
        with mlflow.start_run(run_name=report.name, tags=tags) as run:
            mlflow.log_params(_with_valid_names(_settings(report)))
            mlflow.log_metrics(_with_valid_names(_scores(report)))
            yield run.info.run_id


@contextmanager
def _environment(defaults: Mapping[str, str]) -> Iterator[None]:
    """Set those of the variables that the user hasn't, for the block."""
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def _require_tracker(uri: str) -> None:
    """Raise unless the tracker answers soon. MLflow has no setting for how long it waits for a database."""
    import mlflow

    if uri.startswith("sqlite:///"):
        # A new store takes a while to make, and must not be left half made.
        check_output(Path(uri.removeprefix("sqlite:///").partition("?")[0]), hint="set MLFLOW_TRACKING_URI")
        return
    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            answer.set_result(mlflow.MlflowClient().search_experiments(max_results=1))
        except Exception as error:
            answer.set_exception(error)

    thread = threading.Thread(target=ask, daemon=True)  # A pool's thread would be waited for at exit.
    thread.start()
    thread.join(_SECONDS_TO_ANSWER)
    if not answer.done():
        raise TimeoutError(f"the tracker didn't answer in {_SECONDS_TO_ANSWER} s")
    answer.result()


def _log_report_texts(report: Report) -> None:
    import mlflow

    mlflow.log_text(report.to_json(), "report/report.json")
    mlflow.log_text(to_markdown(report), "report/report.md")


def _settings(report: Report) -> dict[str, Any]:
    """The winner's model and searched settings or, for a blend, each member's under its number."""
    best = report.best
    if not best.is_blend:
        return {**best.params, "winner": best.model}
    settings: dict[str, Any] = {"winner": best.name}
    for number, member in enumerate(best.members, 1):
        candidate = report.candidates[member.candidate]
        of_member = {**candidate.params, "model": candidate.model, "weight": member.weight}
        settings |= {f"member_{number}.{name}": value for name, value in of_member.items()}
    return settings


def _scores(report: Report) -> dict[str, float]:
    """Each metric's estimate under its own name, with the ends of its 95% interval."""
    scores: dict[str, float] = {}
    for name, estimate in report.estimate.metrics.items():
        low, high = estimate.interval
        scores |= {name: estimate.mean, f"{name}_low": low, f"{name}_high": high}
    return scores


def _with_valid_names(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values, with `_` for each character of their names that MLflow refuses."""
    return {_REFUSED_IN_NAMES.sub("_", name): value for name, value in values.items()}


def _requirements(versions: Mapping[str, str]) -> list[str]:
    """What pip must install to serve the model. MLflow would load it in another process to find out."""
    names = [name for name in [*versions, "skops"] if name not in ("python", "declcv")]
    installed: list[metadata.Distribution] = list(filter(None, map(distribution_of, names)))
    return [f"declcv=={__version__}", *(f"{each.name}=={each.version}" for each in installed)]


def _source_of(package: str) -> str:
    """The file of an imported module of the user's, or a package's folder, for MLflow to store."""
    module = sys.modules[package]
    return str(next(iter(module.__path__)) if hasattr(module, "__path__") else module.__file__)
