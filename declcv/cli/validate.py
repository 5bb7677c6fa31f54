"""`declcv validate`."""

from pathlib import Path
from typing import Annotated

import typer

from declcv.cli import common


def validate(
    spec: common.SpecArgument,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="The report's folder. Default: reports/NAME."),
    ] = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print the report, and write no files without --out.")
    ] = False,
    overrides: common.Overrides = None,
    jobs: common.Jobs = None,
    no_cache: common.NoCache = False,
    cache_tag: common.CacheTag = None,
    reference: Annotated[
        bool, typer.Option("--reference", help="Share nothing: fit a plain Pipeline each time.")
    ] = False,
    scheduler: common.Scheduler = None,
    allow: common.Allow = None,
    no_html: Annotated[bool, typer.Option("--no-html", help="Don't write report.html.")] = False,
    quiet: common.Quiet = False,
    debug: common.Debug = False,
) -> None:
    """Run a spec, print a summary and write the report."""
    with common.exit_on_error(debug, resumes=not no_cache):
        from declcv.report.folder import check_folder, planned_files

        experiment = common.prepared(spec, overrides, allow, reference)
        folder = out or (None if json else Path("reports", experiment.spec.name))
        if folder:
            check_folder(folder, planned_files(html=not no_html), experiment.data_path)
        result = common.run_with_progress(
            experiment, quiet, jobs=jobs, cache=not no_cache, cache_tag=cache_tag, client=scheduler
        )
        report, run = result.report, result.run
        if json:
            common.emit(report.to_json())
        elif not quiet:
            from declcv.report.text.terminal import summary

            common.show(summary(report, run))
        for warning in () if quiet else run.warnings:
            where = f"{warning.place}: " if warning.place else ""
            common.say(f"{where}{warning.message} (in {warning.count:,} of the fits)")
        common.note(() if quiet else run.notes)
        if folder:
            result.save(folder, html=not no_html)
            if not quiet:
                common.say(f"Report written to {folder}")
        for gate in report.gates:
            if not gate.passed and (json or quiet):
                common.say(f"Gate failed: {gate.message}")
        raise typer.Exit(0 if report.passed else 1)
