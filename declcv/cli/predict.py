"""`declcv predict`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from declcv.cli import options, read_options, streams
from declcv.cli.exit_status import exit_on_error

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
"""The characters that would steer a terminal."""
_HEADER = re.compile(rb"""(^|,)"?predicted"?(,probability_[^,]*|,"probability_([^"]|"")*")*\r?\n""")
"""How the first line of `predict`'s output ends."""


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
    header: read_options.Header = None,
    names: read_options.Names = None,
    missing: read_options.Missing = None,
    date_format: read_options.DateFormat = None,
    allow: options.Allow = None,
    debug: options.Debug = False,
) -> None:
    """Apply a saved model to a table, and write CSV."""
    with exit_on_error(debug):
        from declcv.core.fit_warnings import caught_warnings
        from declcv.core.imports import importable
        from declcv.files import in_terms_of_options, write_files
        from declcv.models.archive import load_model, version_notes
        from declcv.models.predictions import predict_data
        from declcv.report.csv_text import csv_pieces

        if out:
            _check_predictions_path(out, model, data)
        folders = (model.parent, Path.cwd()) if allow else ()
        with streams.output_to_stderr(), importable(folders), caught_warnings() as warned:
            pipeline, card = load_model(model, allow or ())
            reading = read_options.given(context)
            with in_terms_of_options():
                table, scores = predict_data(
                    pipeline,
                    card.target_of(pipeline),
                    card.features,
                    card.threads,
                    data,
                    reading,
                    keep or (),
                    card.metrics,
                )
        streams.note([*version_notes(card), *warned])
        if out:
            write_files({out: csv_pieces(table)})
            streams.say(f"Predictions written to {out}")
        else:
            _print_csv(csv_pieces(table))
        for line in scores:
            streams.say(line)


def _print_csv(pieces: Iterable[str]) -> None:
    """Print CSV on standard output, with the characters that would steer a terminal spelled out."""
    replaced = 0
    for piece in pieces:
        text, count = _CONTROL.subn(lambda found: f"\\x{ord(found[0]):02x}", piece)
        streams.emit(text)
        replaced += count
    if replaced:
        streams.note(["control characters are printed as \\xNN; -o keeps them"])


def _check_predictions_path(path: Path, *inputs: Path) -> None:
    """Refuse to replace one of the inputs, or any file that doesn't hold earlier predictions."""
    from declcv.files import check_output, file_error

    if check_output(path, *inputs):
        with path.open("rb") as file:
            if not _HEADER.search(file.readline(2**20)):
                message = "the predictions would replace this file, which holds something else"
                raise file_error(path, message, "choose another file with -o, or remove this one")
