"""`declcv reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from declcv.cli import options, process, streams
from declcv.cli.exit_status import exit_on_error
from declcv.cli.experiments import run_with_progress


def reproduce(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A report's folder.", show_default=False)],
    data: Annotated[
        Path | None, typer.Option("--data", metavar="PATH", help="The data file, if it has moved.")
    ] = None,
    allow: options.Allow = None,
    jobs: options.Jobs = None,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Print nothing unless something differs.")
    ] = False,
    debug: options.Debug = False,
) -> None:
    """Rerun a report without the cache and say what differs."""
    with exit_on_error(debug):
        from declcv.formats import Report
        from declcv.review.reproduction import compare_runs, prepare_again

        stored = Report.read(folder / "report.json")
        with streams.output_to_stderr():
            process.start_fork_server()
            experiment = prepare_again(folder, stored, data, allow or ())
        result = run_with_progress(experiment, quiet, jobs=jobs, cache=False)
        outcome = compare_runs(stored, result.report)
        if outcome.differing or not quiet:
            print(outcome)
        raise typer.Exit(1 if outcome.differing else 0)
