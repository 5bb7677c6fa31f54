"""`declcv check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from declcv.cli import common
from declcv.errors import SpecError


def check(
    specs: Annotated[
        list[Path], typer.Argument(metavar="SPEC...", help="The specs' YAML files.", show_default=False)
    ],
    overrides: common.Overrides = None,
    allow: common.Allow = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show only errors.")] = False,
    debug: common.Debug = False,
) -> None:
    """Check specs and their data, without fitting."""
    status = 0
    with common.exit_on_error(debug):
        from declcv.assembly import method_of
        from declcv.checks import run_checks
        from declcv.report.text.preview import preview

        for spec in specs:
            try:
                experiment = common.prepared(spec, overrides, allow)
            except SpecError as error:
                if debug:
                    raise
                print(error, end="\n\n", file=sys.stderr)
                status = error.exit_status
                continue
            if not quiet:
                common.show(preview(experiment, run_checks(experiment), method_of(experiment).notes))
    raise typer.Exit(status)
