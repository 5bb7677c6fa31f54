"""`declcv check`."""

from typing import Annotated

import typer

from declcv.cli import options, streams
from declcv.cli.exit_status import exit_on_error
from declcv.cli.experiments import all_prepared


def check(
    specs: options.Specs,
    overrides: options.Overrides = None,
    allow: options.Allow = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Also show which candidates share a fit.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show only errors.")] = False,
    debug: options.Debug = False,
) -> None:
    """Check specs and their data, without fitting."""
    checked = 0
    with exit_on_error(debug):
        from declcv.analyses.run import cost_findings
        from declcv.assembly import method_of
        from declcv.checks import run_checks
        from declcv.report.text.preview import preview

        for experiment in all_prepared(specs, overrides, allow, debug):
            checked += 1
            if not quiet:
                notes = method_of(experiment).notes
                costs = cost_findings(experiment)
                streams.show(preview(experiment, run_checks(experiment), notes, costs, verbose))
    raise typer.Exit(0 if checked == len(specs) else 2)
