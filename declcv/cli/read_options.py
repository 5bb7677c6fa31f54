"""The options that say how to read a data file, for the commands that have no spec to say it."""

from pathlib import Path
from typing import Annotated

import typer

DataArgument = Annotated[
    Path, typer.Argument(metavar="DATA", help="A table, such as a CSV file.", show_default=False)
]
Encoding = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="The text encoding. Default: utf-8.")
]
Sheet = Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook.")]
Separator = Annotated[
    str | None, typer.Option("--separator", metavar="CHAR", help="The character between cells.")
]
Decimal = Annotated[str | None, typer.Option("--decimal", metavar="CHAR", help="The decimal mark: . or ,")]
SkipRows = Annotated[
    int | None, typer.Option("--skip-rows", metavar="N", help="The number of lines above the header.")
]
Header = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Whether the first row names the columns.")
]
Names = Annotated[
    str | None, typer.Option("--names", metavar="A,B,...", help="The columns of a file without a header.")
]
Missing = Annotated[
    list[str] | None,
    typer.Option(
        "--missing", metavar="TEXT", help="A missing-value marker, or '' for none. Can be repeated."
    ),
]
DateFormat = Annotated[
    str | None, typer.Option("--date-format", metavar="FORMAT", help="The dates' format, such as %d/%m/%Y.")
]


def given(context: typer.Context) -> dict[str, object]:
    """The values of a running command's reading options, such as `--sheet`, by their keys under `data`."""
    from declcv.reading_options import READING_KEYS

    return {key: value for key, value in context.params.items() if key in READING_KEYS and value != ()}
