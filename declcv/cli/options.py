"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

SpecArgument = Annotated[
    Path, typer.Argument(metavar="SPEC", help="The spec's YAML file.", show_default=False)
]
Specs = Annotated[
    list[Path], typer.Argument(metavar="SPEC", help="The specs' YAML files.", show_default=False)
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one value of the spec. Can be repeated."),
]
Allow = Annotated[
    list[str] | None,
    typer.Option("--allow", metavar="MODULE", help="Trust a module of your own. Can be repeated."),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", help="Worker processes. Default: all cores."),
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither reuse nor store fits.")]
CacheTag = Annotated[
    str | None,
    typer.Option(
        "--cache-tag", metavar="TEXT", help="Cache your own code's fits. Change TEXT when it changes."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
]
MLflow = Annotated[bool, typer.Option("--mlflow", help="Log the run where MLFLOW_TRACKING_URI says.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress and no summary.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show the summary with every detail.")]
Debug = Annotated[bool, typer.Option("--debug", help="Show the traceback of an error.")]
