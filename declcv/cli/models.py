"""`declcv fit` and `declcv predict`."""

from pathlib import Path
from typing import Annotated

import typer

from declcv.cli import common, read_options
from declcv.errors import printable


def fit(
    spec: common.SpecArgument,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="MODEL", help="The file to save it in.", show_default=False)
    ],
    overrides: common.Overrides = None,
    jobs: common.Jobs = None,
    no_cache: common.NoCache = False,
    allow: common.Allow = None,
    quiet: common.Quiet = False,
    debug: common.Debug = False,
) -> None:
    """Run a spec and save its winner, refitted on all rows."""
    with common.exit_on_error(debug, resumes=not no_cache):
        from declcv.models.winner import check_model_path, save_model
        from declcv.report.text.terminal import summary

        experiment = common.prepared(spec, overrides, allow)
        check_model_path(out, experiment)
        result = common.run_with_progress(experiment, quiet, jobs=jobs, cache=not no_cache)
        if not quiet:
            common.show(summary(result.report, result.run))
        for gate in result.report.gates:
            if not gate.passed:
                common.say(printable(f"No model saved, since a gate failed: {gate.message}"))
        if not result.report.passed:
            raise typer.Exit(1)
        with common.output_to_stderr():
            notes = save_model(result, out)
        if not quiet:
            for line in (*(f"Note: {note}" for note in notes), f"Model written to {out}"):
                common.say(printable(line))


def predict(
    context: typer.Context,
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A file from `declcv fit`.", show_default=False)
    ],
    data: read_options.DataArgument,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="OUT", help="Write the CSV instead of printing it.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option("--keep", metavar="COLUMN", help="Copy a column, such as an id. Can be repeated."),
    ] = None,
    encoding: read_options.Encoding = None,
    sheet: read_options.Sheet = None,
    separator: read_options.Separator = None,
    decimal: read_options.Decimal = None,
    skip_rows: read_options.SkipRows = None,
    missing: read_options.Missing = None,
    date_format: read_options.DateFormat = None,
    allow: common.Allow = None,
    debug: common.Debug = False,
) -> None:
    """Apply a saved model to a table, and write CSV."""
    with common.exit_on_error(debug):
        from declcv.models.predictions import check_predictions_path, predict_file
        from declcv.report.folder import write_files
        from declcv.report.tables import to_csv

        if out:
            check_predictions_path(out, model, data)
        with common.output_to_stderr():
            table, notes = predict_file(model, data, read_options.given(context), keep or (), allow or ())
        for note in notes:
            common.say(printable(f"Note: {note}"))
        if out:
            write_files({out: to_csv(table)})
            common.say(printable(f"Predictions written to {out}"))
        else:
            common.emit(to_csv(table))
