"""`declcv diff`."""

from pathlib import Path
from typing import Annotated

import typer

from declcv.cli import options, streams
from declcv.cli.exit_status import exit_on_error


def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="The earlier report's folder.", show_default=False)],
    b: Annotated[Path, typer.Argument(metavar="B", help="The later report's folder.", show_default=False)],
    more: Annotated[
        list[Path] | None,
        typer.Argument(metavar="C", help="More reports, to rank them all.", show_default=False),
    ] = None,
    fail_if_worse: Annotated[
        bool,
        typer.Option("--fail-if-worse", help="Exit with 1 if one is worse than A, or can't be compared."),
    ] = False,
    margin: Annotated[
        float, typer.Option("--margin", metavar="X", min=0, help="The loss that --fail-if-worse accepts.")
    ] = 0,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="FOLDER", help="For different tables: write the ranks and their figure."
        ),
    ] = None,
    allow: options.Allow = None,
    debug: options.Debug = False,
) -> None:
    """Show what changed between two reports, or rank several, on one table or over many."""
    with exit_on_error(debug):
        from declcv.review.comparison import benchmark_of, comparison_of
        from declcv.review.diff import Diff
        from declcv.review.stored_report import StoredReport

        reports = [StoredReport.read(path, allow or ()) for path in (a, b, *(more or ()))]
        benchmark = benchmark_of(reports) if out else None
        comparison = benchmark or (comparison_of(reports) if more else Diff(reports[0], reports[1]))
        print(*comparison.lines(margin), sep="\n")
        if benchmark and out:
            from declcv.review.benchmark.files import write_benchmark

            write_benchmark(benchmark.scores, out)
            streams.say(f"Written to {out}")
        no_worse, _ = comparison.verdict(margin)
        raise typer.Exit(1 if fail_if_worse and not no_worse else 0)
