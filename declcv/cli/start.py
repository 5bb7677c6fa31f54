"""`declcv init` and `declcv schema`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from declcv.cli import common, read_options


class TaskKind(StrEnum):
    classification = "classification"
    regression = "regression"


def init(
    context: typer.Context,
    data: read_options.DataArgument,
    target: Annotated[
        str,
        typer.Option("--target", "-t", metavar="COLUMN", help="The column to predict.", show_default=False),
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="SPEC", help="Write the spec instead of printing it."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace SPEC if it exists.")] = False,
    task: Annotated[
        TaskKind | None,
        typer.Option("--task", metavar="TASK", help="classification or regression. Default: by the target."),
    ] = None,
    encoding: read_options.Encoding = None,
    sheet: read_options.Sheet = None,
    separator: read_options.Separator = None,
    decimal: read_options.Decimal = None,
    skip_rows: read_options.SkipRows = None,
    header: read_options.Header = None,
    names: read_options.Names = None,
    missing: read_options.Missing = None,
    date_format: read_options.DateFormat = None,
    debug: common.Debug = False,
) -> None:
    """Write a first spec for a table."""
    with common.exit_on_error(debug):
        from declcv.files import check_output, file_error, write_files
        from declcv.starter.draft import starter_spec

        if out and check_output(out, data) and not force:
            raise file_error(out, "this file exists", "choose another with -o, or replace it with --force")
        text, notes = starter_spec(
            data, target, task, read_options.given(context), out.parent if out else None
        )
        if out:
            write_files({out: text})
        else:
            common.emit(text)
        common.note(notes)
        if out:
            common.say(f"Spec written to {out}. Run it with `declcv validate`.")


def schema(debug: common.Debug = False) -> None:
    """Print the JSON Schema of a spec, for editors."""
    with common.exit_on_error(debug):
        import json

        from declcv.spec.schema import spec_schema

        common.emit(json.dumps(spec_schema(), indent=1, allow_nan=False) + "\n")
