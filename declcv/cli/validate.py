"""`declcv validate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from declcv.cli import options, streams
from declcv.cli.exit_status import ExitStatus, exit_on_error
from declcv.cli.experiments import all_prepared, run_with_progress
from declcv.cli.tracking import log_in_mlflow

if TYPE_CHECKING:
    from declcv.result import Result
    from declcv.study.experiment import Experiment


def validate(
    specs: options.Specs,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            metavar="DIR",
            help="The report's folder, or the parent of several reports' folders.",
        ),
    ] = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print the report, and write no files without --out.")
    ] = False,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    cache_tag: options.CacheTag = None,
    reference: Annotated[
        bool, typer.Option("--reference", help="Share nothing: fit a plain Pipeline each time.")
    ] = False,
    scheduler: options.Scheduler = None,
    allow: options.Allow = None,
    no_html: Annotated[
        bool, typer.Option("--no-html", help="Write neither report.html nor figures/.")
    ] = False,
    mlflow: options.MLflow = False,
    verbose: options.Verbose = False,
    quiet: options.Quiet = False,
    debug: options.Debug = False,
) -> None:
    """Run specs, print their summaries and write their reports."""
    with exit_on_error(debug, resumes=not no_cache):
        if mlflow:
            from declcv.models.tracking import require_mlflow

            require_mlflow()
        experiments = list(all_prepared(specs, overrides, allow, debug, reference))
        if len(experiments) < len(specs):
            raise typer.Exit(2)
        folders = _folders(specs, experiments, out, json, html=not no_html)
        run_options = {"jobs": jobs, "cache": not no_cache, "cache_tag": cache_tag, "client": scheduler}
        status = ExitStatus(debug)
        are_several = len(specs) > 1
        summarize = not (json or quiet)
        reports: list[str] = []
        saved: list[Path] = []
        for spec, folder in zip(specs, folders, strict=True):
            prefix = f"{spec}: " if are_several else ""
            with status.guard(prefix):
                # Taking it off the list frees its data once it has run.
                result = run_with_progress(experiments.pop(0), quiet, **run_options)
                status.raise_to(0 if result.report.passed else 1)
                reports.append(result.report.to_json().rstrip())
                # The result is shown first, since drawing the figures takes a while.
                with status.guard(f"{prefix}no summary: "):
                    _show(result, json and not are_several, summarize, verbose=verbose, quiet=quiet)
                if folder:
                    _save(result, folder, html=not no_html, quiet=quiet)
                    saved.append(folder)
                if mlflow:
                    _log(result, folder, html=not no_html, quiet=quiet, debug=debug)
            if are_several and summarize:
                print()
        if json and are_several:
            streams.emit("[" + ",\n".join(reports) + "]\n")
        elif len(saved) > 1 and not quiet:
            _show_ranking(saved, allow or ())
        raise typer.Exit(status.value)


def _folders(
    specs: list[Path], experiments: list["Experiment"], out: Path | None, json: bool, html: bool
) -> Sequence[Path | None]:
    """Each report's folder, checked before anything is fitted."""
    from declcv.files import file_error
    from declcv.report.folder import check_folder, data_files, planned_files

    if json and not out:
        return [None] * len(specs)
    names = [experiment.spec.name for experiment in experiments]
    folders = [out] if out and len(specs) == 1 else [Path(out or "reports", name) for name in names]
    folded = [name.casefold() for name in names]  # Many file systems ignore case.
    inputs = [path for experiment in experiments for path in data_files(experiment).values()]
    sources = [experiment.origin.source for experiment in experiments]
    inputs += [Path(extended) for source in sources if source for extended in source.files[1:]]
    for position, (experiment, folder) in enumerate(zip(experiments, folders, strict=True)):
        if (first := folded.index(folded[position])) < position:
            message = f"its report would replace that of {specs[first]}, as both are named {names[first]!r}"
            raise file_error(specs[position], message, "give each spec its own 'name'")
        check_folder(folder, planned_files(html, [name for name, _ in experiment.spec.models]), *inputs)
    return folders


def _show(result: "Result", as_json: bool, summarize: bool, verbose: bool, quiet: bool) -> None:
    """Print the report or its summary, and then the warnings, notes and failed gates."""
    report = result.report
    if as_json:
        streams.emit(report.to_json())
    if summarize:
        from declcv.report.text.terminal import summary

        streams.show(summary(report, result.run, verbose))
    if not quiet:
        for warning in result.run.warnings:
            where = f"{warning.place}: " if warning.place else ""
            streams.say(f"{where}{warning.message} (in {warning.count:,} of the fits)")
        streams.note(result.run.notes)
    for gate in report.gates:
        if not gate.passed and not summarize:
            streams.say(f"Gate failed in {report.name}: {gate.message}")


def _save(result: "Result", folder: Path, html: bool, quiet: bool) -> None:
    result.save(folder, html=html)
    if not quiet:
        streams.say(f"Report written to {folder}")


def _log(result: "Result", folder: Path | None, html: bool, quiet: bool, debug: bool) -> None:
    """Log the run in MLflow, with those files in the folder that are its report's."""
    from declcv.models.tracking import log_report
    from declcv.report.folder import planned_files, recorded_tables

    names = planned_files(html, [name for name, _ in result.experiment.spec.models])
    names += recorded_tables(folder) if folder else []
    files = [folder / name for name in names if (folder / name).is_file()] if folder else []
    log_in_mlflow(lambda: log_report(result.report, files), quiet, debug)


def _show_ranking(folders: list[Path], allow: Sequence[str]) -> None:
    """Print the reports in these folders from best to worst, as `declcv diff` does."""
    from declcv.errors import SpecError
    from declcv.review.comparison import comparison_of
    from declcv.review.stored_report import StoredReport

    reports = [StoredReport.read(folder, allow) for folder in folders]
    try:
        print(*comparison_of(reports).lines(), sep="\n")
    except SpecError as error:  # Specs that have nothing to do with each other may well be run together.
        streams.say(f"Not ranked: {error.problems[0].message}.")
