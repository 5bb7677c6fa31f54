"""`declcv predict`."""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from declcv.cli import options, read_options, streams
from declcv.cli.exit_status import exit_on_error
from declcv.errors import Problem, SpecError

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
"""The characters that would steer a terminal."""
_SUFFIXES = {b"PAR1": ".parquet", b"ARROW1": ".feather", b"{": ".jsonl", b"\x1f\x8b": ".csv.gz"}
"""The formats that standard input may have besides delimited text, by their first bytes."""


def predict(
    context: typer.Context,
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A file from `declcv fit`.", show_default=False)
    ],
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A table, or - for standard input.", show_default=False)
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="OUT", help="Write a .csv or .parquet file instead of printing."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace OUT whatever it holds.")] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option("--keep", metavar="COLUMN", help="Copy a column, such as an id. Can be repeated."),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option("--columns", metavar="A,B=C", help="The output's columns, as in Id,Status=predicted."),
    ] = None,
    history: Annotated[
        Path | None,
        typer.Option("--history", metavar="TABLE", help="For a forecast: the rows before DATA."),
    ] = None,
    test_derive: Annotated[
        bool, typer.Option("--test-derive", help="Recode the data by the spec's data.test_derive.")
    ] = False,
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
    """Apply a saved model to a table, and write CSV or Parquet."""
    with exit_on_error(debug):
        from declcv.core.fit_warnings import caught_warnings
        from declcv.models.loading import opened
        from declcv.models.output import check_predictions_path, write_predictions
        from declcv.reading_options import in_terms_of_options
        from declcv.report.csv_text import csv_pieces

        if out:
            check_predictions_path(out, *filter(None, [model, data, history]))
        reading = read_options.given(context)  # These are the options from `encoding` to `date_format`.
        with (
            streams.output_to_stderr(),
            caught_warnings() as warned,
            opened(model, allow or ()) as loaded,  # The model's file may import the modules in `allow`.
            _as_file(data) as path,
            in_terms_of_options(),  # There is no spec, so errors name `--sheet` and not `data.sheet`.
        ):
            # With `test_derive`, the data is first recoded by the formulas that the test table had.
            applied = loaded.apply(path, keep or (), columns, test_derive, reading, history=history)
        streams.note([*loaded.notes, *warned])
        if out:
            write_predictions(applied.table, out, force)
            streams.say(f"Predictions written to {out}")
        else:
            _print_csv(csv_pieces(applied.table))
        for line in [*applied.notes, *(applied.scores.lines() if applied.scores else ())]:
            streams.say(line)


@contextmanager
def _as_file(data: Path) -> Iterator[Path]:
    """The data's path. For `-` it is that of a copy of standard input, since readers go over a file twice."""
    if str(data) != "-":
        yield data
        return
    import tempfile

    start = sys.stdin.buffer.read(8)
    suffix = next((suffix for magic, suffix in _SUFFIXES.items() if start.startswith(magic)), ".csv")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"input{suffix}")
        with path.open("wb") as file:
            file.write(start)
            shutil.copyfileobj(sys.stdin.buffer, file)
        try:
            yield path
        except SpecError as error:
            raise type(error)(*(_of_standard_input(problem, path) for problem in error.problems)) from error


def _of_standard_input(problem: Problem, copy: Path) -> Problem:
    """The problem, with "standard input" in place of the name of its copy."""
    name = re.compile(rf"({re.escape(str(copy.parent.parent))}.)?{re.escape(str(Path(*copy.parts[-2:])))}")
    place = problem.place and replace(problem.place, file=name.sub("standard input", problem.place.file))
    return replace(problem, message=name.sub("standard input", problem.message), place=place)


def _print_csv(pieces: Iterable[str]) -> None:
    """Print CSV on standard output, with the characters that would steer a terminal spelled out."""
    replaced = 0
    for piece in pieces:
        text, count = _CONTROL.subn(lambda found: f"\\x{ord(found[0]):02x}", piece)
        streams.emit(text)
        replaced += count
    if replaced:
        streams.note(["control characters are printed as \\xNN; -o keeps them"])
