"""`declcv init`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from declcv.cli import options, read_options, streams
from declcv.cli.exit_status import exit_on_error


class TargetKind(StrEnum):
    """The choices of `--task`."""

    classification = "classification"
    regression = "regression"


def init(
    context: typer.Context,
    data: read_options.DataArgument,
    target: Annotated[
        list[str],
        typer.Option(
            "--target",
            "-t",
            metavar="COLUMN",
            help="The column to predict. Can be repeated.",
            show_default=False,
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="SPEC", help="Write the spec instead of printing it."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace SPEC if it exists.")] = False,
    task: Annotated[
        TargetKind | None,
        typer.Option("--task", metavar="TASK", help="classification or regression. Default: by the target."),
    ] = None,
    duration: Annotated[
        str | None,
        typer.Option("--duration", metavar="COLUMN", help="Predict this time until the target's event."),
    ] = None,
    budget: Annotated[
        str | None,
        typer.Option("--budget", metavar="TIME", help="Blend the best models that 90s, 5m or the like buys."),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="CLASS", help="Try this model, with good ranges. Can be repeated."),
    ] = None,
    metric: Annotated[
        str | None, typer.Option("--metric", metavar="NAME", help="The metric that selects.")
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
    debug: options.Debug = False,
) -> None:
    """Write a first spec for a table."""
    with exit_on_error(debug):
        from declcv.files import check_output, file_error, write_files
        from declcv.starter.draft import draft_spec
        from declcv.starter.search_sections import Wishes

        if out and check_output(out, data) and not force:
            raise file_error(out, "this file exists", "choose another with -o, or replace it with --force")
        wishes = Wishes(task, budget, models or (), metric, duration)
        folder = out.parent if out else None
        # `given` collects the reading options, from `encoding` to `date_format`.
        text, notes = draft_spec(data, target, wishes, read_options.given(context), folder)
        if out:
            write_files({out: text})
        else:
            streams.emit(text)
        streams.note(notes)
        if out:
            streams.say(f"Spec written to {out}. Run it with `declcv validate`.")
