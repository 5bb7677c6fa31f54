"""`declcv check`."""

from typing import Annotated

import typer

from declcv.cli import common


def check(
    specs: common.Specs,
    overrides: common.Overrides = None,
    allow: common.Allow = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show only errors.")] = False,
    debug: common.Debug = False,
) -> None:
    """Check specs and their data, without fitting."""
    sound = 0
    with common.exit_on_error(debug):
        from declcv.assembly import method_of
        from declcv.checks import run_checks
        from declcv.report.text.preview import preview

        for experiment in common.all_prepared(specs, overrides, allow, debug):
            sound += 1
            if not quiet:
                common.show(preview(experiment, run_checks(experiment), method_of(experiment).notes))
    raise typer.Exit(0 if sound == len(specs) else 2)
