"""`declcv fit`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from declcv.cli import options, streams
from declcv.cli.exit_status import ExitStatus, exit_on_error
from declcv.cli.experiments import prepared, run_with_progress
from declcv.cli.tracking import log_in_mlflow

if TYPE_CHECKING:
    from declcv.report.model import Report


def fit(
    spec: options.SpecArgument,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="MODEL", help="The file to save it in.", show_default=False)
    ],
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    cache_tag: options.CacheTag = None,
    allow: options.Allow = None,
    mlflow: options.MLflow = False,
    verbose: options.Verbose = False,
    quiet: options.Quiet = False,
    debug: options.Debug = False,
) -> None:
    """Run a spec and save its winner, refitted on all rows."""
    with exit_on_error(debug, resumes=not no_cache):
        from declcv.models import tracking
        from declcv.models.winner import check_model_path, save_model
        from declcv.report.text.terminal import fit_summary, summary

        if mlflow:
            tracking.require_mlflow()
        experiment = prepared(spec, overrides, allow)
        check_model_path(out, experiment)
        # No report is written, so the analyses would be run in vain.
        experiment = replace(experiment, spec=experiment.spec.model_copy(update={"analyses": None}))
        result = run_with_progress(experiment, quiet, jobs=jobs, cache=not no_cache, cache_tag=cache_tag)
        status = ExitStatus(debug)
        if not quiet:
            with status.guard("no summary: "):
                report = result.report
                streams.show(summary(report, result.run, verbose) if verbose else fit_summary(report))
        _say_failed_gates(result.report)
        if not result.report.passed:
            if mlflow:
                log_in_mlflow(lambda: tracking.log_report(result.report, ()), quiet, debug)
            raise typer.Exit(1)
        with streams.output_to_stderr(), experiment.origin.resolver.importable():
            notes = save_model(result.refit, experiment, result.report, out)
        if not quiet:
            streams.note([*result.run.notes, *notes])
            streams.say(f"Model written to {out}")
        if mlflow:
            log_in_mlflow(lambda: tracking.log_model(result.report, out, allow or ()), quiet, debug)
        raise typer.Exit(status.value)


def _say_failed_gates(report: "Report") -> None:
    """Tell the user of each failed gate, as the reason why no model is saved."""
    for gate in report.gates:
        if not gate.passed:
            streams.say(f"No model saved, since a gate failed: {gate.message}")
